package typemap

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/sealed"
)

// Code sorts bad rows by cause.
type Code string

// The causes of a bad row.
const (
	CodeNull      Code = "null"      // NULL where a value is required
	CodeValue     Code = "value"     // a value that does not fit its column
	CodeMalformed Code = "malformed" // a record that cannot be split into the declared columns
)

// RowError describes one bad row. A source yields it to say that this row is
// bad but later ones can be read; any other error from a source is fatal.
type RowError struct {
	// Row counts the load's rows from 1. A load fills it in.
	Row int64
	// File and Line say where the row starts, when it comes from a file.
	File string
	Line int64
	// Key spells the row's key, if the table has one and the row's is valid. A load fills it in, after any rule and Redact.
	Key string
	// Column is empty when the fault is not in one column.
	Column string
	Code   Code
	// Source is the row as the source gave it. Error leaves it out.
	Source string
	// Values holds as much of the row as could be read, or is nil.
	// A load places those that a source has read by their columns' names.
	Values Row
	Err    error

	sealedTrace //nolint:unused // Package sealed reaches it through its methods.
}

// sealedTrace holds what package internal/data/record knows of a bad row that is on its way to a load.
type sealedTrace = sealed.Box[any] //nolint:unused // As above.

func (e *RowError) Error() string {
	var where []string
	if e.File != "" {
		where = append(where, e.File)
	}
	if e.Row > 0 {
		where = append(where, fmt.Sprintf("row %d", e.Row))
	}
	if e.Line > 0 {
		where = append(where, fmt.Sprintf("line %d", e.Line))
	}
	if e.Key != "" {
		where = append(where, "key "+e.Key)
	}
	if e.Column != "" {
		where = append(where, fmt.Sprintf("column %q", e.Column))
	}
	if len(where) == 0 {
		return fmt.Sprint(e.Err)
	}
	return fmt.Sprintf("%s: %v", strings.Join(where, ", "), e.Err)
}

func (e *RowError) Unwrap() error { return e.Err }

// excerpt quotes the start of text, so that a huge value makes a short message.
func excerpt(text string) string {
	const limit = 60
	if len(text) > limit {
		return strconv.Quote(text[:limit]) + "..."
	}
	return strconv.Quote(text)
}
