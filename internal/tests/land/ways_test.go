package land_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// trial sends four rows to a new table by one way in, and keeps a trace of all that shows.
type trial struct {
	*testing.T
	land.Warehouse
	schema string
	opts   land.Options
	call   land.LoadOptions

	// editRow may change each row, and afterRow runs once it and its signal have been taken.
	editRow  func(n int, row map[string]any)
	afterRow func(n int)
	// silent is true if the source reports no position.
	silent bool
	// failsOnce makes the next connection fail.
	failsOnce atomic.Bool

	mu    sync.Mutex
	trace strings.Builder
}

func newTrial(t *testing.T, warehouse land.Warehouse, schema string) *trial {
	tr := &trial{T: t, schema: schema}
	tr.Warehouse = intercept.Wrap(warehouse, intercept.Before(func(call *intercept.Call) {
		tr.note("call=%s", call.Op)
		for _, statement := range call.Statements {
			tr.note("%s", statement.SQL)
		}
	}))
	tr.opts = land.Options{Schema: must(typemap.ParseSchema("id:int64,v:int64,day:date,note:string")), Mode: upsert()}
	return tr
}

func (tr *trial) note(format string, args ...any) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	fmt.Fprintf(&tr.trace, format+"\n", args...)
}

func (tr *trial) Write(text []byte) (int, error) {
	tr.note("logged %s", text)
	return len(text), nil
}

func (tr *trial) Connect(ctx context.Context, tag audit.Tag, log *audit.Log) (driver.Session, error) {
	tr.note("tag %+v", tag)
	if tr.failsOnce.Swap(false) {
		return nil, fmt.Errorf("%w: no connection", driver.ErrTransient)
	}
	session, err := tr.Warehouse.Connect(ctx, tag, log)
	return estimating{session}, err
}

// estimating makes a budget count on DuckDB.
type estimating struct{ driver.Session }

func (estimating) Estimate(context.Context, merge.Statement) (int64, error) { return 1000, nil }

func (tr *trial) rows(_ context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
	tr.note("source read since %s", since)
	return source.Maps(func(yield func(map[string]any, error) bool) {
		for n := 1; n <= 4; n++ {
			row := map[string]any{"id": n, "v": 100 * n, "day": "2026-01-01", "note": "a"}
			if tr.editRow != nil {
				tr.editRow(n, row)
			}
			if !yield(row, nil) || !tr.silent && !yield(nil, watermark.Reached{Mark: watermark.Int(int64(n))}) {
				return
			}
			if tr.afterRow != nil {
				tr.afterRow(n)
			}
		}
	}, nil)
}

func (tr *trial) allRows() iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) { tr.rows(tr.Context(), watermark.Mark{})(yield) }
}

type rowTable = *land.Table[typemap.Row]

func (tr *trial) table() (rowTable, error) {
	return land.NewTable[typemap.Row](tr, tr.schema+".t", tr.opts)
}

// setUp loads the table under other options, and leaves no trace of that.
func (tr *trial) setUp(edit func(*trial), load func(*trial, rowTable) error) {
	tr.Helper()
	other := &trial{T: tr.T, Warehouse: tr.Warehouse, schema: tr.schema, opts: tr.opts, call: tr.call, silent: true}
	other.opts.Checkpoint, other.opts.Checks, other.opts.Budget = land.Checkpoint{}, nil, audit.Budget{}
	edit(other)
	if err := load(other, must(other.table())); err != nil {
		tr.Fatal(err)
	}
	tr.trace.Reset()
}

func loadAll(tr *trial, table rowTable) error {
	_, err := table.Load(tr.Context(), tr.allRows(), nil)
	return err
}

// sibling is the second table of a Tx.
func (tr *trial) sibling() rowTable {
	opts := land.Options{Schema: must(typemap.ParseSchema("id:int64,v:int64,day:date")), Mode: tr.opts.Mode, Partition: tr.opts.Partition}
	if _, is := opts.Mode.(merge.Overwrite); !is {
		opts.Mode, opts.Partition = upsert(), merge.Partition{}
	}
	return must(land.NewTable[typemap.Row](tr, tr.schema+".u", opts))
}

type txStart func(opts *land.LoadOptions, tables ...land.AnyTable) (*land.Tx, error)

func (tr *trial) online(opts *land.LoadOptions, tables ...land.AnyTable) (*land.Tx, error) {
	return land.Begin(tr.Context(), opts, tables...)
}

func (tr *trial) inTx(table rowTable, start txStart, end func(*land.Tx, rowTable) error) error {
	sibling := tr.sibling()
	tx, err := start(&tr.call, table, sibling)
	if err != nil {
		return err
	}
	defer tx.Abort()
	if !tx.Committed() {
		_ = sibling.In(tx).AddAll(lines("1|1|2026-01-01", "@int:1")) // any error comes again at the end
		_ = table.In(tx).AddAll(tr.rows(tr.Context(), table.In(tx).Since()))
	}
	return end(tx, sibling)
}

