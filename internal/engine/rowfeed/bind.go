package rowfeed

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/gostruct"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// Bound is the table that [Bind] reads for.
type Bound struct {
	Rules   *rules.Set
	Dialect typemap.Dialect
	// Format2 is as in [handover.Table], and is asked at most once for each reading that goes to a loop.
	Format2 func() (bool, error)
	// Filled names the columns that the source need not have.
	Filled []string
}

// Bind reads a source as a load into a table with declared columns would, and yields the rows before any rule has changed a value.
func Bind[T any](rows iter.Seq2[typemap.Row, error], encoder *typemap.Encoder[T], table Bound) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		b, err := newBinding(encoder, table, yield)
		if rows == nil {
			err = ErrNilIterator
		}
		if err != nil {
			yield(*new(T), err)
			return
		}
		between := handover.Load{Context: context.Background(), Table: b.records.Table, TakeRow: b.takeRow, TakeBlock: b.takeBlock}
		if b.load != nil {
			between.Context = b.load.Context
		}
		rows(between.Yield)
		b.records.Flush()
		if b.told != nil && !b.stopped { // what the caller yields next is not of this source
			b.load.TakeBlock(b.records.Table.NewBlock(b.plan.In))
		}
		b.stopped = true
	}
}

func newBinding[T any](encoder *typemap.Encoder[T], table Bound, yield func(T, error) bool) (*binding[T], error) {
	set := table.Rules
	plan, err := set.Plan(encoder.Schema())
	if err != nil {
		return nil, err
	}
	b := &binding[T]{plan: plan, schema: set.ForReading(plan.In, true), yield: yield, load: loadOf(yield)}
	b.records.Table = handover.Table{Dialect: table.Dialect, Rules: set, Schema: plan.In}
	if b.filled, err = placesOfFilled(plan, table.Filled); err != nil {
		return nil, err
	}
	if b.currentRow, _ = any(&b.current).(*typemap.Row); b.currentRow == nil {
		b.structs = gostruct.NewDecoder(encoder, set)
		if err := b.structs.CheckDropped(); err != nil {
			return nil, err
		}
		b.records.Table.Patches = true
		b.needsNames = true
	}
	if b.load == nil {
		b.prepareForLoop(table)
	} else {
		b.prepareForLoad()
	}
	return b, nil
}

// prepareForLoop sets up the checks that a load can no longer make behind a loop.
func (b *binding[T]) prepareForLoop(table Bound) {
	own := &b.records.Table
	b.guard = newMissingGuard(b.plan, own.Patches)
	if slices.ContainsFunc(b.plan.Secrets(), b.plan.Drops) {
		b.last = new(LastRow)
	}
	own.Format2 = sync.OnceValues(table.Format2)
}

func (b *binding[T]) prepareForLoad() {
	own := &b.records.Table
	own.Blank = b.load.Blank
	own.Format2 = b.load.Format2
	if b.structs == nil { // a struct has every column
		own.Lacks = func(positions []int) { b.load.ReportLacking(b.plan.In, positions) }
		b.needsNames = b.load.Survey == nil && !slices.Equal(b.load.Schema.Names(), b.plan.In.Names())
	}
}

func placesOfFilled(plan *rules.Plan, names []string) (places []int, _ error) {
	for _, name := range names {
		column := slices.IndexFunc(plan.In, func(c typemap.Column) bool { return strings.EqualFold(plan.Name(c.Name), name) })
		if column < 0 {
			column = plan.In.Index(name)
		}
		if column < 0 {
			return nil, fmt.Errorf("a loop is said to fill %q, and the table has no such column", name)
		}
		places = append(places, column)
	}
	return places, nil
}

var errPlainRow = errors.New("a plain typemap.Row does not show which fields its source lacked, so Table.Bind cannot pass that on: " +
	"give Bind the source itself and put the loop after it, or give the source a nil schema")

