package life

import (
	"maps"
	"slices"
	"time"
)

// shortModel is what the docs say that a short life's table and bookkeeping hold. Only a commit changes it, so
// a later call is judged as if each call that failed had never run.
type shortModel struct {
	kind shortKind
	shortContents
	position position
	// journal is how many rows the second table of a Tx has: one for each poll.
	journal int64
	// wasSynced is true once a load has left a position.
	wasSynced bool
	// rejects has the bad messages that may be in the reject table, by their seq.
	rejects map[int64]shortReject
	// loads are those that can be sent again or undone, oldest first.
	loads []shortLoad
	// exists is true once a load has committed into this target, and bound while the ledger describes it.
	exists, bound bool
	target        targetState
	// erased lists the people whose erasure has committed, unless a backup has brought them back.
	erased []int64
	// barred are the erased rows that no load or restore may bring back.
	barred []message
	// waited is true once some bookkeeping is old, and expired once retention has removed entries from the ledger.
	waited, expired bool
	wasReset        bool
	health          health
}

// shortContents is what a backup holds.
type shortContents struct {
	rows []message
	// corrected lists the bad messages whose corrections the rows include, or have gone on from.
	corrected []int64
}

type shortReject struct {
	message message
	// open says whether one of its rejects is still to be corrected.
	open   answer
	loadID string
	at     time.Time
	// repeated is true if it may have been stored again, by another load than loadID.
	repeated bool
}

type shortLoad struct {
	id string
	at time.Time
	// before and journalBefore are the positions that it began from.
	before        position
	journalBefore int64
	// added are the rows that it appended.
	added []message
	// corrects is set for a correction.
	corrects []message
	// backfill is true for a correction and a replay, which are no syncs and never in a Tx.
	backfill bool
	finished bool
}

func newShortModel(k shortKind) *shortModel {
	return &shortModel{kind: k, position: position{}, rejects: map[int64]shortReject{}}
}

// holds reports whether the table has a good message, or in an upsert a later one of its person.
func (m *shortModel) holds(e message) bool {
	return slices.ContainsFunc(m.rows, func(r message) bool {
		return r == e || m.kind.mode == upsertMode && r.person == e.person && r.seq > e.seq
	})
}

func (m *shortModel) hasPassed(e message) bool { return e.seq < m.position[m.kind.markOf(e)] }

// open returns the bad messages that must be waiting for a correction.
func (m *shortModel) open() (messages []message) {
	for _, seq := range slices.Sorted(maps.Keys(m.rejects)) {
		if j := m.rejects[seq]; j.open == yes {
			messages = append(messages, j.message)
		}
	}
	return messages
}

func (m *shortModel) replayable() []shortLoad {
	return where(m.loads, func(l shortLoad) bool { return l.finished && !l.backfill })
}

func (m *shortModel) hasFinished(id string) bool {
	return slices.ContainsFunc(m.loads, func(l shortLoad) bool { return l.id == id && l.finished })
}

// record returns the last load, which is a new one unless a call under this ID has left it unfinished.
func (m *shortModel) record(id string, now time.Time) *shortLoad {
	if len(m.loads) == 0 || m.loads[len(m.loads)-1].id != id {
		m.loads = append(m.loads, shortLoad{id: id, at: now, before: maps.Clone(m.position), journalBefore: m.journal})
	}
	return &m.loads[len(m.loads)-1]
}

// land merges good messages, and reports whether they changed the table.
func (m *shortModel) land(load *shortLoad, messages []message) bool {
	before := slices.Clone(m.rows)
	if m.kind.mode == replaceMode {
		m.rows = nil
	}
	for _, e := range messages {
		same := slices.IndexFunc(m.rows, func(r message) bool { return r.person == e.person })
		switch {
		case m.kind.mode == upsertMode && same >= 0:
			if !m.kind.versioned || e.seq > m.rows[same].seq {
				m.rows[same] = e
			}
		case !m.kind.hasIdentity() || !slices.Contains(m.rows, e):
			m.rows, load.added = append(m.rows, e), append(load.added, e)
		}
	}
	return !slices.Equal(before, m.rows)
}

// commit lands some polls, in so many transactions.
func (m *shortModel) commit(id string, polls []poll, parts int, finished bool, now time.Time) {
	continues := len(m.loads) > 0 && m.loads[len(m.loads)-1].id == id
	load, before := m.record(id, now), maps.Clone(m.position)
	load.finished = finished
	messages, rejected := messagesOf(polls), no
	judgedAlone := !m.wasSynced && m.kind.progress != byCursor // as it has never had a position
	changed := m.land(load, where(messages, func(e message) bool { return !e.bad }))
	for _, e := range where(messages, func(e message) bool { return e.bad }) {
		rejected = rejected.or(m.reject(e, id, judgedAlone, now))
	}
	for _, p := range polls {
		switch first := p.messages[0]; {
		case m.kind.progress == byReached || m.kind.progress == byMarks:
			m.position[p.mark] = max(m.position[p.mark], p.to)
		case m.kind.progress == byCursor && !first.bad:
			m.position[p.mark] = max(m.position[p.mark], first.seq)
		}
	}
	if m.kind.together {
		m.journal += int64(len(polls))
	}
	m.exists, m.bound = true, true
	m.wasSynced = m.wasSynced || len(m.position) > 0
	m.health.loaded(id, now, changed || !maps.Equal(before, m.position))
	m.health.judgeRows(changed, rejected, parts == 1 && finished && !continues)
}

