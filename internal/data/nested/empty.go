package nested

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// EmptyLists are the lists that a hash rule took for NULL.
type EmptyLists struct {
	Paths []string
	// Nested is true if a list of nothing but such lists counts too, as it did up to format 2.
	Nested bool
}

// AsNull returns a fitted value at a path with NULL for each of those lists.
func (e EmptyLists) AsNull(v typemap.Value, path string) typemap.Value {
	if slices.Contains(e.Paths, path) && e.isEmpty(v) {
		return typemap.Value{}
	}
	isInside := func(inner string) bool { return strings.HasPrefix(inner, path+".") }
	if !v.Kind().Nested() || !slices.ContainsFunc(e.Paths, isInside) {
		return v
	}
	var names []string
	var members []typemap.Value
	for name, member := range v.Members() {
		inner := path
		if v.Kind() == typemap.Struct {
			inner += "." + strings.ToLower(name)
		}
		names = append(names, name)
		members = append(members, e.AsNull(member, inner))
	}
	if v.Kind() == typemap.Struct {
		return typemap.StructValue(names, members...)
	}
	return typemap.ArrayValue(members...)
}

func (e EmptyLists) isEmpty(v typemap.Value) bool {
	if v.Kind() == typemap.JSON && e.Nested {
		return strings.Trim(v.Text(), "[], \t\r\n") == ""
	}
	if v.Kind() == typemap.JSON {
		inside, isList := strings.CutPrefix(strings.TrimSpace(v.Text()), "[")
		return isList && strings.TrimSpace(inside) == "]"
	}
	return v.Kind() == typemap.Array && v.Int64() == 0
}
