package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/merge"
)

// Tx is one load into several tables of a warehouse. Their rows and watermarks commit
// together under one load ID, or not at all. Neither it nor its batches are safe for concurrent use.
//
//	tx, err := land.Begin(ctx, &land.LoadOptions{LoadID: id}, orders, payments)
//	...
//	defer tx.Abort()
//	orders.In(tx).Add(order)
//	payments.In(tx).Add(payment)
//	results, err := tx.Commit()
//
// After an error from any batch it can only fail. It makes no checkpoints.
type Tx struct {
	// given has the loaders in the order that their tables were named.
	given   []*loader
	group   group
	tables  []*table
	batches map[int]interface{ Abort() }
}

// Begin starts a load into tables that were made with one [Warehouse], and reads their ledgers. The options are
// for all of them. The context governs the load to its end. Defer [Tx.Abort], add rows by [Table.In], and call [Tx.Commit].
//
// If the load ID has committed with other tables, or only some of these hold it, the error is a [*TableSetError].
func Begin(ctx context.Context, opts *LoadOptions, tables ...AnyTable) (*Tx, error) {
	tx, err := newTx(ctx, opts, tables)
	if err != nil {
		return nil, err
	}
	g := tx.group
	g.step(g.begin)
	if opts != nil && opts.Resume {
		g.step(g.resume)
	}
	return tx.start(func(l *loader) error { return l.startReading(fromTheWatermark, call.Checkpoint{}) })
}

// BeginOffline is [Begin] for a plan. Its batches check rows and keep none, and [Tx.DryRun] returns
// what [Table.Plan] would. It does not touch the warehouse or its store.
func BeginOffline(opts *LoadOptions, tables ...AnyTable) (*Tx, error) {
	tx, err := newTx(context.Background(), opts, tables)
	if err != nil {
		return nil, err
	}
	for _, l := range tx.group {
		l.goOffline()
	}
	return tx.start((*loader).startOffline)
}

// LoadStaged is [Table.LoadStaged] for what [Tx.Stage], or a Tx that failed after staging, left in the store.
// The results are in the order of the tables.
func LoadStaged(ctx context.Context, loadID string, tables ...AnyTable) ([]Result, error) {
	tx, err := newTx(ctx, &LoadOptions{LoadID: loadID}, tables)
	if err != nil {
		return nil, err
	}
	tx.group.loadStaged(loadID)
	return tx.end()
}

func newTx(ctx context.Context, opts *LoadOptions, tables []AnyTable) (*Tx, error) {
	tx := &Tx{batches: map[int]interface{ Abort() }{}}
	for _, t := range tables {
		tx.tables = append(tx.tables, cmp.Or[AnyTable](t, (*Table[struct{}])(nil)).untyped())
	}
	if err := checkSet(tx.tables); err != nil {
		return nil, err
	}
	shared, byRun := *cmp.Or(opts, &LoadOptions{}), map[*run]*loader{}
	var runs []*run
	for _, t := range tx.tables {
		l := t.newLoader(ctx, &shared)
		shared.LoadID, byRun[l.run] = l.conn.Tag.LoadID, l
		tx.given, runs = append(tx.given, l), append(runs, l.run)
	}
	for _, r := range join(runs) {
		tx.group = append(tx.group, byRun[r])
		byRun[r].first = tx.group[0]
	}
	return tx, nil
}

func (tx *Tx) start(reading func(*loader) error) (*Tx, error) {
	if tx.group.step(func() error { return tx.group.each(reading) }); tx.group[0].err != nil {
		_, err := tx.end()
		return nil, err
	}
	return tx, nil
}

// In returns the table's batch in a [Tx]. If the table was not given to [Begin], the Tx fails.
func (t *Table[T]) In(tx *Tx) *Batch[T] {
	i := slices.IndexFunc(tx.tables, t.table.sameFeed)
	if b, made := tx.batches[i].(*Batch[T]); made {
		return b
	}
	if i < 0 {
		first := tx.group[0]
		if first.result == nil {
			first.err = cmp.Or(first.err, fmt.Errorf("the table %s was not given to Begin", t.table.name()))
		}
		return &Batch[T]{loader: first, tx: tx}
	}
	b := t.newBatch(tx.given[i])
	b.tx, tx.batches[i] = tx, b
	return b
}

// LoadID returns the load's ID.
func (tx *Tx) LoadID() string { return tx.group[0].conn.Tag.LoadID }

// Committed reports whether the load has committed: before this call, or by [LoadOptions.Resume].
// Rows are then ignored, and [Tx.Commit] returns the counts.
func (tx *Tx) Committed() bool { return tx.group[0].finished() }

// Commit lands all the batches. The results are in the order of the tables. Each has its table's counts and
// watermark, and one has the statements of all. Calling it again returns the same.
func (tx *Tx) Commit() ([]Result, error) {
	tx.stage()
	tx.group.step(tx.group.commit)
	return tx.end()
}

// Stage leaves the rows in the store, for [LoadStaged], and changes no table.
func (tx *Tx) Stage() ([]Result, error) {
	tx.stage()
	return tx.end()
}

func (tx *Tx) stage() {
	tx.group.step(func() error {
		if tx.group[0].offline() {
			return errors.New("a Tx from BeginOffline can only give its plan")
		}
		return tx.group.each((*loader).inferColumns)
	})
	tx.group.step(func() error { return tx.group.finishPart(merge.KindLoad) })
}

// DryRun ends the Tx as [Table.DryRun] ends a load. The counts are those of all the tables together.
func (tx *Tx) DryRun() (Plan, error) {
	if first := tx.group[0]; first.result != nil {
		return Plan{}, first.wrap(errEnded)
	}
	tx.group.step(func() error { return tx.group.each((*loader).inferColumns) })
	tx.group.step(func() error { return tx.group.finishPart(merge.KindLoad) })
	return tx.group.dryRun()
}

// Abort gives up the load and removes its files. After the Tx has ended it does nothing.
func (tx *Tx) Abort() {
	tx.group.step(func() error { return errAborted })
	tx.group.end()
}

func (tx *Tx) end() ([]Result, error) {
	tx.group.end()
	results := make([]Result, len(tx.given))
	for i, l := range tx.given {
		results[i] = *l.result
	}
	return results, tx.group[0].wrap(tx.group[0].err)
}
