package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// StageShard reads one shard of a load that [Table.Split] has planned, and leaves its rows in the store. It sends
// the warehouse no statement but those of a store that it keeps, and so writes no audit record. It can be retried, or
// run twice: the commit takes the last copy. Once the load has committed it reads nothing, and the result is a replay.
//
// If there is no plan, the error matches [io/fs.ErrNotExist]. If the table's options are not the plan's, it is a [*DefinitionError].
func (t *Table[T]) StageShard(ctx context.Context, loadID string, index int, source ShardSource[T]) (Result, error) {
	unaudited := *t.table
	unaudited.opts.Audit = false
	l := unaudited.newLoader(ctx, &LoadOptions{LoadID: loadID})
	defer l.abort()
	s := &sharder{loader: l, index: index}
	if loadID == "" || source.Read == nil {
		l.err = errors.New("a shard needs its load's ID, and a source with Read")
	}
	l.step(s.findPlan)
	l.step(s.start)
	l.step(func() error {
		return readAll(l, t.encoder, func(ctx context.Context, _ watermark.Mark) iter.Seq2[T, error] {
			return source.Read(ctx, shardOf(s.plan, index))
		})
	})
	l.step(l.finishStaging)
	l.step(s.checkStillPlanned)
	return l.end()
}

// sharder is the steps of [Table.StageShard] that no other load has.
type sharder struct {
	*loader
	index int
	plan  *intake.Staged
}

func (s *sharder) findPlan() (err error) {
	s.conn.Enter(s.ctx, call.PhaseBegin)
	if s.settings.Infers {
		return errInferredShards
	}
	if err := s.invalid; err != nil {
		return err
	}
	if err := s.conn.Open(s.ctx, s.warehouse); err != nil {
		return err
	}
	s.plan, err = s.currentPlan()
	return err
}

// currentPlan returns nil if the load has committed.
func (s *sharder) currentPlan() (*intake.Staged, error) {
	store, id := s.conn.Session.Store(), s.conn.Tag.LoadID
	plan, err := intake.FindPlan(s.ctx, store, s.target.Opts, id)
	if !errors.Is(err, fs.ErrNotExist) {
		return plan, err
	}
	if _, err = intake.FindCommitted(s.ctx, store, s.target.Opts, id); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: the store has no plan for the load: split it first, with the same store", fs.ErrNotExist)
	}
	s.unneeded = err == nil
	return nil, err
}

func (s *sharder) start() error {
	plan, split := s.plan, s.plan.Split
	if s.index < 0 || s.index >= split.Count {
		return fmt.Errorf("the load has the shards 0 to %d, and no shard %d", split.Count-1, s.index)
	}
	opts, err := s.optionsOfPlan()
	if err != nil {
		return err
	}
	shard := &intake.Split{Plan: split.Plan, Count: split.Count, Index: s.index}
	s.intake = intake.New(intake.Config{
		Opts: opts, Head: ledger.Head{Record: ledger.Record{Definition: split.Definition, Hashes: plan.Hashes}},
		Tag: s.conn.Tag, Started: s.conn.Started, Now: s.clock.Now, Shard: shard,
	})
	s.conn.Enter(s.ctx, call.PhaseStage)
	s.part.files, err = s.startFiles(s.conn.Session.Store(), shard.Attempt(s.attempt()), plan.From)
	return err
}

// optionsOfPlan takes on what the split was given for this load, and refuses a table that differs from the split's.
func (s *sharder) optionsOfPlan() (*call.Options, error) {
	plan := s.plan
	s.loadOpts = &LoadOptions{PerLoad: plan.PerLoad, Rejects: new(RejectBudget(plan.Meaning.Budget))}
	invalid := s.setColumns(s.schemaWithJSON(func(name string) bool {
		i := plan.Split.Columns.Index(name)
		return i >= 0 && plan.Split.Columns[i].Type.Kind == typemap.JSON
	}), s.opts.Checks)
	opts := s.target.Opts
	redacts := tabledef.ChangedSinceStaging("Redact", fmt.Sprint(plan.Meaning.Redacted), fmt.Sprint(opts.Redact != nil))
	if err := cmp.Or(plan.CheckTable(opts), plan.CheckColumns(opts), redacts, invalid); err != nil {
		return nil, fmt.Errorf("the load was split under other options: %w", err)
	}
	return opts.Given(tabledef.Stored{Hashes: plan.Hashes})
}

// checkStillPlanned keeps a slow worker from leaving files behind, and from reporting a shard that no commit will take.
func (s *sharder) checkStillPlanned() error {
	now, err := s.currentPlan()
	if errors.Is(err, fs.ErrNotExist) || now != nil && now.Split.Plan != s.plan.Split.Plan {
		return ledger.Conflict("the load's plan was given up while this shard was read: split it, and stage the shard again")
	}
	return err
}
