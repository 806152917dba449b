// Package audittable is the stored form of audit records.
package audittable

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const (
	format = 1
	// rowsPerInsert keeps a statement under the clouds' limit of 1 MB, even if
	// every row has an error.
	rowsPerInsert = 100
	// kindBackfill is the stored kind of a load that is a backfill.
	kindBackfill = "backfill"
)

// Tables builds the statements for the audit tables of one schema: one row for each
// attempt, and one for each of its statements. Rows are only ever added, so any
// number of loads can write at once.
type Tables struct {
	Runs, Statements upkeep.Journal
}

// In returns the audit tables of a catalog and schema.
func In(dialect typemap.Dialect, catalog, schema string) Tables {
	journal := func(table string, columns []column) upkeep.Journal {
		return upkeep.Journal{Dialect: dialect, Name: merge.Name{Catalog: catalog, Schema: schema, Table: table}, Schema: schemaOf(columns)}
	}
	return Tables{journal(audit.RunsTable, new(runRow).columns()), journal(audit.StatementsTable, new(statementRow).columns())}
}

// Create returns the statements that create the tables if they do not exist.
func (t Tables) Create() []merge.Statement { return append(t.Statements.Create(), t.Runs.Create()...) }

// Insert returns the transactions that record loads: one, unless there are over a
// hundred rows. Running one twice is harmless. A higher revision replaces a lower.
func (t Tables) Insert(revision int64, loads ...audit.Load) (transactions [][]merge.Statement) {
	h := header{format: format, revision: revision}
	var runs, statements []typemap.Row
	for _, l := range loads {
		if l.Backfill && l.Kind == merge.KindLoad {
			l.Kind = kindBackfill
		}
		runs = append(runs, encode((&runRow{h, l, l.Cost()}).columns()))
		for i, s := range l.Statements {
			statements = append(statements, encode((&statementRow{h, l, int64(i), s}).columns()))
		}
	}
	for rows := range slices.Chunk(statements, rowsPerInsert) {
		transactions = append(transactions, []merge.Statement{t.Statements.Insert(audit.Step, rows)})
	}
	// A run comes last, so that no reader sees it without its statements.
	last := max(0, len(transactions)-1)
	for rows := range slices.Chunk(runs, rowsPerInsert) {
		if last == len(transactions) {
			transactions = append(transactions, nil)
		}
		transactions[last] = append(transactions[last], t.Runs.Insert(audit.Step, rows))
		last++
	}
	return transactions
}

// Failures selects the newest runs since a time in which a load of a table failed, among those whose ID
// starts with a prefix. They are enough to have the last of each feed, as a rule.
func (t Tables) Failures(table, idPrefix string, since time.Time) merge.Query {
	const most = 20_000
	sql := sqltext.Syntax{Dialect: t.Runs.Dialect}
	among := func(column string, texts ...string) string {
		return sql.Ident(column) + " IN (" + sqltext.List(sqltext.Each(texts, sql.String)...) + ")"
	}
	return t.Runs.SelectNewest(since, most, sql.StartsWith(sql.Ident("load_id"), idPrefix), sql.IsName(sql.Ident("table_name"), table),
		among("kind", string(merge.KindLoad), kindBackfill), among("outcome", string(audit.Failed), string(audit.Unknown)))
}

// Decode joins the rows of the two tables, and returns the loads, oldest first.
func (Tables) Decode(runs, statements []typemap.Row) ([]audit.Load, error) {
	latest := map[string]*runRow{}
	for _, values := range runs {
		run := new(runRow)
		if err := decode(run.columns(), &run.header, values); err != nil {
			return nil, err
		}
		if run.Kind == kindBackfill {
			run.Kind, run.Backfill = merge.KindLoad, true
		}
		if known := latest[run.Attempt]; known == nil || known.revision < run.revision {
			latest[run.Attempt] = run
		}
	}
	byPosition := map[string]map[int64]audit.Statement{}
	for _, values := range statements {
		var row statementRow
		if err := decode(row.columns(), &row.header, values); err != nil {
			return nil, err
		}
		if run := latest[row.load.Attempt]; run != nil && run.revision == row.revision {
			if byPosition[run.Attempt] == nil {
				byPosition[run.Attempt] = map[int64]audit.Statement{}
			}
			byPosition[run.Attempt][row.position] = row.Statement
		}
	}
	var loads []audit.Load
	for attempt, run := range latest {
		for _, position := range slices.Sorted(maps.Keys(byPosition[attempt])) {
			run.Statements = append(run.Statements, byPosition[attempt][position])
		}
		loads = append(loads, run.Load)
	}
	slices.SortFunc(loads, func(a, b audit.Load) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Attempt, b.Attempt))
	})
	return loads, nil
}
