package record

import "github.com/landfall/landfall/typemap"

// Field is one of a record's, as its source has it.
type Field struct {
	Name  string
	Value typemap.Value
	// Time is the date or the timestamp that the value is in its source's own layout, or NULL.
	Time typemap.Value
}

// NotKept stands in the reject of a table that masks, for the value of a field that no column could take.
// Only that of a column is known not to be a masked one.
const NotKept = "(not kept)"

// Unplaced is what a bad row's record has, and its values lack.
type Unplaced struct {
	// Values has them by the name that their column has, or would have.
	Values map[string]string
	// Digest tells apart the values that are [NotKept].
	Digest string
}

// UnplacedOf returns the zero Unplaced if a bad row's values are all that is known of it.
func UnplacedOf(bad *typemap.RowError) Unplaced {
	if t := traceIn(bad); t != nil {
		return t.Unplaced
	}
	return Unplaced{}
}

// SetUnplaced is for a bad row that a load has taken.
func SetUnplaced(bad *typemap.RowError, u Unplaced) {
	if u.Values != nil {
		SetTrace(bad, &Trace{Incomplete: IsIncomplete(bad), Unplaced: u})
	}
}
