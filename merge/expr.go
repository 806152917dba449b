package merge

import (
	"fmt"

	"github.com/landfall/landfall/internal/sqltext"
	"github.com/landfall/landfall/typemap"
)

// The aliases of the staging table, the target and the tombstones.
const (
	staged = "_s"
	stored = "_t"
	buried = "_d"
)

func quoteName(sql sqltext.Syntax, n Name) string { return sql.Path(n.Catalog, n.Schema, n.Table) }

func (b *Builder) table(n Name) string { return quoteName(b.sql, n) }

func (b *Builder) target() string { return b.table(b.spec.Target) }

func (b *Builder) ident(c typemap.Column) string { return b.sql.Ident(c.Name) }

func (b *Builder) idents(columns typemap.Schema) string { return list(each(columns, b.ident)...) }

func (b *Builder) ref(alias string, c typemap.Column) string { return alias + "." + b.ident(c) }

func (b *Builder) refs(alias string, columns typemap.Schema) string {
	return list(each(columns, func(c typemap.Column) string { return b.ref(alias, c) })...)
}

// position is a staged row's place in its batch.
func (b *Builder) position() string { return b.ref(staged, column(positionColumn, typemap.Int64)) }

// typed converts a staged expression to its target type: JSON is staged as text.
func (b *Builder) typed(c typemap.Column, expr string) string {
	if c.Type.Kind == typemap.JSON {
		return b.sql.ParseJSON(expr)
	}
	return expr
}

// equal compares the staged row with another on columns that are never NULL in staging.
func (b *Builder) equal(other string, columns typemap.Schema) string {
	return and(each(columns, func(c typemap.Column) string { return b.ref(other, c) + " = " + b.ref(staged, c) })...)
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
	s, t := b.ref(staged, c), b.ref(stored, c)
	if c.Type.Kind == typemap.JSON && b.spec.Dialect.Base() != typemap.Snowflake {
		s, t = b.sql.JSONText(s), b.sql.JSONText(t) // only VARIANT has equality
	}
	return s + " IS DISTINCT FROM " + t
}

// insertion returns the column list and the values of an insert into the target.
func (b *Builder) insertion(s scope, value func(typemap.Column) string) (columns, values string) {
	return b.idents(b.TargetSchema()), list(list(each(b.stored, value)...), when(b.stamped, b.sql.String(s.LoadID)))
}

// Select reads every row of the target, as [Builder.TargetSchema] lists its columns.
func (b *Builder) Select() Query {
	q := Query{Step: StepSelect}
	var selected []string
	for _, c := range b.TargetSchema() {
		expr := b.ref(stored, c)
		if c.Type.Kind == typemap.JSON {
			expr = b.sql.JSONText(expr)
		}
		selected = append(selected, expr)
		q.Columns = append(q.Columns, c.Type)
	}
	q.SQL = lines("SELECT "+list(selected...), "FROM "+b.target()+" AS "+stored, clause("WHERE", b.partitionFilter(nil)))
	return q
}
