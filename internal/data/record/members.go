package record

import (
	"slices"

	"github.com/landfall/landfall/typemap"
)

// Member is a field inside a column's struct, or inside the elements of its list.
type Member struct {
	Column int
	// Path follows the column's name, as ".address.city" does.
	Path string
}

// MissingMembers are those that a source lacks. Names has its columns, as a loop may move them.
type MissingMembers struct {
	Members []Member
	Names   []string
}

// WithMissingMembers returns a copy of a row that tells a load of them, although a loop comes between.
func WithMissingMembers(row typemap.Row, missing MissingMembers) typemap.Row {
	return withTrailer(row, missing)
}

// MissingMembersOf returns what [WithMissingMembers] has given a row, or none.
func MissingMembersOf(row typemap.Row) MissingMembers {
	missing, _ := trailerOf[MissingMembers](row)
	return missing
}

// In returns the members by their places in a table's columns. One whose column has no like name there keeps its place.
func (m MissingMembers) In(schema typemap.Schema, alike func(a, b string) bool) (members []Member) {
	for _, member := range m.Members {
		name := m.Names[member.Column]
		if place := slices.IndexFunc(schema, func(c typemap.Column) bool { return alike(c.Name, name) }); place >= 0 {
			member.Column = place
		}
		members = append(members, member)
	}
	return members
}
