package rowfeed

import (
	"context"
	"errors"
	"iter"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

var errNoNames = errors.New("a table that infers its columns needs rows that carry their fields' names: " +
	"take them from Table.Read, or from source.File, source.Read or source.Maps with a nil schema, and change them with a source.Field")

// Surveyor takes the sources of a first pass. T is typemap.Row, as it is for any table that infers its columns.
type Surveyor[T any] struct {
	// Batch returns the batch that takes the next rows. It is called inside Guard, so a stream may swap it at each cut.
	Batch func() *infer.Batch
	// BeforeRecord, if it is set, is called inside Guard before each row. Sources then give all their rows as records.
	BeforeRecord func(*record.Record) error
	// Format2 is the answer of [handover.Table.Format2], and Blank is as there.
	Format2 bool
	Blank   func(lines int64)
	Sharing
}

// Add is as in [Reader].
func (s Surveyor[T]) Add(row T) error {
	values, _ := any(row).(typemap.Row)
	return s.guard(func() error { return s.take(values, nil) })
}

// Signal is as in [Reader].
func (s Surveyor[T]) Signal(signal error) error {
	return s.guard(func() error { return s.take(nil, signal) })
}

func (s Surveyor[T]) take(row typemap.Row, err error) error {
	if err != nil {
		if handover.Signal(err) == nil && rules.BadRow(err) == nil {
			return s.ofSource(err)
		}
		if err := checkMarkNames(err); err != nil {
			return err
		}
		return s.ofSource(s.Batch().Defer(err))
	}
	r := record.Of(row)
	if r == nil {
		return errNoNames
	}
	if s.Format2 {
		r = r.InFormat2()
	}
	if s.BeforeRecord != nil {
		if err := s.BeforeRecord(r); err != nil {
			return err
		}
	}
	return s.ofSource(s.Batch().AddRecord(r))
}

// checkMarkNames comes before a signal is kept as JSON, which would alter a name that is not UTF-8.
func checkMarkNames(yielded error) error {
	moved, _ := yielded.(watermark.Moved) //nolint:errorlint // Only a bare one is a signal.
	for name, mark := range moved.To {
		if err := ledger.CheckMark(name, mark); err != nil {
			return err
		}
	}
	return nil
}

// ReadAll is as in [Reader].
func (s Surveyor[T]) ReadAll(ctx context.Context, rows iter.Seq2[T, error]) error {
	values, _ := any(rows).(iter.Seq2[typemap.Row, error])
	if values == nil {
		return ErrNilIterator
	}
	var current typemap.Row
	var yielded, failure error
	take := func() error { return s.take(current, yielded) }
	load := handover.Load{Context: ctx, Table: handover.Table{Stream: s.Stream, Blank: s.Blank}}
	load.TakeRow = func(row typemap.Row, err error) bool {
		if failure == nil {
			current, yielded = row, err
			failure = s.guard(take)
		}
		if failure == nil && !s.Stream { // a stream's guard decides where its source stops
			failure = context.Cause(ctx)
		}
		return failure == nil
	}
	load.TakeBlock = func(*block.Block) bool { return load.TakeRow(nil, nil) }
	survey := func(note func(*infer.Batch) error) error {
		if failure == nil {
			failure = s.guard(func() error { return s.ofSource(note(s.Batch())) })
		}
		return failure
	}
	load.Known = func() (known *infer.Batch, ok bool) {
		err := survey(func(current *infer.Batch) error {
			known = infer.NewBatch(current.Table)
			return nil
		})
		return known, err == nil && known != nil
	}
	if s.BeforeRecord == nil {
		load.Survey = survey
	}
	values(load.Yield)
	result := failure
	failure = errReturned
	return result
}

// CheckEmpty is for a batch that resolved to [infer.ErrNoColumns]. It returns nil if the batch has no rows. If it has
// some, which show no column and must not pass for landed, the error matches ErrNoColumns. Signals go to onSignal, which may be nil.
func CheckEmpty(ctx context.Context, batch *infer.Batch, reading *infer.Reading, onBlank func(lines int64), onSignal func(signal error)) error {
	var failure error
	table := handover.Table{Rules: batch.Rules, Schema: call.StandInColumns(), Batch: batch, Inferred: reading, Blank: onBlank}
	load := handover.Load{Context: ctx, Table: table}
	records := handover.Decoders{Table: table}
	load.TakeBlock = func(b *block.Block) bool {
		for row, err := range b.Rows() {
			return load.TakeRow(row, err)
		}
		return true
	}
	load.TakeRow = func(row typemap.Row, err error) bool {
		if failure != nil {
			return false
		}
		if signal := handover.Signal(err); signal != nil {
			if onSignal != nil {
				onSignal(signal)
			}
			return true
		}
		if r := record.Of(row); r != nil {
			var b *block.Block
			if b, err = records.Decode(r); err == nil {
				return load.TakeBlock(b)
			}
		}
		if bad := rules.BadRow(err); bad != nil {
			err = (&rules.Plan{Set: batch.Rules}).Reject(*bad)
		}
		failure = errors.Join(infer.ErrNoColumns, err)
		return false
	}
	batch.Rows(load.Yield)
	return failure
}
