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
// So a load learns of them although a loop comes between, and copies or moves the values.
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
		return withMark(typemap.ArrayValue(members...), missingMember)
	}
	return withMark(typemap.StructValue(names, members...), missingMember)
}

// MissingMembersOf returns those that [MarkMissingMembers] has marked in a row's values.
func MissingMembersOf(row typemap.Row) (members []Member) {
	for i, v := range row {
		if v.Kind().Nested() {
			members = appendMissingMembers(members, Member{Column: i}, v)
		}
	}
	return members
}

func appendMissingMembers(members []Member, place Member, v typemap.Value) []Member {
	if !hasMark(v, missingMember) {
		return members
	}
	if v.IsNull() && !slices.Contains(members, place) {
		return append(members, place)
	}
	for name, member := range v.Members() {
		inner := place
		if name != "" {
			inner.Path += "." + name
		}
		members = appendMissingMembers(members, inner, member)
	}
	return members
}
