package rowfeed

import (
	"slices"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// lacking finds the columns that are [record.Absent] in every row that comes singly.
type lacking struct {
	positions []int
	hasRows   bool
	ignores   bool
	missing   []int
}

func (l *lacking) note(row typemap.Row) {
	if !l.hasRows {
		l.hasRows = true
		for i, v := range row {
			if record.IsAbsent(v) {
				l.positions = append(l.positions, i)
			}
		}
	}
	if len(l.positions) > 0 {
		l.positions = slices.DeleteFunc(l.positions, func(i int) bool { return i < len(row) && !record.IsAbsent(row[i]) })
		l.ignores = l.ignores || slices.ContainsFunc(row, record.IsDisplaced)
	}
}

// missingIn returns the places that are [record.Missing] in one row. They are good until the next call.
func (l *lacking) missingIn(row typemap.Row) []int {
	l.missing = l.missing[:0]
	for i := range row {
		if row[i].IsNull() && record.IsMissing(row[i]) {
			l.missing = append(l.missing, i)
		}
	}
	return l.missing
}

// report starts afresh for the next source.
func (l *lacking) report(lacks func(positions []int)) {
	if len(l.positions) > 0 && lacks != nil {
		lacks(l.positions)
	}
	*l = lacking{}
}
