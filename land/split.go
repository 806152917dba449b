package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"

	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/watermark"
)

// ShardSource is a source that several workers can read at once.
type ShardSource[T any] struct {
	// Read returns the rows of one shard. Together the shards have each row from Since on.
	Read func(context.Context, Shard) iter.Seq2[T, error]
	// HandOver returns the mark from which [Table.Sync] will see every later change, such as the source's
	// highest cursor. The split asks it once. Without it, the watermark stays as it is.
	HandOver func(context.Context) (watermark.Mark, error)
	// Boundaries, if it is set, returns the positions, such as keys, at which each shard but the
	// first begins. The split asks it once, so that all workers agree on them.
	Boundaries func(ctx context.Context, shards int) ([]watermark.Mark, error)
}

// Shard is one worker's share of a load.
type Shard struct {
	// Index runs from 0 to Count - 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Since is where the read starts, as for an [Extract]. Until is the watermark after the load. Rows past it are
	// read again by the next sync, so a source whose rows have no identity must stop there.
	Since watermark.Mark `json:"since,omitzero"`
	Until watermark.Mark `json:"until,omitzero"`
	// From and To are its boundaries, the first included. A zero one is open.
	From watermark.Mark `json:"from,omitzero"`
	To   watermark.Mark `json:"to,omitzero"`
}

// ShardPlan is a load, split.
type ShardPlan struct {
	LoadID string  `json:"load_id"`
	Shards []Shard `json:"shards"`
	// Committed is true if the load has, so that no shard needs staging.
	Committed bool `json:"committed"`
}

// Split plans a load in up to 10,000 shards, and keeps the plan in the store. It fixes where the load starts
// and the watermark that it leaves. Stage each shard with [Table.StageShard], and commit all with [Table.LoadStaged].
//
// Splitting a load ID again returns the same plan, unless what has committed since would refuse that with [ErrConflict].
func (t *Table[T]) Split(ctx context.Context, shards int, source ShardSource[T], opts *LoadOptions) (ShardPlan, error) {
	l := t.table.newLoader(ctx, opts)
	defer l.abort()
	s := splitter{loader: l, count: shards, handOver: source.HandOver, boundaries: source.Boundaries}
	l.step(s.check)
	l.step(l.begin)
	var plan *intake.Staged
	if l.err == nil {
		plan, l.err = s.plan()
	}
	if _, err := l.end(); err != nil {
		return ShardPlan{LoadID: l.conn.Tag.LoadID}, err
	}
	result := ShardPlan{LoadID: l.conn.Tag.LoadID, Committed: l.finished()}
	for i := range plan.Split.Count {
		result.Shards = append(result.Shards, shardOf(plan, i))
	}
	return result, nil
}

func shardOf(plan *intake.Staged, index int) Shard {
	split := plan.Split
	shard := Shard{Index: index, Count: split.Count, Since: split.Since, Until: plan.Watermark}
	if split.Boundaries != nil && index > 0 {
		shard.From = split.Boundaries[index-1]
	}
	if index < len(split.Boundaries) {
		shard.To = split.Boundaries[index]
	}
	return shard
}

// splitter is the steps of [Table.Split].
type splitter struct {
	*loader
	count      int
	handOver   func(context.Context) (watermark.Mark, error)
	boundaries func(context.Context, int) ([]watermark.Mark, error)
}

var errInferredShards = errors.New("no shard sees the whole batch, so none can infer its columns: declare them, as InferSchema prints them")

func (s splitter) check() error {
	if s.count < 1 || s.count > intake.MaxShards {
		return fmt.Errorf("a load has from 1 to %d shards, and not %d", intake.MaxShards, s.count)
	}
	if s.settings.Infers {
		return errInferredShards
	}
	return nil
}

// plan returns the one in the store, after making it if need be.
func (s splitter) plan() (*intake.Staged, error) {
	store, id := s.conn.Session.Store(), s.conn.Tag.LoadID
	plan, err := intake.FindPlan(s.ctx, store, s.target.Opts, id)
	if !s.finished() && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		// The plan may be newer than the head that was read, or may have gone with its commit.
		err = cmp.Or(s.readTable(), err)
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case s.finished():
		return s.committedPlan(plan)
	case plan == nil:
	case !load.Outdated(s.target, plan):
		return plan, s.checkSame(plan)
	default:
		if err := plan.Remove(s.ctx, store); err != nil {
			return nil, err
		}
	}
	if plan, err = s.newPlan(); err != nil {
		return nil, err
	}
	if err = plan.Put(s.ctx, store); errors.Is(err, fs.ErrExist) { // another split came first
		if plan, err = intake.FindPlan(s.ctx, store, s.target.Opts, id); err == nil {
			err = s.checkSame(plan)
		}
	}
	return plan, err
}

