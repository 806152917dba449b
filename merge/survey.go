package merge

import (
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// survey implements loadsql.Survey.
type survey struct {
	b       *Builder
	scope   scope
	next    *Query
	located bool
	tally   *tally
	// searchedEarly is true if the first query looks for the keys within searched in all partitions.
	searchedEarly bool
	searched      []summary.Bound
	trend         tabledef.KeyTrend
	// childCounts is the queries of the child tables that have yet to be asked, once the others are done.
	childCounts    []Query
	countsChildren bool
}

func (p planner) Survey(batch loadBatch) (*survey, error) {
	b := p.Builder
	first, err := b.firstScope(batch)
	if err != nil {
		return nil, err
	}
	s := &survey{b: b, scope: first, trend: batch.KeyTrend}
	switch {
	case batch.Summary.IsEmpty():
		s.tally, s.next = &tally{}, b.removalsQuery(first)
	case b.strategy.classify(first) != "":
		if s.searched, s.searchedEarly = b.expectedMissing(first); s.searchedEarly {
			s.next = new(b.classifyAndLocate(first, s.searched))
		} else {
			if b.watchesMoves() && b.sql.ScansAreFree() { // so a test on DuckDB shows a false Immutable
				s.scope.partitions = nil
			}
			s.next = new(b.classifyQuery(s.scope))
		}
	case batch.Summary != nil:
		rows := batch.Summary.Rows
		s.tally, s.next = &tally{rows: rows, actions: map[action]int64{inserted: rows}}, b.removalsQuery(first)
	}
	return s, nil
}

func (s *survey) Next() (Query, bool) {
	if s.next == nil && !s.countsChildren && s.tally != nil && s.b.touchesChildren(s.tally) {
		s.countsChildren, s.childCounts = true, s.b.childCounts(s.scope)
	}
	if s.next == nil && len(s.childCounts) > 0 {
		s.next, s.childCounts = &s.childCounts[0], s.childCounts[1:]
	}
	if s.next == nil {
		return Query{}, false
	}
	return *s.next, true
}

func (s *survey) Answer(rows []typemap.Row) error {
	if s.next == nil {
		return errors.New("the survey asked no question")
	}
	for _, row := range rows {
		if len(row) != len(s.next.Columns) {
			return &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("%d values for %d columns", len(row), len(s.next.Columns))}
		}
	}
	switch s.next.Step {
	case StepLocate:
		var storedIn summary.Partitions
		for _, row := range rows {
			s.b.addStoredIn(&storedIn, row[0], row[1])
		}
		return s.answerLocate(storedIn)
	case StepCount:
		return s.answerCounts(rows)
	}
	s.tally = s.b.readTally(rows, s.scope)
	if !s.located {
		s.trend = s.b.nextTrend(s.scope, s.tally)
	}
	if s.tally.missing && !s.located && s.scope.partitions != nil {
		if s.searchedEarly && s.tally.covers(s.searched) {
			return s.answerLocate(s.tally.locatedIn)
		}
		s.next = new(s.b.locateQuery(s.scope, s.tally.missingBounds))
		return nil
	}
	return s.finish()
}

func (s *survey) answerLocate(storedIn summary.Partitions) error {
	s.located = true
	if s.scope.partitions.Contains(storedIn) {
		return s.finish() // the missing keys are new
	}
	s.scope.partitions = new(s.scope.partitions.Union(storedIn))
	s.next = new(s.b.classifyQuery(s.scope))
	return s.b.checkWindow(storedIn, s.scope.Now)
}

func (s *survey) finish() error {
	if s.scope.Summary != nil {
		if err := s.tally.check(s.scope.Summary.Rows); err != nil {
			return err
		}
	}
	if s.b.prunes() {
		own, _ := ownPartitions(s.scope.Summary)
		needed := own.Union(s.tally.storedIn)
		if err := errors.Join(s.b.checkWindow(needed, s.scope.Now), s.b.checkPartitionCount(needed)); err != nil {
			return err
		}
		s.scope.partitions = s.b.partitionsToRead(needed, s.scope.Summary)
	}
	s.next = s.b.removalsQuery(s.scope)
	return nil
}

func (s *survey) Result() ([]Statement, Counts, error) {
	if _, asks := s.Next(); asks {
		return nil, Counts{}, errors.New("the survey is not done")
	}
	var counts Counts
	if s.tally != nil {
		counts = s.tally.counts()
	}
	return s.b.apply(s.scope, s.tally), counts, nil
}

func (s *survey) RemovedRows() int64 {
	if s.tally == nil {
		return 0
	}
	return s.tally.removed
}

func (s *survey) DeletedRows() int64 {
	if s.tally == nil {
		return 0
	}
	return s.tally.actions[deleted]
}

func (s *survey) KeyTrend() tabledef.KeyTrend { return s.trend }

// Reach is how much of the target a batch's statements can read.
type Reach struct {
	// Partitions counts those that the filter admits.
	Partitions int64 `json:"partitions,omitzero"`
	// Unpruned is true if keys are looked for with no partition filter.
	Unpruned bool `json:"unpruned,omitzero"`
}

func (s *survey) Reach() Reach {
	switch set := s.scope.partitions; {
	case s.b.key == nil || s.scope.Summary.IsEmpty():
		return Reach{}
	case set == nil:
		return Reach{Unpruned: true}
	default:
		return Reach{Partitions: summary.Partitions{Spans: summary.Coarsened(set.Spans, maxFilterSpans), Null: set.Null}.Count(s.b.unit())}
	}
}

func (s *survey) Unpruned() []Statement {
	return s.b.apply(scope{loadBatch: s.scope.loadBatch}, s.tally)
}
