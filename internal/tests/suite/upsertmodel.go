package suite

import (
	"maps"
	"slices"
)

// upsertRules are the options of an upsert that change its result.
type upsertRules struct {
	versioned, incomingWins, hard, soft bool
	// keepsNote leaves the note out of the columns to update.
	keepsNote bool
}

// upsertModel keeps the best row of each key.
type upsertModel struct {
	upsertRules
	table      map[[2]int]landed
	tombstones map[[2]int]change
}

func newUpsertModel(rules upsertRules) model {
	return &upsertModel{upsertRules: rules, table: map[[2]int]landed{}, tombstones: map[[2]int]change{}}
}

func (m *upsertModel) rows() []landed { return slices.Collect(maps.Values(m.table)) }

func (m *upsertModel) apply(loadID string, batch []change) (c counts) {
	winners := map[[2]int]change{}
	for _, row := range batch {
		earlier, seen := winners[row.key]
		if seen {
			c.Duplicate++
		}
		if !seen || !m.outranks(earlier, row) {
			winners[row.key] = row
		}
	}
	reinserted := map[[2]int]bool{}
	for _, row := range batch {
		reinserted[row.key] = reinserted[row.key] || m.removes(row)
	}
	for _, row := range winners {
		*m.settle(landed{change: row, loadID: loadID}, reinserted[row.key], &c)++
	}
	return c
}

// removes reports whether a row would by itself delete its key's stored row.
func (m *upsertModel) removes(row change) bool {
	old, stored := m.table[row.key]
	return m.hard && row.deleted && stored && !m.outranks(old.change, row)
}

// outranks reports whether a beats b whichever comes first.
func (m *upsertModel) outranks(a, b change) bool {
	order := compareVersions(a, b)
	return m.versioned && (order > 0 || order == 0 && a.deleted && !b.deleted)
}

// settle applies one key's winner, and returns the count that it belongs to.
func (m *upsertModel) settle(row landed, reinserted bool, c *counts) *int64 {
	if tombstone, buried := m.tombstones[row.key]; buried && !m.outranks(row.change, tombstone) {
		if m.outranks(tombstone, row.change) {
			return &c.Stale
		}
		return &c.Duplicate
	}
	if m.hard && row.deleted && m.versioned {
		m.tombstones[row.key] = row.change
	}
	old, stored := m.table[row.key]
	winsTie := (!m.versioned || m.incomingWins) && row.change != old.change
	switch {
	case stored && m.outranks(old.change, row.change):
		return &c.Stale
	case stored && !m.outranks(row.change, old.change) && !winsTie:
		return &c.Duplicate
	case m.hard && row.deleted && !stored && !m.versioned:
		return &c.Duplicate
	case m.hard && row.deleted:
		delete(m.table, row.key)
		return &c.Deleted
	}
	if stored && m.keepsNote && !reinserted {
		row.note = old.note
	}
	m.table[row.key] = row
	switch {
	case row.deleted:
		return &c.Deleted
	case stored:
		return &c.Updated
	}
	return &c.Inserted
}
