package pipeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/landfall/landfall/merge"
)

// One table with known columns ends its parts where its intake says. Here the end of a part is found from outside the
// intakes, between two things that a source yields: for tables that must end theirs together, and for
// rows that have yet to reach an intake, as their columns wait to be inferred.

// cutsBetweenRows reports whether the load's checkpoints are found here.
func (s *stager) cutsBetweenRows() bool {
	first := s.tables[0]
	return first.job.EndsAnywhere && (len(s.tables) > 1 || first.columns != nil)
}

// passBetweenCuts gives a table one thing that its source has yielded, with a checkpoint before or after it if one is due.
func (l *Load) passBetweenCuts(table int, take func() error) error {
	if !l.TakesRows() { // the source has given another table a row, and gone on after that failed
		return cmp.Or(l.err, ErrEnded)
	}
	s, t := l.stager, l.stager.tables[table]
	if last := s.turn.last; last >= 0 && last != table { // its cursor did not grow, so the part goes on to the next turn
		s.tables[last].endWhereCursorGrows(false)
	}
	if s.turn.comesBackTo(table) {
		s.turn.end()
	}
	if s.endsTurn(table) {
		if l.streaming() && l.stream.caller.Err() != nil && !s.awaitsSignal() {
			return errStopping
		}
		if t.followsColumn() && !s.isOverdue() {
			// Only the row shows whether it ties with the one before, and so must stay in its part.
			t.endWhereCursorGrows(s.restartTurn(s.turn.comesBackTo(table)))
		} else if err := l.endTurn(s.turn.comesBackTo(table)); err != nil {
			return err
		}
	}
	before, signalsBefore := t.rows(), t.signalCount()
	wasIdle := len(s.tables) > 1 && s.uncut() == 0
	s.turn.note(table)
	if err := take(); err != nil {
		return err
	}
	if wasIdle && t.rows() > before { // or the idle time would end the part amid its first turn
		s.partStarted = time.Now()
		s.turn.restartRun()
	}
	s.turn.count(t.rows() - before)
	if wasSignal := t.rows() == before && t.signalCount() > signalsBefore; wasSignal && s.turn.hasReachedAll() && !t.followsColumn() {
		s.turn.end()
		return l.endTurn(true)
	}
	return nil
}

// endsTurn reports whether a turn is over, now that a table is about to be given something.
func (s *stager) endsTurn(table int) bool { return s.turn.comesBackTo(table) || s.runIsDue(table) }

// restartTurn reports whether a checkpoint is due. A turn goes on if it is only too long, and not over, or if rows may wait for a signal.
func (s *stager) restartTurn(isOver bool) (due bool) {
	canPause := s.canPause()
	switch {
	case isOver && (canPause || !slices.ContainsFunc(s.tables, (*tableStager).hasUnsignalledRows)):
		s.turn.restart()
	case canPause:
		s.turn.interrupt()
	}
	if !canPause {
		s.noteWithheld()
	}
	return canPause && s.due()
}

func (l *Load) endTurn(isOver bool) error {
	if !l.stager.restartTurn(isOver) {
		return nil
	}
	return l.checkpointIfPossible()
}

func (t *tableStager) endWhereCursorGrows(due bool) {
	t.dueAtNextCursor = due
	if t.columns == nil {
		t.intake.Due = due
	}
}

// cursorGrows makes the checkpoint that has waited for a table's next cursor.
func (l *Load) cursorGrows(t *tableStager) error {
	if !t.dueAtNextCursor {
		return nil
	}
	t.endWhereCursorGrows(false)
	return l.checkpointIfPossible()
}

// isOverdue reports whether a busy stream has waited twice its time for a cursor to grow. Rows with inferred columns
// and no key wait on: parted amid a tie, they could not take a new column.
func (s *stager) isOverdue() bool {
	overdue := false
	for _, t := range s.tables {
		if t.columns != nil && t.followsColumn() && t.columns.Roles.Key == nil {
			return false
		}
		every := t.job.Checkpoint.Every
		overdue = overdue || every > 0 && time.Since(s.partStarted) >= 2*every
	}
	return overdue
}

// dueWhileQuiet is asked at each tick of the timer.
func (s *stager) dueWhileQuiet(wait time.Duration) bool {
	return s.turn.isQuiet(wait) && slices.ContainsFunc(s.tables, func(t *tableStager) bool { return t.passesLimit(0, s.partStarted) })
}

