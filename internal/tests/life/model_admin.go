package life

import (
	"slices"
	"time"

	"github.com/landfall/landfall/typemap"
)

// watermarkReader gives the model the stored watermark where the docs leave a choice.
// It fails the life if the watermark is not among the choices.
type watermarkReader struct {
	atMost func(limit int64) int64
	oneOf  func(ticks ...int64) int64
}

// judgeAdmin gives the refusals that undo, erase, retention and setting the watermark share.
func (m *model) judgeAdmin(c *call) (v verdict) {
	v.must(m.disagrees(c.options.definition), otherDefinition)
	v.may(m.lost(), targetLost)
	v.may(m.target == dropped || !m.bound, notFound)
	v.may(c.lacksColumn() && m.kind.hashed(), otherDefinition)
	return v
}

// judgeUnderAnyCursor is for an erasure or retention, to which the cursor makes no difference, and
// for a new watermark, which can come with a new cursor.
func (m *model) judgeUnderAnyCursor(c *call) verdict {
	v, d := m.judgeAdmin(c), c.options.definition
	if d.cursor = m.recorded.cursor; !m.disagrees(d) {
		v.required = nil
	}
	return v
}

func (m *model) judgeUndo(c *call) verdict {
	v, known := m.judgeAdmin(c), m.loads[c.id]
	// Retention can take a load's entries and leave that of its undo, which a second undo then finds.
	v.must(known.state == free && !m.since(0, func(e event) bool { return e.undoes == c.id }), notFound)
	v.may(known.state == free || known.state == undone, notFound)
	// Rows from before the ledger forgot the ID are not this load's to remove.
	v.must(known.state != unspecified && slices.ContainsFunc(m.rows.rows, func(s stored) bool { return s.loadID == c.id && s.landed < known.first }), anyError)
	v.may(known.state == unspecified || known.inexact, anyError)
	return v
}

func (m *model) undo(id string, watermark watermarkReader) event {
	known, before := m.loads[id], m.watermark
	if known.state == free || known.state == undone {
		return event{mayBar: true, undoes: id}
	}
	removed := where(m.rows.rows, func(s stored) bool { return s.loadID == id })
	m.rows.remove(func(s stored) bool { return s.loadID == id })
	m.rejects = where(m.rejects, func(j reject) bool { return j.loadID != id })
	m.undoWatermark(id, removed, watermark)
	for other, later := range m.loads {
		if other != id && m.kind.hasIdentity() && later.last > known.first && later.state == finished && later.counts.Duplicate > 0 {
			if later.state = reopened; len(removed) == 0 || known.inexact || known.state == unspecified || later.inexact || other == seedID {
				later.state = unspecified
			}
			m.loads[other] = later
		}
	}
	known.state, known.wasFinished = undone, known.state == finished
	m.loads[id], m.seeding = known, m.seeding && id != seedID
	return event{bars: m.watermark != before, mayBar: true, undoes: id}
}

// undoWatermark sets the watermark back to where a load began, unless that would double later rows.
func (m *model) undoWatermark(id string, removed []stored, watermark watermarkReader) {
	known := m.loads[id]
	ofLoad := func(e event) bool { return e.load != nil && e.load.by.id == id }
	moved := m.since(known.first, func(e event) bool { return ofLoad(e) && e.movedWatermark })
	followed := m.since(known.first, func(e event) bool { return !ofLoad(e) && (e.load != nil || e.movedWatermark) })
	back := min(m.watermark, known.before)
	switch {
	case known.inexact || known.state == unspecified:
		m.watermark, m.gaps.all = watermark.atMost(m.watermark), true
	case m.kind.hasIdentity() && moved:
		m.watermark = watermark.atMost(back)
	case m.kind.hasIdentity():
		m.watermark = watermark.atMost(m.watermark)
	case followed:
		m.watermark = watermark.oneOf(m.watermark, back)
	default:
		m.watermark = back
	}
	// Syncs do not bring back the rows of a backfill, or those that the watermark stays past.
	backfill := m.since(known.first, func(e event) bool { return ofLoad(e) && !e.load.incremental && id != seedID })
	for _, s := range removed {
		if backfill || (!m.kind.hasIdentity() || !moved) && s.tick < m.watermark {
			m.gaps.add(s.row)
		}
	}
}

func (m *model) erase(id int64, key typemap.Value) event {
	m.rememberErased(id)
	for _, s := range m.rows.rows {
		if known, ok := m.loads[s.loadID]; ok && s.id == id {
			known.erased = true
			m.loads[s.loadID] = known
		}
	}
	m.rows.remove(func(s stored) bool { return s.id == id })
	m.rows.tombstones = where(m.rows.tombstones, func(d tombstone) bool { return d.id != id })
	m.rejects = where(m.rejects, func(j reject) bool { return j.row.id != id && (j.key.IsNull() || j.key.Int64() != key.Int64()) })
	if !m.kind.appends() {
		m.removedAt = len(m.events)
	}
	return event{bars: true, erases: true}
}

