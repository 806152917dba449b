package upkeep

import (
	"time"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Edit is a set of rows to count, and then to delete or insert under that count.
type Edit struct {
	// Table is the one that changes.
	Table merge.Name
	// Removes is true for a DELETE.
	Removes bool
	// The statement is its start and then its FROM clause.
	start, from string
}

// Removal deletes the rows of a FROM clause.
func Removal(table merge.Name, from string) Edit {
	return Edit{Table: table, Removes: true, start: "DELETE", from: from}
}

func (t Target) removal(table merge.Name, condition string) Edit {
	return Removal(table, t.from(table, condition))
}

func (t Target) insertion(table merge.Name, columns, values []string, from string) Edit {
	start := "INSERT INTO " + path(t.sql, table) + " (" + sqltext.List(sqltext.Each(columns, t.sql.Ident)...) + ")\nSELECT " + sqltext.List(values...)
	return Edit{Table: table, start: start, from: from}
}

// Count returns the query for how many rows there are.
func (e Edit) Count() merge.Query { return counts(merge.StepCount, e.from) }

// Statement returns the statement that changes them.
func (e Edit) Statement(rows int64) merge.Statement {
	step := merge.StepApply
	if e.Removes {
		step = merge.StepRemove
	}
	return merge.Statement{Step: step, SQL: e.start + " " + e.from, Asserted: true, Affects: rows}
}

// All removes every row of a table.
func (t Target) All(table merge.Name) Edit { return t.removal(table, "") }

// Copy adds the rows of one table to another. The columns may have become wider.
func (t Target) Copy(to, from merge.Name, columns typemap.Schema) Edit {
	values := sqltext.Each(columns, func(c typemap.Column) string { return t.ref(c.Name) })
	return t.insertion(to, columns.Names(), values, t.from(from, ""))
}

func (t Target) is(column string, v typemap.Value) string {
	return t.ref(column) + " = " + t.sql.Literal(v)
}

// RowsOfLoad removes what a load added to the target.
func (t Target) RowsOfLoad(loadID string) Edit {
	return t.removal(t.spec.Target, t.is(sqltext.LoadIDColumn, typemap.StringValue(loadID)))
}

// Flagged removes the target's rows in which a bool column is true.
func (t Target) Flagged(column string) Edit { return t.removal(t.spec.Target, t.ref(column)) }

// RejectsOfLoads removes the bad rows of one or more loads.
func (t Target) RejectsOfLoads(loadIDs ...string) Edit {
	return t.removal(t.layout.Rejects, t.ref("load_id")+" IN ("+sqltext.List(sqltext.Each(loadIDs, t.sql.String)...)+")")
}

// HighestAmong returns the query for the highest value of a column among some rows.
func (t Target) HighestAmong(column typemap.Column, rows Edit) merge.Query {
	return merge.Query{Step: merge.StepCount, Columns: []typemap.Type{column.Type}, SQL: "SELECT MAX(" + t.ref(column.Name) + ") " + rows.from}
}

// CountByLoad returns the query for each load ID among some of the target's rows, and how many have it.
func (t Target) CountByLoad(rows Edit) merge.Query {
	id := t.ref(sqltext.LoadIDColumn)
	return merge.Query{
		Step: merge.StepCount, Columns: []typemap.Type{{Kind: typemap.String}, {Kind: typemap.Int64}},
		SQL: sqltext.Lines("SELECT "+id+", COUNT(*)", rows.from, "GROUP BY "+id),
	}
}

// Before removes the rows from before a time. A match narrows them.
func (j Journal) Before(before time.Time, match Match) Edit {
	return Removal(j.Name, "FROM "+j.table()+" WHERE "+sqltext.And(j.stamp()+" < "+j.sql().Literal(typemap.TimestampValue(before)), j.matching(match)))
}
