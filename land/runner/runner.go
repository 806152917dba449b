// Package runner runs named steps in the order of their dependencies, several at a time.
//
// A run has an ID, and running it again does only what is unfinished, from any
// process. It is not a scheduler: have Cloud Scheduler, Workflows or Airflow call
// [Runner.Run], or the [Runner.Handler].
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/landfall/landfall/internal/engine/clock"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/watermark"
)

// Step is one piece of work. Make it with [Load] or [Func].
type Step struct {
	name  string
	after []string
	load  func(ctx context.Context, loadID string) (land.Result, error)
	admin func() land.Admin
	// do is set for a [Func]. [New] gives that the two above.
	do func(context.Context) error
}

// Name returns the name that the step was given.
func (s Step) Name() string { return s.name }

// Load is a step that syncs a table, under the load ID "<runner>/<step>/<run ID>".
// If an earlier try left staged files, it loads those and does not extract.
// A failure is kept in the audit tables even without Options.Audit, for Admin.Status to show.
func Load[T any](name string, table *land.Table[T], extract land.Extract[T]) Step {
	return Step{name: name, admin: table.Admin, load: func(ctx context.Context, loadID string) (land.Result, error) {
		return table.AuditFailures().Sync(ctx, extract, &land.LoadOptions{LoadID: loadID, Resume: true})
	}}
}

// Func is a step that does anything else, such as starting dbt. Its success is
// recorded afterwards, so a crash at that moment, or an overlapping run, repeats it.
func Func(name string, do func(context.Context) error) Step { return Step{name: name, do: do} }

// After returns the step, to run only when the named ones have succeeded.
func (s Step) After(names ...string) Step {
	s.after = slices.Concat(s.after, names)
	return s
}

// Options configures a runner. Nil gives the defaults.
type Options struct {
	// Parallel is how many steps run at once. The default is 4.
	Parallel int
	// Warehouse remembers which [Func] steps have finished, and is required with one.
	Warehouse land.Warehouse
	// StepTable is where. The default is "landfall_steps".
	StepTable string
	// Notifier is told of each run as it ends.
	Notifier Notifier
}

// Notifier passes on the report of a run, which may have succeeded.
type Notifier interface {
	Notify(ctx context.Context, report Report) error
}

// Runner is a checked set of steps. It is safe for concurrent use.
type Runner struct {
	name  string
	steps []Step
	opts  Options
}

// New checks the steps. The name keeps this runner's load IDs apart from another's.
func New(name string, steps []Step, opts *Options) (*Runner, error) {
	r := &Runner{name: name, steps: slices.Clone(steps), opts: *cmp.Or(opts, &Options{})}
	r.opts.Parallel = cmp.Or(r.opts.Parallel, 4)
	if err := cmp.Or(r.check(), r.rememberFuncs()); err != nil {
		return nil, fmt.Errorf("runner %s: %w", name, err)
	}
	return r, nil
}

