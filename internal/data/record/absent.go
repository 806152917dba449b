package record

import (
	"unsafe"

	"github.com/landfall/landfall/typemap"
)

// Absent returns the NULL of a column for which the source has had no field. It lets a load
// warn of such a column although a loop has come between, unless the loop has filled it.
//
// Its mark is the address of its empty text, which == does not compare, so it equals any other NULL.
func Absent() (v typemap.Value) {
	fieldsOf(&v).s = unsafe.String(absentMark(), 0)
	return v
}

// Missing is [Absent] for a field that the source would have if it were merely NULL, as a header would.
func Missing() (v typemap.Value) {
	fieldsOf(&v).s = unsafe.String(missingMark(), 0)
	return v
}

// IsMissing reports whether a value came from [Missing], or is a missing member that a loop has given a column of its own.
func IsMissing(v typemap.Value) bool {
	return v.IsNull() && (unsafe.StringData(fieldsOf(&v).s) == missingMark() || hasMark(v, missingMember))
}

// IsAbsent reports whether a value came from [Absent] or [Missing].
func IsAbsent(v typemap.Value) bool {
	return v.IsNull() && unsafe.StringData(fieldsOf(&v).s) == absentMark() || IsMissing(v)
}

//go:noinline
func missingMark() *byte { return unsafe.StringData("missing") }

//go:noinline
func absentMark() *byte { return unsafe.StringData("absent") }
