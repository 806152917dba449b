package erased

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// JudgeBad is [Sieve.Judge] for a bad row. It looks in the row's texts for each value that the cells lack, as those of a broken line do.
func (s *Sieve) JudgeBad(cells Cells, texts ...string) Verdict {
	verdict := s.Judge(cells)
	if s == nil || verdict >= Newer {
		return verdict
	}
	var readings [][]Field
	for _, text := range texts {
		readings = append(readings, ReadingsOf(text)...)
	}
	for _, g := range s.groups {
		if g.columns.read(cells) != nil {
			continue
		}
		for _, fields := range readings {
			for _, values := range g.columns.findIn(fields) {
				verdict = max(verdict, g.judge(values, cells))
			}
		}
	}
	return verdict
}

// findIn returns each row of values that some fields may give the columns. A field with no name counts
// at its column's place. For a single text it counts at any, whereas a number could be that of another column.
func (p placed) findIn(fields []Field) (rows []typemap.Row) {
	isOneText := len(p) == 1 && p[0].Kind == typemap.String
	rows = []typemap.Row{nil}
	for _, c := range p {
		var longer []typemap.Row
		for i, field := range fields {
			isPlaced := field.Path == nil && (isOneText || i == c.index)
			if !isPlaced && !strings.EqualFold(strings.Join(field.Path, "."), c.name) {
				continue
			}
			v, err := c.Fit(typemap.StringValue(strings.TrimSpace(field.Text)))
			if err != nil {
				continue
			}
			for _, row := range rows {
				longer = append(longer, append(slices.Clone(row), v))
			}
		}
		rows = longer
	}
	return rows
}
