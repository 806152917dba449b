package record

import (
	"errors"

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
}

// SetTrace replaces a bad row's trace. It takes nil for none.
func SetTrace(bad *typemap.RowError, t *Trace) {
	if t == nil {
		sealed.Put[any](bad, nil)
	} else {
		sealed.Put[any](bad, t)
	}
}

// TraceOf returns nil if a bad row has no trace, or if a loop has given it values of its own.
func TraceOf(bad *typemap.RowError) *Trace {
	t, ok := sealed.Open[any](bad).(*Trace)
	if !ok {
		return nil
	}
	shown := t.Values
	if t.Hidden {
		shown = nil
	}
	if len(shown) != len(bad.Values) || len(shown) > 0 && &shown[0] != &bad.Values[0] {
		return nil
	}
	return t
}

// DoubtfulHeader ends a file whose header nothing has confirmed, so that the line may be a row or a title.
// It is fatal, unless it reaches a table whose columns show that the line is the header.
type DoubtfulHeader struct {
	Origin any
	Err    error
}

func (d *DoubtfulHeader) Error() string { return d.Err.Error() }

// DoubtIn returns the doubt in err, or nil. It does not look into joined errors, of which another may be fatal.
func DoubtIn(err error) *DoubtfulHeader {
	for ; err != nil; err = errors.Unwrap(err) {
		if doubt, ok := err.(*DoubtfulHeader); ok { //nolint:errorlint
			return doubt
		}
	}
	return nil
}
