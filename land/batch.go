package land

import (
	"context"
	"errors"
	"iter"

	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/watermark"
)

var errEnded = errors.New("the batch has ended")

// Batch is a load that rows are pushed into. It is not safe for concurrent use.
// After any error it can only fail, so a bad row cannot be lost by ignoring one.
type Batch[T any] struct {
	loader *loader
	rows   rowfeed.Reader[T] // nil if the load has committed before
	// restart is the error for adding rows without having asked where to start.
	restart error
	// finishedElsewhere is true once a checkpoint has found that another attempt committed the load.
	finishedElsewhere bool
	// tx is the one that commits the batch, if there is one.
	tx *Tx
}

// Begin starts a load. The context governs it to its end, as in
// [database/sql.DB.BeginTx]. Defer [Batch.Abort], add rows, and call [Batch.Commit].
func (t *Table[T]) Begin(ctx context.Context, opts *LoadOptions) (*Batch[T], error) {
	l := t.table.newLoader(ctx, opts)
	l.step(l.begin)
	l.step(func() error { return l.startReading(fromTheWatermark, l.target.Opts.Checkpoint) })
	if l.err != nil {
		_, err := l.end()
		return nil, err
	}
	return t.newBatch(l), nil
}

func (t *Table[T]) newBatch(l *loader) *Batch[T] {
	return &Batch[T]{loader: l, rows: readerFor(l, t.encoder), restart: l.checkRestart()}
}

// LoadID returns the load's ID.
func (b *Batch[T]) LoadID() string { return b.loader.conn.Tag.LoadID }

// Replayed reports whether the load ID had committed before. Rows are then
// ignored, and [Batch.Commit] returns the original counts.
func (b *Batch[T]) Replayed() bool { return b.loader.replayed() }

// Since returns where an incremental read starts: see [Extract].
func (b *Batch[T]) Since() watermark.Mark {
	b.restart = nil
	return b.loader.since
}

// Add adds a row, or within the reject budget sets a bad one aside. It keeps no
// reference to anything in the row that can change.
func (b *Batch[T]) Add(row T) error {
	l := b.loader
	if l.result != nil {
		return l.wrap(errEnded)
	}
	if b.open() {
		b.note(b.rows.Add(row))
	}
	return l.wrap(l.err)
}

// AddAll adds all that an iterator gives, as [Table.Load] takes it. If the load has committed, it reads nothing.
func (b *Batch[T]) AddAll(rows iter.Seq2[T, error]) error {
	l := b.loader
	if l.result != nil {
		return l.wrap(errEnded)
	}
	if b.open() {
		b.note(b.rows.ReadAll(l.ctx, rows))
	}
	return l.wrap(l.err)
}

// Reached says that the rows added so far bring the source to a mark, as
// [watermark.Reached] does for an iterator.
func (b *Batch[T]) Reached(mark watermark.Mark) {
	if b.open() {
		b.note(b.loader.reached(mark))
	}
}

// Moved says that the rows added so far move some named marks, as [watermark.Moved] does for an iterator.
func (b *Batch[T]) Moved(moved watermark.Moved) {
	if b.open() {
		b.note(b.loader.moved(moved))
	}
}

// open reports whether the batch takes rows. It is asked for each one, so it does not search the ledger's entries.
func (b *Batch[T]) open() bool {
	l := b.loader
	if l.err != nil || b.rows == nil || l.result != nil || b.finishedElsewhere {
		return false
	}
	l.err = b.restart
	return l.err == nil
}

func (b *Batch[T]) note(err error) {
	if err != nil {
		b.finishedElsewhere, b.loader.err = errors.Is(err, errFinished), b.loader.rewindIfUnordered(err)
	}
}

// Commit lands the batch. Calling it again returns the same result. The batch of a [Tx] refuses.
func (b *Batch[T]) Commit() (Result, error) {
	l := b.loader
	if b.tx != nil {
		return Result{}, l.wrap(errors.New("the batch is part of a Tx: commit that"))
	}
	l.step(l.inferColumns)
	l.step(l.finishStaging)
	l.step(l.commit)
	return l.end()
}

// Abort gives up the batch and removes its files. After Commit it does nothing. The batch of a [Tx] gives up all of that.
func (b *Batch[T]) Abort() {
	if b.tx != nil {
		b.tx.Abort()
		return
	}
	b.loader.abort()
}
