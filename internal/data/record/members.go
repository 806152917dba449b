package record

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// Member is a field inside a column's struct, or inside the elements of its list.
type Member struct {
	Column int
	// Path follows the column's name, as ".address.city" does.
	Path string
}

// MarkMissingMembers marks, in a row's own values, the NULLs of members that its source lacks.
// So a load learns of them although a loop comes between, and copies, moves or rebuilds the values.
func MarkMissingMembers(row typemap.Row, members []Member) {
	for _, member := range members {
		if member.Column < len(row) {
			row[member.Column] = withMissingMember(row[member.Column], strings.Split(member.Path, ".")[1:])
		}
	}
}

func withMissingMember(v typemap.Value, path []string) typemap.Value {
	if len(path) == 0 && v.IsNull() {
		return withMark(v, missingMember)
	}
	if len(path) == 0 || !v.Kind().Nested() {
		return v
	}
	var names []string
	var members []typemap.Value
	for name, member := range v.Members() {
		if v.Kind() != typemap.Struct {
			member = withMissingMember(member, path)
		} else if strings.EqualFold(name, path[0]) {
			member = withMissingMember(member, path[1:])
		}
		names = append(names, name)
		members = append(members, member)
	}
	if v.Kind() != typemap.Struct {
		return typemap.ArrayValue(members...)
	}
	return typemap.StructValue(names, members...)
}

// MissingMembersOf returns those that [MarkMissingMembers] has marked inside a row's values.
func MissingMembersOf(row typemap.Row) (members []Member) {
	for i, v := range row {
		if v.Kind().Nested() {
			for _, path := range markedPaths(v) {
				members = append(members, Member{Column: i, Path: path})
			}
		}
	}
	return members
}

// markedPaths names each once. The path of the value itself is empty.
func markedPaths(v typemap.Value) (paths []string) {
	if hasMark(v, missingMember) {
		return []string{""}
	}
	for name, member := range v.Members() {
		for _, path := range markedPaths(member) {
			if name != "" {
				path = "." + name + path
			}
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
