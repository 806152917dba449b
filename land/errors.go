package land

import (
	"errors"
	"fmt"
	"strings"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

var (
	// ErrNotFound means that a table, schema or load is missing.
	ErrNotFound = driver.ErrNotFound
	// ErrTransient means that a passing fault outlasted [Options.Retry]. Call again later.
	ErrTransient = driver.ErrTransient
	// ErrConflict means that another load committed while this one was extracting,
	// and that nothing in the rows says which is newer. Extract again.
	ErrConflict = errors.New("another load committed first")
	// ErrOutcomeUnknown means that the commit was sent and may yet take effect.
	// Call again with the load ID of the [*Error] to settle it.
	ErrOutcomeUnknown = errors.New("outcome unknown")
	// ErrTargetLost means that the table that the ledger describes was dropped or
	// replaced. [Admin.Adopt] accepts a restored one, and [Admin.Reset] starts again.
	ErrTargetLost = errors.New("the ledger no longer describes the target")
	// ErrTooManyRejects means that the bad rows are over the [RejectBudget].
	ErrTooManyRejects = errors.New("too many bad rows")
	// ErrUnordered means that a load with checkpoints met a source out of cursor
	// order. Where rows can be read again harmlessly, the watermark has been set back
	// to where the call began.
	ErrUnordered = errors.New("checkpoints need a source in cursor order")
)

// CheckError lists the checks that stopped a load.
type CheckError struct {
	Violations []merge.Violation
}

func (e *CheckError) Error() string {
	var failures []string
	for _, v := range e.Violations {
		failures = append(failures, fmt.Sprintf("check %q failed by %d", v.Check, v.Count))
	}
	return strings.Join(failures, "; ")
}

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
