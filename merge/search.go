package merge

import (
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// A key that is not in the batch's own partitions is searched for in the others. Where earlier
// loads show that there will be such keys, the search goes with the classifying query. A wrong
// guess costs bytes or a query, and never changes a result.

const (
	// located is the action of the rows that a search adds to the classifying query.
	located action = "locate"
	// minScatteredKeys keeps a few late or moved rows from passing for a pattern.
	minScatteredKeys = 8
)

// searches reports whether a key may live outside the batch's own partitions.
func (b *Builder) searches(s *summary.Summary) bool {
	switch {
	case !b.prunes() || b.key == nil:
		return false
	case s == nil:
		return true
	case b.partitionInKey():
		return false
	}
	return b.spec.Partition.Pruning == Search || s.Deletes > 0
}

// locates reports whether the search takes a SELECT of its own. Where a key
// has many rows, classifying them reads every partition anyway.
func (b *Builder) locates(s *summary.Summary) bool { return b.searches(s) && !b.traits.keepsVersions }

// locateQuery finds the partitions of keys within the bounds. It reads only the
// key and partition columns.
func (b *Builder) locateQuery(s scope, bounds []summary.Bound) Query {
	p := b.partition[0]
	return Query{Step: StepLocate, Columns: []typemap.Type{p.Type, p.Type}, SQL: b.search(s, bounds, nil, nil)}
}

// search selects each partition's extremes between some other columns.
func (b *Builder) search(s scope, bounds []summary.Bound, before, after []string) string {
	s.beforeAlter = true
	value := b.ref(stored, b.partition[0])
	return sqltext.Lines(
		"SELECT "+sqltext.List(slices.Concat(before, []string{fmt.Sprintf("MIN(%[1]s), MAX(%[1]s)", value)}, after)...),
		b.fromTarget(s, nil),
		"JOIN "+b.table(s.Staging)+" AS "+staged+" ON "+b.equal(stored, b.key),
		sqltext.Clause("WHERE", b.targetFilter(scope{bounds: bounds})),
		"GROUP BY "+b.truncated(value))
}

// classifyAndLocate adds a search to the classifying query, in the same columns.
func (b *Builder) classifyAndLocate(s scope, bounds []summary.Bound) Query {
	q := b.classifyQuery(s)
	before := []string{b.sql.String(string(located)), "FALSE", "0", "0", "TRUE"}
	after := []string{"FALSE"}
	for _, c := range b.bounded {
		after = append(after, b.sql.Cast("NULL", c.Type), b.sql.Cast("NULL", c.Type))
	}
	for _, c := range b.watched(s) {
		after = append(after, b.sql.Cast("NULL", c.Type), "0")
	}
	if b.countsTombstones(s) {
		after = append(after, "0")
	}
	search := b.search(s, bounds, before, after)
	if b.traits.appends { // both read the same columns of the target
		q.SQL = sqltext.UnionAll(q.SQL, search)
	} else {
		q.SQL = b.sql.RowsOfBoth(q.SQL, search)
	}
	return q
}

// followsTrend reports whether every key that is not found gets searched for.
func (b *Builder) followsTrend(s scope) bool {
	return s.Summary != nil && b.locates(s.Summary) && b.spec.Partition.Pruning == Search
}

// trendBounds returns the batch's range of the column that a trend follows, which may be empty, and
// the highest value that earlier loads had, which may be NULL.
func (b *Builder) trendBounds(s scope) (batch summary.Bound, highest typemap.Value) {
	if len(s.bounds) == 0 || s.bounds[0].Column != b.bounded[0] {
		return batch, highest
	}
	if batch = s.bounds[0]; s.KeyTrend.Column == batch.Column.Name {
		highest, _ = batch.Column.Type.Parse(s.KeyTrend.Highest) // one of another type is as good as none
	}
	return batch, highest
}

// expectedMissing returns the range in which keys will probably not be found, and false if there is none.
func (b *Builder) expectedMissing(s scope) ([]summary.Bound, bool) {
	if !b.followsTrend(s) {
		return nil, false
	}
	bounds := slices.Clone(s.bounds)
	switch batch, highest := b.trendBounds(s); {
	case s.KeyTrend.Scattered:
	case highest.IsNull() || summary.Compare(batch.High, highest) <= 0:
		return nil, false
	case summary.Compare(batch.Low, highest) < 0:
		bounds[0].Low = highest
	}
	return bounds, true
}

// covers reports whether a search within some bounds has looked for all the missing keys.
func (t *tally) covers(searched []summary.Bound) bool {
	return !slices.ContainsFunc(searched, func(r summary.Bound) bool {
		i := slices.IndexFunc(t.missingBounds, func(missing summary.Bound) bool { return missing.Column == r.Column })
		return summary.Compare(t.missingBounds[i].Low, r.Low) < 0 || summary.Compare(t.missingBounds[i].High, r.High) > 0
	})
}

// nextTrend takes the first tally of a batch.
func (b *Builder) nextTrend(s scope, t *tally) tabledef.KeyTrend {
	if !b.followsTrend(s) {
		return tabledef.KeyTrend{}
	}
	batch, highest := b.trendBounds(s)
	trend := tabledef.KeyTrend{Scattered: t.missingKeys >= minScatteredKeys}
	if batch.High.IsNull() {
		return trend
	}
	switch missing := t.missingBounds[0]; {
	case !highest.IsNull():
		// Random keys set a new record now and then.
		trend.Scattered = trend.Scattered && (summary.Compare(missing.High, highest) <= 0 || s.KeyTrend.Scattered && summary.Compare(missing.Low, highest) <= 0)
		batch.Add(highest)
	case t.missing && summary.Compare(missing.High, batch.High) == 0:
		trend.Scattered = false
	default: // the table may hold far higher keys than the batch
		return trend
	}
	trend.Column, trend.Highest = batch.Column.Name, batch.High.String()
	return trend
}
