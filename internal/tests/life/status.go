package life

import "github.com/landfall/landfall/land"

// compareState checks what a feed's status says besides its position. These tables have no Freshness, and record no failures.
func (l *life) compareState(status land.Status) {
	m := l.model
	if status.Failed || status.Overdue || status.Stalled || status.FutureWatermark {
		l.failf("the status is %+v; want it not failed, overdue, stalled or in the future", status)
	}
	hasTargetsColumns := l.deployed.with(m.columns) == l.deployed.columns
	if hasTargetsColumns && !m.lost() && (status.Changed || status.Refusal != "") {
		l.failf("the status is %+v, but the options are the table's", status)
	}
	if !l.kind.feeds && !status.Unknown {
		l.failf("the status is %+v, but nothing shows that the table is up to date", status)
	}
	if !m.bound && status.Last != nil {
		l.failf("the status has the load %s, but the ledger knows none", status.Last.LoadID)
	}
	if len(m.events) == 0 {
		return
	}
	if x := m.events[len(m.events)-1].load; x != nil && x.by.feed == l {
		if want := l.feed.storedID(x.by.id); status.Last == nil || status.Last.LoadID != want {
			l.failf("the status has the last load %+v; want %s", status.Last, want)
		}
	}
}