// reject takes a bad message, and says whether it is stored anew.
func (m *shortModel) reject(e message, loadID string, judgedAlone bool, now time.Time) answer {
	j, known := m.rejects[e.seq]
	if !known {
		m.rejects[e.seq] = shortReject{message: e, open: yes, loadID: loadID, at: now}
		return yes
	}
	j.repeated = j.repeated || j.open == either || judgedAlone
	switch {
	case !slices.Contains(m.corrected, e.seq):
		j.open = yes
	case j.repeated && m.kind.hasIdentity():
		j.open = either
	}
	m.rejects[e.seq] = j
	if j.repeated {
		return either
	}
	return no
}

func (m *shortModel) judgeCorrection(messages []message) (v verdict) {
	for i, e := range messages {
		// Only the last row of a key in the batch is written.
		wins := !slices.ContainsFunc(messages[i+1:], func(later message) bool { return later.person == e.person })
		v.must(m.kind.orderMatters() && wins && m.holds(e), conflict) // it would overwrite a newer row
		v.must(m.kind.hashed() && m.holds(e.corrected()), anyError)
	}
	v.may(m.kind.orderMatters(), conflict) // nothing in such a table says which row is the newer
	// A load that the ledger has forgotten may be from before the reset.
	v.may(m.kind.mode == appendMode && !m.kind.hasIdentity() && m.expired && m.wasReset, anyError)
	return v
}

// backfill lands the corrections of some messages. A replay of erased rows has none, as it lands nothing.
func (m *shortModel) backfill(id string, messages []message, now time.Time) {
	load := m.record(id, now)
	load.corrects = messages
	load.backfill, load.finished = true, true
	var rows []message
	for _, e := range messages {
		rows, m.corrected = append(rows, e.corrected()), append(m.corrected, e.seq)
		m.setOpen(e.seq, no)
	}
	m.health.backfilled(id, m.land(load, rows))
}

// setOpen is for one reject of a message. If there may be another, nothing follows from closing it.
func (m *shortModel) setOpen(seq int64, open answer) {
	j, known := m.rejects[seq]
	if !known {
		return
	}
	if open == no && j.repeated && m.kind.hasIdentity() {
		open = either
	}
	j.open = open
	m.rejects[seq] = j
}

// removeRejects takes those that match away, but for any copy that another load may have stored.
func (m *shortModel) removeRejects(match func(shortReject) bool) {
	for seq, j := range m.rejects {
		switch {
		case j.repeated:
			m.setOpen(seq, either)
		case match(j):
			delete(m.rejects, seq)
		}
	}
}

func (m *shortModel) erase(person int64) {
	if m.kind.knowsOldRows() {
		m.barred = append(m.barred, where(m.rows, func(e message) bool { return e.person == person })...)
	}
	m.rows = where(m.rows, func(e message) bool { return e.person != person })
	maps.DeleteFunc(m.rejects, func(_ int64, j shortReject) bool { return j.message.person == person })
	m.erased = append(m.erased, person)
}

// bars reports whether a message is as old as an erased row of its person.
func (m *shortModel) bars(e message) bool {
	return slices.ContainsFunc(m.barred, func(b message) bool {
		return b == e || m.kind.mode == upsertMode && b.person == e.person && e.seq < b.seq
	})
}

// undoLast leaves the position to its caller.
func (m *shortModel) undoLast() {
	load := m.loads[len(m.loads)-1]
	m.loads, m.journal = m.loads[:len(m.loads)-1], load.journalBefore
	m.rows = where(m.rows, func(e message) bool { return !slices.Contains(load.added, e) })
	for _, e := range load.corrects {
		m.corrected = where(m.corrected, func(seq int64) bool { return seq != e.seq || m.holds(e.corrected()) })
		m.setOpen(e.seq, yes)
	}
	m.removeRejects(func(j shortReject) bool { return j.loadID == load.id })
	m.health.blur()
}

func (m *shortModel) expire(before time.Time, rejects bool) {
	m.loads = where(m.loads, func(l shortLoad) bool { return !l.at.Before(before) })
	if rejects {
		m.removeRejects(func(j shortReject) bool { return j.at.Before(before) })
	}
	m.expired = true
	m.health.expire(before)
}

// replaceContents is another tool's drop or restore. The docs leave the rejects open until a sync has read their rows again.
func (m *shortModel) replaceContents(contents shortContents, state targetState) {
	m.rows, m.corrected, m.target = slices.Clone(contents.rows), slices.Clone(contents.corrected), state
	m.exists, m.loads = state == restored, nil
	for seq, j := range m.rejects {
		j.open, j.repeated = either, true
		m.rejects[seq] = j
	}
	m.health.blur()
}

func (m *shortModel) reset() {
	m.position, m.loads, m.bound, m.target = position{}, nil, false, intact
	m.health = health{failed: either}
	m.wasReset = true
	for _, seq := range m.corrected {
		if m.kind.mode == upsertMode { // its rows do not say which load they came from, and the ledger has forgotten
			m.setOpen(seq, either)
		}
	}
}
