// Package handover is how a source and a load meet: the one learns of the table's columns and rules, and the other takes whole blocks.
package handover

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// Load is the receiving end of an iterator of rows. A source that is given its Yield method,
// with nothing between the two, can hand it whole blocks.
type Load struct {
	Context context.Context
	Table
	// TakeRow and TakeBlock return false to stop the source. TakeBlock does not keep the block.
	TakeRow   func(typemap.Row, error) bool
	TakeBlock func(*block.Block) bool
	// SeeFields, if it is set, is shown a block whose rows will come one by one, and so without their dropped fields.
	SeeFields func(*block.Block)
	// Survey is set in the first pass of a load that infers its columns. It runs note under the load's lock, with the batch
	// that takes the next rows. The source does not keep the batch, and in a stream waits for nothing inside note.
	// An error has failed the load already, so the source only stops.
	Survey func(note func(*infer.Batch) error) error
}

// Table is what a source can know of where its rows go. It is zero if they go to anything but a load.
type Table struct {
	Dialect typemap.Dialect
	Rules   *rules.Set
	// Schema has the columns of incoming rows.
	Schema typemap.Schema
	// Batch and Inferred are set in the second pass of a load that infers its columns.
	Batch    *infer.Batch
	Inferred *infer.Reading
	// Known is set in the first pass. It returns an empty batch with the names that the table knows, or false if the load has failed.
	Known func() (*infer.Batch, bool)
	// WantsRecords is true for a loop before that pass.
	WantsRecords bool
	// Lacks is told of the places in Schema for which a source with rows had no field.
	Lacks func(positions []int)
	// Blank is told of the lines of a CSV file that held no value, and so gave no row.
	Blank func(lines int64)
	// Patches is true if a record that has no field for a partial column leaves it unchanged, and not NULL.
	Patches bool
	// Stream is true if the load commits as it goes, so that a reader need never end.
	Stream bool
	// Format2 reports whether the table knows its rows by hashes of what releases up to that format made of Go values.
	// It is called only for a value whose form turns on that, and is nil if the table does not.
	Format2 func() (bool, error)
}

// IsFormat2 calls [Table.Format2], if there is one.
func (t Table) IsFormat2() (bool, error) {
	if t.Format2 == nil {
		return false, nil
	}
	return t.Format2()
}

// Respelled returns a record as the table's row hashes need it.
func (t Table) Respelled(r *record.Record) (*record.Record, error) {
	if r.Format2Text == "" {
		return r, nil
	}
	if format2, err := t.IsFormat2(); !format2 {
		return r, err
	}
	return r.InFormat2(), nil
}

// RespelledRow is [Table.Respelled] for a row that has come through a loop.
func (t Table) RespelledRow(row typemap.Row) (typemap.Row, error) {
	if !record.IsRespelled(row) {
		return row, nil
	}
	format2, err := t.IsFormat2()
	if err != nil {
		return nil, err
	}
	return record.InOneForm(row, format2)
}

// introduction is how a source asks a Load for itself.
type introduction struct{ load *Load }

func (*introduction) Error() string { return "a source asks for blocks" }

// Yield is what a load passes to an iterator.
func (l *Load) Yield(row typemap.Row, err error) bool {
	if asked, ok := err.(*introduction); ok { //nolint:errorlint // Only LoadOf makes one.
		asked.load = l
		return true
	}
	return l.TakeRow(row, err)
}

// Output is where a source sends its blocks.
type Output struct {
	// Context ends when the load does. It never ends for any other caller.
	Context context.Context
	Table
	yield func(typemap.Row, error) bool
	load  *Load
}

// LoadOf returns the load whose [Load.Yield] a function is, or nil.
//
// An iterator's type has no place for a block, and a loop between the source and the load must see each row. So blocks
// pass only if the function's code is that of Yield. Otherwise the rows go one by one, and a source with no schema of
// its own gives records, which the load reads as the source would have.
func LoadOf(yield func(typemap.Row, error) bool) *Load {
	if reflect.ValueOf(yield).Pointer() != reflect.ValueOf(new(Load).Yield).Pointer() {
		return nil
	}
	var asked introduction
	yield(nil, &asked)
	return asked.load
}

// OutputOf returns the output for an iterator's yield function.
func OutputOf(yield func(typemap.Row, error) bool) Output {
	load := LoadOf(yield)
	if load == nil {
		return Output{Context: context.Background(), yield: yield}
	}
	return Output{Context: load.Context, Table: load.Table, yield: yield, load: load}
}

// ReportBlank calls [Table.Blank], if there is one.
func (t Table) ReportBlank(lines int64) {
	if t.Blank != nil {
		t.Blank(lines)
	}
}

// NewBlock returns an empty block for the source to fill. Required columns are left to the load, where a delete may lack them.
func (t Table) NewBlock(schema typemap.Schema) *block.Block {
	optional := slices.Clone(schema)
	for i := range optional {
		optional[i].Required = false
	}
	return block.New(optional, t.Dialect)
}

// Send gives out a block's rows, and returns false if no more are wanted. The block can then be used again.
func (o Output) Send(b *block.Block) bool {
	if o.load != nil {
		return o.load.TakeBlock(b)
	}
	for _, aside := range b.Aside {
		if recheck, r := record.RecheckOf(aside.Row); recheck != nil {
			var place typemap.RowError
			b.Locate(aside.Index, &place)
			r.Line, r.Number = place.Line, place.Row
		}
		if aside.Bad != nil && aside.Bad.Values != nil {
			recheck := cmp.Or(record.TraceOf(aside.Bad), new(record.Trace)).Recheck
			record.SetTrace(aside.Bad, &record.Trace{Names: b.Names(), Values: aside.Bad.Values, Recheck: recheck})
		}
	}
	for row, err := range b.Rows() {
		record.MarkMissingMembers(row, b.MissingMembers)
		if !o.yield(row, err) {
			return false
		}
	}
	return true
}

// Infers reports whether this is the first pass of inference, which takes no blocks, whatever schema the source has.
func (o Output) Infers() bool { return o.Known != nil || o.WantsRecords }

// Surveys reports whether that pass takes whole surveys, and not only records.
func (o Output) Surveys() bool { return o.load != nil && o.load.Survey != nil }

// Survey is [Load.Survey], and returns false if no more rows are wanted.
func (o Output) Survey(note func(*infer.Batch) error) bool { return o.load.Survey(note) == nil }

// SendRecord gives out one record, and returns false if no more are wanted.
func (o Output) SendRecord(r *record.Record) bool { return o.yield(r.Row(), nil) }
