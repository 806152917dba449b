// Package ledgersql owns the ledger table: its columns, and every statement that reads
// or writes it. Package internal/ledger says what the rows mean.
package ledgersql

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// Table builds the statements for one ledger.
type Table struct {
	sql             sqltext.Syntax
	catalog, schema string
	// name is for messages, and path for SQL.
	name, path string
}

// New takes the ledger's own name, in parts.
func New(dialect typemap.Dialect, catalog, schema, table string) Table {
	sql := sqltext.Syntax{Dialect: dialect}
	return Table{sql: sql, catalog: catalog, schema: schema, name: sqltext.Join([]string{catalog, schema, table}, "."), path: sql.Path(catalog, schema, table)}
}

func (t Table) columnList() string {
	return sqltext.List(sqltext.Each(new(row).cells(), func(c cell) string { return t.sql.Ident(c.name) })...)
}

// is compares a column with a number, or in a SET clause assigns it.
func (t Table) is(column string, n int64) string {
	return fmt.Sprintf("%s = %d", t.sql.Ident(column), n)
}

func (t Table) isText(column, text string) string {
	return t.sql.Ident(column) + " = " + t.sql.String(text)
}

// Create returns the statements that create the ledger if it does not exist.
// The table and its head row come into being together, so there is never a second head.
func (t Table) Create(now time.Time, target sqltext.TableOptions, record string) []string {
	head := row{slot: headSlot, format: Format, Entry: Entry{Kind: "head", Committed: now, Since: record, Detail: `{"loads":0}`}}
	values := sqltext.Each(head.cells(), func(c cell) string {
		return t.sql.Cast(t.sql.Literal(c.value()), c.columnType()) + " AS " + t.sql.Ident(c.name)
	})
	var columns typemap.Schema
	for _, c := range head.cells() {
		columns = append(columns, typemap.Column{Name: c.name, Type: c.columnType()})
	}
	return append(t.sql.CreateSchema(t.catalog, t.schema), t.sql.CreateTable(sqltext.Table{
		Path: t.path, Columns: columns, Expires: sqltext.Never(), TableOptions: target.ForBookkeeping(),
		Partition: t.sql.PartitionByInteger(t.sql.Ident("slot"), 2), Cluster: t.sql.ClusterIfFree(t.sql.Ident("load_id")),
		Query: "SELECT\n" + sqltext.Indent(sqltext.Join(values, ",\n")),
	}))
}

// Read selects the head and a load's entries. One statement reads both, so they agree.
func (t Table) Read(loadID string) string { return t.read(t.isText("load_id", loadID), "") }

// ReadAfter is [Table.Read] without the entries up to a sequence number.
func (t Table) ReadAfter(loadID string, seq int64) string {
	return t.read(fmt.Sprintf("%s AND %s > %d", t.isText("load_id", loadID), t.sql.Ident("seq"), seq), "")
}

// Recent selects the head and the last entries of one kind, or with no kind of any.
func (t Table) Recent(kind string, entries int) string {
	return t.last(cmp.Or(sqltext.When(kind != "", t.isText("kind", kind)), "TRUE"), entries)
}

// RecentOf selects the head and a feed's last entries.
func (t Table) RecentOf(feed string, entries int) string { return t.last(t.inFeed(feed), entries) }

func (t Table) last(condition string, entries int) string {
	limit := int64(max(0, min(entries, math.MaxInt32))) + 1
	return t.read(condition, fmt.Sprintf("ORDER BY %s, %s DESC LIMIT %d", t.sql.Ident("slot"), t.sql.Ident("seq"), limit))
}

// OfLoads selects the head and the entries of some load IDs, of which there is at least one.
func (t Table) OfLoads(ids []string) string {
	return t.read(t.sql.Ident("load_id")+" IN ("+sqltext.List(sqltext.Each(ids, t.sql.String)...)+")", "")
}

// Containing selects the head and the entries whose load ID has a text, which must have no wildcard of LIKE.
func (t Table) Containing(text string) string {
	return t.read(t.sql.Ident("load_id")+" LIKE "+t.sql.String("%"+text+"%"), "")
}

// Between selects the head and the entries from one sequence number to another.
func (t Table) Between(first, last int64) string {
	return t.read(fmt.Sprintf("%s BETWEEN %d AND %d", t.sql.Ident("seq"), first, last), "")
}

// From selects the head and the entries from a sequence number on.
func (t Table) From(seq int64) string {
	return t.read(fmt.Sprintf("%s >= %d", t.sql.Ident("seq"), seq), "")
}

func (t Table) read(entries, order string) string {
	return sqltext.Lines("SELECT "+t.columnList(), "FROM "+t.path, "WHERE "+t.is("slot", headSlot)+" OR "+entries, order)
}

// ReadBy returns the quoted name of the ledger whose head a query of this package selects, and false for any other SQL.
func ReadBy(query string) (path string, ok bool) {
	_, rest, _ := strings.Cut(query, "\nFROM ")
	path, _, ok = strings.Cut(rest, "\nWHERE ")
	return path, ok
}

// Decode returns the head, and the entries in the order that they committed.
func (t Table) Decode(rows []typemap.Row) (head Head, entries []Entry, _ error) {
	heads := 0
	for _, values := range rows {
		switch r, err := decodeRow(values); {
		case err != nil:
			return Head{}, nil, err
		case r.format > Format:
			return Head{}, nil, fmt.Errorf("ledger %s has format %d and this release reads %d: upgrade Landfall", t.name, r.format, Format)
		case r.slot == headSlot:
			heads++
			head = Head{Format: r.format, Seq: r.Seq, Watermark: r.Watermark, State: r.Detail, Record: r.Since, Created: r.Committed}
		default:
			entries = append(entries, r.Entry)
		}
	}
	if heads != 1 {
		return Head{}, nil, t.Damaged(fmt.Errorf("it has %d head rows", heads))
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return head, entries, nil
}

// Damaged returns the error for a ledger whose rows cannot be understood.
func (t Table) Damaged(cause error) error {
	return fmt.Errorf("ledger %s is damaged: %w; restore it, or drop it and adopt the table", t.name, cause)
}

// Advance replaces the head, and affects no row unless its sequence number is still
// the one that was read. It brings the format up to date, and writes the record only if it has changed.
func (t Table) Advance(read, next Head) string {
	isOutdated := 0 < read.Format && read.Format < Format
	return sqltext.Lines(
		"UPDATE "+t.path,
		"SET "+sqltext.List(t.is("seq", next.Seq), t.isText("watermark", next.Watermark), t.isText("state", next.State),
			sqltext.When(next.Record != read.Record, t.isText("since", next.Record)),
			sqltext.When(isOutdated, t.is("format", Format))),
		"WHERE "+t.is("slot", headSlot)+" AND "+t.is("seq", read.Seq))
}

// Insert adds some entries.
func (t Table) Insert(entries ...Entry) string {
	rows := sqltext.Each(entries, func(e Entry) string {
		r := row{slot: entrySlot, format: Format, Entry: e}
		return "(" + sqltext.List(sqltext.Each(r.cells(), func(c cell) string { return t.sql.Literal(c.value()) })...) + ")"
	})
	return sqltext.Lines("INSERT INTO "+t.path+" ("+t.columnList()+")", "VALUES "+sqltext.Join(rows, ",\n"))
}
