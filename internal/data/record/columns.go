package record

import (
	"unsafe"

	"github.com/landfall/landfall/typemap"
)

const columnsLabel = "the names of a row's columns"

// Columns names the values of a source's rows, so that a load can place them by name although a loop has come between.
//
// A row has room only for values. So the names ride in one more, just past its end, which no reader of the row sees.
// A copy of the row, or an append to it, has no names, and is taken to be in its table's order.
type Columns struct {
	label [len(columnsLabel)]byte // first, so that its address is the struct's
	Names []string
}

// NewColumns keeps the slice.
func NewColumns(names []string) *Columns {
	c := &Columns{Names: names}
	copy(c.label[:], columnsLabel)
	return c
}

// NameInPlace takes a row's values and one spare cell after them, and returns the row.
func (c *Columns) NameInPlace(cells typemap.Row) typemap.Row {
	last := len(cells) - 1
	row := cells[:last:len(cells)]
	*fieldsOf(&cells[last]) = value{
		kind: invalidKind, extra: checksum(row), n: int64(uintptr(unsafe.Pointer(c))), s: unsafe.String(&c.label[0], len(c.label)),
	}
	return row
}

// Name returns a row with these names. It is a copy, unless the row had names already.
func (c *Columns) Name(row typemap.Row) typemap.Row {
	if ColumnsOf(row) != nil {
		return c.NameInPlace(row[:cap(row)])
	}
	cells := make(typemap.Row, len(row)+1)
	copy(cells, row)
	return c.NameInPlace(cells)
}

// ColumnsOf returns nil if a row has no names.
func ColumnsOf(row typemap.Row) *Columns {
	if cap(row) != len(row)+1 {
		return nil
	}
	spare := fieldsOf(&row[:cap(row)][len(row)])
	text := unsafe.Pointer(unsafe.StringData(spare.s))
	if spare.kind != invalidKind || len(spare.s) != len(columnsLabel) || spare.n != int64(uintptr(text)) {
		return nil
	}
	if c := (*Columns)(text); len(c.Names) == len(row) {
		return c
	}
	return nil
}

// WasEdited reports whether a row that has names has had a value set since it was given them.
func WasEdited(row typemap.Row) bool {
	return fieldsOf(&row[:cap(row)][len(row)]).extra != checksum(row)
}

// checksum covers where each text lies, and not its bytes, which cannot change.
func checksum(row typemap.Row) int32 {
	const mixer = 0x9E3779B97F4A7C15
	var sum uint64
	for i := range row {
		v := fieldsOf(&row[i])
		text := uint64(uintptr(unsafe.Pointer(unsafe.StringData(v.s)))) ^ uint64(len(v.s))<<40
		sum = (sum ^ uint64(v.n)) * mixer
		sum = (sum ^ sum>>32 ^ text ^ uint64(v.kind)<<56 ^ uint64(v.extra)<<24) * mixer
	}
	return int32(sum >> 32)
}