// binding stands between a source and a loop, and is a load to the source.
type binding[T any] struct {
	plan *rules.Plan
	// filled has the places of the columns that the caller has said it fills.
	filled []int
	// lackingInSource is the block's Lacking with those.
	lackingInSource []int
	// schema is land.Table.Schema, whose kinds a loop relies on.
	schema  typemap.Schema
	records handover.Decoders
	placer  handover.Placer
	// structs is nil if T is typemap.Row, and currentRow then points to current.
	structs    *gostruct.Decoder[T]
	current    T
	currentRow *typemap.Row

	yield func(T, error) bool
	// load is set if the loop is a load's own, which can take whole blocks.
	load *handover.Load
	// needsNames is true if the rows become structs, or that load has other columns.
	needsNames bool
	read       int64
	stopped    bool
	// run is what the rows that are being given lack.
	run block.Lack
	// told has no rows, and tells the load which fields a source lacks. It is made when first needed.
	told *block.Block
	// lacksFormat2 is true once the table is known to write each struct as it is.
	lacksFormat2 bool
	// last is kept if a rule drops a field. Behind a loop, the load cannot tell a position that is its value, as the rows do not hold that.
	last *LastRow
	// guard is for the rows that go to a loop.
	guard missingGuard
}

func (b *binding[T]) takeRow(row typemap.Row, err error) bool {
	if b.stopped {
		return false
	}
	if r := record.Of(row); r != nil && err == nil {
		var rows *block.Block
		if rows, err = b.records.Decode(r); err == nil {
			return b.takeBlock(rows)
		}
	}
	if err == nil {
		err = b.records.Table.CheckShift(row)
	}
	if err == nil {
		row, err = b.records.Table.RespelledRow(row)
	}
	switch {
	case err != nil:
		b.stopped = !b.giveError(err)
	case b.needsNames || record.MissingMembersOf(row) != nil:
		b.yield(*new(T), errPlainRow)
		b.stopped = true
	case len(row) != len(b.plan.In):
		cause := fmt.Errorf("the row has %d values and the table %d columns", len(row), len(b.plan.In))
		b.stopped = !b.giveError(&typemap.RowError{Code: typemap.CodeMalformed, Err: rules.Harmless{Err: cause}})
	default:
		b.last.keepValues(b.plan.In, row)
		b.stopped = !b.give(b.withFilled(row), nil, 0)
	}
	return !b.stopped
}

// withFilled is [block.Block.WithFilled] for a plain row.
func (b *binding[T]) withFilled(row typemap.Row) typemap.Row {
	if len(b.filled) > 0 {
		row = slices.Clone(row)
	}
	for _, i := range b.filled {
		if record.IsAbsent(row[i]) {
			row[i] = typemap.Value{}
		}
	}
	return row
}

func (b *binding[T]) takeBlock(rows *block.Block) bool {
	if b.stopped {
		return false
	}
	rows, err := b.placer.ByName(rows, b.records.Table)
	if err != nil {
		b.giveError(err)
		b.stopped = true
		return false
	}
	passes := b.load != nil && b.load.Survey == nil && (b.structs == nil || b.loadHasOwnTypes() && b.structs.Passes(rows))
	b.lackingInSource = rows.Lacking
	rows = rows.WithFilled(b.filled)
	if passes {
		b.stopped = !b.passOn(rows)
		return !b.stopped
	}
	if b.load == nil {
		if err := b.guard.check(rows); err != nil {
			b.yield(*new(T), err)
			b.stopped = true
			return false
		}
		b.last.keepFields(rows)
	} else if b.load.SeeFields != nil {
		b.load.SeeFields(rows)
	}
	index := 0
	for row, err := range rows.Rows() {
		switch {
		case (index == 0 || index >= b.run.Until) && !b.startRun(rows, index):
			b.stopped = true
		case err != nil:
			b.stopped = !b.giveError(err)
		default:
			b.markLacking(row)
			b.stopped = !b.give(row, rows, index)
		}
		if b.stopped {
			break
		}
		index++
	}
	return !b.stopped
}

