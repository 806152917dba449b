package nested

import (
	"slices"

	"github.com/landfall/landfall/internal/data/jsonform"
	"github.com/landfall/landfall/typemap"
)

// HoldsJSON reports whether a type is JSON, or has some at any depth.
func HoldsJSON(t typemap.Type) bool {
	inField := func(field typemap.Column) bool { return HoldsJSON(field.Type) }
	return t.Kind == typemap.JSON || t.Elem().Kind != 0 && HoldsJSON(t.Elem()) || slices.ContainsFunc(t.Fields(), inField)
}

// WithOrderedJSON returns a fitted value with each document in it as [jsonform.Ordered] spells it, and as a string.
func WithOrderedJSON(v typemap.Value) typemap.Value {
	if v.Kind() == typemap.JSON {
		return typemap.StringValue(jsonform.Ordered(v.Text()))
	}
	if !v.Kind().Nested() {
		return v
	}
	var names []string
	var members []typemap.Value
	for name, member := range v.Members() {
		names = append(names, name)
		members = append(members, WithOrderedJSON(member))
	}
	if v.Kind() == typemap.Struct {
		return typemap.StructValue(names, members...)
	}
	return typemap.ArrayValue(members...)
}
