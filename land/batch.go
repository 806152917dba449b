package land

import (
	"context"
	"errors"
	"iter"

	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/watermark"
)

// Batch is a load that rows are pushed into. It is not safe for concurrent use.
// After any error it can only fail, so a bad row cannot be lost by ignoring one.
type Batch[T any] struct {
	load  *pipeline.Load
	input *pipeline.Input[T]
	// inTx is true if a [Tx] commits the batch.
	inTx bool
}

// Begin starts a load. The context governs it to its end, as in
// [database/sql.DB.BeginTx]. Defer [Batch.Abort], add rows, and call [Batch.Commit].
func (t *Table[T]) Begin(ctx context.Context, opts *LoadOptions) (*Batch[T], error) {
	load, err := begin(ctx, opts.request(pipeline.WayBegin), t.table)
	if err != nil {
		return nil, err
	}
	return &Batch[T]{load: load, input: pipeline.InputOf(load, t.table, t.encoder)}, nil
}

// begin ends a load that fails at once.
func begin(ctx context.Context, request pipeline.Request, tables ...*pipeline.Table) (*pipeline.Load, error) {
	load := pipeline.Begin(ctx, request, tables...)
	if err := load.Err(); err != nil {
		load.Abort()
		return nil, err
	}
	return load, nil
}

// LoadID returns the load's ID.
func (b *Batch[T]) LoadID() string { return b.load.LoadID() }

// Replayed reports whether the load ID had committed before, or has by [LoadOptions.Resume]. Rows are then
// ignored, and [Batch.Commit] returns the original counts.
func (b *Batch[T]) Replayed() bool { return b.load.Committed() }

// Since returns where an incremental read starts: see [Extract].
func (b *Batch[T]) Since() watermark.Mark { return b.input.Since() }

// Add adds a row, or within the reject budget sets a bad one aside. It keeps no
// reference to anything in the row that can change.
func (b *Batch[T]) Add(row T) error {
	b.input.Add(row)
	return b.input.Err()
}

// AddAll adds all that an iterator gives, as [Table.Load] takes it. If the load has committed, it reads nothing.
func (b *Batch[T]) AddAll(rows iter.Seq2[T, error]) error {
	b.input.AddAll(rows)
	return b.input.Err()
}

// Reached says that the rows added so far bring the source to a mark, as
// [watermark.Reached] does for an iterator.
func (b *Batch[T]) Reached(mark watermark.Mark) { b.input.Signal(watermark.Reached{Mark: mark}) }

// Moved says that the rows added so far move some named marks, as [watermark.Moved] does for an iterator.
func (b *Batch[T]) Moved(moved watermark.Moved) { b.input.Signal(moved) }

// Commit lands the batch. Calling it again returns the same result. The batch of a [Tx] refuses.
func (b *Batch[T]) Commit() (Result, error) {
	if b.inTx {
		return Result{}, b.input.Refusal(errors.New("the batch is part of a Tx: commit that"))
	}
	return resultOf(b.load.Finish(pipeline.Commit))
}

// Abort gives up the batch and removes its files. After Commit it does nothing. The batch of a [Tx] gives up all of that.
func (b *Batch[T]) Abort() { b.load.Abort() }
