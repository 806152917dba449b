package ledgersql

import (
	"fmt"
	"time"

	"github.com/landfall/landfall/typemap"
)

// Format is that of every row that this release writes. It reads all earlier ones, and refuses later ones.
// A head is rewritten whole, so a new member of its JSON needs a new format.
const Format = 3

// The head has a slot, and so a BigQuery partition, of its own: an UPDATE is billed
// for the whole partition that it touches.
const (
	headSlot  = 0
	entrySlot = 1
)

// Head is the row that holds a target's state.
type Head struct {
	// Format is the one that the row was read in. It is zero for a ledger that has yet to be created.
	Format    int64
	Seq       int64
	Watermark string
	// State and Record are JSON. Record is kept in the column "since", for which a head has no other use.
	State, Record string
	// Created tells this ledger from an earlier one of its name.
	Created time.Time
}

// Entry is the row of a committed transaction.
type Entry struct {
	Seq                   int64
	Kind, LoadID, Attempt string
	Committed             time.Time
	Since, Watermark      string
	Counts                Counts
	// Detail is JSON, or empty. It is kept in the column "state".
	Detail string
}

// Counts converts to and from merge.Counts.
type Counts struct {
	Read, Inserted, Updated, Deleted, Duplicate, Stale, Rejected, Removed int64
}

// row is a head or an entry, as the table holds it.
type row struct {
	Entry
	slot, format int64
}

// cell ties a column to a field.
type cell struct {
	name string
	n    *int64
	text *string
	time *time.Time
}

func (r *row) cells() []cell {
	return []cell{
		{name: "slot", n: &r.slot}, {name: "format", n: &r.format}, {name: "seq", n: &r.Seq},
		{name: "kind", text: &r.Kind}, {name: "load_id", text: &r.LoadID}, {name: "attempt", text: &r.Attempt},
		{name: "committed_at", time: &r.Committed}, {name: "since", text: &r.Since}, {name: "watermark", text: &r.Watermark},
		{name: "rows_read", n: &r.Counts.Read}, {name: "rows_inserted", n: &r.Counts.Inserted},
		{name: "rows_updated", n: &r.Counts.Updated}, {name: "rows_deleted", n: &r.Counts.Deleted},
		{name: "rows_duplicate", n: &r.Counts.Duplicate}, {name: "rows_stale", n: &r.Counts.Stale},
		{name: "rows_rejected", n: &r.Counts.Rejected}, {name: "rows_removed", n: &r.Counts.Removed},
		{name: "state", text: &r.Detail},
	}
}

func (c cell) value() typemap.Value {
	switch {
	case c.n != nil:
		return typemap.Int64Value(*c.n)
	case c.text != nil:
		return typemap.StringValue(*c.text)
	default:
		return typemap.TimestampValue(*c.time)
	}
}

func (c cell) columnType() typemap.Type { return typemap.Type{Kind: c.value().Kind()} }

func (c cell) set(v typemap.Value) {
	switch {
	case c.n != nil:
		*c.n = v.Int64()
	case c.text != nil:
		*c.text = v.Text()
	default:
		*c.time = v.Time()
	}
}

// Columns returns the types of the rows that a ledger's queries select.
func Columns() (types []typemap.Type) {
	for _, c := range new(row).cells() {
		types = append(types, c.columnType())
	}
	return types
}

func decodeRow(values typemap.Row) (r row, _ error) {
	cells := r.cells()
	if len(values) != len(cells) {
		return r, &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("%d values for %d columns", len(values), len(cells))}
	}
	for i, c := range cells {
		c.set(values[i])
	}
	return r, nil
}
