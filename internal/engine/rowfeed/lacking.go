package rowfeed

import (
	"slices"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/typemap"
)

// lacking finds the columns that are [record.Absent] in every row that comes singly.
type lacking struct {
	positions []int
	hasRows   bool
	// absent and missing are those of the last row.
	absent, missing []int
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
	}
}

// tell gives an intake what the next row lacks.
func (l *lacking) tell(in *intake.Intake, row typemap.Row, loops loopsSeen) {
	l.absent = l.absent[:0]
	l.missing = append(l.missing[:0], loops.renamed...)
	ignores := loops.lack.Ignores
	for i, v := range row {
		if !v.IsNull() || !record.IsAbsent(v) {
			continue
		}
		l.absent = append(l.absent, i)
		ignores = ignores || record.IsDisplaced(v)
		if record.IsMissing(v) {
			l.missing = append(l.missing, i)
		}
	}
	in.NoteLack(intake.Lack{Columns: l.absent, Ignores: ignores})
	members := loops.members
	if own := record.MissingMembersOf(row); own.Members != nil {
		members = slices.Concat(members, own.In(in.Opts.Rules.In, in.Opts.Rules.Same))
	}
	in.NoteMissing(l.missing, members)
}

// report starts afresh for the next source.
func (l *lacking) report(lacks func(positions []int)) {
	if len(l.positions) > 0 && lacks != nil {
		lacks(l.positions)
	}
	*l = lacking{}
}
