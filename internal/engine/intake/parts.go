package intake

import (
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/typemap"
)

// These shares of the partitions that one BigQuery job may change end a part of a seed.
const (
	fullAtRangeEnd = 0.5
	fullAtAnyRow   = 0.875
)

func (in *Intake) commitsInParts() bool { return !in.Checkpoint.IsZero() }

// due reports whether the part has passed a limit. While the bad rows are over their
// share it goes on, so that nothing commits unless later rows bring the share down.
// It also waits for the rows that a check requires of the whole load.
func (in *Intake) due() bool {
	return in.passedLimit() && !in.overRejectedShare() && in.GoodRows() >= in.MinRows
}

// GoodRows counts those of all parts.
func (in *Intake) GoodRows() int64 { return in.Read - in.bad }

func (in *Intake) passedLimit() bool {
	rows, limits := in.Read-in.part.readBefore, in.Checkpoint
	return in.Due || limits.Rows > 0 && rows >= limits.Rows || limits.Every > 0 && rows > 0 && in.Now().Sub(in.part.started) >= limits.Every
}

// EndsBefore reports whether the part should commit before the next row is added. It never
// parts good rows that tie at the cursor, as an append counts identical rows by batch.
func (in *Intake) EndsBefore(row typemap.Row, rowErr error) bool {
	switch layout := &in.Opts.Layout; {
	case !in.commitsInParts():
		return false
	case in.Seed != nil: // a part can end inside a range if reading its rows again would change nothing
		return in.part.stager.Fullness() >= fullAtAnyRow && layout.Idempotent && !layout.Hashed
	case in.lacksSignals():
		return in.due()
	case rowErr != nil || in.highest.IsZero() || !in.due():
		return false
	}
	mark, err := in.shape(row, in.Read+1)
	return err == nil && ledger.AsStored(in.highest).Before(ledger.AsStored(mark)) && checkShaped(in.Opts, in.shaped) == nil
}

// EndsAtMark reports whether the part should commit now that the source has reported its position.
func (in *Intake) EndsAtMark() bool {
	return in.commitsInParts() && in.cursor < 0 && in.isSignalled() && (in.due() || in.Seed != nil && in.part.stager.Fullness() >= fullAtRangeEnd)
}

// Pending counts the rows of the current part.
func (in *Intake) Pending() int64 { return in.Read - in.part.readBefore }

// HasWork reports whether the part is worth a commit.
func (in *Intake) HasWork() bool { return in.Pending() > 0 || in.hasMovedMarks() }

// CanPause reports whether the part could commit as it stands, with more rows to come.
func (in *Intake) CanPause() bool {
	// Where columns are inferred, rows cannot wait in a part: the next may bring other columns.
	tiesAreKept := in.ties == nil || !in.ties.untracked || in.Opts.Infers
	return in.CanStop() && (in.cursor >= 0 || in.isSignalled()) && tiesAreKept
}

// CanStop reports whether the part could commit as it stands, if the next row is read from the stored marks.
func (in *Intake) CanStop() bool {
	// Without their signal, rows must be harmless to read again, and to land after newer ones.
	needNoSignal := in.cursor >= 0 || in.Opts.Layout.Idempotent && in.Opts.Layout.Commutes && !in.movesMarks && in.Seed == nil
	return in.HasWork() && !in.overRejectedShare() && (needNoSignal || in.isSignalled())
}

// AwaitsSignal reports whether some rows are not yet covered by a position.
func (in *Intake) AwaitsSignal() bool { return in.cursor < 0 && !in.isSignalled() }

// isSignalled reports whether no row waits for its signal.
func (in *Intake) isSignalled() bool { return in.signalledAt == in.Read || in.lacksSignals() }

func (in *Intake) lacksSignals() bool { return in.GoesWithoutSignals && !in.reports && !in.movesMarks }
