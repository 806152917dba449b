package merge

import (
	"cmp"
	"fmt"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// The aliases of the staging table, the target and the tombstones.
const (
	staged    = "_s"
	stored    = "_t"
	tombstone = "_d"
)

func quoteName(sql sqltext.Syntax, n Name) string { return sql.Path(n.Catalog, n.Schema, n.Table) }

func (b *Builder) table(n Name) string { return quoteName(b.sql, n) }

func (b *Builder) target() string { return b.table(b.spec.Target) }

func (b *Builder) ident(c typemap.Column) string { return b.sql.Ident(c.Name) }

func (b *Builder) idents(columns typemap.Schema) string {
	return sqltext.List(sqltext.Each(columns, b.ident)...)
}

func (b *Builder) ref(alias string, c typemap.Column) string { return alias + "." + b.ident(c) }

func (b *Builder) refs(alias string, columns typemap.Schema) string {
	return sqltext.List(sqltext.Each(columns, func(c typemap.Column) string { return b.ref(alias, c) })...)
}

// position is a staged row's place in its batch.
func (b *Builder) position() string { return b.ref(staged, column(positionColumn, typemap.Int64)) }

// typed converts a staged expression to its target type: JSON, arrays and structs are staged as text.
func (b *Builder) typed(c typemap.Column, expr string) string {
	switch {
	case c.Type.Kind == typemap.JSON:
		return b.sql.ParseJSON(expr)
	case c.Type.Kind.Nested():
		return b.sql.ParseNested(expr, cmp.Or(b.state.Types[tabledef.ColumnKey(b.spec.Target.Table, c.Name)], c.Type))
	}
	return expr
}

// typedAs selects a column of the staged row as the target has it.
func (b *Builder) typedAs(c typemap.Column) string {
	typed := b.typed(c, b.ref(staged, c))
	return typed + sqltext.When(typed != b.ref(staged, c), " AS "+b.ident(c))
}

// equal compares the staged row with another on columns that are never NULL in staging.
func (b *Builder) equal(other string, columns typemap.Schema) string {
	return sqltext.And(sqltext.Each(columns, func(c typemap.Column) string { return b.ref(other, c) + " = " + b.ref(staged, c) })...)
}

// versionIs compares the staged version with another, column by column, by ">"
// or ">=". A NULL in the other sorts lowest.
func (b *Builder) versionIs(operator, other string) string {
	var condition string
	for i := len(b.version) - 1; i >= 0; i-- {
		s, o := b.ref(staged, b.version[i]), b.ref(other, b.version[i])
		if condition == "" {
			condition = fmt.Sprintf("(%s IS NULL OR %s %s %s)", o, s, operator, o)
		} else {
			condition = fmt.Sprintf("(%[1]s IS NULL OR %[2]s > %[1]s OR (%[2]s = %[1]s AND %[3]s))", o, s, condition)
		}
	}
	return condition
}

// distinct is true where a staged value differs from the stored one.
func (b *Builder) distinct(c typemap.Column) string {
	return b.sql.Equatable(b.ref(staged, c), c.Type) + " IS DISTINCT FROM " + b.sql.Equatable(b.ref(stored, c), c.Type)
}

// insertion returns the column list and the values of an insert into the target.
func (b *Builder) insertion(s scope, value func(typemap.Column) string) (columns, values string) {
	added := sqltext.Each(b.added, func(c addition) string { return c.value(s) })
	return b.idents(b.TargetSchema()), sqltext.List(append(sqltext.Each(b.stored, value), added...)...)
}

// insertStaged inserts the rows of a FROM clause whose alias is that of the staging table.
func (b *Builder) insertStaged(s scope, from string) string {
	columns, values := b.insertion(s, func(c typemap.Column) string { return b.typed(c, b.ref(staged, c)) })
	return sqltext.Lines("INSERT INTO "+b.target()+" ("+columns+")", "SELECT "+values, from)
}

func (b *Builder) fromStaging(s scope) string { return "FROM " + b.table(s.Staging) + " AS " + staged }

// restamp is the assignment that marks an updated row.
func (b *Builder) restamp(s scope) string {
	return sqltext.When(b.stamped(), b.sql.Ident(loadIDColumn)+" = "+b.sql.String(s.LoadID))
}

// isSet is true where a bool column of the aliased row is. It is empty for no column.
func (b *Builder) isSet(alias string, flag typemap.Schema) string {
	if flag == nil {
		return ""
	}
	return "COALESCE(" + b.ref(alias, flag[0]) + ", FALSE)"
}
