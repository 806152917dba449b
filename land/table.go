package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/clock"
	"github.com/landfall/landfall/internal/upkeep"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Table lands rows of type T in one target. T is one of the types that
// [typemap.NewEncoder] describes, usually a struct. A Table keeps no state
// between calls, and is safe for concurrent use.
type Table[T any] struct {
	target  *target
	encoder *typemap.Encoder[T]
}

// target is the part of a Table that does not depend on its row type.
type target struct {
	warehouse Warehouse
	clock     driver.Clock
	name      merge.Name
	opts      Options

	spec merge.Spec
	// These are compiled from the spec.
	sql           *merge.Builder
	layout        merge.Layout
	upkeep        upkeep.Target
	checks        merge.Checks
	stagingSchema typemap.Schema
}

// NewTable checks the options and compiles T's encoder. It does not touch the
// warehouse: the first load creates the table. The name is "table",
// "schema.table" or "catalog.schema.table".
func NewTable[T any](warehouse Warehouse, name string, opts Options) (*Table[T], error) {
	encoder, err := typemap.NewEncoder[T](opts.Schema)
	if err != nil {
		return nil, fmt.Errorf("land %s: %w", name, err)
	}
	opts.Schema = encoder.Schema()
	target, err := newTarget(warehouse, name, opts)
	if err != nil {
		return nil, fmt.Errorf("land %s: %w", name, err)
	}
	return &Table[T]{target: target, encoder: encoder}, nil
}

func newTarget(warehouse Warehouse, text string, opts Options) (*target, error) {
	if warehouse == nil {
		return nil, errors.New("no warehouse")
	}
	if r := opts.Retry; r.Tries < 0 || r.FirstWait < 0 || r.MaxWait < 0 {
		return nil, errors.New("retry: tries and waits cannot be negative")
	}
	if opts.Budget.StatementBytes < 0 || opts.Budget.LoadBytes < 0 || opts.Freshness < 0 {
		return nil, errors.New("a budget or freshness cannot be negative")
	}
	name, err := merge.ParseName(text)
	if err == nil {
		name, err = warehouse.Resolve(name)
	}
	if err := cmp.Or(err, opts.Cursor.Validate(opts.Schema), opts.Rejects.validate()); err != nil {
		return nil, err
	}
	opts.Labels, opts.Checks = maps.Clone(opts.Labels), slices.Clone(opts.Checks)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	t := &target{warehouse: warehouse, clock: clock.Of(warehouse), name: name, opts: opts, spec: merge.Spec{
		Dialect: warehouse.Dialect(), Target: name, Schema: opts.Schema, Mode: opts.Mode, Contract: opts.Contract,
		Partition: opts.Partition, Cluster: opts.Cluster, StampLoadID: opts.StampLoadID, Bookkeeping: opts.Bookkeeping,
		Cursor: opts.Cursor.Column, KeepNullCursors: opts.Cursor.KeepNulls,
	}}
	return t, t.compile()
}

func (t *target) compile() error {
	sql, err := merge.New(t.spec)
	if err != nil {
		return err
	}
	t.sql, t.layout, t.upkeep, t.stagingSchema = sql, sql.Layout(), upkeep.Of(t.spec, sql), sql.StagingSchema()
	t.checks, err = sql.Checks(t.opts.Checks...)
	return cmp.Or(err, t.checkCheckpoint())
}

// Schema returns the columns of incoming rows.
func (t *Table[T]) Schema() typemap.Schema { return t.encoder.Schema() }

// Definition describes a table to tools that write files from it.
type Definition struct {
	merge.Spec
	Checks    []merge.Check
	Freshness time.Duration
}

// Definition returns what the table was made with.
func (t *Table[T]) Definition() Definition {
	d := Definition{Spec: t.target.spec, Checks: slices.Clone(t.target.opts.Checks), Freshness: t.target.opts.Freshness}
	d.Schema = slices.Clone(d.Schema)
	return d
}

// Extract reads a source from a mark on, the mark included. The zero mark means
// a first run.
//
// Like any iterator given to a [Table], the one it returns yields a row and
// nil; a [*typemap.RowError] for a bad row; [watermark.Reached] to give its own
// position; or any other error to fail the load.
type Extract[T any] func(ctx context.Context, since watermark.Mark) iter.Seq2[T, error]

// Rows makes an iterator of rows that are already in memory.
func Rows[T any](rows ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// Load lands rows as one load. If the load ID has committed before, it reads no
// row and returns the original counts.
func (t *Table[T]) Load(ctx context.Context, rows iter.Seq2[T, error], opts *LoadOptions) (Result, error) {
	return t.Sync(ctx, func(context.Context, watermark.Mark) iter.Seq2[T, error] { return rows }, opts)
}

// Sync lands what is new since the table's watermark, less the cursor's
// lookback, and advances the watermark in the same commit.
func (t *Table[T]) Sync(ctx context.Context, extract Extract[T], opts *LoadOptions) (Result, error) {
	b := t.newBatch(ctx, opts)
	if b.err == nil && opts != nil && opts.Resume {
		if resumed, err := b.attempt.resume(ctx); resumed || err != nil {
			return b.end(err)
		}
	}
	return b.start(true).run(extract, (*Batch[T]).Commit)
}

// Stage is the first half of [Table.Sync]: it leaves the rows in the store, for
// [Table.LoadStaged], and changes no table. It makes no checkpoints.
func (t *Table[T]) Stage(ctx context.Context, extract Extract[T], opts *LoadOptions) (Result, error) {
	return t.newBatch(ctx, opts).start(false).run(extract, (*Batch[T]).stage)
}

// LoadStaged commits a load from the files that [Table.Stage], or a load that
// failed after staging, left in the store. If there are none, and the load has
// not committed, the error matches [io/fs.ErrNotExist].
func (t *Table[T]) LoadStaged(ctx context.Context, loadID string) (Result, error) {
	a := t.target.newAttempt(&LoadOptions{LoadID: loadID})
	if loadID == "" {
		return a.end(ctx, errors.New("no load ID"))
	}
	err := a.begin(ctx)
	if err == nil {
		err = a.landStaged(ctx)
	}
	return a.end(ctx, err)
}

// Watermark returns the stored watermark, which is zero before the first load.
func (t *Table[T]) Watermark(ctx context.Context) (watermark.Mark, error) {
	var mark watermark.Mark
	err := t.Admin().look(ctx, func(a *attempt) error {
		mark = a.mark
		return nil
	})
	return mark, err
}
