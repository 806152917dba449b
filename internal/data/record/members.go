package record

import "github.com/landfall/landfall/typemap"

// Member is a field inside a column's struct, or inside the elements of its list.
type Member struct {
	Column int
	// Path follows the column's name, as ".address.city" does.
	Path string
}

// WithMissingMembers returns a copy of a row that tells a load which members its source lacks, although a loop comes between.
func WithMissingMembers(row typemap.Row, members []Member) typemap.Row {
	return withTrailer(row, members)
}

// MissingMembersOf returns what [WithMissingMembers] has given a row, or nil.
func MissingMembersOf(row typemap.Row) []Member {
	members, _ := trailerOf[[]Member](row)
	return members
}
