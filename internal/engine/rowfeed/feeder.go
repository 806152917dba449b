package rowfeed

import (
	"context"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

const progressEvery = 8192

// Taker takes what cannot go straight into the intake's block, and may end a part there. An error stops the source.
type Taker interface {
	// Add passes a row after the rules, or the error that stands for one, to [intake.Intake.Add].
	Add(row typemap.Row, err error) error
	Reached(watermark.Mark) error
	Moved(watermark.Moved) error
	// Progress is called after every few thousand rows.
	Progress()
}

// Config is what a [Feeder] works from. The fields after Taker are optional.
type Config struct {
	// Context is the load's, which in a stream outlasts the source's. It is checked after each block.
	Context context.Context
	Intake  *intake.Intake
	Taker   Taker

	Sharing
	// CheckRow may refuse an incoming row before the rules change it.
	CheckRow func(*rules.Plan, typemap.Row) error
	// Lacks is told of the incoming columns for which a source with rows had no field. It is called outside Guard.
	Lacks func(positions []int)
	// Blank is as in [handover.Table], and is called outside Guard too.
	Blank func(lines int64)
	// LastRow is the table's, and is needed to keep a masked value out of its position.
	LastRow *LastRow
}

// Feeder passes a source's rows to an intake, without allocating.
type Feeder[T any] struct {
	Config
	filler *block.Filler[T]
	// current, yielded and block are what the source has just given. They are on the heap already, so that each row need not move there.
	current T
	yielded error
	block   *block.Block
	// currentRow points to current if T is typemap.Row, and is otherwise nil.
	currentRow *typemap.Row
	// take and takeBlock add those. They are made once, for the guard.
	take, takeBlock func() error
	values          typemap.Row
	lacking         lacking
	lackInBlock     block.Lack
	// sourceEnded is true from a source's end until the next block or struct, which owes nothing to the fields that it lacked.
	sourceEnded bool
	// asRows takes the single rows of a block if T is a struct. It is made when first needed.
	asRows *Feeder[typemap.Row]
	// records has the table, as a source sees it.
	records handover.Decoders
	placer  handover.Placer
	// ruled takes the rows once the rules have changed them. It is nil if none does, and no row is checked.
	ruled *Feeder[typemap.Row]
}

// NewFeeder takes an encoder of the intake's incoming columns.
func NewFeeder[T any](c Config, encoder *typemap.Encoder[T]) *Feeder[T] {
	plan := c.Intake.Opts.Rules
	f := &Feeder[T]{Config: c, filler: block.NewFiller(encoder, plan.In)}
	format2 := tabledef.HasFormat2Rows(c.Intake.Head.Hashes)
	if format2 { // or a row that is read again would get another hash
		f.filler.KeepFormat2()
	}
	f.currentRow, _ = any(&f.current).(*typemap.Row)
	f.take = f.takeCurrent
	f.takeBlock = f.takeCurrentBlock
	f.records.Table = handover.Table{
		Dialect: c.Intake.Opts.Spec.Dialect, Rules: plan.Set, Schema: plan.In, Lacks: c.Lacks, Blank: c.Blank, Stream: c.Stream,
		Format2: func() (bool, error) { return format2, nil },
	}
	if plan.ChangesRows() || c.CheckRow != nil {
		landing, _ := typemap.NewEncoder[typemap.Row](plan.Out) // the table was compiled with it
		f.ruled = &Feeder[typemap.Row]{Config: c, filler: block.NewFiller(landing, plan.Out)}
		f.ruled.currentRow = &f.ruled.current
	}
	return f
}

// SecondPass passes all that a batch has surveyed to an intake, whose incoming columns are the reading's.
func SecondPass(c Config, batch *infer.Batch, reading *infer.Reading) error {
	f, err := secondPassFeeder(c, batch, reading)
	if err != nil {
		return err
	}
	return f.ReadAll(c.Context, batch.Rows)
}

func secondPassFeeder(c Config, batch *infer.Batch, reading *infer.Reading) (*Feeder[typemap.Row], error) {
	encoder, err := typemap.NewEncoder[typemap.Row](reading.Schema)
	if err != nil {
		return nil, err
	}
	f := NewFeeder(c, encoder)
	f.records.Table.Batch, f.records.Table.Inferred = batch, reading
	return f, nil
}

// Add is as in [Reader].
func (f *Feeder[T]) Add(row T) error {
	f.current = row
	if f.Guard == nil && f.currentRow == nil {
		return f.addCurrent()
	}
	f.yielded = nil
	return f.guard(f.take)
}

// Signal is as in [Reader].
func (f *Feeder[T]) Signal(signal error) error {
	f.yielded = signal
	return f.guard(f.take)
}

// Flush tells [Config.Lacks] what the rows given to [Feeder.Add] have lacked. [Feeder.ReadAll] does so itself.
func (f *Feeder[T]) Flush() {
	f.records.Flush()
	f.lacking.report(f.Lacks)
	f.sourceEnded = true
}

func (f *Feeder[T]) takeCurrent() error {
	if f.yielded != nil {
		return f.addError(f.yielded)
	}
	if f.currentRow != nil {
		if r := record.Of(*f.currentRow); r != nil {
			return f.addRecord(r)
		}
		if err := f.records.Table.CheckShift(*f.currentRow); err != nil {
			return f.addError(err)
		}
		f.lacking.tell(f.Intake, *f.currentRow)
		var err error
		if *f.currentRow, err = f.records.Table.RespelledRow(*f.currentRow); err != nil {
			return err
		}
	}
	return f.addCurrent()
}

func (f *Feeder[T]) takeCurrentBlock() error {
	b, err := f.placer.ByNameOrPlace(f.block, f.records.Table)
	if err != nil {
		return f.ofSource(err)
	}
	return f.addBlock(b)
}

func (f *Feeder[T]) addCurrent() (err error) {
	if f.sourceEnded && f.currentRow == nil {
		f.sourceEnded = false
		f.Intake.NoteMissing(nil, nil)
		f.Intake.NoteIgnored(nil)
		f.Intake.NoteLack(intake.Lack{})
	}
	if f.ruled == nil && f.filler.Fill(f.Intake.Slot(), &f.current) {
		if kept, err := f.Intake.KeepSlot(); kept {
			return f.added(err)
		}
	}
	f.values, err = f.filler.Values(f.values, &f.current)
	if f.ruled == nil {
		return f.added(f.Taker.Add(f.values, err))
	}
	plan := f.Intake.Opts.Rules
	f.LastRow.keepValues(plan.In, f.values)
	if err == nil && f.CheckRow != nil {
		err = f.CheckRow(plan, f.values)
	}
	if err == nil {
		f.ruled.current, err = plan.Apply(f.ruled.current, f.values)
	}
	if err != nil {
		return f.added(f.Taker.Add(nil, err))
	}
	return f.ruled.addCurrent()
}

func (f *Feeder[T]) addError(err error) error {
	switch signal := err.(type) { //nolint:errorlint // Only a bare one is a signal: a wrapped one may be joined with a failure.
	case watermark.Reached:
		if err := f.checkMasked(signal); err != nil {
			return err
		}
		return f.Taker.Reached(signal.Mark)
	case watermark.Moved:
		if err := f.checkMasked(signal); err != nil {
			return err
		}
		return f.Taker.Moved(signal)
	}
	if bad := rules.BadRow(err); bad != nil {
		adopted, err := f.records.Adopt(*bad)
		if err != nil {
			return f.ofSource(err)
		}
		f.LastRow.keepValues(f.Intake.Opts.Rules.In, adopted.Values)
		return f.added(f.Taker.Add(nil, f.Intake.Opts.Rules.Reject(adopted)))
	}
	return f.ofSource(err)
}

func (f *Feeder[T]) addRecord(r *record.Record) error {
	b, err := f.records.Decode(r)
	if err != nil {
		return f.ofSource(err)
	}
	return f.addBlock(b)
}

func (f *Feeder[T]) addBlock(b *block.Block) error {
	f.sourceEnded = false
	f.LastRow.keepFields(b)
	f.Intake.NoteMissing(b.Missing, b.MissingMembers)
	f.Intake.NoteIgnored(b.Ignored())
	f.noteLack(b, 0)
	feeds := f.ruled == nil && b.Feeds(f.Intake.Opts.Spec.Schema)
	aside := b.Aside
	for row := 0; row < b.Len; {
		if row >= f.lackInBlock.Until {
			f.noteLack(b, row)
		}
		end := min(f.lackInBlock.Until, row+progressEvery-int(f.Intake.Read%progressEvery))
		if len(aside) > 0 {
			end = min(end, aside[0].Index)
		}
		var taken int
		var err error
		if feeds && row < end {
			taken, err = f.Intake.AddPlain(b, row, end)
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
	return context.Cause(f.Context)
}

func (f *Feeder[T]) noteLack(b *block.Block, row int) {
	f.lackInBlock.Find(b, row)
	f.Intake.NoteLack(intake.Lack{Columns: f.lackInBlock.Columns, Ignores: f.lackInBlock.Ignores})
}

// addValues adds one row of a block.
func (f *Feeder[T]) addValues(row typemap.Row, err error) error {
	if err != nil {
		return f.addError(err)
	}
	if f.currentRow != nil {
		*f.currentRow = row
		return f.addCurrent()
	}
	if f.asRows == nil {
		encoder, err := typemap.NewEncoder[typemap.Row](f.Intake.Opts.Rules.In)
		if err != nil {
			return err
		}
		f.asRows = NewFeeder(f.Config, encoder)
	}
	return f.asRows.addValues(row, nil)
}

func (f *Feeder[T]) added(err error) error {
	if err == nil && f.Intake.Read%progressEvery == 0 {
		f.Taker.Progress()
	}
	return err
}
