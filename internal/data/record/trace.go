package record

import (
	"slices"

	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/typemap"
)

// Trace is what a bad row carries, unseen, through a loop. The loop may lead to a table with other columns and
// other masks, which must not take the row's values by position.
type Trace struct {
	// Record is set if the row's text and values are left for the load to read, as only it knows what to mask.
	Record *Record
	// Otherwise Values are the row's, and Names those of their columns. Hidden is true if the error does not show the values.
	Names  []string
	Values typemap.Row
	Hidden bool
	// Hashed names the columns that the table which read the row would have hashed.
	Hashed []string
	// Recheck is set if the row is a line of CSV, and its source did not know the masks.
	Recheck Recheck

	// Incomplete and Unplaced are set without the others, once a load has taken the row. Incomplete is true if its reject will lack some fields.
	Incomplete bool
	Unplaced   Unplaced
}

func traceIn(bad *typemap.RowError) *Trace {
	t, _ := sealed.Open[any](bad).(*Trace)
	return t
}

// IsIncomplete reports whether a bad row's reject could look like that of another row.
func IsIncomplete(bad *typemap.RowError) bool {
	t := traceIn(bad)
	return t != nil && t.Incomplete
}

// SetTrace replaces a bad row's trace. It takes nil for none. The trace gets a copy of its values, as a loop may change the row's.
func SetTrace(bad *typemap.RowError, t *Trace) {
	if t == nil {
		sealed.Put[any](bad, nil)
	} else {
		t.Values = slices.Clone(t.Values)
		sealed.Put[any](bad, t)
	}
}

// TraceOf returns nil if a bad row has no trace, or if a loop has changed its values.
func TraceOf(bad *typemap.RowError) *Trace {
	if r := Of(bad.Values); r != nil { // a loop has made a bad row of a record
		return &Trace{Record: r}
	}
	t := traceIn(bad)
	if t == nil || t.Incomplete || t.Unplaced.Values != nil {
		return nil
	}
	shown := t.Values
	if t.Hidden {
		shown = nil
	}
	if !slices.Equal(shown, bad.Values) {
		return nil
	}
	return t
}
