package life

import (
	"slices"
	"time"

	"github.com/landfall/landfall/merge"
)

// stored is a row of the target.
type stored struct {
	row
	loadID string
	// landed is the model's change that wrote it.
	landed int
	// marked is true if a snapshot, and not the source, flagged it as deleted.
	marked bool
	// validTo ends a history's interval. Zero is open.
	validTo int64
}

type tombstone struct {
	id, tick int64
	at       time.Time
}

// contents is the target's rows and its tombstones. Its rules are those of docs/modes.md.
type contents struct {
	rows       []stored
	tombstones []tombstone
}

// batch is the good rows of one transaction.
type batch struct {
	rows    []row
	perLoad merge.PerLoad
	// stamp has the load ID and change that new rows are stored with.
	stamp stored
	now   time.Time
}

func (b batch) store(r row) stored {
	b.stamp.row = r
	return b.stamp
}

func (t *contents) live() (rows []row) {
	for _, s := range t.rows {
		if !s.gone {
			rows = append(rows, s.row)
		}
	}
	return rows
}

func (t *contents) remove(match func(stored) bool) {
	t.rows = where(t.rows, func(s stored) bool { return !match(s) })
}

// append adds the rows that the target lacks, and returns how many.
func (t *contents) append(k kind, b batch) (inserted int64) {
	for i, r := range b.rows {
		same := func(other row) bool {
			switch {
			case k.keyed:
				return other.id == r.id && (!k.cursor || other.tick == r.tick)
			case k.hashed(): // a row that was stored before a column was added is still the same row
				return other.id == r.id && other.tick == r.tick && other.wrong == r.wrong
			}
			return false
		}
		wanted := int64(1)
		if k.hashed() {
			wanted = count(b.rows[:i+1], same)
		}
		if count(t.rows, func(s stored) bool { return same(s.row) }) < wanted {
			t.rows = append(t.rows, b.store(r))
			inserted++
		}
	}
	return inserted
}

// clear removes all rows, or for an overwrite those of the batch's partitions.
func (t *contents) clear(m mode, b batch) {
	t.remove(func(s stored) bool {
		return m == replaceMode || slices.Contains(b.perLoad.Partitions, startOfDay(s.day())) ||
			slices.ContainsFunc(b.rows, func(r row) bool { return r.day() == s.day() })
	})
}

func (t *contents) replace(m mode, b batch) {
	t.clear(m, b)
	for _, r := range b.rows {
		t.rows = append(t.rows, b.store(r))
	}
}

func (t *contents) upsert(k kind, b batch) {
	var ids []int64
	for _, r := range b.rows {
		if !slices.Contains(ids, r.id) {
			ids = append(ids, r.id)
			t.upsertKey(k, b, where(b.rows, func(other row) bool { return other.id == r.id }))
		}
	}
	if b.perLoad.Snapshot == nil {
		return
	}
	if k.deletes != softDeletes {
		t.remove(func(s stored) bool { return !slices.Contains(ids, s.id) })
	}
	for i, s := range t.rows {
		if !s.gone && !slices.Contains(ids, s.id) {
			t.rows[i].gone, t.rows[i].marked = true, true
		}
	}
}

// upsertKey applies the rows of one key.
func (t *contents) upsertKey(k kind, b batch, rows []row) {
	id := rows[0].id
	var old stored
	if i := slices.IndexFunc(t.rows, func(s stored) bool { return s.id == id }); i >= 0 {
		old = t.rows[i]
	}
	if k.versioned {
		slices.SortStableFunc(rows, byTick)
		rows = where(rows, func(r row) bool {
			return !slices.ContainsFunc(t.tombstones, func(d tombstone) bool { return d.id == id && d.tick >= r.tick })
		})
		if n := len(rows); n > 0 && rows[n-1].gone && k.deletes == hardDeletes {
			t.tombstones = append(where(t.tombstones, func(d tombstone) bool { return d.id != id }), tombstone{id, rows[n-1].tick, b.now})
		}
		returns := old.marked && len(rows) > 0 && !rows[len(rows)-1].gone
		rows = where(rows, func(r row) bool { return returns || r.tick > old.tick || r.tick == old.tick && b.perLoad.Repair })
	}
	if len(rows) == 0 {
		return
	}
	next := old.row
	for _, r := range rows {
		next = r.over(next)
	}
	t.remove(func(s stored) bool { return s.id == id })
	if !next.gone || k.deletes == softDeletes {
		t.rows = append(t.rows, b.store(next))
	}
}

func (t *contents) addVersions(b batch) {
	t.keepClosedIntervals(b.now)
	for _, r := range b.rows {
		switch i := slices.IndexFunc(t.rows, func(s stored) bool { return s.id == r.id && s.tick == r.tick }); {
		case r.gone:
			t.tombstones = append(t.tombstones, tombstone{r.id, r.tick, b.now})
		case i < 0:
			t.rows = append(t.rows, b.store(r))
		case b.perLoad.Repair:
			t.rows[i].row = r.over(t.rows[i].row)
		}
	}
	for i, s := range t.rows {
		endAt := func(id, tick int64) {
			if end := &t.rows[i].validTo; id == s.id && tick > s.tick && (*end == 0 || tick < *end) {
				*end = tick
			}
		}
		for _, other := range t.rows {
			endAt(other.id, other.tick)
		}
		for _, d := range t.tombstones {
			endAt(d.id, d.tick)
		}
	}
}

// keepClosedIntervals gives a tombstone to each interval that a delete must have closed.
func (t *contents) keepClosedIntervals(now time.Time) {
	for _, s := range t.rows {
		if s.validTo != 0 && !slices.ContainsFunc(t.rows, func(next stored) bool { return next.id == s.id && next.tick == s.validTo }) {
			t.tombstones = append(t.tombstones, tombstone{s.id, s.validTo, now})
		}
	}
}

// dropContradictedTombstones removes those of deletes that the target has not seen.
func (t *contents) dropContradictedTombstones() {
	t.tombstones = where(t.tombstones, func(d tombstone) bool {
		return !slices.ContainsFunc(t.rows, func(s stored) bool {
			return s.id == d.id && s.tick <= d.tick && (s.validTo == 0 || d.tick < s.validTo)
		})
	})
}
