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
	if t == nil || b.touchesChildren(t) {
		for i, change := range b.childChanges(s, b.children) {
			statements = append(statements, t.assert(StepChildren, change.sql, func(t *tally) int64 { return t.childRows[i] })...)
		}
	}
	return append(statements, b.strategy.apply(s, t)...)
}

// touchesChildren is true for any repair, which writes the lists of a row that has not changed too.
func (b *Builder) touchesChildren(t *tally) bool {
	return t.changed()+t.removed > 0 || b.spec.PerLoad.Repair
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
		outdated, held := c.distinct(c.digest), c.heldLists(s)
		if b.spec.PerLoad.Repair { // a digest does not show that a row was edited, so every list that the batch has is written anew
			parents = c.withSupplied(s, parents)
			outdated, held = "("+outdated+" OR _s._lf_supplied)", ""
		}
		changes = append(changes, c.followParents(s, parents, outdated))
		if staging, hasRows := s.ChildStaging[c.list.Name()]; hasRows {
			changes = append(changes, c.insertLists(s, parents, staging, held))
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
func (c child) followParents(s scope, parents, outdated string) childChange {
	var hasMoved, move string
	for _, p := range c.moving {
		hasMoved = c.ref(stored, p) + " IS DISTINCT FROM " + c.ref(staged, p)
		move = fmt.Sprintf("WHEN MATCHED AND %s THEN UPDATE SET %s = %s", hasMoved, c.ident(p), c.ref(staged, p))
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
			"WHERE "+sqltext.And(c.filter(s), "("+sqltext.Join([]string{outdated, hasMoved}, " OR ")+")")),
	}
}

// supplier is the alias of the first staged row with a parent's digest. Rows with one digest have the same list.
const supplier = "_lf_first"

// suppliers is what a JOIN needs to find each parent's supplier.
func (c child) suppliers(s scope) string {
	first := fmt.Sprintf("SELECT %[1]s, MIN(%[2]s) AS %[3]s %[4]s GROUP BY %[1]s",
		c.ref(staged, c.digest), c.position(), c.sql.Ident(positionColumn), c.fromStaging(s))
	return sqltext.Subquery(first, supplier) + " ON " + c.equal(supplier, typemap.Schema{c.digest})
}

// withSupplied adds _lf_supplied to the parents. It is false for one that keeps a list which the batch does not have.
func (c child) withSupplied(s scope, parents string) string {
	return sqltext.Subquery(sqltext.Lines(
		"SELECT _s.*, "+c.ref(supplier, c.digest)+" IS NOT NULL AS _lf_supplied",
		"FROM "+parents,
		"LEFT JOIN "+c.suppliers(s)), staged)
}

// heldLists ends a FROM clause of parents, and leaves out those whose list the table holds.
func (c child) heldLists(s scope) string {
	digest := typemap.Schema{c.digest}
	held := sqltext.Lines("SELECT DISTINCT "+c.refs(stored, union(c.parentKey, digest)), "FROM "+c.target()+" AS "+stored, sqltext.Clause("WHERE", c.filter(s)))
	return sqltext.Lines(
		"LEFT JOIN "+sqltext.Subquery(held, stored)+" ON "+sqltext.And(c.belongsToStaged(), c.equal(stored, digest)),
		"WHERE "+c.ref(stored, c.digest)+" IS NULL")
}

// insertLists adds the parents' lists. The last argument is [child.heldLists], or empty.
func (c child) insertLists(s scope, parents string, staging Name, butHeld string) childChange {
	const element = "_lf_element"
	row := column(positionColumn, typemap.Int64)
	rows := sqltext.Lines(
		"FROM "+parents,
		"JOIN "+c.suppliers(s),
		"JOIN "+c.table(staging)+" AS "+element+" ON "+c.ref(element, row)+" = "+c.ref(supplier, row),
		butHeld)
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
