package record

import "github.com/landfall/landfall/typemap"

// Recheck reads a line of CSV again, for a load whose masks a loop has hidden from the source. It is given
// a function that says which of the source's columns are masked, and returns nil if the line makes a good row.
type Recheck func(masked func(columns []string) []bool) *typemap.RowError

// WithRecheck returns a copy of a row that has a record past its end, where no loop sees it. The record's Origin is the Recheck.
// There is room between the two for values that a loop appends.
func WithRecheck(row typemap.Row, recheck Recheck) typemap.Row {
	const room = 8
	longer := make(typemap.Row, len(row)+room+1)
	copy(longer, row)
	longer[len(longer)-1] = (&Record{Origin: recheck}).Row()[0]
	return longer[:len(row)]
}

// RecheckOf returns what [WithRecheck] has put past a row's end, or nil.
func RecheckOf(row typemap.Row) (Recheck, *Record) {
	if cap(row) == len(row) {
		return nil, nil
	}
	r := Of(row[cap(row)-1 : cap(row)])
	if r == nil {
		return nil, nil
	}
	recheck, _ := r.Origin.(Recheck)
	return recheck, r
}
