package life

import (
	"cmp"
	"slices"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

// judgeLoad says why a load must or may be refused, when its rows have been read up to a part.
func (m *model) judgeLoad(c *call, p part) (v verdict) {
	o, x, known := c.options, c.extraction, m.loads[c.id]
	v.must(m.lost(), targetLost)
	// A load from before a restore lands again only where that can do no harm.
	if finishedAt, doubted := m.doubted[c.id]; doubted && known.state != finished {
		harmful := m.orderMatters(c) || finishedAt < m.removedAt
		v.may(harmful, targetLost)
		v.must(harmful && !m.since(finishedAt, func(e event) bool { return e.expires }), targetLost)
	}
	v.must(known.state == finished, alreadyLoaded)
	v.must(m.disagrees(o.definition), otherDefinition)
	v.must(o.failingCheck, failedCheck)
	v.may(known.state == unspecified, conflict)
	v.must(!o.added && c.columnsBefore.added && !m.columnUnmanaged, otherSchema)
	v.may(c.lacksColumn(), otherSchema)
	v.may(c.lacksColumn() && m.kind.hashed(), otherDefinition)
	if c.method == seedMethod && !m.kind.hasIdentity() && known.state != unfinished && known.state != unspecified {
		v.must(slices.ContainsFunc(m.rows.rows, func(s stored) bool { return s.loadID == seedID }), anyError)
	}
	v.may(c.method == seedMethod && !m.kind.hasIdentity() && !m.seeding && m.watermark != 0, conflict) // a sync has overtaken it
	v.must(c.method == loadMethod && known.state == unfinished && m.kind.appends() && !m.kind.hasIdentity(), conflict)
	v.may(c.method == loadStagedMethod && !c.filesPromised || c.resumedBeside, noFiles)
	v.may(c.method == loadStagedMethod && c.sharesID, stagedTwice)
	unscoped := m.feed.named() && m.feed.scope == nil // it would remove the rows of other feeds
	v.must(unscoped && (c.wholeTable() || x != nil && x.by.wholeTable()), anyError)
	v.may(c.method == splitMethod && known.state == unfinished, conflict)
	if x == nil {
		v.may(c.method == loadStagedMethod && m.since(c.stagedAfter, func(e event) bool { return e.erases }), noFiles)
		v.may(m.seeding && c.method != seedMethod && !c.perLoad.Backfill, conflict)
		v.may(m.since(c.began, func(e event) bool { return e.bars || e.mayBar }), conflict)
		return v
	}
	v.must(m.seeding && c.method != seedMethod && !x.by.perLoad.Backfill, conflict)
	v.may(c.method == loadStagedMethod && m.since(x.began, func(e event) bool { return e.erases }), noFiles)
	v.may(m.expiredDeletes && !x.by.perLoad.Repair && (!x.incremental || x.by.perLoad.Backfill), anyError)
	if x.by != c {
		v.must(x.by.options.definition != o.definition, otherDefinition)
		v.must(c.method != loadStagedMethod && !samePerLoad(x.by.perLoad, c.perLoad), otherDefinition)
		v.may(x.by.options.columns != o.columns, anyError)
		v.may(known.state == unfinished, conflict)
	}
	if x.plan != nil {
		m.judgeShards(c, &v)
	}
	if x.by.perLoad.Snapshot != nil && !m.kind.cursor {
		v.must(m.watermark != 0 && x.handOver == 0, restartsLog)
		v.may(m.kind.feeds && m.wasSynced, restartsLog) // if it is another feed's, as tookEffect checks
	}
	m.judgeOverlap(x, &v)
	m.judgeRejects(c, p, &v)
	v.must(m.emptiedByBadRows(x), emptyBatch)
	v.may(p.unordered, unordered)
	return v
}

// emptiedByBadRows reports whether a replace or an overwrite has only bad rows, and would remove stored ones.
func (m *model) emptiedByBadRows(x *extraction) bool {
	mode := x.by.options.mode
	if mode != replaceMode && mode != overwriteMode || len(x.rows) == 0 || count(x.rows, isBad) < int64(len(x.rows)) {
		return false
	}
	left := contents{rows: slices.Clone(m.rows.rows)}
	left.clear(mode, batch{perLoad: x.by.perLoad})
	return len(left.rows) < len(m.rows.rows)
}

func (m *model) orderMatters(c *call) bool {
	if c.extraction != nil {
		c = c.extraction.by
	}
	return m.kind.orderMatters() || c.options.mode == replaceMode || c.perLoad.Snapshot != nil || c.perLoad.Repair
}

// judgeOverlap looks at what has changed since the extraction began. The library cannot
// know that instant, so it may also object to what changed since the call began.
func (m *model) judgeOverlap(x *extraction, v *verdict) {
	c, k := x.by, m.kind
	orderMatters := m.orderMatters(c)
	conflicts := func(e event) bool {
		otherLoad := e.load != nil && e.load != x
		doubles := x.incremental && !k.hasIdentity() && e.movedWatermark && len(x.rows) > 0
		return e.load != x && e.bars || e.undoes == c.id || e.rival && orderMatters || otherLoad && (orderMatters || doubles)
	}
	v.must(m.since(x.began, conflicts), conflict)
	v.may(m.since(c.began, func(e event) bool {
		otherLoad := e.load != nil && e.load != x
		otherHashes := otherLoad && k.hashed() && e.load.by.options.added != c.options.added
		return conflicts(e) || e.mayBar || otherHashes || otherLoad && (e.load.by.id == c.id || c.method == seedMethod || e.load.by.method == seedMethod) ||
			e.load != x && e.movedWatermark && !k.hasIdentity()
	}), conflict)
}

// judgeRejects holds the bad rows of the whole load ID against the budget.
func (m *model) judgeRejects(c *call, p part, v *verdict) {
	x, known, budget := c.extraction, m.loads[c.id], c.options.budget
	over := func(m *model, rows []row) bool {
		counts := merge.Counts{Read: int64(len(rows)), Rejected: int64(len(m.newRejects(x, rows)))}
		if known := m.loads[c.id]; known.state == unfinished {
			counts.Rejected += known.counts.Rejected
			if x.committed > 0 || x.by.method != loadMethod { // a source that starts again gives the same rows
				counts.Read += known.counts.Read
			}
		}
		return exceeds(budget, counts.Rejected, counts.Read)
	}
	exact := !known.inexact && known.state != unspecified && known.state != reopened
	otherSource := x.by.method == loadMethod && known.counts.Rejected > 0 && count(x.rows, isBad) == 0
	v.must(exact && !otherSource && over(m, x.rows[x.committed:p.rows]), tooManyRejects)
	v.may(!exact || over(m, x.rows[x.committed:]), tooManyRejects)
	v.may(x.by == c && over(x.start, x.rows), tooManyRejects) // a load that overlaps it may have stored some since
}

func exceeds(budget land.RejectBudget, rejected, read int64) bool {
	return budget.Rows > 0 && rejected > budget.Rows || budget.Fraction > 0 && float64(rejected) > budget.Fraction*float64(read)
}

// newRejects returns the bad rows, but in an incremental read not those that the reject table holds.
func (m *model) newRejects(x *extraction, rows []row) (bad []row) {
	c, start := x.by, x.start
	incremental := m.kind.cursor || m.wasSynced || c.id == seedID ||
		slices.Contains([]idState{unfinished, reopened, unspecified}, start.loads[c.id].state)
	incremental = incremental && m.kind.hasIdentity() && c.options.mode != replaceMode
	for i, r := range rows {
		same := func(j reject) bool { return j.row == r && slices.Equal(j.columns, m.columnsOf(c, r)) }
		held := max(count(m.rejects, same), count(c.rejectsRead, same)) // one that has gone since was a duplicate when it was read
		if r.bad && (!incremental || held < count(rows[:i+1], func(other row) bool { return other == r })) {
			bad = append(bad, r)
		}
	}
	return bad
}

// columnsOf names the call's columns in which a row has a value.
func (m *model) columnsOf(c *call, r row) []string {
	return where(m.kind.schema(c.options).Names(), func(name string) bool { return !r.value(name).IsNull() })
}

// commitLoad lands a part of an extraction.
func (m *model) commitLoad(x *extraction, p part, now time.Time) event {
	c, rows, before := x.by, x.rows[x.committed:p.rows], m.watermark
	x.committed = p.rows
	counts := merge.Counts{Read: int64(len(rows))}
	for _, r := range m.newRejects(x, rows) {
		j := reject{row: r, columns: m.columnsOf(c, r), loadID: c.id, at: x.rejectedAt(r)}
		if key := cmp.Or(c.options.key, x.start.recorded.key); key != "" {
			j.key = r.value(key)
		}
		m.rejects = append(m.rejects, j)
		counts.Rejected++
	}
	b := batch{rows: where(rows, func(r row) bool { return !r.bad }), perLoad: c.perLoad, stamp: stored{loadID: c.id, landed: len(m.events)}, now: now}
	switch c.options.mode {
	case appendMode, rawMode:
		counts.Inserted = m.rows.append(m.kind, b)
		counts.Duplicate = counts.Read - counts.Inserted - counts.Rejected
	case upsertMode:
		m.rows.upsert(m.kind, b)
	case historyMode:
		m.rows.addVersions(b)
	case replaceMode, overwriteMode:
		m.rows.replace(c.options.mode, b)
	}
	m.noteGaps(x, b)
	m.advanceWatermark(x, p, b)
	m.recordPart(c.id, p, counts, before, now)
	if c.wholeTable() {
		m.removedAt = len(m.events)
	}
	if m.bound = true; c.options.mode == m.kind.mode {
		m.recorded = c.options.definition
	}
	return event{load: x, bars: c.wholeTable()}
}

// wholeTable reports whether a load removes rows that it does not mention.
func (s step) wholeTable() bool {
	return s.perLoad.Snapshot != nil || s.options.mode == replaceMode || s.options.mode == overwriteMode
}

func (m *model) advanceWatermark(x *extraction, p part, b batch) {
	switch c := x.by; {
	case c.method == seedMethod:
		if m.seeding, m.handOver = !p.last, x.handOver; p.last {
			m.watermark = max(m.watermark, x.handOver)
		}
	case c.perLoad.Backfill:
	case c.wholeTable():
		m.watermark = m.watermarkAfterWholeTable(x, b)
	case x.plan != nil:
		m.watermark = max(m.watermark, x.handOver)
	case c.options.cursor == "":
		m.watermark = max(m.watermark, p.reached)
	default:
		for _, r := range b.rows {
			m.watermark = max(m.watermark, r.tick)
		}
	}
}

// watermarkAfterWholeTable is where the rows of a replace or a snapshot end.
func (m *model) watermarkAfterWholeTable(x *extraction, b batch) int64 {
	var highest int64
	for _, r := range b.rows {
		if m.kind.cursor {
			highest = max(highest, r.tick)
		}
	}
	switch {
	case x.handOver != 0:
		return x.handOver
	case x.by.perLoad.Snapshot == nil, x.plan != nil:
		return min(m.watermark, highest)
	}
	return highest
}

func (m *model) recordPart(id string, p part, counts merge.Counts, before int64, now time.Time) {
	known := m.loads[id]
	switch known.state {
	case free, undone:
		known = load{first: len(m.events), firstAt: now, before: before}
	case reopened, unspecified:
		known.inexact = true
	}
	known.counts, known.last, known.lastAt = known.counts.Plus(counts), len(m.events), now
	if p.last {
		known.state, m.beforeCheckpoints = finished, nil
	} else if known.state = unfinished; m.beforeCheckpoints == nil {
		m.beforeCheckpoints = &before
	}
	m.loads[id] = known
}

// noteGaps notes the keys for which this batch ends the promise that syncs keep up with the source.
func (m *model) noteGaps(x *extraction, b batch) {
	c, k := x.by, m.kind
	overtaken := m.since(x.began, func(e event) bool { return e.load != x && !e.apart })
	oldRowsWin := k.orderMatters() || !k.hasIdentity() || m.gaps.deletesForgotten
	switch {
	case c.perLoad.Backfill && oldRowsWin, overtaken && m.gaps.deletesForgotten:
		m.gaps.add(b.rows...)
	case c.method == seedMethod && !k.hasIdentity() && m.watermark != 0:
		m.gaps.all = true
	}
	m.gaps.add(where(b.rows, func(r row) bool { return r.wrong })...)
	if x.late != nil {
		m.gaps.skipped = append(slices.Clone(m.gaps.skipped), x)
	}
	m.gaps.deletesForgotten = m.gaps.deletesForgotten || c.wholeTable()
}

// rewind takes the watermark back after a source was found out of order.
func (m *model) rewind(x *extraction, watermark watermarkReader) event {
	limit := m.watermark
	if m.beforeCheckpoints != nil {
		limit = min(limit, *m.beforeCheckpoints)
	}
	m.watermark = watermark.atMost(limit)
	m.gaps.skipped = where(m.gaps.skipped, func(other *extraction) bool { return other != x })
	return event{mayBar: true}
}
