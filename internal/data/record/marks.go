package record

import "github.com/landfall/landfall/typemap"

// mark is a bit in the extra field of a NULL, string, JSON or nested value, which has no other use there.
// It stays with the value when a loop copies that, and [typemap.Value.Equal] overlooks it.
type mark int32

const (
	// missingMember is on the NULL of a member that the source lacks.
	missingMember mark = 1 << iota
	// respelled is on a value that releases up to format 2 spelled in another way.
	respelled
)

func takesMarks(v typemap.Value) bool {
	return v.IsNull() || v.Kind() == typemap.String || v.Kind() == typemap.JSON || v.Kind().Nested()
}

func withMark(v typemap.Value, m mark) typemap.Value {
	if takesMarks(v) {
		fieldsOf(&v).extra |= int32(m)
	}
	return v
}

func hasMark(v typemap.Value, m mark) bool { return takesMarks(v) && fieldsOf(&v).extra&int32(m) != 0 }

func withoutMark(v typemap.Value, m mark) typemap.Value {
	if takesMarks(v) {
		fieldsOf(&v).extra &^= int32(m)
	}
	return v
}
