package rowfeed

import (
	"context"
	"iter"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/gostruct"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// Bind reads a source as a load into a table with declared columns would, and yields the rows before any rule has changed a value.
func Bind[T any](rows iter.Seq2[typemap.Row, error], encoder *typemap.Encoder[T], set *rules.Set, dialect typemap.Dialect) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		plan, err := set.Plan(encoder.Schema())
		if rows == nil {
			err = ErrNilIterator
		}
		if err != nil {
			yield(*new(T), err)
			return
		}
		b := &binding[T]{plan: plan, yield: yield, load: loadOf(yield)}
		b.records.Table = handover.Table{Dialect: dialect, Rules: set, Schema: plan.In}
		b.currentRow, _ = any(&b.current).(*typemap.Row)
		if b.currentRow == nil {
			b.structs = gostruct.NewDecoder(encoder, set)
		}
		between := handover.Load{Context: context.Background(), Table: b.records.Table, TakeRow: b.takeRow, TakeBlock: b.takeBlock}
		if b.load != nil {
			between.Context = b.load.Context
		}
		if b.load != nil && b.structs == nil { // a struct has every column
			between.Lacks, b.records.Table.Lacks = b.load.Lacks, b.load.Lacks
		}
		rows(between.Yield)
		b.records.Flush()
		b.stopped = true
	}
}

// binding stands between a source and a loop, and is a load to the source.
type binding[T any] struct {
	plan    *rules.Plan
	records handover.Decoders
	// structs is nil if T is typemap.Row, and currentRow then points to current.
	structs    *gostruct.Decoder[T]
	current    T
	currentRow *typemap.Row

	yield func(T, error) bool
	// load is set if the loop is a load's own, which can take whole blocks.
	load    *handover.Load
	read    int64
	stopped bool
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
	b.stopped = !b.give(row, err)
	return !b.stopped
}

func (b *binding[T]) takeBlock(rows *block.Block) bool {
	if b.stopped {
		return false
	}
	if b.load != nil && b.load.Survey == nil && (b.structs == nil || b.structs.Passes(rows)) {
		b.read += int64(rows.Len)
		b.stopped = !b.load.TakeBlock(rows)
		return !b.stopped
	}
	for row, err := range rows.Rows() {
		if err == nil && b.structs == nil {
			for _, i := range rows.Lacking {
				if row[i].IsNull() { // a later batch of Arrow may have the column
					row[i] = record.Absent()
				}
			}
		}
		if !b.takeRow(row, err) {
			break
		}
	}
	return !b.stopped
}

func (b *binding[T]) give(row typemap.Row, err error) bool {
	var zero T
	if err != nil {
		if bad := rules.BadRow(err); bad != nil {
			b.read++
			err = b.plan.Conceal(*bad)
		}
		return b.yield(zero, err)
	}
	b.read++
	b.current = zero
	if b.structs == nil {
		*b.currentRow = row
	} else if bad := b.structs.Decode(&b.current, row); bad != nil {
		bad.Row = b.read
		return b.yield(zero, bad)
	}
	return b.yield(b.current, nil)
}
