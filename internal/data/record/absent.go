package record

import "github.com/landfall/landfall/typemap"

// Absent returns the NULL of a column for which the source has had no field. It lets a load
// warn of such a column although a loop has come between, unless the loop has filled it.
func Absent() (v typemap.Value) {
	fieldsOf(&v).extra = marksAbsent
	return v
}

// IsAbsent reports whether a value came from [Absent].
func IsAbsent(v typemap.Value) bool { return v.IsNull() && fieldsOf(&v).extra == marksAbsent }
