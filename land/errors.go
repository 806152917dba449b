package land

import (
	"errors"
	"fmt"
)

var (
	// ErrConflict means that another load committed while this one was extracting,
	// and that nothing in the rows says which is newer. Extract again.
	ErrConflict = errors.New("another load committed first")
	// ErrOutcomeUnknown means that the commit was sent and may yet take effect.
	// Call again with the load ID of the [*Error] to settle it.
	ErrOutcomeUnknown = errors.New("outcome unknown")
	// ErrTargetMissing means that the ledger records loads into a table that is gone.
	ErrTargetMissing = errors.New("the target was dropped")
)

// Error is the error of a load. Its cause may be a [*typemap.RowError], a
// [*typemap.SchemaError], a sentinel of this package or of merge, a source's own
// error or a vendor's: use [errors.Is] and [errors.As].
type Error struct {
	Table, LoadID string
	// Phase is what the load was doing.
	Phase Phase
	Err   error
}

func (e *Error) Error() string {
	return fmt.Sprintf("land %s, load %s: %s: %v", e.Table, e.LoadID, e.Phase, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }
