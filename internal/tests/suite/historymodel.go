package suite

import (
	"cmp"
	"slices"
	"strconv"
)

// historyModel keeps a list of events, and works each interval out from it.
type historyModel struct {
	tracksNote bool
	events     []landed
	// dropped has the versions that Track did not keep, and that no later batch has brought again.
	dropped []change
}

// refuses reports whether a batch would take a stored row's last repeat from it, without bringing that version again.
func (m *historyModel) refuses(batch []change) bool {
	after := historyModel{tracksNote: m.tracksNote, events: slices.Clone(m.events)}
	after.apply("", batch)
	return slices.ContainsFunc(m.dropped, func(repeat change) bool {
		isRepeat := func(c change) bool { return c.key == repeat.key && inTime(c, repeat) == 0 }
		return !slices.ContainsFunc(batch, isRepeat) && after.lastBefore(repeat) != m.lastBefore(repeat)
	})
}

// lastBefore returns the event in whose interval a version falls.
func (m *historyModel) lastBefore(c change) change {
	events := m.timeline(c.key)
	at, _ := slices.BinarySearchFunc(events, c, func(e landed, c change) int { return inTime(e.change, c) })
	return events[at-1].change
}

// noteDropped keeps only the last repeat of each row, as the table does.
func (m *historyModel) noteDropped(repeats, batch []change) {
	m.dropped = slices.DeleteFunc(m.dropped, func(old change) bool {
		return slices.ContainsFunc(batch, func(c change) bool { return c.key == old.key && inTime(c, old) == 0 })
	})
	all := slices.Concat(m.dropped, repeats)
	m.dropped = slices.DeleteFunc(slices.Clone(all), func(c change) bool {
		return slices.ContainsFunc(all, func(later change) bool {
			return later.key == c.key && inTime(later, c) > 0 && m.lastBefore(later) == m.lastBefore(c)
		})
	})
}

func (m *historyModel) rows() []landed {
	return slices.DeleteFunc(slices.Clone(m.events), func(e landed) bool { return e.deleted })
}

// inTime puts a delete after a row of its own version.
func inTime(a, b change) int {
	return cmp.Or(compareVersions(a, b), cmp.Compare(strconv.FormatBool(a.deleted), strconv.FormatBool(b.deleted)))
}

// timeline returns a key's events in order.
func (m *historyModel) timeline(key [2]int) []landed {
	events := slices.DeleteFunc(slices.Clone(m.events), func(e landed) bool { return e.key != key })
	slices.SortFunc(events, func(a, b landed) int { return inTime(a.change, b.change) })
	return events
}

func (m *historyModel) apply(loadID string, batch []change) (c counts) {
	// Oldest first, so that each meets its predecessor; of two that tie, the later row first.
	batch = slices.Clone(batch)
	slices.Reverse(batch)
	slices.SortStableFunc(batch, inTime)
	var offered, dropped []change
	for _, row := range batch {
		same := func(other change) bool { return other.key == row.key && inTime(other, row) == 0 }
		events := m.timeline(row.key)
		at, known := slices.BinarySearchFunc(events, row, func(e landed, row change) int { return inTime(e.change, row) })
		repeats := m.tracksNote && !row.deleted && at > 0 && !events[at-1].deleted && events[at-1].note == row.note
		switch {
		case known || slices.ContainsFunc(offered, same):
			c.Duplicate++
		case repeats:
			c.Duplicate++
			dropped = append(dropped, row)
		case row.deleted:
			c.Deleted++
			m.events = append(m.events, landed{change: row})
		default:
			c.Inserted++
			m.events = append(m.events, landed{change: row})
		}
		offered = append(offered, row)
	}
	for i, e := range m.events {
		events, end := m.timeline(e.key), null
		if next := slices.IndexFunc(events, func(other landed) bool { return inTime(other.change, e.change) > 0 }); next >= 0 {
			end = strconv.Itoa(events[next].version[0])
		}
		if end != e.validTo {
			m.events[i].validTo, m.events[i].loadID = end, loadID
		}
	}
	m.noteDropped(dropped, batch)
	return c
}
