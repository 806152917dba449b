package suite

import (
	"slices"

	"github.com/landfall/landfall/merge"
)

// replaceModel replaces the partitions of a unit, or with none the whole table.
type replaceModel struct {
	unit  merge.Unit
	table []landed
}

func (m *replaceModel) rows() []landed { return m.table }

// partition cuts the ISO 8601 text of a row's time.
func (m *replaceModel) partition(c change) string {
	length := len(map[merge.Unit]string{merge.Year: "2006", merge.Month: "2006-01", merge.Day: "2006-01-02", merge.Hour: "2006-01-02T15"}[m.unit])
	return c.at[:min(length, len(c.at))]
}

func (m *replaceModel) apply(loadID string, batch []change) counts {
	before := len(m.table)
	m.table = slices.DeleteFunc(m.table, func(old landed) bool {
		return slices.ContainsFunc(batch, func(row change) bool { return m.partition(row) == m.partition(old.change) })
	})
	c := counts{Inserted: int64(len(batch)), Removed: int64(before - len(m.table))}
	for _, row := range batch {
		m.table = append(m.table, landed{change: row, loadID: loadID})
	}
	return c
}