// rememberErased notes how new a key's rows were, or if it has none, how far the source had been read.
func (m *model) rememberErased(id int64) {
	var newest int64
	for _, s := range where(m.rows.rows, func(s stored) bool { return s.id == id }) {
		newest = max(newest, s.tick)
	}
	for _, d := range where(m.rows.tombstones, func(d tombstone) bool { return d.id == id }) {
		newest = max(newest, d.tick)
	}
	switch {
	case m.kind.appends() && !m.kind.cursor:
		newest = maxTick
	case newest == 0 && m.kind.cursor && !m.kind.feeds:
		newest = m.watermark
	}
	if m.erased == nil {
		m.erased = map[int64]int64{}
	}
	m.erased[id] = max(m.erased[id], newest)
}

// eraseAgain removes the erased rows that a backup has brought back.
func (m *model) eraseAgain() {
	m.rows.remove(func(s stored) bool { return s.tick <= m.erased[s.id] })
}

func (m *model) setWatermark(d definition, tick int64) event {
	m.recorded = d
	m.gaps.all = m.gaps.all || tick > m.watermark || !m.kind.hasIdentity() && tick != m.watermark
	m.watermark = tick
	return event{bars: true, setsWatermark: true}
}

// retention says which kinds of bookkeeping lose what is older than a time.
type retention struct {
	ledger, tombstones, rejects bool
}

func (m *model) expire(r retention, before time.Time) event {
	for id, known := range m.loads {
		switch {
		case !r.ledger || id == seedID || !known.firstAt.Before(before):
		case known.lastAt.Before(before) && known.state != unspecified && known.state != reopened:
			delete(m.loads, id)
		default:
			known.inexact = true
			if known.state != finished {
				known.state = unspecified
			}
			m.loads[id] = known
		}
	}
	if r.tombstones && m.kind.mode != historyMode {
		kept := where(m.rows.tombstones, func(d tombstone) bool { return !d.at.Before(before) })
		m.gaps.deletesForgotten = m.gaps.deletesForgotten || len(kept) < len(m.rows.tombstones)
		m.rows.tombstones = kept
		m.expiredDeletes = m.kind.versioned && m.kind.deletes == hardDeletes
	}
	if r.rejects {
		m.rejects = where(m.rejects, func(j reject) bool { return !j.at.Before(before) })
	}
	return event{expires: r.ledger}
}

func (m *model) reset() event {
	m.eraseAgain()
	m.gaps.all = !m.kind.hasIdentity() && len(m.rows.rows) > 0
	if len(m.rows.rows) == 0 {
		m.gaps = gaps{}
	}
	m.rows.tombstones, m.loads, m.watermark, m.beforeCheckpoints = nil, map[string]load{}, 0, nil
	clear(m.doubted)
	if m.kind.mode != historyMode || m.lost() || !m.defined() { // a history's intervals go on following its key
		m.recorded = definition{}
	}
	m.bound, m.target, m.seeding = false, intact, false
	return event{bars: true, setsWatermark: true}
}

func (m *model) judgeRedefine(c *call) (v verdict) {
	if m.kind.mode == historyMode && m.defined() && m.recorded.key != c.options.key {
		v.must(len(m.rows.rows) > 0, preflight)
	}
	v.may(m.lost(), targetLost)
	v.may(!m.bound || m.target == dropped, notFound)
	v.may(m.recorded.bookkeeping != c.fromBookkeeping, anyError)
	v.may(m.seeding && m.recorded.cursor != c.options.cursor, conflict)
	v.may(c.lacksColumn(), otherSchema)
	v.may(c.lacksColumn() && m.kind.hashed(), otherDefinition)
	v.may(c.lacksColumn() && m.kind.hashed(), preflight) // no stored hash covers just its columns
	return v
}

func (m *model) redefine(d definition) event {
	r := m.recorded
	if d.cursor != r.cursor {
		m.watermark, m.beforeCheckpoints = 0, nil
	}
	if d.key != r.key || d.version != r.version {
		m.gaps.deletesForgotten = m.gaps.deletesForgotten || len(m.rows.tombstones) > 0
		m.rows.tombstones = nil
		for i, s := range m.rows.rows { // the marks of snapshots are tombstones too
			if s.marked {
				m.rows.rows[i].marked = false
				m.gaps.add(s.row)
			}
		}
	}
	if d.key != r.key && r.key != "" {
		for i := range m.rejects {
			m.rejects[i].key = typemap.Value{}
		}
	}
	m.recorded = d
	return event{bars: d != r, mayBar: true}
}
