package infer

import (
	"fmt"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// Convert returns a value as an inferred column of some type takes it, or why that would change it.
func Convert(t typemap.Type, v typemap.Value) (typemap.Value, error) {
	if isNull(v) {
		return typemap.Value{}, nil
	}
	if seen := Of(v); seen.fits&takenBy(t) == 0 {
		return typemap.Value{}, seen.Check(t, v.String())
	}
	switch {
	case t.Kind == typemap.Struct:
		return convertStruct(t, v)
	case t.Kind.Nested():
		return convertList(t, v)
	case v.Kind() == typemap.JSON:
		return t.ParseJSON(v.Text(), nil)
	}
	return block.Coerce(t, v)
}

func convertList(t typemap.Type, v typemap.Value) (typemap.Value, error) {
	var elements []typemap.Value
	for _, element := range members(v) {
		element, err := Convert(t.Elem(), element)
		if err != nil {
			return typemap.Value{}, fmt.Errorf("element %d: %w", len(elements)+1, err)
		}
		elements = append(elements, element)
	}
	return t.Fit(typemap.ArrayValue(elements...))
}

func convertStruct(t typemap.Type, v typemap.Value) (_ typemap.Value, err error) {
	var names []string
	var values []typemap.Value
	fields := t.Fields()
	for name, member := range members(v) {
		i := fields.Index(name)
		if i < 0 && waits(member) {
			continue
		}
		if i >= 0 {
			if member, err = Convert(fields[i].Type, member); err != nil {
				return typemap.Value{}, fmt.Errorf("field %q: %w", name, err)
			}
		}
		names, values = append(names, name), append(values, member)
	}
	return t.Fit(typemap.StructValue(names, values...))
}

// waits reports whether a value is NULL or an empty list, which show no type.
func waits(v typemap.Value) bool {
	if isNull(v) {
		return true
	}
	if Of(v).fits&asList == 0 {
		return false
	}
	for range members(v) {
		return false
	}
	return true
}
