package land

import (
	"context"
	"slices"

	"github.com/landfall/landfall/internal/engine/pipeline"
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
// After an error from any batch it can only fail. If a table has a [Checkpoint], all the tables commit each part together.
type Tx struct {
	load   *pipeline.Load
	tables []*pipeline.Table
	// batches has the *Batch of each table that has been asked for one, by its place in tables.
	batches map[int]interface{ Abort() }
}

// AnyTable is a [*Table] of any row type.
type AnyTable interface {
	Admin() Admin
	Definition() Definition
	untyped() *pipeline.Table
}

func (t *Table[T]) untyped() *pipeline.Table {
	if t == nil {
		return nil
	}
	return t.table
}

// Begin starts a load into tables that were made with one [Warehouse], and reads their ledgers. The options are
// for all of them. The context governs the load to its end. Defer [Tx.Abort], add rows by [Table.In], and call [Tx.Commit].
//
// If the load ID has committed with other tables, or only some of these hold it, the error is a [*TableSetError].
func Begin(ctx context.Context, opts *LoadOptions, tables ...AnyTable) (*Tx, error) {
	return beginTx(ctx, opts.request(pipeline.WayBegin), tables)
}

// BeginOffline is [Begin] for a plan. Its batches check rows and keep none, and [Tx.DryRun] returns
// what [Table.Plan] would. It does not touch the warehouse or its store.
func BeginOffline(opts *LoadOptions, tables ...AnyTable) (*Tx, error) {
	return beginTx(context.Background(), opts.request(pipeline.WayPlan), tables)
}

func beginTx(ctx context.Context, request pipeline.Request, tables []AnyTable) (*Tx, error) {
	set, err := together(tables)
	if err != nil {
		return nil, err
	}
	load, err := begin(ctx, request, set...)
	if err != nil {
		return nil, err
	}
	return &Tx{load: load, tables: set, batches: map[int]interface{ Abort() }{}}, nil
}

func together(tables []AnyTable) ([]*pipeline.Table, error) {
	set := make([]*pipeline.Table, len(tables))
	for i, t := range tables {
		if t != nil {
			set[i] = t.untyped()
		}
	}
	return set, pipeline.CheckTogether(set)
}

// LoadStaged is [Table.LoadStaged] for what [Tx.Stage], or a Tx that failed after staging, left in the store.
// The results are in the order of the tables.
func LoadStaged(ctx context.Context, loadID string, tables ...AnyTable) ([]Result, error) {
	set, err := together(tables)
	if err != nil {
		return nil, err
	}
	request := pipeline.Request{Way: pipeline.WayLoadStaged, LoadID: loadID}
	return resultsOf(pipeline.Begin(ctx, request, set...).Finish(pipeline.Commit))
}

// In returns the table's batch in a [Tx]. If the table was not given to [Begin], the Tx fails.
func (t *Table[T]) In(tx *Tx) *Batch[T] {
	i := slices.IndexFunc(tx.tables, t.table.SameFeed)
	batch, made := tx.batches[i].(*Batch[T])
	if !made {
		batch = &Batch[T]{load: tx.load, input: pipeline.InputOf(tx.load, t.table, t.encoder), inTx: true}
		tx.batches[i] = batch
	}
	return batch
}

// LoadID returns the load's ID.
func (tx *Tx) LoadID() string { return tx.load.LoadID() }

// Committed reports whether the load has committed: before this call, or by [LoadOptions.Resume].
// Rows are then ignored, and [Tx.Commit] returns the counts.
func (tx *Tx) Committed() bool { return tx.load.Committed() || tx.load.EndedCommitted() }

// Commit lands all the batches. The results are in the order of the tables. Each has its table's counts and
// watermark, and one has the statements of all. Calling it again returns the same. After [Tx.Stage] or [Tx.DryRun] it fails.
func (tx *Tx) Commit() ([]Result, error) { return resultsOf(tx.load.Finish(pipeline.Commit)) }

// Stage leaves the rows in the store, for [LoadStaged], and changes no table. A Tx that makes checkpoints refuses.
func (tx *Tx) Stage() ([]Result, error) { return resultsOf(tx.load.Finish(pipeline.LeaveStaged)) }

// DryRun ends the Tx as [Table.DryRun] ends a load. The counts are those of all the tables together.
// A Tx that makes checkpoints refuses.
func (tx *Tx) DryRun() (Plan, error) { return planOf(tx.load.Finish(pipeline.Preview)) }

// Abort gives up the load and removes its files. After the Tx has ended it does nothing.
func (tx *Tx) Abort() { tx.load.Abort() }
