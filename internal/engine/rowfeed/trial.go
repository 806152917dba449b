package rowfeed

import (
	"context"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Trial passes a batch to an intake that keeps nothing, to learn which of its rows are bad before any type is settled.
type Trial struct {
	// BadRows counts them. First is the first, or nil.
	BadRows int64
	First   *typemap.RowError

	intake *intake.Intake
	// faults has those of the first bad rows, by the row's place in the batch, from 1.
	faults map[int64]fault
}

type fault struct {
	column string
	code   typemap.Code
	err    error
	// content is of the row with a column for each of its fields, as it will be read once good rows have brought those.
	content intake.Content
}

// Try takes an intake with no budget for bad rows, whose incoming columns are the reading's.
func Try(ctx context.Context, in *intake.Intake, batch *infer.Batch, reading *infer.Reading) (*Trial, error) {
	t := &Trial{intake: in, faults: map[int64]fault{}}
	return t, SecondPass(Config{Context: ctx, Intake: in, Taker: t}, batch, reading)
}

// SurveyGoodRows is [Try] for a batch that has bad rows. It is slower, as each row must come as a record.
func SurveyGoodRows(ctx context.Context, in *intake.Intake, batch *infer.Batch, reading *infer.Reading) (*infer.RecordSurvey, error) {
	t := &Trial{intake: in, faults: map[int64]fault{}}
	feeder, err := secondPassFeeder(Config{Context: ctx, Intake: in, Taker: t}, batch, reading)
	if err != nil {
		return nil, err
	}
	good := batch.NewRecordSurvey()
	var failure error
	load := handover.Load{Context: ctx}
	load.Known = func() (*infer.Batch, bool) { return infer.NewBatch(batch.Table), true }
	load.TakeBlock = func(*block.Block) bool { return load.TakeRow(nil, errNoNames) }
	load.TakeRow = func(row typemap.Row, err error) bool {
		r, badBefore := record.Of(row), t.BadRows
		switch {
		case failure != nil:
		case r == nil:
			failure = feeder.addError(err)
		default:
			failure = feeder.addRecord(r)
			if failure == nil && t.BadRows == badBefore {
				failure = good.Add(r)
			}
		}
		return failure == nil
	}
	batch.Rows(load.Yield)
	return good, failure
}

// Add implements [Taker].
func (t *Trial) Add(row typemap.Row, err error) error {
	const mostFaults = 10_000
	err = t.intake.Add(row, err)
	bad := rules.BadRow(err)
	if bad == nil {
		return err
	}
	t.BadRows++
	if t.First == nil {
		t.First = bad
	}
	if len(t.faults) < mostFaults {
		t.faults[t.intake.Read] = fault{column: bad.Column, code: bad.Code, err: bad.Err, content: t.intake.LastContent}
	}
	return nil
}

// Reached implements [Taker].
func (*Trial) Reached(watermark.Mark) error { return nil }

// Moved implements [Taker].
func (*Trial) Moved(watermark.Moved) error { return nil }

// Progress implements [Taker].
func (*Trial) Progress() {}

// KeepingFaults returns a configuration for the batch's second pass in which bad rows have the faults that the trial found.
// Their other values had no say in the columns, so the first that does not fit may not be the one to mend. The trial may be nil.
func (t *Trial) KeepingFaults(c Config) Config {
	if t != nil {
		c.Taker = faultKeeper{Taker: c.Taker, intake: c.Intake, readBefore: c.Intake.Read, faults: t.faults}
	}
	return c
}

type faultKeeper struct {
	Taker
	intake     *intake.Intake
	readBefore int64
	faults     map[int64]fault
}

func (k faultKeeper) Add(row typemap.Row, err error) error {
	first, known := k.faults[k.intake.Read-k.readBefore+1]
	if bad := rules.BadRow(err); bad != nil && known {
		own := *bad
		own.Column, own.Code, own.Err = first.column, first.code, first.err
		err = &own
		if bad.Column != first.column { // it is refused only for a field that has no column
			k.intake.KnownContent = first.content
			defer func() { k.intake.KnownContent = intake.Content{} }()
		}
	}
	return k.Taker.Add(row, err)
}