// loadHasOwnTypes is false if the load writes a struct's field in another form than it was read in, as into a stored json column.
func (b *binding[T]) loadHasOwnTypes() bool {
	return slices.EqualFunc(b.load.Schema, b.plan.In, func(loaded, read typemap.Column) bool { return loaded.Type == read.Type })
}

// startRun tells the load, if the rows go straight to one, which fields they lack from some row on. It reports false if no more are wanted.
func (b *binding[T]) startRun(rows *block.Block, index int) bool {
	b.run.Find(rows, index)
	return b.load == nil || b.load.Survey != nil || b.tellMissing(rows)
}

// tellMissing gives the load a block with no rows, as the structs that follow cannot show which fields their source lacks.
func (b *binding[T]) tellMissing(rows *block.Block) bool {
	if b.told == nil {
		b.told = b.records.Table.NewBlock(b.plan.In)
	}
	b.told.Lacking, b.told.Missing, b.told.Ignores = b.run.Columns, rows.Missing, b.run.Ignores
	b.told.ByRow, b.told.MissingMembers = rows.ByRow, rows.MissingMembers
	return b.load.TakeBlock(b.told)
}

// passOn gives a whole block to the load.
func (b *binding[T]) passOn(rows *block.Block) bool {
	b.read += int64(rows.Len)
	if b.load.Rules != b.plan.Set { // another table's load would not mask as this one's does
		for i, aside := range rows.Aside {
			if aside.Bad != nil {
				rows.Aside[i].Bad = b.plan.Conceal(*aside.Bad)
			}
		}
	}
	return b.load.TakeBlock(rows)
}

// markLacking tells a NULL for which the source had no field from one that it gave.
func (b *binding[T]) markLacking(row typemap.Row) {
	for _, i := range b.filled {
		if b.structs != nil && b.plan.In[i].Partial && row[i].IsNull() && slices.Contains(b.lackingInSource, i) {
			row[i] = typemap.Unchanged()
		}
	}
	for _, i := range b.run.Columns {
		switch {
		case !row[i].IsNull(): // a payload is made of no one field
		case b.structs == nil && record.IsMissing(row[i]):
		case b.structs == nil:
			row[i] = record.Absent()
		case b.plan.In[i].Partial:
			row[i] = typemap.Unchanged()
		}
	}
}

func (b *binding[T]) giveError(err error) bool {
	bad := rules.BadRow(err)
	if bad == nil {
		if refusal := b.last.checkSignal(err, b.plan, b.plan.Drops); refusal != nil {
			b.yield(*new(T), refusal)
			return false
		}
		return b.yield(*new(T), err)
	}
	adopted, err := b.records.Adopt(*bad)
	if err != nil {
		b.yield(*new(T), err)
		return false
	}
	b.read++
	return b.yield(*new(T), b.plan.Conceal(adopted))
}

// give takes a row and its place in a block, which is nil if it came by itself.
func (b *binding[T]) give(row typemap.Row, from *block.Block, index int) bool {
	var zero T
	b.read++
	b.current = zero
	var bad *typemap.RowError
	if b.structs == nil {
		*b.currentRow, bad = b.plan.InKindsOf(b.schema, row)
	} else {
		bad = b.structs.Decode(&b.current, row)
		if bad == nil {
			var err error
			if bad, err = b.checkFormat2(row); err != nil {
				b.yield(zero, err)
				return false
			}
		}
	}
	if bad != nil {
		bad.Row = b.read
		if from != nil {
			from.Locate(index, bad)
		}
		return b.yield(zero, b.plan.Conceal(*bad))
	}
	return b.yield(b.current, nil)
}

// checkFormat2 returns a bad row if the table would write the current struct in an earlier form, which alters a value.
func (b *binding[T]) checkFormat2(row typemap.Row) (*typemap.RowError, error) {
	if b.lacksFormat2 {
		return nil, nil
	}
	bad := b.structs.CheckFormat2(&b.current, row)
	if bad == nil {
		return nil, nil
	}
	format2, err := b.records.Table.IsFormat2()
	if b.lacksFormat2 = !format2; b.lacksFormat2 {
		return nil, err
	}
	return bad, nil
}
