package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/watermark"
)

// Split stores a job, as the plan of a load in shards, or finds the one that is stored. The plan is nil with a failure.
func Split(ctx context.Context, request Request, table *Table) (plan *intake.Staged, report Report) {
	l := newLoad(ctx, request, table)
	defer l.Abort() // in case the source's functions panic
	l.err = l.all.begin(ctx)
	if l.err == nil {
		plan, l.err = l.all[0].findOrMakePlan(ctx)
	}
	if l.err == nil && l.all.finished() {
		plan, l.err = l.lander.closePlan(ctx, plan)
	}
	return plan, l.end(LeaveStaged, load.DryRun{})
}

// findOrMakePlan makes none if the load has committed. It then returns any that is left, or nil.
func (d *Destination) findOrMakePlan(ctx context.Context) (*intake.Staged, error) {
	plan, err := d.findPlan(ctx)
	if !d.finished() && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		// The plan may be newer than the head that was read, or may have gone with its commit.
		err = cmp.Or(d.readHead(ctx), err)
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case d.finished():
		return plan, nil
	case plan == nil:
	case !load.Outdated(d.Target, plan):
		return plan, d.checkSamePlan(plan)
	default:
		if err := plan.Remove(ctx, d.store()); err != nil {
			return nil, err
		}
	}

	if plan, err = d.newPlan(ctx); err != nil {
		return nil, err
	}
	if err := plan.Put(ctx, d.store()); !errors.Is(err, fs.ErrExist) {
		return plan, err
	}
	if plan, err = d.findPlan(ctx); err != nil { // another split came first
		return nil, err
	}
	return plan, d.checkSamePlan(plan)
}

func (d *Destination) findPlan(ctx context.Context) (*intake.Staged, error) {
	return intake.FindPlan(ctx, d.store(), d.Target.Opts, d.Conn.Tag.LoadID)
}

func (d *Destination) findCommittedPlan(ctx context.Context) (*intake.Staged, error) {
	return intake.FindCommitted(ctx, d.store(), d.Target.Opts, d.Conn.Tag.LoadID)
}

// closePlan makes sure that workers who are started after the commit will find nothing to do.
func (n *lander) closePlan(ctx context.Context, plan *intake.Staged) (_ *intake.Staged, err error) {
	d := n.all[0]
	if plan == nil {
		if plan, err = d.findCommittedPlan(ctx); !errors.Is(err, fs.ErrNotExist) {
			return plan, err
		}
		split := &intake.Split{Plan: d.Conn.Tag.Attempt, Count: d.request.Shards}
		if plan, err = intake.NewPlan(d.Target.Opts, d.Conn.Tag.LoadID, d.Conn.Started, intake.Notes{Split: split}); err != nil {
			return nil, err
		}
	}
	n.removeFiles(ctx, Set{{Files: plan}})
	return plan, nil
}

func (d *Destination) checkSamePlan(plan *intake.Staged) error {
	if shards := d.request.Shards; plan.Split.Count != shards {
		return fmt.Errorf("the load is already split in %d shards, and not %d: stage those, or use a new load ID", plan.Split.Count, shards)
	}
	return cmp.Or(plan.CheckCall(d.Target.Opts), plan.CheckColumns(d.Target.Opts))
}

func (d *Destination) newPlan(ctx context.Context) (*intake.Staged, error) {
	job, err := d.admit(ctx, d.newJob())
	if err = cmp.Or(err, job.checkRestart()); err != nil {
		return nil, err
	}
	split := &intake.Split{
		Plan: job.Tag.Attempt, Count: d.request.Shards, Since: job.Since, Definition: job.Head.Definition, Columns: job.Opts.Rules.In,
	}
	if job.Traces != nil {
		split.Traces = job.Traces
		job.Head.FreeRenamed()
		split.Renamed = job.Head.FormerNames
	}
	notes := intake.Notes{From: job.From, Hashes: job.Head.Hashes, RereadsRejects: job.RereadsRejects, Note: job.Note, Split: split}
	if notes.Watermark, err = d.finalWatermark(ctx, job); err != nil {
		return nil, err
	}
	if split.Boundaries, err = d.request.fixBoundaries(ctx); err != nil {
		return nil, err
	}
	isText := func(mark watermark.Mark) bool { return mark.Kind() == watermark.KindToken }
	if len(job.Opts.Layout.Key) == 0 && len(job.Opts.Rules.Secrets()) > 0 && slices.ContainsFunc(split.Boundaries, isText) {
		return nil, errors.New("the table masks a column and has no key, and the plan would hold in clear Boundaries that may be of that column: " +
			"give numbers or times, or share the rows out by Shard.Index")
	}
	return intake.NewPlan(job.Opts, job.Tag.LoadID, job.Started, notes)
}

// finalWatermark returns the one that a load in shards leaves, or zero if it leaves the stored one.
func (d *Destination) finalWatermark(ctx context.Context, job Job) (watermark.Mark, error) {
	var none watermark.Mark
	opts, handOver, doubles := d.Target.Opts, d.request.HandOver, job.DoublesRowsReadAgain()
	switch {
	case opts.Spec.PerLoad.Backfill:
		return none, nil
	case doubles && d.Target.Ledger.Head.Marks != nil:
		return none, errors.New("the table's rows have no identity and shards move no named mark, so the next sync would double these: make it a Backfill")
	case handOver == nil && doubles && !d.Target.Ledger.Head.Mark.IsZero():
		return none, errors.New("the table's rows have no identity, so the next sync would double these unless the watermark moves: " +
			"give a HandOver, or make it a Backfill")
	case handOver == nil:
		return none, nil
	}
	mark, err := handOver(ctx)
	if err != nil {
		return none, err
	}
	switch {
	case opts.BelievesHandOver(mark, d.Target.Ledger.Head.Mark, d.Table.Clock.Now()):
	case !doubles:
		return none, nil
	default:
		return none, intake.FuturePositionError(mark)
	}
	return mark, job.checkHandOver(mark)
}

func (r Request) fixBoundaries(ctx context.Context) ([]watermark.Mark, error) {
	if r.Boundaries == nil {
		return nil, nil
	}
	marks, err := r.Boundaries(ctx, r.Shards)
	if err != nil {
		return nil, err
	}
	if len(marks) != r.Shards-1 {
		return nil, fmt.Errorf("%d shards need %d boundaries, and Boundaries gave %d", r.Shards, r.Shards-1, len(marks))
	}
	for i, mark := range marks {
		if mark.IsZero() || i > 0 && (mark.Before(marks[i-1]) || mark.Kind() != marks[0].Kind()) {
			return nil, fmt.Errorf("boundary %d is %q, so shards would overlap: give marks of one kind in order, none of them zero", i, mark)
		}
	}
	return marks, nil
}
