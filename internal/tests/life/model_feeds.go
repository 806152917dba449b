package life

// besideLoad is what a part of another feed's load means to this feed: nothing, unless their scopes overlap.
func (m *model) besideLoad(other feed, x *extraction) event {
	c := x.by
	if !m.feed.overlaps(other) {
		return event{apart: true}
	}
	if !c.wholeTable() {
		return event{rival: true}
	}
	m.removedAt = len(m.events)
	m.watermark, m.beforeCheckpoints = 0, nil
	if !other.named() { // the table's own batch has none of this feed's rows, so they go
		m.gaps.add(m.rows.live()...)
		m.gaps.deletesForgotten = true
		if c.options.mode == upsertMode {
			m.rows.upsert(m.kind, batch{perLoad: c.perLoad})
		} else {
			m.rows.clear(c.options.mode, batch{rows: where(x.rows, func(r row) bool { return !r.bad }), perLoad: c.perLoad})
		}
	}
	return event{rival: true, bars: true}
}

// besideUndo is for another feed's undo of a load that began at a change. Later loads that
// skipped duplicates may be freed, if the scopes do not show that they had no row in common.
func (m *model) besideUndo(other feed, first int) event {
	for id, later := range m.loads {
		if m.feed.overlaps(other) && m.kind.hasIdentity() && later.last > first && later.state == finished && (later.counts.Duplicate > 0 || later.inexact) {
			later.state = unspecified
			m.loads[id] = later
		}
	}
	return event{mayBar: !other.named(), freesIDs: true}
}

// resetFeed forgets one named feed. Its rows, rejects and tombstones stay.
func (m *model) resetFeed() event {
	m.gaps.all = m.gaps.all || !m.kind.hasIdentity() && (len(m.rows.rows) > 0 || m.lost())
	m.loads, m.watermark, m.beforeCheckpoints, m.seeding = map[string]load{}, 0, nil, false
	clear(m.doubted)
	return event{bars: true, setsWatermark: true}
}
