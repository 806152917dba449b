// Package upkeep builds the SQL around loads: bookkeeping tables, repairs and the
// examination of an existing target. Package merge builds that of the loads themselves.
package upkeep

import (
	"cmp"
	"slices"

	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const alias = "_t"

// Target builds the statements for one table.
type Target struct {
	spec    merge.Spec
	builder *loadsql.Builder
	layout  loadsql.Layout
	sql     sqltext.Syntax
	// keyOrder names the key's columns in the order that rejects spell them.
	keyOrder []string
}

// Of takes a spec and the builder that was made from it.
func Of(spec merge.Spec, builder *loadsql.Builder) Target {
	return Target{spec: spec, builder: builder, layout: builder.Layout(), sql: sqltext.Syntax{Dialect: spec.Dialect}}
}

func (t Target) ref(column string) string { return alias + "." + t.sql.Ident(column) }

// where adds the partition filter that the target may require.
func (t Target) where(table merge.Name, condition string) string {
	return "WHERE " + cmp.Or(sqltext.And(sqltext.When(table == t.spec.Target, t.anyPartition(alias)), condition), "TRUE")
}

func (t Target) anyPartition(alias string) string {
	column := t.layout.Partition.Column
	return sqltext.When(column != "", t.sql.AnyPartition(alias+"."+t.sql.Ident(column)))
}

// present is true where none of the columns is NULL.
func (t Target) present(columns typemap.Schema) string {
	return sqltext.And(sqltext.Each(columns.Names(), func(name string) string { return t.ref(name) + " IS NOT NULL" })...)
}

func (t Target) from(table merge.Name, condition string) string {
	return "FROM " + path(t.sql, table) + " AS " + alias + "\n" + t.where(table, condition)
}

// SelectAll reads some columns of every row of a table that may require a partition filter.
func SelectAll(dialect typemap.Dialect, table merge.Name, partition merge.Partition, columns typemap.Schema) merge.Query {
	sql, q := sqltext.Syntax{Dialect: dialect}, selectFrom(dialect, table, columns)
	if sql.DeclaresPartitions() && partition.Column != "" {
		q.SQL += " WHERE " + sql.AnyPartition(alias+"."+sql.Ident(partition.Column))
	}
	return q
}

func selectFrom(dialect typemap.Dialect, table merge.Name, columns typemap.Schema) merge.Query {
	sql, q := sqltext.Syntax{Dialect: dialect}, merge.Query{Step: merge.StepSelect}
	selected := sqltext.Each(columns, func(c typemap.Column) string {
		q.Columns = append(q.Columns, c.Type)
		return sql.Readable(alias+"."+sql.Ident(c.Name), c.Type)
	})
	q.SQL = "SELECT " + sqltext.List(selected...) + " FROM " + path(sql, table) + " AS " + alias
	return q
}

func path(sql sqltext.Syntax, n merge.Name) string { return sql.Path(n.Catalog, n.Schema, n.Table) }

func statements(step string, texts ...string) (all []merge.Statement) {
	for _, sql := range texts {
		all = append(all, merge.Statement{Step: step, SQL: sql})
	}
	return all
}

func counts(step string, froms ...string) merge.Query {
	return merge.Query{Step: step, SQL: sqltext.Counts(froms...), Columns: slices.Repeat([]typemap.Type{{Kind: typemap.Int64}}, len(froms))}
}

// RenameColumn returns the statement that renames one of the target's.
func (t Target) RenameColumn(from, to string) merge.Statement {
	return statements(merge.StepCreate, "ALTER TABLE "+path(t.sql, t.spec.Target)+" RENAME COLUMN "+t.sql.Ident(from)+" TO "+t.sql.Ident(to))[0]
}
