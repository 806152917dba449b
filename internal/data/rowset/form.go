package rowset

import (
	"math"

	"github.com/landfall/landfall/typemap"
)

// Form is a way of spelling values, so that those that a warehouse does not tell apart are equal.
type Form struct {
	// NullIsEmpty makes a NULL array an empty one.
	NullIsEmpty bool
	// JSON respells a document.
	JSON func(text string) string
}

// Of takes a value that was fitted to t, and respells it at every depth.
func (f Form) Of(t typemap.Type, v typemap.Value) typemap.Value {
	var members []typemap.Value
	switch {
	case v.Kind() == typemap.Float64 && math.IsNaN(v.Float64()): // whose bits vary
		return typemap.Float64Value(math.NaN())
	case v.Kind() == typemap.JSON:
		return typemap.JSONValue(f.JSON(v.Text()))
	case v.Kind() == typemap.Array, v.IsNull() && t.Kind == typemap.Array && f.NullIsEmpty:
		for _, element := range v.Members() {
			members = append(members, f.Of(t.Elem(), element))
		}
		return typemap.ArrayValue(members...)
	case v.Kind() == typemap.Struct:
		fields := t.Fields()
		for _, field := range v.Members() {
			members = append(members, f.Of(fields[len(members)].Type, field))
		}
		return typemap.StructValue(fields.Names(), members...)
	}
	return v
}
