package merge

import (
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// removals holds the FROM clauses to count before a load removes stored rows that
// its batch does not mention. An empty one is not counted, nor is any after it.
type removals struct {
	// rows are those to remove, and live all that a snapshot could have removed.
	rows, live string
	// marks are the keys that get a snapshot's mark in the tombstone table.
	marks string
}

// removalsQuery selects one row of counts. It is nil if nothing can be removed.
func (b *Builder) removalsQuery(s scope) *Query {
	s.beforeAlter = true
	r := b.strategy.removals(s)
	froms := []string{r.rows, r.live, r.marks, ""}
	froms = froms[:slices.Index(froms, "")]
	if len(froms) == 0 {
		return nil
	}
	return new(countsQuery(froms))
}

func countsQuery(froms []string) Query {
	return Query{Step: StepCount, SQL: sqltext.Counts(froms...), Columns: slices.Repeat([]typemap.Type{{Kind: typemap.Int64}}, len(froms))}
}

func (s *survey) answerCounts(rows []typemap.Row) error {
	if len(rows) != 1 {
		return fmt.Errorf("a count gave %d rows", len(rows))
	}
	if s.countsChildren {
		for _, count := range rows[0] {
			s.tally.childRows = append(s.tally.childRows, count.Int64())
		}
		s.next = nil
		return nil
	}
	var counts [3]typemap.Value // in the order of the fields of removals
	copy(counts[:], rows[0])
	s.tally.removed, s.tally.marks, s.next = counts[0].Int64(), counts[2].Int64(), nil
	if snapshot := s.b.spec.PerLoad.Snapshot; snapshot != nil {
		return snapshot.checkShare(s.tally.removed, counts[1].Int64())
	}
	return nil
}
