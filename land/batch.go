package land

import (
	"cmp"
	"context"
	"errors"

	"github.com/landfall/landfall/internal/loadctx"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

var (
	errAborted = errors.New("the batch was aborted")
	errEnded   = errors.New("the batch has ended")
)

// Batch is a load that rows are pushed into. It is not safe for concurrent use.
// After any error it can only fail, so a bad row cannot be lost by ignoring one.
type Batch[T any] struct {
	ctx     context.Context
	attempt *attempt
	rows    rowEncoder[T]
	err     error

	ended  bool
	result Result
}

// Begin starts a load. The context governs it to its end, as in
// [database/sql.DB.BeginTx]. Defer [Batch.Abort], add rows, and call [Batch.Commit].
func (t *Table[T]) Begin(ctx context.Context, opts *LoadOptions) (*Batch[T], error) {
	b := t.newBatch(ctx, opts).start(true)
	if b.err != nil {
		_, err := b.end(b.err)
		return nil, err
	}
	return b, nil
}

func (t *Table[T]) newBatch(ctx context.Context, opts *LoadOptions) *Batch[T] {
	b := &Batch[T]{ctx: ctx, attempt: t.target.newAttempt(opts), rows: rowEncoder[T]{encoder: t.encoder}}
	b.err = b.attempt.begin(ctx)
	return b
}

func (b *Batch[T]) start(commits bool) *Batch[T] {
	if b.err == nil && !b.Replayed() {
		if b.err = b.attempt.startIntake(b.ctx); b.err == nil && commits {
			b.attempt.useCheckpoints(b.ctx)
		}
	}
	return b
}

// LoadID returns the load's ID.
func (b *Batch[T]) LoadID() string { return b.attempt.tag.LoadID }

// Replayed reports whether the load ID had committed before. Rows are then
// ignored, and [Batch.Commit] returns the original counts.
func (b *Batch[T]) Replayed() bool { return b.attempt.replayed() }

// Since returns where an incremental read starts: see [Extract].
func (b *Batch[T]) Since() watermark.Mark {
	switch a := b.attempt; {
	case a.seeding != nil:
		return a.seeding.position
	case a.spec.PerLoad.Snapshot != nil:
		return watermark.Mark{}
	default:
		return a.opts.Cursor.Since(a.firstMark)
	}
}

func (b *Batch[T]) open() bool {
	return b.attempt.intake != nil && !b.Replayed() && b.err == nil && !b.ended
}

// Add adds a row, or within the reject budget sets a bad one aside. It keeps no
// reference to anything in the row that can change.
func (b *Batch[T]) Add(row T) error {
	if b.open() {
		b.note(b.attempt.intake.add(b.rows.encode(row)))
	}
	if b.ended {
		return b.attempt.wrap(errEnded)
	}
	return b.attempt.wrap(b.err)
}

// Reached says that the rows added so far bring the source to a mark, as
// [watermark.Reached] does for an iterator.
func (b *Batch[T]) Reached(mark watermark.Mark) {
	if b.open() {
		b.note(b.attempt.intake.reach(mark))
	}
}

func (b *Batch[T]) run(extract Extract[T], end func(*Batch[T]) (Result, error)) (Result, error) {
	defer b.Abort() // in case the source panics
	if a := b.attempt; b.open() {
		b.note(feed(a.intake, &b.rows, extract(loadctx.With(b.ctx, a.tag, &a.log), b.Since())))
	}
	return end(b)
}

func (b *Batch[T]) note(err error) {
	if err != nil && !errors.Is(err, errFinishedByTwin) {
		b.err = b.attempt.rewind(b.ctx, err)
	}
}

// Commit lands the batch. Calling it again returns the same result.
func (b *Batch[T]) Commit() (Result, error) {
	if b.open() {
		if b.err = b.attempt.finishStaging(merge.KindLoad); b.err == nil {
			b.err = b.attempt.land(b.ctx)
		}
	}
	return b.end(b.err)
}

func (b *Batch[T]) stage() (Result, error) {
	if b.open() {
		b.err = b.attempt.finishStaging(merge.KindLoad)
	}
	return b.end(b.err)
}

// Abort gives up the batch and removes its files. After Commit it does nothing.
func (b *Batch[T]) Abort() { _, _ = b.end(cmp.Or(b.err, errAborted)) }

func (b *Batch[T]) end(err error) (Result, error) {
	if !b.ended {
		b.ended = true
		b.result, b.err = b.attempt.end(b.ctx, err)
	}
	return b.result, b.err
}

// rowEncoder encodes rows one after another without allocating.
type rowEncoder[T any] struct {
	encoder *typemap.Encoder[T]
	current T // on the heap already, so that each row need not move there
	values  typemap.Row
}

func (e *rowEncoder[T]) encode(row T) (_ typemap.Row, err error) {
	e.current = row
	e.values, err = e.encoder.Append(e.values[:0], &e.current)
	return e.values, err
}
