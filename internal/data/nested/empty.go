package nested

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// WithoutEmptyLists returns a fitted value at a path with NULL for each empty list that is at one of some paths.
func WithoutEmptyLists(v typemap.Value, path string, paths []string) typemap.Value {
	if isEmptyList(v) && slices.Contains(paths, path) {
		return typemap.Value{}
	}
	isInside := func(inner string) bool { return strings.HasPrefix(inner, path+".") }
	if !v.Kind().Nested() || !slices.ContainsFunc(paths, isInside) {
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
		members = append(members, WithoutEmptyLists(member, inner, paths))
	}
	if v.Kind() == typemap.Struct {
		return typemap.StructValue(names, members...)
	}
	return typemap.ArrayValue(members...)
}

func isEmptyList(v typemap.Value) bool {
	if v.Kind() == typemap.JSON {
		inside, isList := strings.CutPrefix(strings.TrimSpace(v.Text()), "[")
		return isList && strings.TrimSpace(inside) == "]"
	}
	return v.Kind() == typemap.Array && v.Int64() == 0
}
