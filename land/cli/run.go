package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/message/termtext"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/runner"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// jobFlags declares the flags of a special load. Call the result after parsing.
func (c *call) jobFlags() func() (job, error) {
	var j job
	markFlag := func(name, help string, into *watermark.Mark) {
		c.flags.Func(name, help, func(text string) (err error) {
			*into, err = parseMark(text)
			return err
		})
	}
	markFlag("from", "backfill from this `mark`, without moving the watermark", &j.from)
	markFlag("until", "backfill up to, and without, this `mark`", &j.until)
	c.flags.BoolVar(&j.Repair, "repair", false, "let the rows replace stored ones of the same version")
	snapshot := c.flags.Bool("snapshot", false, "read the whole source, and delete the keys that it lacks")
	share := c.flags.Float64("max-share", 0.1, "the most that a snapshot may delete, as a `share` of the table")
	return func() (job, error) {
		if *snapshot {
			j.Snapshot = &merge.Snapshot{MaxShare: *share}
		}
		if !(*share > 0 && (*share <= 1 || !*snapshot)) {
			return j, usage("-max-share must be above 0, and at most 1")
		}
		if j.Backfill = j.from != j.until || !j.from.IsZero(); j.Backfill && (j.from.IsZero() || !j.from.Before(j.until)) {
			return j, usage("a backfill needs -from, and a later -until")
		}
		return j, nil
	}
}

func (c *call) run() error {
	id := c.flags.String("id", stage.NewID(time.Now()), "the run's `ID`: give an earlier one to finish that run")
	seed := c.flags.Bool("seed", false, "make or finish the first load, in ranges")
	yes, parsedJob := c.yesFlag(), c.jobFlags()
	tables, err := c.some()
	if err != nil {
		return err
	}
	j, err := parsedJob()
	special := j.Backfill || j.Repair || j.Snapshot != nil
	switch {
	case err != nil:
		return err
	case !special && !*seed:
		return c.runSteps(*id, tables)
	case len(c.args) != 1 || special && *seed:
		return usage("a seed, backfill, repair or snapshot takes one table, and a seed no other of these flags")
	case (j.Repair || j.Snapshot != nil) && !*yes:
		plan, err := tables[0].dryRun(c.ctx, j)
		if plan.Statements = nil; err != nil {
			return err
		}
		return cmp.Or(show(c, plan, plan.String()), errUnconfirmed())
	}
	if j.LoadID = c.loadID(tables[0], *id); *seed {
		return c.runStep(*id, tables[0], tables[0].seed)
	}
	return c.runStep(*id, tables[0], func(ctx context.Context) (land.Result, error) { return tables[0].load(ctx, j) })
}

// loadID is the one that a runner gives the table's step.
func (c *call) loadID(t table, runID string) string {
	return fmt.Sprintf("%s/%s/%s", c.Name, t.name, runID)
}

// runStep shows one load as a run of one step.
func (c *call) runStep(id string, t table, load func(context.Context) (land.Result, error)) error {
	step := runner.StepReport{Name: t.name, Status: runner.Failed}
	if step.Result, step.Err = load(c.ctx); step.Err == nil {
		step.Status = map[bool]runner.Status{false: runner.Done, true: runner.AlreadyDone}[step.Result.Replayed()]
	}
	return errors.Join(c.showRun(runner.Report{RunID: id, Steps: []runner.StepReport{step}}), step.Err)
}

// newRunner leaves out the dependencies on what was not named.
func (c *call) newRunner(tables []table) (*runner.Runner, error) {
	var steps []runner.Step
	all := len(c.args) == 0
	for _, t := range tables {
		if t.step == nil && !all {
			return nil, usage("the program gives table %s no Extract", t.name)
		}
		if t.step != nil {
			after := slices.DeleteFunc(slices.Clone(t.after), func(name string) bool { return !all && !slices.Contains(c.args, name) })
			steps = append(steps, t.step.After(after...))
		}
	}
	if all {
		steps = append(steps, c.Steps...)
	}
	return runner.New(c.Name, steps, &c.Runner)
}

func (c *call) runSteps(id string, tables []table) error {
	r, err := c.newRunner(tables)
	if err != nil {
		return err
	}
	report, err := r.Run(c.ctx, id)
	if slices.ContainsFunc(report.Steps, mayPassNextTime) {
		err = errors.Join(err, fmt.Errorf("to finish this run, repeat it with -id %s", id))
	}
	return errors.Join(c.showRun(report), err)
}

// mayPassNextTime is false if the step's error asks for some change first.
func mayPassNextTime(s runner.StepReport) bool {
	if s.Status == runner.Skipped {
		return errors.Is(s.Err, context.Canceled) || errors.Is(s.Err, context.DeadlineExceeded)
	}
	return s.Err != nil && !is[*typemap.SchemaError](s.Err) && !is[*typemap.RowError](s.Err) && !is[*land.DefinitionError](s.Err) &&
		!is[*land.CheckError](s.Err) && !errors.Is(s.Err, land.ErrTooManyRejects) && !errors.Is(s.Err, land.ErrTargetLost)
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

func countColumns() []string {
	return []string{"READ", "INSERTED", "UPDATED", "DELETED", "DUPLICATE", "STALE", "REJECTED", "REMOVED"}
}

func countCells(c merge.Counts) (cells []string) {
	for _, n := range []int64{c.Read, c.Inserted, c.Updated, c.Deleted, c.Duplicate, c.Stale, c.Rejected, c.Removed} {
		cells = append(cells, fmt.Sprint(n))
	}
	return cells
}

func (c *call) showRun(report runner.Report) error {
	type step struct {
		Name   string        `json:"name"`
		Status runner.Status `json:"status"`
		LoadID string        `json:"load_id"`
		merge.Counts
		Error string `json:"error,omitzero"`
	}
	result := struct {
		RunID string `json:"run_id"`
		Steps []step `json:"steps"`
	}{report.RunID, []step{}}
	rows := [][]string{slices.Concat([]string{"STEP", "STATUS"}, countColumns(), []string{"LOAD"})}
	for _, s := range report.Steps {
		line := step{Name: s.Name, Status: s.Status, LoadID: s.Result.LoadID, Counts: s.Result.Counts}
		if s.Err != nil {
			line.Error = wayout.ForOperators(s.Err.Error())
		}
		c.warn(s.Result)
		result.Steps = append(result.Steps, line)
		rows = append(rows, slices.Concat([]string{s.Name, string(s.Status)}, countCells(line.Counts), []string{line.LoadID}))
	}
	return show(c, result, termtext.Table(rows...))
}

func (c *call) warn(result land.Result) {
	for _, v := range result.Violations {
		if v.Warn {
			fmt.Fprintf(c.Stderr, "%s: warning: %s: check %q failed by %d\n", c.Name, result.Table, v.Check, v.Count)
		}
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(c.Stderr, "%s: warning: %s: %s\n", c.Name, result.Table, termtext.Clean(warning))
	}
	if result.Cleanup != nil {
		fmt.Fprintf(c.Stderr, "%s: warning: %s: %s\n", c.Name, result.Table, termtext.Clean(result.Cleanup.Error()))
	}
}

func (c *call) plan() error {
	parsedJob := c.jobFlags()
	t, err := c.one(0, 0)
	if err != nil {
		return err
	}
	j, err := parsedJob()
	if err != nil {
		return err
	}
	plan, err := t.dryRun(c.ctx, j)
	if err != nil {
		return err
	}
	return show(c, plan, plan.String())
}
