package pipeline

import (
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/watermark"
)

// A program may make one table's rows from what it reads for another. A checkpoint that takes the one read
// past such rows would lose them for good. So a set is cut only while each table shows that it has a position of its own.

// withoutPosition returns a table that keeps a set from being cut, or nil.
func (s *stager) withoutPosition() *tableStager {
	for _, t := range s.tables {
		if len(s.tables) > 1 && !s.hasOwnPosition(t) && !s.goesWithoutSignals(t) {
			return t
		}
	}
	return nil
}

func (s *stager) hasOwnPosition(t *tableStager) bool {
	return t.hasPosition() && !s.mayFollowAnother(t)
}

func (t *tableStager) hasPosition() bool {
	return t.followsColumn() || t.hasSignalled() || !t.job.Head.Position().IsZero()
}

// reach takes a zero mark for a position only from a source that has asked where to start, and so will start there again.
func (t *tableStager) reach(mark watermark.Mark) error {
	t.signalled = t.signalled || t.askedSince || !mark.IsZero()
	t.signals++
	t.intake.AskedWhereToStart = t.askedSince
	return t.intake.Reach(mark)
}

func (t *tableStager) move(moved watermark.Moved) error {
	t.signalled = true
	t.signals++
	return t.intake.Move(moved)
}

// mayFollowAnother reports whether a table's rows may be made from another's read, and still be to come. A table that has asked
// where to start, or signalled, speaks for itself. Any other is safe only between whole turns, and while no table has spoken.
func (s *stager) mayFollowAnother(t *tableStager) bool {
	if len(s.tables) == 1 || t.hasSpoken() {
		return false
	}
	return !s.turn.endedWhole || slices.ContainsFunc(s.tables, (*tableStager).hasSpoken)
}

func (t *tableStager) hasSpoken() bool { return t.askedSince || t.hasSignalled() }

// noteWithheld is called where a part could have ended. If one was due, the table that stood in its way will be named.
func (s *stager) noteWithheld() {
	if t := s.withoutPosition(); t != nil && s.withheldBy == nil && s.due() {
		s.withheldBy = t
	}
}

// warnOfNoCheckpoints says why a set that was to commit in parts has left some out.
func (s *stager) warnOfNoCheckpoints() {
	const start = "the Tx made no Checkpoint where one was due, as this table "
	switch t := s.withheldBy; {
	case t == nil:
	case t.followsColumn():
		t.warn(start + "may take its rows from another's read: " + askEach)
	default:
		t.warn(start + "had no position of its own: give it a Cursor, or call Reached on its batch")
	}
}

const askEach = "ask each batch for its Since before you add any rows, and give it the rows from there on"

// checkOwnStart refuses rows that seem to be read from another table's watermark, when checkpoints have parted that from this table's.
// The two may be of different columns, so neither can be said to be ahead.
func (s *stager) checkOwnStart(table int) error {
	own := s.tables[table]
	if own.askedSince || !own.followsColumn() && own.job.Head.Mark.IsZero() {
		return nil
	}
	for _, other := range s.tables {
		from := other.job.Since
		isPartway := own.job.Head.BeforeCheckpoints != nil || other.job.Head.BeforeCheckpoints != nil
		isHarmless := from == own.job.Since || from.IsZero() && own.knowsRowsAgain()
		if other.askedSince && isPartway && !isHarmless {
			return ledger.Conflict(fmt.Sprintf("the checkpoints of an unfinished load took %s to %q, and this table to %q, "+
				"so a read from there could pass over its rows, or double them: %s", other.job.Tag.Table, from, own.job.Since, askEach))
		}
	}
	return nil
}

// knowsRowsAgain reports whether a row that is sent twice lands once.
func (t *tableStager) knowsRowsAgain() bool {
	if t.columns != nil {
		return t.columns.Roles.Key != nil || t.followsColumn()
	}
	return t.job.Opts.Layout.Idempotent
}
