// Package record carries a source's record, with its own field names and spelling, in the place of a row.
// A source that does not know its table yields records, and the load reads each as it would have read the file.
package record

import (
	"unsafe"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/typemap"
)

// label is what the value in a record's row prints as, and why a column refuses it.
const label = "a record of named fields"

// Record is one row as its source wrote it.
type Record struct {
	label [len(label)]byte // first, so that its address is the record's
	cell  [1]typemap.Value

	// Origin is what the records of one file share, and knows how to read them. It is comparable.
	// Packages infer and handover each declare the methods that they need of it.
	Origin any
	// Text is a record of CSV or JSON, and Values one of Parquet.
	Text   string
	Values typemap.Row
	// Format2Text is set for a map that earlier releases spelled in another way: see [Record.InFormat2].
	Format2Text string
	// Line and Number place the record in its file. They are 0 if there is no such place.
	Line, Number int64
}

// HeaderInDoubt reports whether nothing has yet shown that the line which names the record's fields is not a row or a title.
func (r *Record) HeaderInDoubt() bool {
	origin, ok := r.Origin.(interface{ HeaderInDoubt() bool })
	return ok && origin.HeaderInDoubt()
}

// value has the layout of [typemap.Value], whose fields are not for users. A test holds the two together.
type value struct {
	kind  typemap.Kind
	extra int32
	n     int64
	s     string
}

func fieldsOf(v *typemap.Value) *value { return (*value)(unsafe.Pointer(v)) }

// marksRecord goes in a value's extra field, which is otherwise 0 for an invalid value.
const marksRecord = 1

// Row returns a row that stands for the record. A row has room only for values, so its one value is an invalid
// one, which no column takes, and whose text lies inside the record.
func (r *Record) Row() typemap.Row {
	copy(r.label[:], label)
	*fieldsOf(&r.cell[0]) = value{
		kind: invalidKind, extra: marksRecord, n: int64(uintptr(unsafe.Pointer(r))), s: unsafe.String(&r.label[0], len(label)),
	}
	return r.cell[:]
}

var invalidKind = typemap.DateValue(civil.Date{}).Kind()

// Of returns the record that a row stands for, or nil if it is a row of values.
func Of(row typemap.Row) *Record {
	if len(row) != 1 || row[0].Kind() != invalidKind {
		return nil
	}
	v := fieldsOf(&row[0])
	text := unsafe.Pointer(unsafe.StringData(v.s))
	if v.extra != marksRecord || v.n != int64(uintptr(text)) { // a copy of the text is not inside a record
		return nil
	}
	return (*Record)(text)
}
