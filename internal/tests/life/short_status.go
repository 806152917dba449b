package life

import (
	"time"

	"github.com/landfall/landfall/land"
)

// answer is what the docs say of a state. They leave some open.
type answer int

const (
	no answer = iota
	either
	yes
)

func answerOf(b bool) answer {
	if b {
		return yes
	}
	return no
}

func (a answer) or(other answer) answer { return max(a, other) }

func (a answer) allows(b bool) bool { return a == either || a == answerOf(b) }

// health is the model of a table's status. Its zero value is that of a table with no load.
type health struct {
	// last is the ID of the last load. Its time is loadedAt, unless it was a backfill.
	last string
	// progressAt is when a load last changed a row or moved a mark, or zero if that is not known.
	loadedAt, progressAt time.Time
	// blurred is true if the ledger may have forgotten the last load.
	blurred          bool
	failed, rejected answer
}

func (h *health) loaded(id string, now time.Time, progressed bool) {
	h.last, h.loadedAt, h.blurred, h.failed = id, now, false, no
	if progressed {
		h.progressAt = now
	}
}

// judgeRows follows a load, which has changed a row or not, and stored a new reject or not. One in parts is judged by each.
func (h *health) judgeRows(changed bool, rejected answer, whole bool) {
	switch {
	case !whole && (rejected != no || !changed && h.rejected != no):
		h.rejected = either
	case changed:
		h.rejected = no
	default:
		h.rejected = h.rejected.or(rejected)
	}
}

// backfilled says nothing of whether the pipeline runs.
func (h *health) backfilled(id string, changed bool) {
	h.last = id
	if changed {
		h.rejected = no
	}
}

// blur follows a change after which the docs do not say which loads still count.
func (h *health) blur() {
	*h = health{blurred: true, failed: either, rejected: either}
}

func (h *health) expire(before time.Time) {
	h.blurred = h.blurred || h.loadedAt.Before(before)
	h.failed, h.rejected = min(h.failed, either), min(h.rejected, either)
	if h.blurred {
		h.failed = either
	}
}

func (s *shortLife) compareStatus(status land.Status) {
	m, h, now := s.model, s.model.health, s.clock.Now()
	expect := func(state string, got bool, want answer) {
		if !want.allows(got) {
			s.failf("the status has %s: %t, against the model's %+v: %+v", state, got, h, status)
		}
	}
	expect("Lost", status.Lost, answerOf(m.target != intact))
	expect("Refusal", status.Refusal != "", answerOf(m.target != intact))
	expect("Changed, FutureWatermark or Seeding", status.Changed || status.FutureWatermark || status.Seeding, no)
	expect("Failed", status.Failed, h.failed)
	expect("Rejected", status.Rejected != nil, h.rejected)
	if h.blurred {
		return
	}
	overdue := now.Sub(h.loadedAt) > freshness
	expect("the model's last load", status.Last == nil && h.last == "" || status.Last != nil && status.Last.LoadID == h.last, yes)
	expect("Unknown", status.Unknown, answerOf(h.last == ""))
	expect("Overdue", status.Overdue, answerOf(overdue))
	if !h.progressAt.IsZero() && len(m.position) > 0 {
		expect("Stalled", status.Stalled, answerOf(!overdue && now.Sub(h.progressAt) > freshness))
	}
}