func (r *Runner) check() error {
	if r.name == "" || strings.Contains(r.name, "/") {
		return errors.New("give it a name, with no slash")
	}
	if r.opts.Parallel < 0 {
		return errors.New("Options.Parallel cannot be negative")
	}
	named := map[string]bool{}
	for _, s := range r.steps {
		switch {
		case s.name == "" || strings.Contains(s.name, "/"):
			return fmt.Errorf("step %q: give it a name, with no slash", s.name)
		case named[s.name]:
			return fmt.Errorf("two steps are called %q: rename one", s.name)
		case s.load == nil && s.do == nil:
			return fmt.Errorf("step %q has nothing to do: make it with Load or Func", s.name)
		}
		named[s.name] = true
	}
	// Whatever cannot be ordered waits for an unknown step, or for itself.
	waiting, ordered := slices.Clone(r.steps), map[string]bool{}
	for before := -1; len(waiting) != before; {
		before = len(waiting)
		waiting = slices.DeleteFunc(waiting, func(s Step) bool {
			ordered[s.name] = !slices.ContainsFunc(s.after, func(name string) bool { return !ordered[name] })
			return ordered[s.name]
		})
	}
	for _, s := range waiting {
		if i := slices.IndexFunc(s.after, func(name string) bool { return !named[name] }); i >= 0 {
			return fmt.Errorf("step %q comes after %q, and there is no such step", s.name, s.after[i])
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("step %q waits for a cycle of steps", waiting[0].name)
	}
	return nil
}

// finished is a row of the step table.
type finished struct {
	Step string    `land:"step"`
	At   time.Time `land:"finished_at"`
}

// rememberFuncs makes each function the source of a one-row load, which commits once.
func (r *Runner) rememberFuncs() error {
	for i, s := range r.steps {
		if s.do == nil {
			continue
		}
		table, err := land.NewTable[finished](r.opts.Warehouse, cmp.Or(r.opts.StepTable, "landfall_steps"), land.Options{Mode: merge.Append{}, Pipeline: r.name})
		if err != nil {
			return fmt.Errorf("step %q needs Options.Warehouse, to be remembered in: %w", s.name, err)
		}
		r.steps[i] = Load(s.name, table, func(ctx context.Context, _ watermark.Mark) iter.Seq2[finished, error] {
			err := s.do(ctx)
			return func(yield func(finished, error) bool) { yield(finished{s.name, clock.Of(r.opts.Warehouse).Now()}, err) }
		}).After(s.after...)
		r.steps[i].do = s.do
	}
	return nil
}

func (r *Runner) loadID(s Step, runID string) string { return r.name + "/" + s.name + "/" + runID }

// ErrRunID reports a run ID that is empty, or cannot be part of a load ID.
var ErrRunID = errors.New("bad run ID")

// Run runs the steps that are unfinished under the ID. A failure stops only the
// steps that come after it. The error joins those of all steps, and the notifier's.
func (r *Runner) Run(ctx context.Context, runID string) (Report, error) {
	report := Report{Runner: r.name, RunID: runID, Steps: make([]StepReport, len(r.steps))}
	ended, index := make([]chan struct{}, len(r.steps)), map[string]int{}
	for i, s := range r.steps {
		if err := cmp.Or(stage.CheckLoadID(runID), stage.CheckLoadID(r.loadID(s, runID))); err != nil {
			return Report{Runner: r.name, RunID: runID}, fmt.Errorf("runner %s: %w: %w", r.name, ErrRunID, err)
		}
		ended[i], index[s.name] = make(chan struct{}), i
	}
	var steps sync.WaitGroup
	slots := make(chan struct{}, r.opts.Parallel)
	for i, s := range r.steps {
		steps.Go(func() {
			defer close(ended[i])
			for _, name := range s.after {
				if <-ended[index[name]]; report.Steps[index[name]].Err != nil {
					report.Steps[i] = StepReport{Name: s.name, Status: Skipped, Err: fmt.Errorf("%q did not finish", name)}
					return
				}
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			report.Steps[i] = s.run(ctx, r.loadID(s, runID))
		})
	}
	steps.Wait()
	return report, errors.Join(report.Err(), r.notify(ctx, report))
}

func (s Step) run(ctx context.Context, loadID string) (report StepReport) {
	report = StepReport{Name: s.name, Status: Failed}
	if ctx.Err() != nil {
		return StepReport{Name: s.name, Status: Skipped, Err: ctx.Err()}
	}
	defer func() {
		if cause := recover(); cause != nil {
			report.Err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if report.Result, report.Err = s.load(ctx, loadID); report.Err == nil {
		report.Status = map[bool]Status{false: Done, true: AlreadyDone}[report.Result.Replayed()]
	}
	return report
}

// notify goes on when the run was cancelled, which is worth hearing of.
func (r *Runner) notify(ctx context.Context, report Report) error {
	if r.opts.Notifier == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	if err := r.opts.Notifier.Notify(ctx, report); err != nil {
		return fmt.Errorf("notify: %w", err)
	}
	return nil
}
