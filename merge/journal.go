package merge

import (
	"slices"
	"strconv"
	"time"

	"github.com/landfall/landfall/internal/sqltext"
	"github.com/landfall/landfall/typemap"
)

// Journal builds the statements for a bookkeeping table that loads only add to.
// Inserts do not conflict, so many targets can share one.
type Journal struct {
	Dialect typemap.Dialect
	Name    Name
	// Schema starts with a timestamp, by whose day BigQuery partitions the table.
	// It has no JSON column.
	Schema typemap.Schema
}

func (j Journal) sql() sqltext.Syntax { return sqltext.Syntax{Dialect: j.Dialect} }

func (j Journal) table() string { return quoteName(j.sql(), j.Name) }

func (j Journal) columns() string { return list(each(j.Schema.Names(), j.sql().Ident)...) }

// Create returns the statements that create the table if it does not exist.
func (j Journal) Create() []Statement {
	sql := j.sql()
	partition := sql.Pick("PARTITION BY TIMESTAMP_TRUNC("+j.stamp()+", DAY)", "", "")
	return createBookkeeping(sql, j.Name, lines(createTable(sql, j.Name, j.Schema), partition), "partition_expiration_days = NULL")
}

// InsertStaged returns the statement that adds the rows of a staging table.
func (j Journal) InsertStaged(step string, staging Name, rows int64) Statement {
	return Statement{Step: step, Asserted: true, Affects: rows, SQL: lines(
		"INSERT INTO "+j.table()+" ("+j.columns()+")",
		"SELECT "+j.columns()+" FROM "+quoteName(j.sql(), staging))}
}

// Insert returns the statement that adds one or more rows.
func (j Journal) Insert(step string, rows []typemap.Row) Statement {
	tuples := each(rows, func(row typemap.Row) string { return "(" + list(each(row, j.sql().Literal)...) + ")" })
	return Statement{Step: step, Asserted: true, Affects: int64(len(rows)), SQL: lines(
		"INSERT INTO "+j.table()+" ("+j.columns()+")",
		"VALUES "+joinPresent(tuples, ",\n"))}
}

// Match picks the rows that have some text in a column. The zero Match picks all.
type Match struct{ Column, Text string }

func (j Journal) matching(m Match) string {
	return when(m.Column != "", j.sql().Ident(m.Column)+" = "+j.sql().String(m.Text))
}

// SelectSince reads the matching rows whose timestamp is not before a time.
func (j Journal) SelectSince(since time.Time, match Match) Query {
	q := j.Select()
	q.SQL += " WHERE " + and(j.stamp()+" >= "+j.sql().Literal(typemap.TimestampValue(since)), j.matching(match))
	return q
}

func (j Journal) stamp() string { return j.sql().Ident(j.Schema[0].Name) }

// Select reads every row.
func (j Journal) Select() Query {
	q := Query{Step: StepSelect, SQL: "SELECT " + j.columns() + " FROM " + j.table()}
	for _, c := range j.Schema {
		q.Columns = append(q.Columns, c.Type)
	}
	return q
}

const rejectRole = "rejects"

// Rejects returns the target's table of bad rows. Its row_key is [Builder.KeyText].
func (b *Builder) Rejects() Journal {
	schema, _ := typemap.ParseSchema("rejected_at:timestamp,format:int64,pipeline:string,load_id:string,position:int64," +
		"file:string,line:int64,column_name:string,code:string,message:string,source_row:string,row_key:string")
	return Journal{Dialect: b.spec.Dialect, Name: b.sibling(rejectRole), Schema: schema}
}

// SelectRejects reads the bad rows of a load, or with no ID of all, in order.
func (b *Builder) SelectRejects(loadID string) Query {
	q := b.Rejects().SelectSince(time.Time{}, Match{Column: when(loadID != "", "load_id"), Text: loadID})
	q.SQL += "\nORDER BY " + list(each([]string{"rejected_at", "load_id", "position"}, b.sql.Ident)...)
	return q
}

// KeyText spells the key of a row of the spec's schema, or gives NULL if the mode
// has no key or the row has no valid one.
func (b *Builder) KeyText(row typemap.Row) typemap.Value {
	var key typemap.Row
	for _, c := range b.entityKey() {
		if i := b.spec.Schema.Index(c.Name); i < len(row) {
			key = append(key, row[i])
		}
	}
	key, err := b.fitKey(key)
	if err != nil {
		return typemap.Value{}
	}
	return keyText(key)
}

// entityKey is the key as the mode declares it, without what an append adds to it.
func (b *Builder) entityKey() typemap.Schema {
	if a, ok := b.strategy.(appender); ok {
		return a.declared
	}
	return b.key
}

func (b *Builder) fitKey(key typemap.Row) (_ typemap.Row, err error) {
	columns := b.entityKey()
	if len(columns) == 0 || len(key) != len(columns) {
		return nil, wrongWidth(len(key), len(columns))
	}
	key = slices.Clone(key)
	for i, c := range columns {
		c.Required = true
		if key[i], err = c.Fit(key[i], ""); err != nil {
			return nil, err
		}
	}
	return key, nil
}

// keyText is stored, so this form is fixed: each value in Go's quotes, with commas between.
func keyText(key typemap.Row) typemap.Value {
	return typemap.StringValue(list(each(key, func(v typemap.Value) string { return strconv.Quote(v.String()) })...))
}
