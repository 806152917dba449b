package suite

import "slices"

// change is a generated row. It shares no code with the library.
type change struct {
	key, version [2]int
	// at is the partition value, and note the rest of the content.
	at, note string
	deleted  bool
}

// landed is a row of a model's table.
type landed struct {
	change
	loadID string
	// validTo is the end of a history's interval, as a cell.
	validTo string
}

// model is what a mode should do, written for clarity alone. A mode joins the
// property test with a model and an entry in [modes].
type model interface {
	apply(loadID string, batch []change) counts
	rows() []landed
}

// appendModel adds the rows that have not been seen.
type appendModel struct {
	// identity is nil if every row is new.
	identity func(change) change
	// keepsLookalikes holds as many rows of one identity as any one batch had.
	keepsLookalikes bool
	table           []landed
}

func (m *appendModel) rows() []landed { return m.table }

func (m *appendModel) apply(loadID string, batch []change) (c counts) {
	offered := map[change]int{}
	for _, row := range batch {
		if m.identity != nil {
			id := m.identity(row)
			offered[id]++
			if held := m.held(id); held >= offered[id] || held > 0 && !m.keepsLookalikes {
				c.Duplicate++
				continue
			}
		}
		c.Inserted++
		m.table = append(m.table, landed{change: row, loadID: loadID})
	}
	return c
}

func (m *appendModel) held(id change) (n int) {
	for _, row := range m.table {
		if m.identity(row.change) == id {
			n++
		}
	}
	return n
}

func compareVersions(a, b change) int { return slices.Compare(a.version[:], b.version[:]) }
