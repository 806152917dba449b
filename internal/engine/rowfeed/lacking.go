package rowfeed

import (
	"slices"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/typemap"
)

// lacking follows the marks on the NULLs of the rows that come singly.
type lacking struct {
	// inAll has the columns that are [record.Absent] in every row, and inAny those that are [record.Missing] in some.
	inAll, inAny []int
	hasRows      bool
	// absent and missing are those of the last row.
	absent, missing []int
}

// tell gives an intake what the next row lacks.
func (l *lacking) tell(in *intake.Intake, row typemap.Row) {
	l.absent, l.missing = l.absent[:0], l.missing[:0]
	for i, v := range row {
		if !v.IsNull() || !record.IsAbsent(v) {
			continue
		}
		l.absent = append(l.absent, i)
		if record.IsMissing(v) {
			l.missing = append(l.missing, i)
		}
	}
	l.addUp()
	in.NoteLack(intake.Lack{Columns: l.absent})
	in.NoteMissing(l.missing, record.MissingMembersOf(row))
}

func (l *lacking) addUp() {
	if !l.hasRows {
		l.hasRows = true
		l.inAll = slices.Clone(l.absent)
	}
	l.inAll = slices.DeleteFunc(l.inAll, func(i int) bool { return !slices.Contains(l.absent, i) })
	for _, i := range l.missing {
		if !slices.Contains(l.inAny, i) {
			l.inAny = append(l.inAny, i)
		}
	}
}

// report starts afresh for the next source.
func (l *lacking) report(lacks func(positions []int)) {
	if positions := intake.Union(l.inAll, l.inAny); len(positions) > 0 && lacks != nil {
		lacks(positions)
	}
	*l = lacking{}
}
