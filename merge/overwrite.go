package merge

import (
	"errors"
	"fmt"
	"time"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// Overwrite replaces the partitions that the batch has rows for, or those in
// [PerLoad.Partitions], and keeps the others.
type Overwrite struct{}

type overwriter struct{ *Builder }

func (Overwrite) configure(b *Builder) (strategy, error) {
	if p := b.spec.Partition; p.Column == "" || p.Pruning == NoPruning {
		return nil, errors.New("overwrite: name a partition column, and leave pruning on")
	}
	return overwriter{b}, b.checkReplacing()
}

func (overwriter) describe() traits {
	return traits{replacesPartitions: true, idempotent: true, allowsBackfill: true}
}

func (overwriter) define() tabledef.Definition { return tabledef.Definition{Mode: "overwrite"} }

func (o overwriter) checkBatch(s *summary.Summary) error {
	switch {
	case s == nil:
		return errNoSummary
	case !o.replaced(s).Contains(s.Partitions):
		return fmt.Errorf("%w: it has rows outside the partitions that the load names", ErrOutsideWindow)
	}
	return o.checkPartitionCount(o.replaced(s))
}

func (o overwriter) replaced(s *summary.Summary) (set summary.Partitions) {
	if o.spec.PerLoad.Partitions == nil {
		return s.Partitions
	}
	for _, t := range o.spec.PerLoad.Partitions {
		set.Add(o.unit(), typemap.TimestampValue(t))
	}
	return set
}

func (overwriter) classify(scope) string { return "" }

func (o overwriter) removals(s scope) removals {
	set := o.replaced(s.Summary)
	if set.Count(o.unit()) == 0 {
		return removals{}
	}
	return removals{rows: o.fromTarget(s, &set) + "\nWHERE " + sqltext.And(o.exactFilter(set), o.inScope())}
}

// exactFilter admits no other partition, where a long filter would close gaps.
func (o overwriter) exactFilter(set summary.Partitions) string {
	if len(set.Spans) <= maxFilterSpans {
		return o.partitionFilter(&set)
	}
	var starts []string
	for _, s := range set.Spans {
		for t := time.Unix(s.From, 0); t.Unix() < s.Until; t = o.unit().Start(t, 1) {
			starts = append(starts, o.partitionLiteral(t.Unix()))
		}
	}
	p := o.ref(stored, o.partition[0])
	return fmt.Sprintf("%s\n  AND (%s IS NULL OR %s IN (%s))", o.partitionFilter(&set), p, o.truncated(p), sqltext.List(starts...))
}

func (o overwriter) apply(s scope, t *tally) []Statement {
	return o.deleteAndInsert(s, t, o.removals(s))
}

// OldestSetBack implements loadsql.Survey.
func (s *survey) OldestSetBack(cursor typemap.Column, isBelieved func(value string) string, everyPartition bool) (_ Query, needed bool) {
	o, before := overwriter{s.b}, s.scope
	if s.RemovedRows() == 0 && !everyPartition {
		return Query{}, false
	}
	before.beforeAlter = true
	selected := func(alias, isStored string) string {
		value := o.ref(alias, cursor)
		if believed := isBelieved(value); believed != "" {
			value = "CASE WHEN " + believed + " THEN " + value + " END"
		}
		return "SELECT " + sqltext.List(o.groupOf(alias)+" AS _lf_group", value+" AS _lf_cursor", isStored+" AS _lf_stored")
	}
	removed := o.removals(before).rows
	if removed == "" {
		return Query{}, false
	}
	rows := sqltext.Lines(selected(stored, "TRUE"), removed)
	if !before.Summary.IsEmpty() {
		rows = sqltext.Lines(rows, "UNION ALL", selected(staged, "FALSE"), o.fromStaging(before))
	}
	groups := sqltext.Lines(
		"SELECT "+sqltext.List(
			"MIN(CASE WHEN _lf_stored THEN _lf_cursor END) AS _lf_first",
			"MAX(CASE WHEN _lf_stored THEN _lf_cursor END) AS _lf_last",
			"MAX(CASE WHEN NOT _lf_stored THEN _lf_cursor END) AS _lf_staged"),
		"FROM "+sqltext.Subquery(rows, "_lf_rows"),
		"GROUP BY _lf_group")
	sql := sqltext.Lines(
		"SELECT MIN(COALESCE(_lf_staged, _lf_first))",
		"FROM "+sqltext.Subquery(groups, "_lf_groups"),
		sqltext.When(!everyPartition, "WHERE _lf_staged IS NULL OR _lf_last > _lf_staged"))
	return Query{Step: StepCount, SQL: sql, Columns: []typemap.Type{cursor.Type}}, true
}
