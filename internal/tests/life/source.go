package life

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
)

const (
	firstTick, maxTick = 10, 1000
	// maxLateness is how many ticks late the source can commit a row. The lookback covers it.
	maxLateness = 2
	// liveKeys is how many keys change at any time.
	liveKeys = 6
	// firstFileKey is the first of a feed's keys that come from files, and never from the source.
	firstFileKey = 500
)

// source is a system that keeps a log of its changes, in the order of their ticks.
type source struct {
	kind   kind
	random *rand.Rand
	now    int64
	log    []row
	// keys are those that can change, and lastKey is the highest that was ever used.
	keys    []int64
	lastKey int64
	// forgotten keys can stay in the warehouse, if their erasure fails or a backup brings them back.
	forgotten []int64
}

func newSource(k kind, random *rand.Rand, firstKey int64) *source {
	s := &source{kind: k, random: random, now: firstTick, lastKey: firstKey}
	for range liveKeys {
		s.keys = append(s.keys, s.newKey())
	}
	s.change()
	s.change()
	return s
}

func (s *source) newKey() int64 {
	s.lastKey++
	return s.lastKey
}

// change makes up to three changes. With a cursor column, some tie and some commit late.
func (s *source) change() {
	for range s.random.IntN(4) {
		id := pick(s.random, s.keys...)
		if s.kind.appends() && s.kind.keyed && !s.kind.cursor { // here a key is added once
			id = s.newKey()
		}
		tick := s.now - s.random.Int64N(maxLateness+1)
		if !s.kind.cursor || s.random.IntN(3) > 0 || slices.ContainsFunc(s.log, func(r row) bool { return r.id == id && r.tick >= tick }) {
			s.now++
			tick = s.now
		}
		r := s.nextVersion(id, tick)
		s.log = append(s.log, r)
		if s.kind.appends() && !s.kind.keyed && s.random.IntN(6) == 0 {
			s.log = append(s.log, r)
		}
	}
	slices.SortStableFunc(s.log, byTick)
}

func (s *source) nextVersion(id, tick int64) row {
	r := wholeRow(id, tick)
	exists := slices.ContainsFunc(s.state(), func(other row) bool { return other.id == id })
	switch n := s.random.IntN(10); {
	case n == 0:
		r.bad = true
	case n <= 3 && exists && s.kind.deletes != noDeletes:
		r.gone = true
	case n <= 5 && exists && s.kind.partial:
		r.note = 0
	case n <= 7 && exists && s.kind.partial:
		r.amount = 0
	}
	return r
}

func byTick(a, b row) int { return cmp.Or(cmp.Compare(a.tick, b.tick), cmp.Compare(a.id, b.id)) }

// changes returns the log from one tick to another, both included.
func (s *source) changes(from, to int64) []row {
	return where(s.log, func(r row) bool { return from <= r.tick && r.tick <= to })
}

// state returns the present row of each key that exists.
func (s *source) state() []row {
	latest := map[int64]row{}
	for _, r := range s.log {
		if !r.bad {
			latest[r.id] = r.over(latest[r.id])
		}
	}
	return where(slices.SortedFunc(maps.Values(latest), byTick), func(r row) bool { return !r.gone })
}

// expected returns the live rows of a table that has kept up with the source.
func (s *source) expected() []row {
	if s.kind.mode == upsertMode {
		return s.state()
	}
	return where(s.log, func(r row) bool { return !r.bad && !r.gone })
}

// forget removes a key for good, as is done before it is erased from the warehouse.
func (s *source) forget(id int64) {
	s.log, s.forgotten = where(s.log, func(r row) bool { return r.id != id }), append(s.forgotten, id)
	if i := slices.Index(s.keys, id); i >= 0 {
		s.keys[i] = s.newKey()
	}
}

// where returns a new slice of the items to keep.
func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func count[T any](items []T, match func(T) bool) int64 { return int64(len(where(items, match))) }
