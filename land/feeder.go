package land

import (
	"context"
	"errors"
	"iter"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

const progressEvery = 8192

// rowTaker takes what a source gives beside plain rows. It returns errFinished to stop the source.
type rowTaker interface {
	add(row typemap.Row, err error) error
	reached(watermark.Mark) error
	moved(watermark.Moved) error
	report(Phase)
}

// errFinished stops the extraction of a load that another attempt has committed.
var errFinished = errors.New("the load has committed")

var errNilIterator = errors.New("the iterator is nil")

// feeder passes a source's rows to an intake, without allocating.
type feeder[T any] struct {
	intake  *intake.Intake
	taker   rowTaker
	filler  *block.Filler[T]
	current T // on the heap already, so that each row need not move there
	values  typemap.Row
	table   handover.Table
	// ruled takes the rows once the rules have changed them. It is nil if none does.
	ruled *feeder[typemap.Row]
	// stream is nil unless another goroutine shares the intake.
	stream *stream
	// correction is nil unless the rows are corrected rejects.
	correction *correction
}

func newFeeder[T any](in *intake.Intake, taker rowTaker, encoder *typemap.Encoder[T]) *feeder[T] {
	plan := in.Opts.Rules
	f := &feeder[T]{intake: in, taker: taker, filler: block.NewFiller(encoder, plan.In)}
	f.table = handover.Table{Dialect: in.Opts.Spec.Dialect, Rules: plan.Set, Schema: plan.In}
	if plan.ChangesRows() {
		landing, _ := typemap.NewEncoder[typemap.Row](plan.Out) // the table was compiled with it
		f.ruled = &feeder[typemap.Row]{intake: in, taker: taker, filler: block.NewFiller(landing, plan.Out)}
	}
	return f
}

func (f *feeder[T]) Add(row T) error {
	f.current = row
	return f.addCurrent()
}

// readAll takes all that an iterator gives.
func (f *feeder[T]) readAll(ctx context.Context, rows iter.Seq2[T, error]) error {
	if rows == nil {
		return errNilIterator
	}
	var failure error
	take := func(row T, err error) bool {
		switch {
		case failure != nil:
		case f.stream != nil:
			failure = f.stream.pass(func() error { return f.add(row, err) })
		case err == nil:
			f.current = row
			failure = f.addCurrent()
		default:
			failure = f.addError(err)
		}
		return failure == nil
	}
	if values, ok := any(rows).(iter.Seq2[typemap.Row, error]); ok {
		load := handover.Load{Context: ctx, Table: f.table, TakeBlock: func(b *block.Block) bool {
			switch {
			case failure != nil:
			case f.stream != nil:
				failure = f.stream.pass(func() error { return f.addBlock(f.stream.l.ctx, b) })
			default:
				failure = f.addBlock(ctx, b)
			}
			return failure == nil
		}}
		load.TakeRow, _ = any(take).(func(typemap.Row, error) bool)
		values(load.Yield)
	} else {
		rows(take)
	}
	result := failure
	failure = errEnded // for an iterator that yields after it has returned
	return result
}

func (f *feeder[T]) add(row T, err error) error {
	if err != nil {
		return f.addError(err)
	}
	return f.Add(row)
}

func (f *feeder[T]) addCurrent() (err error) {
	if f.ruled == nil && f.filler.Fill(f.intake.Slot(), &f.current) {
		if kept, err := f.intake.KeepSlot(); kept {
			return f.added(err)
		}
	}
	f.values, err = f.filler.Values(f.values, &f.current)
	if f.ruled == nil {
		return f.added(f.taker.add(f.values, err))
	}
	if err == nil && f.correction != nil {
		err = f.correction.checkRow(f.intake.Opts.Rules, f.values)
	}
	if err == nil {
		f.ruled.current, err = f.intake.Opts.Rules.Apply(f.ruled.current, f.values)
	}
	if err != nil {
		return f.added(f.taker.add(nil, err))
	}
	return f.ruled.addCurrent()
}

func (f *feeder[T]) addError(err error) error {
	// Only a bare one is a signal: a wrapped one may be joined with a failure.
	switch signal := err.(type) { //nolint:errorlint
	case watermark.Reached:
		return f.taker.reached(signal.Mark)
	case watermark.Moved:
		return f.taker.moved(signal)
	}
	if bad := rules.BadRow(err); bad != nil {
		return f.added(f.taker.add(nil, f.intake.Opts.Rules.Reject(*bad)))
	}
	if f.stream != nil {
		f.stream.sourceFailed = true
	}
	return err
}

func (f *feeder[T]) addBlock(ctx context.Context, b *block.Block) error {
	feeds, aside := f.ruled == nil && b.Feeds(f.intake.Opts.Spec.Schema), b.Aside
	for row := 0; row < b.Len; {
		end := min(b.Len, row+progressEvery-int(f.intake.Read%progressEvery))
		if len(aside) > 0 {
			end = min(end, aside[0].Index)
		}
		var taken int
		var err error
		if feeds && row < end {
			taken, err = f.intake.AddPlain(b, row, end)
		}
		switch {
		case taken > 0:
			err = f.added(err)
		case row == end:
			err = f.addValues(aside[0].Yield())
			aside = aside[1:]
		default:
			err = f.addValues(b.Row(nil, row), nil)
		}
		if err != nil {
			return err
		}
		row += max(taken, 1)
	}
	return context.Cause(ctx)
}

// addValues adds one row of a block. T is then typemap.Row.
func (f *feeder[T]) addValues(row typemap.Row, err error) error {
	typed, _ := any(row).(T)
	return f.add(typed, err)
}

func (f *feeder[T]) added(err error) error {
	if err == nil && f.intake.Read%progressEvery == 0 {
		f.taker.report(PhaseStage)
	}
	return err
}
