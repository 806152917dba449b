package record

import "github.com/landfall/landfall/typemap"

// Recheck reads a line of CSV again, for a load whose masks a loop has hidden from the source. It is given
// a function that says which of the source's columns are masked, and returns nil if the line makes a good row.
type Recheck func(masked func(columns []string) []bool) *typemap.RowError

// WithRecheck returns a copy of a row that carries a Recheck.
func WithRecheck(row typemap.Row, recheck Recheck) typemap.Row { return withTrailer(row, recheck) }

// RecheckOf returns what [WithRecheck] has given a row, and the record that holds it, or nil.
func RecheckOf(row typemap.Row) (Recheck, *Record) { return trailerOf[Recheck](row) }

// withTrailer returns a copy of a row that has a record past its end, where no loop sees it.
// There is room between the two for values that a loop appends.
func withTrailer[O any](row typemap.Row, origin O) typemap.Row {
	const room = 8
	longer := make(typemap.Row, len(row)+room+1)
	copy(longer, row)
	longer[len(longer)-1] = (&Record{Origin: origin}).Row()[0]
	return longer[:len(row)]
}

func trailerOf[O any](row typemap.Row) (origin O, r *Record) {
	if cap(row) > len(row) {
		r = Of(row[cap(row)-1 : cap(row)])
	}
	if r != nil {
		origin, _ = r.Origin.(O)
	}
	return origin, r
}
