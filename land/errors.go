package land

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/admin"
	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

var (
	// ErrNotFound means that a table, schema or load is missing.
	ErrNotFound = driver.ErrNotFound
	// ErrTransient means that a transient error, or races with other loads, outlasted [Options.Retry]. Call again later.
	ErrTransient = driver.ErrTransient
	// ErrConflict means that another load committed while this one was extracting,
	// and that nothing in the rows says which is newer. Extract again.
	ErrConflict = ledger.ErrConflict
	// ErrOutcomeUnknown means that the commit was sent and may yet take effect.
	// Call again with the load ID of the [*Error] to settle it.
	ErrOutcomeUnknown = commit.ErrOutcomeUnknown
	// ErrTargetLost means that the table that the ledger describes was dropped or
	// replaced. [Admin.Adopt] accepts a restored one, and [Admin.Reset] starts again.
	ErrTargetLost = target.ErrLost
	// ErrTooManyRejects means that the bad rows are over the [RejectBudget].
	ErrTooManyRejects = intake.ErrTooManyRejects
	// ErrUnordered means that a load with checkpoints met a source out of cursor
	// order. Where rows can be read again harmlessly, the watermark has been set back
	// to before the checkpoints of this and of any earlier try.
	ErrUnordered = intake.ErrUnordered
	// ErrNotLanded means that a stream's context ended, and that some rows which it had read were not
	// committed. The next call reads them again from the stored marks.
	ErrNotLanded = pipeline.ErrNotLanded
	// ErrMissingField means that stored values would turn NULL only because the source has no field
	// for their column, as when a header is misspelt or a field has been renamed. Nothing has changed.
	ErrMissingField = intake.ErrMissingField
	// ErrPreflight reports a table that cannot be adopted or redefined as it is.
	ErrPreflight = admin.ErrPreflight
)

// DefinitionError reports an option that differs from the one that a table's stored state was
// made for, in a way that could lose or double rows. Nothing has changed. Change the
// option back, or accept it with [Admin.Redefine]. For staged files it also matches
// [io/fs.ErrNotExist]: load them with the earlier options, or extract again.
type DefinitionError struct {
	// Option names what differs, such as "Key", "Version", "Cursor", "Mode" or "Bookkeeping".
	Option string
	// Recorded and Given describe its two values, for people to read.
	Recorded, Given string

	staged bool
}

func (e *DefinitionError) Error() string {
	return (&tabledef.DefinitionError{Option: e.Option, Recorded: e.Recorded, Given: e.Given, Staged: e.staged}).Error()
}

// TableSetError reports a load ID that has committed with other tables than the call's, or in only
// some of them. Nothing has changed. Each field lists full table names.
type TableSetError struct {
	// Recorded is the tables that committed under the ID, and Given the call's.
	Recorded, Given []string
	// Lacking is nil, unless those two agree and some tables no longer hold the ID.
	Lacking []string
}

func (e *TableSetError) Error() string { return (*tabledef.TableSetError)(e).Error() }

// MissingShardsError reports a load that cannot commit until more of its shards are staged. Nothing has changed.
// It also matches [io/fs.ErrNotExist].
type MissingShardsError struct {
	// Missing lists their indexes, and Count is the number of all shards.
	Missing []int
	Count   int
}

func (e *MissingShardsError) Error() string {
	return (&intake.MissingShardsError{Missing: e.Missing, Count: e.Count}).Error()
}

func (*MissingShardsError) Unwrap() error { return fs.ErrNotExist }

// CheckError lists the checks that stopped a load.
type CheckError struct {
	Violations []merge.Violation
}

func (e *CheckError) Error() string { return (*load.CheckFailure)(e).Error() }

func newError(failure pipeline.Failure) error {
	return &Error{Table: failure.Table, LoadID: failure.LoadID, Phase: Phase(failure.Phase), Err: publicCause(failure.Err)}
}

// publicCause gives the engine's errors the types that users look for.
func publicCause(err error) error {
	if failedCheck, ok := errors.AsType[*load.CheckFailure](err); ok {
		return (*CheckError)(failedCheck)
	}
	if e, ok := errors.AsType[*tabledef.DefinitionError](err); ok {
		return alsoMatching{err, &DefinitionError{Option: e.Option, Recorded: e.Recorded, Given: e.Given, staged: e.Staged}}
	}
	if e, ok := errors.AsType[*tabledef.TableSetError](err); ok {
		return alsoMatching{err, (*TableSetError)(e)}
	}
	if e, ok := errors.AsType[*intake.MissingShardsError](err); ok {
		return alsoMatching{err, &MissingShardsError{Missing: e.Missing, Count: e.Count}}
	}
	return err
}

// alsoMatching keeps an error's text and causes, and adds a cause.
type alsoMatching struct {
	error
	public error
}

func (e alsoMatching) Unwrap() []error { return []error{e.public, e.error} }

// Error is the error of a load. Its cause may be a [*typemap.RowError], a
// [*typemap.SchemaError], a [*DefinitionError], a [*TableSetError], a sentinel of this package or of merge, a source's own
// error or a vendor's: use [errors.Is] and [errors.As].
type Error struct {
	Table, LoadID string
	// Phase is what the load was doing.
	Phase Phase
	Err   error
}

func (e *Error) Error() string {
	return fmt.Sprintf("land %s, load %s: %s: %v%s", e.Table, e.LoadID, e.Phase, e.Err, e.wayOut())
}

// wayOut is for the causes that cannot know what a load should do about them.
func (e *Error) wayOut() string {
	_, badRow := e.Err.(*typemap.RowError) //nolint:errorlint // Whatever wraps one has its own advice.
	_, failedCheck := errors.AsType[*CheckError](e.Err)
	switch {
	case badRow && e.Phase == PhaseStage && !strings.Contains(e.LoadID, ledger.CorrectionPrefix):
		return "; correct the row, or set Options.Rejects to land the others without it"
	case failedCheck:
		return "; correct the source, or make the check a Warning"
	case errors.Is(e.Err, ErrOutcomeUnknown):
		return "; repeat the load under this ID, which settles it"
	}
	return ""
}

func (e *Error) Unwrap() error { return e.Err }

// Is lets a load tell another's failure, which its source has passed on, from a bad row of its own.
func (e *Error) Is(target error) bool { return target == rules.ErrLoadFailed }