// noteCounts leaves out the one row of a Tx's second table.
func (tr *trial) noteCounts(c merge.Counts) {
	tr.note("updated=%d removed=%d", min(c.Updated, 4), c.Removed)
}

func (tr *trial) noteResult(result land.Result, err error) error {
	tr.noteCounts(result.Counts)
	return err
}

func (tr *trial) notePlan(plan land.Plan, err error) error {
	tr.note("%s", plan)
	if plan.Counts != nil {
		tr.noteCounts(*plan.Counts)
	}
	return err
}

func (tr *trial) stageTx(table rowTable, then func(id string, sibling rowTable) error) error {
	return tr.inTx(table, tr.online, func(tx *land.Tx, sibling rowTable) error {
		if _, err := tx.Stage(); err != nil {
			return err
		}
		return then(tx.LoadID(), sibling)
	})
}

// ways has every way in. One that takes several calls makes them all.
func ways() map[string]func(*trial, rowTable) error {
	dryRunTx := func(tr *trial) func(*land.Tx, rowTable) error {
		return func(tx *land.Tx, _ rowTable) error { return tr.notePlan(tx.DryRun()) }
	}
	return map[string]func(*trial, rowTable) error{
		"Load": func(tr *trial, table rowTable) error {
			return tr.noteResult(table.Load(tr.Context(), tr.allRows(), &tr.call))
		},
		"Sync": func(tr *trial, table rowTable) error {
			return tr.noteResult(table.Sync(tr.Context(), tr.rows, &tr.call))
		},
		"Begin": func(tr *trial, table rowTable) error {
			batch, err := table.Begin(tr.Context(), &tr.call)
			if err != nil {
				return err
			}
			defer batch.Abort()
			if !batch.Replayed() {
				_ = batch.AddAll(tr.rows(tr.Context(), batch.Since()))
			}
			return tr.noteResult(batch.Commit())
		},
		"Seed": func(tr *trial, table rowTable) error {
			return tr.noteResult(table.Seed(tr.Context(), land.SeedSource[typemap.Row]{Ranges: tr.rows}))
		},
		"Stage": func(tr *trial, table rowTable) error {
			staged, err := table.Stage(tr.Context(), tr.rows, &tr.call)
			if err != nil {
				return err
			}
			return tr.noteResult(table.LoadStaged(tr.Context(), staged.LoadID))
		},
		"Split": func(tr *trial, table rowTable) error {
			shards := land.ShardSource[typemap.Row]{Read: func(ctx context.Context, s land.Shard) iter.Seq2[typemap.Row, error] { return tr.rows(ctx, s.Since) }}
			plan, err := table.Split(tr.Context(), 1, shards, &tr.call)
			if err == nil {
				_, err = table.StageShard(tr.Context(), plan.LoadID, 0, shards)
			}
			if err != nil {
				return err
			}
			return tr.noteResult(table.LoadStaged(tr.Context(), plan.LoadID))
		},
		"DryRun": func(tr *trial, table rowTable) error {
			return tr.notePlan(table.DryRun(tr.Context(), tr.rows, &tr.call))
		},
		"Plan": func(tr *trial, table rowTable) error { return tr.notePlan(table.Plan(tr.allRows(), &tr.call)) },
		"Correct": func(tr *trial, table rowTable) error {
			var rejects []land.Reject
			for reject, err := range table.Admin().Rejects(tr.Context(), "") {
				if err != nil {
					return err
				}
				rejects = append(rejects, reject)
			}
			return tr.noteResult(table.Admin().Correct(tr.Context(), rejects, tr.allRows()))
		},
		"Tx": func(tr *trial, table rowTable) error {
			return tr.inTx(table, tr.online, func(tx *land.Tx, _ rowTable) error {
				results, err := tx.Commit()
				return tr.noteResult(results[0], err)
			})
		},
		"Tx.Stage": func(tr *trial, table rowTable) error {
			return tr.stageTx(table, func(id string, sibling rowTable) error {
				results, err := land.LoadStaged(tr.Context(), id, table, sibling)
				return errors.Join(err, tr.noteResult(results[0], nil))
			})
		},
		"Tx.DryRun":    func(tr *trial, table rowTable) error { return tr.inTx(table, tr.online, dryRunTx(tr)) },
		"BeginOffline": func(tr *trial, table rowTable) error { return tr.inTx(table, land.BeginOffline, dryRunTx(tr)) },
	}
}

// storeRejects gives the table four bad rows to correct.
func (tr *trial) storeRejects() {
	tr.setUp(func(other *trial) { other.opts.Rejects = land.RejectBudget{Rows: 4} }, func(other *trial, table rowTable) error {
		_, err := table.Load(tr.Context(), func(yield func(typemap.Row, error) bool) {
			for n := range 4 {
				yield(nil, &typemap.RowError{Source: fmt.Sprint("bad ", n), Err: errors.New("bad")})
			}
			other.editRow = func(n int, row map[string]any) { row["id"] = 10 + n }
			other.allRows()(yield)
		}, nil)
		return err
	})
}
