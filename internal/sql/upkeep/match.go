package upkeep

import (
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Rows are those of one table that meet a condition.
type Rows struct {
	sql       Target
	table     merge.Name
	condition string
}

// AllRows returns those of the target, or of a table beside it that has no partitions.
func (t Target) AllRows(table merge.Name) Rows { return Rows{sql: t, table: table} }

// AllRows returns those of the child table.
func (c Child) AllRows() Rows {
	return c.own.AllRows(c.Name).where(sqltext.When(c.SkipsOrphans, c.hasParent(c.sameList())))
}

// Keys names the columns by which the child's rows belong to a parent.
func (c Child) Keys() []string { return c.layout.Carried[:c.layout.Keys] }

// Carries reports whether all of some columns are among [Child.Keys].
func (c Child) Carries(columns typemap.Schema) bool {
	return !slices.ContainsFunc(columns, func(column typemap.Column) bool {
		return !slices.ContainsFunc(c.Keys(), func(key string) bool { return strings.EqualFold(key, column.Name) })
	})
}

func (r Rows) where(condition string) Rows {
	r.condition = sqltext.And(r.condition, condition)
	return r
}

// Removal deletes the rows.
func (r Rows) Removal() Edit { return r.sql.removal(r.table, r.condition) }

// Select returns the query for some of their columns.
func (r Rows) Select(columns typemap.Schema) merge.Query {
	q := selectFrom(r.sql.spec.Dialect, r.table, columns)
	q.SQL = sqltext.Lines(q.SQL, r.sql.where(r.table, r.condition))
	return q
}

// ColumnValues are some values of a column, none of them NULL.
type ColumnValues struct {
	typemap.Column
	Values []typemap.Value
}

// ValueMatch is the rows that have one of the values in one of the columns.
type ValueMatch []ColumnValues

// Matching takes a match of at least one column.
func (r Rows) Matching(m ValueMatch) Rows {
	return r.where(anyOf(sqltext.Each(m, func(c ColumnValues) string {
		return r.sql.ref(c.Name) + " IN (" + sqltext.List(sqltext.Each(c.Values, r.sql.sql.Literal)...) + ")"
	})))
}

func anyOf(conditions []string) string { return "(" + sqltext.Join(conditions, " OR ") + ")" }

// WithNull narrows the rows to those that have a NULL in one of some columns. With no columns it leaves all.
func (r Rows) WithNull(columns typemap.Schema) Rows {
	if len(columns) == 0 {
		return r
	}
	return r.where(anyOf(sqltext.Each(columns.Names(), func(name string) string { return r.sql.ref(name) + " IS NULL" })))
}

// StagedKeys is a staging table of keys.
type StagedKeys struct {
	Name    merge.Name
	Columns typemap.Schema
	// Range is that of the first column. It lets a warehouse skip the blocks of other keys.
	Range summary.Bound
}

// Among narrows the rows to those that have one of some keys.
func (r Rows) Among(keys StagedKeys) Rows {
	t := r.sql
	if keys.Range.Usable() {
		r = r.where(t.ref(keys.Columns[0].Name) + " BETWEEN " + t.sql.Literal(keys.Range.Low) + " AND " + t.sql.Literal(keys.Range.High))
	}
	return r.where("EXISTS (SELECT 1 FROM " + path(t.sql, keys.Name) + " AS " + otherAlias + " WHERE " + t.matches(keys.Columns) + ")")
}

// BuriedBetween narrows tombstones to those that were written after one time, and no later than another.
func (r Rows) BuriedBetween(after, until time.Time) Rows {
	at, literal := r.sql.ref(sqltext.BuriedAtColumn), r.sql.sql.Literal
	return r.where(sqltext.And(at+" > "+literal(typemap.TimestampValue(after)), at+" <= "+literal(typemap.TimestampValue(until))))
}

// Key returns the columns of the key that rejects are stored with.
func (t Target) Key() typemap.Schema { return t.layout.Key }

// SpellKey is [Target.KeyText] for the values of the key alone.
func (t Target) SpellKey(key typemap.Row) string { return t.keyText(key).Text() }

// RejectsAt removes rejects, each given by its time, load ID and position, in the order of [Target.SelectRejects].
func (t Target) RejectsAt(rejects []typemap.Row) (edits []Edit) {
	const perStatement = 1000
	for some := range slices.Chunk(rejects, perStatement) {
		var loads []string
		for len(some) > 0 {
			first := some[0]
			end := slices.IndexFunc(some, func(r typemap.Row) bool { return r[0] != first[0] || r[1] != first[1] })
			if end < 0 {
				end = len(some)
			}
			positions := sqltext.Each(some[:end], func(r typemap.Row) string { return t.sql.Literal(r[2]) })
			loads = append(loads, "("+sqltext.And(t.is("rejected_at", first[0]), t.is("load_id", first[1]), t.ref("position")+" IN ("+sqltext.List(positions...)+")")+")")
			some = some[end:]
		}
		edits = append(edits, t.removal(t.layout.Rejects, sqltext.Join(loads, " OR ")))
	}
	return edits
}
