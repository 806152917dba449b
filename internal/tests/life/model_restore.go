package life

import "slices"

// drop and restore are changes by another tool, which the ledger does not see.
func (m *model) drop() event {
	m.rows.rows, m.columns, m.target = nil, columns{}, dropped
	return event{}
}

func (m *model) restore(backup *model) event {
	m.rows.rows, m.columns, m.target = slices.Clone(backup.rows.rows), backup.columns, restored
	m.restoredFrom = backup
	m.gaps.all = m.gaps.all || backup.gaps.all
	m.gaps.keys = append(m.gaps.keys, backup.gaps.keys...)
	m.gaps.skipped = slices.Concat(m.gaps.skipped, backup.gaps.skipped)
	m.gaps.deletesForgotten = m.gaps.deletesForgotten || backup.gaps.deletesForgotten
	return event{}
}

func (m *model) judgeAdopt(c *call) (v verdict) {
	v.must(m.disagrees(c.options.definition), otherDefinition)
	v.must(m.target == dropped, notFound)
	v.may(!m.bound, notFound)
	v.may(m.kind.hashed(), preflight) // "an append with a cursor needs a Key to be adopted"
	v.may(c.lacksColumn(), preflight)
	v.may(c.lacksColumn() && m.kind.hashed(), otherDefinition)
	// The backup is from before all that retention has left, or from before an ID was used again.
	v.may(m.kind.appends() && m.target == restored && m.since(0, func(e event) bool { return e.expires || e.bars || e.undoes != "" || e.freesIDs }), preflight)
	return v
}

// adopt takes the target as it is. storedRejects reads the reject table.
func (m *model) adopt(d definition, watermark watermarkReader, storedRejects func() []string) event {
	wasRestored, before := m.target == restored, m.watermark
	m.adoptWatermark(watermark)
	m.rows.dropContradictedTombstones()
	switch {
	case m.kind.appends():
		m.adoptAppends(storedRejects)
	case wasRestored, m.watermark < before && (m.kind.cursor || m.kind.feeds): // a table that ends before its watermark is taken for restored
		for id, known := range m.loads {
			if _, doubted := m.doubted[id]; !doubted && known.state == finished && id != seedID {
				m.doubted[id] = known.last
			}
		}
		clear(m.loads)
	}
	m.seeding = m.seeding && (!m.kind.appends() || m.loads[seedID].state != free)
	m.eraseAgain()
	m.recorded, m.bound, m.target = d, true, intact
	return event{bars: wasRestored, mayBar: m.kind.appends() || m.kind.feeds || m.watermark != before}
}

func (m *model) adoptWatermark(watermark watermarkReader) {
	before, limit := m.watermark, m.watermark
	switch {
	case m.kind.feeds && !m.feed.named() && limit == 0: // the ledger may know no feed, and take all rows for the table's own
		limit = maxTick
	case m.kind.cursor && !m.kind.feeds: // with feeds, only the last syncs show whether each went back far enough
		var highest int64
		for _, s := range m.rows.rows {
			highest = max(highest, s.tick)
		}
		if limit == 0 || highest < limit {
			limit = highest
		}
	}
	switch {
	case m.target == restored && !m.kind.hasIdentity():
		// Only the ledger's entries can say where the backup ends, and a watermark that was set by hand has none.
		m.watermark = watermark.atMost(max(limit, m.restoredFrom.watermark))
		m.gaps.all = m.gaps.all || m.since(len(m.restoredFrom.events), func(e event) bool { return e.setsWatermark })
	default:
		m.watermark = watermark.atMost(limit)
	}
	// After a reset, an adoption takes the table's word for how far it reaches.
	m.gaps.all = m.gaps.all || m.watermark > before && !m.bound
}

// adoptAppends frees the IDs of loads whose rows the target lacks, and keeps those that it holds.
func (m *model) adoptAppends(storedRejects func() []string) {
	for id, known := range m.loads {
		all := count(m.rows.rows, func(s stored) bool { return s.loadID == id })
		own := count(m.rows.rows, func(s stored) bool { return s.loadID == id && s.landed >= known.first })
		switch {
		case m.target != restored && !known.erased, known.state == undone && all == 0:
			continue
		case known.inexact || known.erased || known.state == unspecified || all != own || known.counts.Inserted == 0:
			known.state = unspecified
		case own == 0 && known.first != known.last && known.counts.Duplicate+known.counts.Rejected > 0:
			known.state = unspecified // the table cannot lack a part that had no new rows
		case own == 0:
			delete(m.loads, id)
			m.rejects = where(m.rejects, func(j reject) bool { return j.loadID != id || known.counts.Rejected == 0 })
			continue
		case own < known.counts.Inserted || known.state == undone && known.first != known.last || known.state == reopened:
			known.state = unspecified
		case known.state == undone && known.wasFinished:
			known.state = finished
		case known.state == undone, known.first != known.last:
			known.state = unspecified // a last part with no new rows leaves no trace in the target
		}
		m.loads[id] = known
	}
	left := storedRejects()
	m.rejects = where(m.rejects, func(j reject) bool {
		i := slices.Index(left, j.String())
		if i >= 0 {
			left = slices.Delete(left, i, i+1)
		}
		return i >= 0 || m.loads[j.loadID].state != unspecified
	})
}