// committedPlan makes sure that workers who are started all the same will find nothing to do.
func (s splitter) committedPlan(plan *intake.Staged) (_ *intake.Staged, err error) {
	store, id := s.conn.Session.Store(), s.conn.Tag.LoadID
	if plan == nil {
		if plan, err = intake.FindCommitted(s.ctx, store, s.target.Opts, id); !errors.Is(err, fs.ErrNotExist) {
			return plan, err
		}
		plan, err = intake.NewPlan(s.target.Opts, id, s.conn.Started, intake.Notes{Split: &intake.Split{Plan: s.conn.Tag.Attempt, Count: s.count}})
	}
	s.part.staged = plan // the end of the call marks it, and removes what is left
	return plan, err
}

func (s splitter) checkSame(plan *intake.Staged) error {
	if plan.Split.Count != s.count {
		return fmt.Errorf("the load is already split in %d shards, and not %d: stage those, or use a new load ID", plan.Split.Count, s.count)
	}
	return cmp.Or(plan.CheckCall(s.target.Opts), plan.CheckColumns(s.target.Opts))
}

func (s splitter) newPlan() (*intake.Staged, error) {
	head, opts, err := s.admit()
	if err = cmp.Or(err, s.checkRestart()); err != nil {
		return nil, err
	}
	split := &intake.Split{Plan: s.conn.Tag.Attempt, Count: s.count, Since: s.since, Definition: head.Definition, Columns: opts.Rules.In}
	notes := intake.Notes{From: head.Origin(), Hashes: head.Hashes, RereadsRejects: load.RereadsRejects(s.target), Note: s.note, Split: split}
	if notes.Watermark, err = s.finalWatermark(); err != nil {
		return nil, err
	}
	if split.Boundaries, err = s.fixBoundaries(); err != nil {
		return nil, err
	}
	return intake.NewPlan(opts, s.conn.Tag.LoadID, s.conn.Started, notes)
}

func (s splitter) finalWatermark() (mark watermark.Mark, err error) {
	opts := s.target.Opts
	switch {
	case opts.Spec.PerLoad.Backfill:
		return mark, nil
	case s.handOver == nil && !opts.Layout.Idempotent && !s.target.Ledger.Head.Mark.IsZero():
		return mark, errors.New("the table's rows have no identity, so the next sync would double these unless the watermark moves: give a HandOver, or make it a Backfill")
	case s.handOver == nil:
		return mark, nil
	}
	if mark, err = s.handOver(s.ctx); err != nil {
		return mark, err
	}
	if opts.Cursor.MaxAhead > 0 && mark.Time().After(s.clock.Now().Add(opts.Cursor.MaxAhead)) {
		return watermark.Mark{}, nil
	}
	cursor := opts.Cursor
	if cursor.Start = mark; cursor.Validate(opts.Spec.Schema) != nil {
		return mark, fmt.Errorf("HandOver gave %s, which does not suit the cursor column %q", mark, cursor.Column)
	}
	return mark, nil
}

func (s splitter) fixBoundaries() ([]watermark.Mark, error) {
	if s.boundaries == nil {
		return nil, nil
	}
	if slices.ContainsFunc(s.target.Opts.Layout.Key.Names(), s.target.Opts.Rules.Hashes) {
		return nil, errors.New("the key is hashed, and the plan would hold its Boundaries in clear: share the rows out by Shard.Index instead")
	}
	marks, err := s.boundaries(s.ctx, s.count)
	if err != nil {
		return nil, err
	}
	if len(marks) != s.count-1 {
		return nil, fmt.Errorf("%d shards need %d boundaries, and Boundaries gave %d", s.count, s.count-1, len(marks))
	}
	for i, mark := range marks {
		if mark.IsZero() || i > 0 && (mark.Before(marks[i-1]) || mark.Kind() != marks[0].Kind()) {
			return nil, fmt.Errorf("boundary %d is %q, so shards would overlap: give marks of one kind in order, none of them zero", i, mark)
		}
	}
	return marks, nil
}
