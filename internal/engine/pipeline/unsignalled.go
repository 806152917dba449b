package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A stream's part ends by a cursor column or at a signal. A source that has given neither may yet give a signal, so its
// first rows wait. Then they commit without one, or if that could double or pass over rows, the stream fails.

// These are how long rows wait for a first signal, in times Checkpoint.Every.
const (
	waitsBeforeCommit  = 2
	waitsBeforeRefusal = 10
	leastWaitForSignal = time.Second
)

// stopWaitingForSignals is called at each tick of the timer.
func (s *stager) stopWaitingForSignals(every time.Duration) error {
	for _, t := range s.tables {
		if !s.waitsForFirstSignal(t) {
			t.unsignalledSince = time.Time{}
			continue
		}
		if t.unsignalledSince.Before(s.partStarted) {
			t.unsignalledSince = time.Now()
		}
		waited, harm := time.Since(t.unsignalledSince), s.harmWithoutSignals(t)
		switch {
		case harm == nil && waited >= max(waitsBeforeCommit*every, leastWaitForSignal):
			t.goWithoutSignals()
		case harm != nil && waited >= max(waitsBeforeRefusal*every, leastWaitForSignal):
			wayOut := "yield watermark.Reached or watermark.Moved after its rows, name a Cursor.Column"
			if t.followsColumn() {
				wayOut = askEach
			}
			return t.blame(fmt.Errorf("the stream cannot commit, as its source has given no signal that moves a position in %s, and %w: %s, or for a source that ends, %s",
				waited.Round(time.Second), harm, wayOut, callWhole))
		}
	}
	return nil
}

const callWhole = "pass an empty LoadOptions.Checkpoint"

// waitsForFirstSignal reports whether a table keeps some rows, its own or another's, from committing.
func (s *stager) waitsForFirstSignal(t *tableStager) bool {
	switch {
	case t.intake != nil && t.intake.IsStalled():
		return true
	case s.goesWithoutSignals(t):
		return false
	case s.mayFollowAnother(t):
		return s.uncut() > 0
	case t.followsColumn() || t.job.Seed != nil || t.hasSignalled():
		return false
	}
	return t.rows() > t.cutRows || !t.hasPosition() && s.uncut() > 0
}

// harmWithoutSignals returns what could go wrong if a table's rows committed and no position moved, or nil.
func (s *stager) harmWithoutSignals(t *tableStager) error {
	switch {
	case s.mayFollowAnother(t) && s.othersHavePositions(t):
		return errors.New("its rows may follow from another table's read")
	case t.job.Head.Marks != nil:
		return errors.New("rows must commit with their named marks")
	case !t.knowsRowsAgain():
		return errors.New("rows with no identity would be doubled if they were read again")
	case s.othersHavePositions(t) && !t.hasPosition():
		return errors.New("the other tables' positions could pass over this one's rows")
	}
	return nil
}

func (s *stager) othersHavePositions(t *tableStager) bool {
	return slices.ContainsFunc(s.tables, func(other *tableStager) bool { return other != t && other.hasPosition() })
}

// goesWithoutSignals turns false again if a late signal gives another table a position, which could pass over this one's rows.
func (s *stager) goesWithoutSignals(t *tableStager) bool {
	return t.job.GoesWithoutSignals && s.harmWithoutSignals(t) == nil
}

func (t *tableStager) goWithoutSignals() {
	t.job.GoesWithoutSignals = true
	if t.intake != nil {
		t.intake.GoesWithoutSignals = true
	}
}

func (t *tableStager) hasSignalled() bool {
	if t.survey == nil {
		return t.signalled
	}
	_, signalled := t.survey.SinceSignal()
	return signalled || t.signalled
}
