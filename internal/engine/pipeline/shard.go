package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// shardJobs takes a shard's job from the plan that [Split] has stored. It asks the warehouse nothing.
func (l *Load) shardJobs() ([]Job, error) {
	d := l.all[0]
	d.Conn.Enter(l.ctx, call.PhaseBegin)
	if err := d.open(l.ctx); err != nil {
		return nil, err
	}
	plan, err := d.currentPlan(l.ctx)
	if err != nil {
		return nil, err
	}
	if plan == nil {
		l.state = committed
		return nil, nil
	}
	index, count := l.request.Shard, plan.Split.Count
	if index < 0 || index >= count {
		return nil, fmt.Errorf("the load has the shards 0 to %d, and no shard %d", count-1, index)
	}
	opts, err := d.optionsOfPlan(plan)
	if err != nil {
		return nil, err
	}
	shard := &intake.Split{Plan: plan.Split.Plan, Count: count, Index: index, Since: plan.Split.Since}
	job := Job{From: plan.From, Since: plan.Split.Since, FilesAttempt: shard.Attempt(d.Conn.Tag.Attempt), Plan: plan}
	job.Config = intake.Config{
		Opts: opts, Head: ledger.Head{Record: ledger.Record{Definition: plan.Split.Definition, Hashes: plan.HashRules(opts)}},
		Tag: d.Conn.Tag, Started: d.Conn.Started, Now: d.Table.Clock.Now, Shard: shard, Until: plan.Watermark,
	}
	if job.Head.Hashes != nil && !tabledef.HasFormat2Rows(job.Head.Hashes) { // a worker may be unable to read the ledger
		d.Table.LacksFormat2.Store(true)
	}
	job.Traces = plan.Split.Traces
	job.Head.FormerNames = plan.Split.Renamed
	return []Job{job}, nil
}

// currentPlan returns nil if the load has committed.
func (d *Destination) currentPlan(ctx context.Context) (*intake.Staged, error) {
	plan, err := d.findPlan(ctx)
	if !errors.Is(err, fs.ErrNotExist) {
		return plan, err
	}
	if _, err = d.findCommittedPlan(ctx); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: the store has no plan for the load: split it first, with the same store", fs.ErrNotExist)
	}
	return nil, err
}

// optionsOfPlan takes on what the split was given for this load, and refuses a table that differs from the split's.
func (d *Destination) optionsOfPlan(plan *intake.Staged) (*call.Options, error) {
	if err := d.useRules(d.Table.Columns.Rules.AsStaged(plan.Meaning.HashTexts)); err != nil {
		return nil, err
	}
	columns := d.Table.Columns.declaredWithJSON(func(name string) bool {
		i := plan.Split.Columns.Index(name)
		return i >= 0 && plan.Split.Columns[i].Type.Kind == typemap.JSON
	})
	opts, invalid := d.Table.optionsFor(columns, d.Table.Checks)
	if invalid == nil {
		opts, invalid = Request{PerLoad: plan.PerLoad, Rejects: &plan.Meaning.Budget}.applyTo(opts)
	}
	if invalid != nil {
		opts = d.Target.Opts // to name the difference, if it is one
	}
	if err := cmp.Or(plan.CheckCall(opts), plan.CheckColumns(opts), invalid); err != nil {
		return nil, fmt.Errorf("the load was split under other options: %w", err)
	}
	return opts.Given(tabledef.Stored{Hashes: plan.HashRules(opts)})
}

// leaveShard leaves a shard for the commit of its load. It keeps a slow worker from leaving files behind,
// and from reporting a shard that no commit will take.
type leaveShard struct{ d *Destination }

func (s leaveShard) Commit(ctx context.Context, set Set) (Receipt, error) {
	plan, err := s.d.currentPlan(ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist), plan != nil && plan.Split.Plan != set[0].Files.Split.Plan:
		return Receipt{}, ledger.Conflict("the load's plan was given up while this shard was read: split it, and stage the shard again")
	case plan == nil && err == nil:
		return Receipt{Spent: true, Unneeded: true}, nil
	}
	return Receipt{}, err
}
