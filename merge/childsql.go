package merge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// A child table's statements read the stored parents, and so come before the parent's own.

// childChange is a statement, and the FROM clause of the rows that it affects.
type childChange struct{ sql, rows string }

// childrenPerQuery keeps a query of counts far from a warehouse's limit on subqueries.
const childrenPerQuery = 4

// apply returns the statements that change the child tables, and then the target.
func (b *Builder) apply(s scope, t *tally) (statements []Statement) {
	if t == nil || t.changed()+t.removed > 0 {
		for i, change := range b.childChanges(s, b.children) {
			statements = append(statements, t.assert(StepChildren, change.sql, func(t *tally) int64 { return t.childRows[i] })...)
		}
	}
	return append(statements, b.strategy.apply(s, t)...)
}

// childCounts returns the queries that count the rows of each childChange, in order.
func (b *Builder) childCounts(s scope) (queries []Query) {
	s.beforeAlter = true
	for some := range slices.Chunk(b.children, childrenPerQuery) {
		if froms := sqltext.Each(b.childChanges(s, some), func(c childChange) string { return c.rows }); len(froms) > 0 {
			queries = append(queries, countsQuery(froms))
		}
	}
	return queries
}

func (b *Builder) childChanges(s scope, children []child) (changes []childChange) {
	for _, c := range children {
		if b.spec.PerLoad.Snapshot != nil && b.definition().SoftDelete == "" {
			changes = append(changes, c.removeAbsent(s, b.inScope()))
		}
		if s.Summary.IsEmpty() {
			continue
		}
		mode, _ := b.strategy.(parent) // or it would have no children
		parents := sqltext.Subquery(mode.written(s, union(c.moving, typemap.Schema{b.spec.Schema[c.list.Column]})), staged)
		changes = append(changes, c.followParents(s, parents))
		if staging, hasRows := s.ChildStaging[c.list.Name()]; hasRows {
			changes = append(changes, c.insertMissing(s, parents, staging))
		}
	}
	return changes
}

// filter narrows a child table as its parent is narrowed.
func (c child) filter(s scope) string {
	s.bounds = slices.DeleteFunc(slices.Clone(s.bounds), func(r summary.Bound) bool { return !has(c.parentKey, r.Column) })
	return c.targetFilter(s)
}

func (c child) belongsToStaged() string {
	return c.equal(stored, c.parentKey)
}

// followParents removes the rows of lists that have changed, and moves the others to their parent's partition.
func (c child) followParents(s scope, parents string) childChange {
	outdated := c.distinct(c.digest)
	var moved, move string
	for _, p := range c.moving {
		moved = c.ref(stored, p) + " IS DISTINCT FROM " + c.ref(staged, p)
		move = fmt.Sprintf("WHEN MATCHED AND %s THEN UPDATE SET %s = %s", moved, c.ident(p), c.ref(staged, p))
	}
	return childChange{
		sql: sqltext.Lines(
			"MERGE INTO "+c.target()+" AS "+stored,
			"USING "+parents,
			"ON "+c.belongsToStaged(),
			sqltext.Clause("  AND", c.filter(s)),
			"WHEN MATCHED AND "+outdated+" THEN DELETE",
			move),
		rows: sqltext.Lines(
			"FROM "+c.target()+" AS "+stored,
			"JOIN "+parents+" ON "+c.belongsToStaged(),
			"WHERE "+sqltext.And(c.filter(s), "("+sqltext.Join([]string{outdated, moved}, " OR ")+")")),
	}
}

// insertMissing adds the lists that the table lacks. Staged rows with one digest have the same list, so the first supplies it.
func (c child) insertMissing(s scope, parents string, staging Name) childChange {
	const first, element = "_lf_first", "_lf_element"
	row, digest := column(positionColumn, typemap.Int64), typemap.Schema{c.digest}
	suppliers := fmt.Sprintf("SELECT %[1]s, MIN(%[2]s) AS %[3]s %[4]s GROUP BY %[1]s", c.ref(staged, c.digest), c.position(), c.ident(row), c.fromStaging(s))
	held := sqltext.Lines("SELECT DISTINCT "+c.refs(stored, union(c.parentKey, digest)), "FROM "+c.target()+" AS "+stored, sqltext.Clause("WHERE", c.filter(s)))
	rows := sqltext.Lines(
		"FROM "+parents,
		"JOIN "+sqltext.Subquery(suppliers, first)+" ON "+c.equal(first, digest),
		"JOIN "+c.table(staging)+" AS "+element+" ON "+c.ref(element, row)+" = "+c.ref(first, row),
		"LEFT JOIN "+sqltext.Subquery(held, stored)+" ON "+sqltext.And(c.belongsToStaged(), c.equal(stored, digest)),
		"WHERE "+c.ref(stored, c.digest)+" IS NULL")
	own := sqltext.Each(c.stagedColumns(), func(field typemap.Column) string { return c.typed(field, c.ref(element, field)) })
	values := sqltext.List(c.refs(staged, c.parentKey), sqltext.List(own...), c.refs(staged, c.moving), c.ref(staged, c.digest))
	return childChange{sql: sqltext.Lines("INSERT INTO "+c.target()+" ("+c.idents(c.TargetSchema())+")", "SELECT "+values, rows), rows: rows}
}

// removeAbsent takes the children of the keys that a snapshot lacks. An empty batch has no staging table.
func (c child) removeAbsent(s scope, inScope string) childChange {
	absent := sqltext.When(!s.Summary.IsEmpty(), "NOT EXISTS (SELECT 1 "+c.fromStaging(s)+" WHERE "+c.belongsToStaged()+")")
	rows := sqltext.Lines("FROM "+c.target()+" AS "+stored, "WHERE "+cmp.Or(sqltext.And(c.partitionFilter(nil), inScope, absent), "TRUE"))
	return childChange{sql: "DELETE " + rows, rows: rows}
}
