package upkeep

import (
	"fmt"
	"time"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Journal builds the statements for a bookkeeping table that loads only add to.
// Inserts do not conflict, so many targets can share one.
type Journal struct {
	Dialect typemap.Dialect
	Name    merge.Name
	// Schema starts with a timestamp, by whose day BigQuery partitions the table.
	// It has no JSON column.
	Schema typemap.Schema
	// Options are those of the target, if the table has only one.
	Options sqltext.TableOptions
}

func (j Journal) sql() sqltext.Syntax { return sqltext.Syntax{Dialect: j.Dialect} }

func (j Journal) table() string { return path(j.sql(), j.Name) }

func (j Journal) columns() string {
	return sqltext.List(sqltext.Each(j.Schema.Names(), j.sql().Ident)...)
}

// Create returns the statements that create the table if it does not exist.
func (j Journal) Create() []merge.Statement {
	sql := j.sql()
	table := sqltext.Table{
		Path: j.table(), Columns: j.Schema, Partition: sql.PartitionByTime(j.stamp(), typemap.Timestamp, string(merge.Day)),
		Expires: sqltext.Never(), TableOptions: j.Options.ForBookkeeping(),
	}
	table.PartitionExpiry = sqltext.KeepPartitions
	return statements(merge.StepCreate, append(sql.CreateSchema(j.Name.Catalog, j.Name.Schema), sql.CreateTable(table))...)
}

// InsertStaged returns the statement that adds the rows of a staging table.
func (j Journal) InsertStaged(step string, staging merge.Name, rows int64) merge.Statement {
	return j.InsertFrom(step, path(j.sql(), staging), rows)
}

// InsertFrom is [Journal.InsertStaged] for all that a FROM clause can name.
func (j Journal) InsertFrom(step, from string, rows int64) merge.Statement {
	statement := j.insert(step, "SELECT "+j.columns()+" FROM "+from, rows)
	statement.Asserted = true
	return statement
}

// Insert returns the statement that adds one or more rows.
func (j Journal) Insert(step string, rows []typemap.Row) merge.Statement {
	tuples := sqltext.Each(rows, func(row typemap.Row) string { return "(" + sqltext.List(sqltext.Each(row, j.sql().Literal)...) + ")" })
	return j.insert(step, "VALUES "+sqltext.List(tuples...), int64(len(rows)))
}

func (j Journal) insert(step, source string, rows int64) merge.Statement {
	return merge.Statement{Step: step, Affects: rows, SQL: "INSERT INTO " + j.table() + " (" + j.columns() + ")\n" + source}
}

// Match picks the rows that have some text in a column. With no text it picks all.
type Match struct{ Column, Text string }

func (j Journal) matching(m Match) string {
	if m.Text == "" {
		return ""
	}
	return j.sql().Ident(m.Column) + " = " + j.sql().String(m.Text)
}

// SelectSince reads the matching rows whose timestamp is not before a time.
func (j Journal) SelectSince(since time.Time, match Match) merge.Query {
	q := selectFrom(j.Dialect, j.Name, j.Schema)
	q.SQL += " WHERE " + sqltext.And(j.stamp()+" >= "+j.sql().Literal(typemap.TimestampValue(since)), j.matching(match))
	return q
}

// SelectNewest reads the last rows since a time that meet some conditions.
func (j Journal) SelectNewest(since time.Time, rows int, conditions ...string) merge.Query {
	q := j.SelectSince(since, Match{})
	q.SQL = fmt.Sprintf("%s AND %s\nORDER BY %s DESC LIMIT %d", q.SQL, sqltext.And(conditions...), j.stamp(), rows)
	return q
}

func (j Journal) stamp() string { return j.sql().Ident(j.Schema[0].Name) }
