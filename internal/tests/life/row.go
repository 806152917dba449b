package life

import (
	"fmt"
	"time"

	"cloud.google.com/go/civil"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

// days is how many partitions there are.
const days = 3

// row is one change in the source. All its columns follow from these fields.
type row struct {
	id, tick int64
	// These hold the tick at which each column was set. Zero is unchanged, or once stored, NULL.
	note, amount, extra int64
	gone                bool
	// bad gives it an amount that is no number, and wrong the note of a faulty extractor.
	bad, wrong bool
}

func wholeRow(id, tick int64) row { return row{id: id, tick: tick, note: tick, amount: tick} }

func isBad(r row) bool { return r.bad }

func (r row) day() int64 { return (r.id + r.tick) % days }

func startOfDay(day int64) time.Time { return time.Date(2025, 1, 1+int(day), 0, 0, 0, 0, time.UTC) }

// badValue tells a bad row from the others in the reject table.
func (r row) badValue() string { return fmt.Sprintf("bad_%d_%d", r.id, r.tick) }

func (r row) value(column string) typemap.Value {
	switch {
	case column == "id":
		return typemap.Int64Value(r.id)
	case column == "code":
		return typemap.Int64Value(r.id + 1) // another row's id, so that a mix-up of keys shows
	case column == "region":
		return typemap.StringValue(regionOf(r.id))
	case column == "v":
		return typemap.Int64Value(r.tick)
	case column == "seq":
		return typemap.Int64Value(r.tick + maxTick)
	case column == "at":
		return typemap.TimestampValue(startOfDay(0).Add(time.Duration(r.tick) * time.Minute))
	case column == "day":
		return typemap.DateValue(civil.DateOf(startOfDay(r.day())))
	case column == "gone":
		return typemap.BoolValue(r.gone)
	case column == "note" && r.wrong:
		return typemap.StringValue("wrong")
	case column == "note" && r.note != 0:
		return typemap.StringValue(fmt.Sprint("n", r.note))
	case column == "tags" && r.note != 0, (column == "ship" || column == "items") && r.amount != 0:
		return r.nestedValue(column)
	case column == "amount" && r.bad:
		return typemap.StringValue(r.badValue())
	case column == "amount" && r.amount != 0:
		return typemap.DecimalValue(decimal.New(r.amount*100+25, -2))
	case column == "extra" && r.extra != 0:
		return typemap.Int64Value(r.extra)
	}
	return typemap.Value{}
}

func (r row) values(schema typemap.Schema) (values typemap.Row) {
	for _, column := range schema {
		v := r.value(column.Name)
		if column.Name == "amount" && r.hasBadItem() && schema.Index("items") >= 0 {
			v = typemap.Int64Value(0) // so that only the child is bad
		}
		if column.Partial && v.IsNull() {
			v = typemap.Unchanged()
		}
		values = append(values, v)
	}
	return values
}

// over returns the row with the columns that it leaves unchanged taken from an older one.
func (r row) over(older row) row {
	if r.note == 0 {
		r.note = older.note
	}
	if r.amount == 0 {
		r.amount = older.amount
	}
	if r.extra == 0 {
		r.extra = older.extra
	}
	return r
}

func (r row) String() string {
	text := fmt.Sprintf("%d@%d", r.id, r.tick)
	switch {
	case r.bad:
		return text + ":bad"
	case r.gone:
		return text + ":gone"
	case r.wrong:
		return text + ":wrong"
	case r.note != r.tick || r.amount != r.tick:
		return fmt.Sprintf("%s:note%d,amount%d", text, r.note, r.amount)
	}
	return text
}
