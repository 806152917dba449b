package land

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Table lands rows of type T in one target. T is one of the types that
// [typemap.NewEncoder] describes, usually a struct. A Table keeps no state
// between calls, and is safe for concurrent use.
type Table[T any] struct {
	table   *pipeline.Table
	encoder *typemap.Encoder[T]
	sealedShare[T]
}

// sealedShare lets this module's other packages run the table in the pipeline.
type sealedShare[T any] = sealed.Box[func(pipeline.Source[T]) pipeline.Share]

func newTable[T any](table *pipeline.Table, encoder *typemap.Encoder[T]) *Table[T] {
	t := &Table[T]{table: table, encoder: encoder}
	t.sealedShare = sealed.Seal(t.share)
	return t
}

// NewTable checks the options and compiles T's encoder. It does not touch the
// warehouse: the first load creates the table. The name is "table",
// "schema.table" or "catalog.schema.table".
func NewTable[T any](warehouse Warehouse, name string, opts Options) (_ *Table[T], err error) {
	var encoder *typemap.Encoder[T]
	var earlier earlierFields
	switch _, isRow := any(*new(T)).(typemap.Row); {
	case opts.Infer != nil && !isRow:
		err = errors.New("a table that infers its columns has rows of type typemap.Row: for maps, use source.Maps")
	case opts.Infer == nil || opts.Schema != nil:
		if encoder, err = typemap.NewEncoder[T](opts.Schema); err == nil {
			opts.Schema = encoder.Schema()
			earlier = earlierFieldsOf(encoder)
		}
	}
	var table *pipeline.Table
	if err == nil {
		table, err = compile(warehouse, name, opts, earlier)
	}
	if err == nil {
		err = table.Columns.Rules.CheckDeclared(opts.Schema, goNamesOf(encoder))
	}
	if err != nil {
		return nil, fmt.Errorf("land %s: %w", name, err)
	}
	return newTable(table, encoder), nil
}

// Schema returns the columns of incoming rows, as a source should read them: before any rule, and without inferred ones.
func (t *Table[T]) Schema() typemap.Schema {
	return t.table.Columns.Rules.ForReading(t.table.Columns.Declared, true)
}

// Definition describes a table to tools that write files from it.
type Definition struct {
	merge.Spec
	Checks    []merge.Check
	Freshness time.Duration
	// Feed is the name that [Table.Feed] was given, or empty.
	Feed string
}

// Definition returns what the table was made with, after its rules. It has no columns if they are inferred.
func (t *Table[T]) Definition() Definition {
	d := Definition{Spec: t.table.Options.Spec, Checks: slices.Clone(t.table.Checks), Freshness: t.table.Freshness, Feed: t.table.Feed}
	if t.table.Options.Columnless {
		d.Spec = t.table.Settings.Spec
	}
	d.Schema = slices.Clone(d.Schema)
	return d
}

// Extract reads a source from a mark on, the mark included. The zero mark means
// a first run.
//
// Like any iterator given to a [Table], the one it returns yields a row and
// nil; a [*typemap.RowError] for a bad row; [watermark.Reached] or [watermark.Moved] to give
// its own position; or any other error to fail the load.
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
	return resultOf(t.run(ctx, opts.request(pipeline.WayLoad), given(rows), pipeline.Commit))
}

// Sync lands what is new since the table's watermark, less the cursor's
// lookback, and advances the watermark in the same commit.
//
// With [Checkpoint].Every it is a stream, and the source need never end.
func (t *Table[T]) Sync(ctx context.Context, extract Extract[T], opts *LoadOptions) (Result, error) {
	return resultOf(t.run(ctx, opts.request(pipeline.WaySync), extract.source(), pipeline.Commit))
}

// Stage is the first half of [Table.Sync]: it leaves the rows in the store, for
// [Table.LoadStaged], and changes no table. It makes no checkpoints.
func (t *Table[T]) Stage(ctx context.Context, extract Extract[T], opts *LoadOptions) (Result, error) {
	return resultOf(t.run(ctx, opts.request(pipeline.WayStage), extract.source(), pipeline.LeaveStaged))
}

// LoadStaged commits a load from the files that [Table.Stage], [Table.StageShard] or a load that
// failed after staging left in the store, with the per-load options that they were staged
// under. If there are none, and the load has not committed, the error matches
// [io/fs.ErrNotExist]. If the table's options have changed, it is a [*DefinitionError] too.
// Of several attempts at a load it takes the last, and refuses if that lacks rows of another.
func (t *Table[T]) LoadStaged(ctx context.Context, loadID string) (Result, error) {
	return resultOf(t.run(ctx, pipeline.Request{Way: pipeline.WayLoadStaged, LoadID: loadID}, nil, pipeline.Commit))
}

func (t *Table[T]) run(ctx context.Context, request pipeline.Request, source pipeline.Source[T], ending pipeline.Ending) pipeline.Report {
	return pipeline.Run(ctx, request, ending, t.share(source))
}

func (t *Table[T]) share(source pipeline.Source[T]) pipeline.Share {
	return pipeline.ShareOf(t.table, t.encoder, source)
}

func (extract Extract[T]) source() pipeline.Source[T] {
	return func(ctx context.Context, job pipeline.Job) iter.Seq2[T, error] {
		if extract == nil {
			return nil // the load refuses it
		}
		return extract(ctx, job.Since)
	}
}

// given is the source for rows that are told nothing of where to start.
func given[T any](rows iter.Seq2[T, error]) pipeline.Source[T] {
	return func(context.Context, pipeline.Job) iter.Seq2[T, error] { return rows }
}

// AuditFailures returns the table with one change: a call that fails writes its audit record even without [Options.Audit],
// so that [Admin.Status] can show it. Packages runner and cli use each table in this way.
func (t *Table[T]) AuditFailures() *Table[T] {
	return newTable(t.table.WithFailuresAudited(), t.encoder)
}

// Watermark returns the stored watermark, which is zero before the first load.
func (t *Table[T]) Watermark(ctx context.Context) (mark watermark.Mark, err error) {
	err = inspectHead(ctx, t.table, func(head ledger.Head) { mark = head.Mark })
	return mark, err
}