func (l *Load) checkpointIfPossible() error {
	if !l.stager.canPause() {
		return nil
	}
	if err := l.resolveSurveys(merge.KindCheckpoint); err != nil {
		return err
	}
	if !l.stager.isReadyToCut() || !l.stager.canPause() { // the intakes know more than the surveys did
		return nil
	}
	return l.checkpoint()
}

// runIsDue reports whether one table has been given a whole part's worth, with no turn for the others.
func (s *stager) runIsDue(table int) bool {
	return s.turn.last == table && s.tables[table].passesLimit(s.turn.runRows, s.turn.runStarted)
}

// due reports whether the part has passed some table's limit.
func (s *stager) due() bool {
	return slices.ContainsFunc(s.tables, func(t *tableStager) bool {
		if t.columns != nil {
			return t.passesLimit(t.surveyed(), s.partStarted)
		}
		return t.passesLimit(t.intake.Pending(), s.partStarted)
	})
}

func (t *tableStager) passesLimit(rows int64, started time.Time) bool {
	limits := t.job.Checkpoint
	return limits.Rows > 0 && rows >= limits.Rows || limits.Every > 0 && time.Since(started) >= limits.Every
}

// isReadyToCut reports whether some table has something to commit, and no row waits for its columns.
func (s *stager) isReadyToCut() bool {
	waits := func(t *tableStager) bool { return t.surveyed() > 0 }
	return slices.ContainsFunc(s.tables, (*tableStager).hasWork) && !slices.ContainsFunc(s.tables, waits)
}

func (t *tableStager) hasWork() bool { return t.intake != nil && t.intake.HasWork() }

// canPause reports whether the part could commit as it stands, with more rows to come.
func (s *stager) canPause() bool {
	if slices.ContainsFunc(s.tables, (*tableStager).lacksRows) {
		return false
	}
	return s.withoutPosition() == nil && !slices.ContainsFunc(s.tables, func(t *tableStager) bool {
		if t.surveyed() > 0 {
			return t.surveyAwaitsSignal()
		}
		return t.hasWork() && !t.intake.CanPause()
	})
}

// canStop reports whether the part could commit as it stands, if the next rows are read from the stored positions.
// The surveys have been resolved.
func (s *stager) canStop() bool {
	if slices.ContainsFunc(s.tables, (*tableStager).lacksRows) {
		return false
	}
	return s.withoutPosition() == nil && !slices.ContainsFunc(s.tables, func(t *tableStager) bool { return t.hasWork() && !t.intake.CanStop() })
}

// awaitsSignal reports whether some rows could land if their source went on to its next signal.
func (s *stager) awaitsSignal() bool {
	return s.checkRejectedShares() == nil && slices.ContainsFunc(s.tables, func(t *tableStager) bool {
		if t.surveyed() > 0 {
			return t.surveyAwaitsSignal()
		}
		return t.hasWork() && !t.intake.CanStop()
	})
}

// surveysAreSignalled reports whether no survey has rows that wait for a signal.
func (s *stager) surveysAreSignalled() bool {
	return !slices.ContainsFunc(s.tables, func(t *tableStager) bool { return t.survey != nil && t.surveyAwaitsSignal() })
}

func (t *tableStager) surveyAwaitsSignal() bool {
	unsignalled, _ := t.survey.SinceSignal()
	return unsignalled > 0 && !t.followsColumn() && (!t.job.GoesWithoutSignals || t.hasSignalled())
}

func (t *tableStager) hasUnsignalledRows() bool {
	if t.surveyed() > 0 {
		return t.surveyAwaitsSignal()
	}
	return t.intake != nil && t.intake.AwaitsSignal()
}

// signalCount tells a signal from the other things that bring no row, such as a file's header.
func (t *tableStager) signalCount() int {
	if t.survey != nil {
		return t.signals + t.survey.Signals()
	}
	return t.signals
}

func (t *tableStager) followsColumn() bool {
	return t.job.Opts.Cursor.Column != "" && t.job.Seed == nil
}

func (s *stager) checkRejectedShares() error {
	for _, t := range s.tables {
		if t.intake == nil {
			continue
		}
		if err := t.intake.CheckRejectedShare(); err != nil {
			return t.blame(err)
		}
	}
	return nil
}
