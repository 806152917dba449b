//go:build cgo

package merge_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// unchanged stands in a row's text for a partial column that the row leaves as it is.
const unchanged = "~"

// table lands batches in a DuckDB table t as a loader would: it surveys, alters and applies.
type table struct {
	testing.TB
	db         *sql.DB
	spec       merge.Spec
	stored     tabledef.Stored
	tombstones *bool
}

func specOf(schema string, mode merge.Mode) merge.Spec {
	return merge.Spec{Dialect: typemap.DuckDB, Target: merge.Name{Table: "t"}, Schema: must(typemap.ParseSchema(schema)), Mode: mode}
}

func newTable(t testing.TB, spec merge.Spec) table {
	spec.Dialect, spec.Target = typemap.DuckDB, merge.Name{Table: "t"}
	x := table{TB: t, db: openDuckDB(t), spec: spec, tombstones: new(false)}
	execAll(t, x.db, x.builder().Create())
	return x
}

func (x table) builder() *loadsql.Builder { return must(must(loadsql.New(x.spec)).Given(x.stored)) }

// with returns the same table under another schema and stored state.
func (x table) with(schema string, stored tabledef.Stored) table {
	x.spec.Schema, x.stored = must(typemap.ParseSchema(schema)), stored
	return x
}

func (x table) only(load merge.PerLoad) table {
	x.spec.PerLoad = load
	return x
}

func (x table) stage(lines ...string) loadsql.Batch {
	b := x.builder()
	stager := b.NewStager()
	var rows []typemap.Row
	for n, line := range lines {
		row := parseRow(x.spec.Schema, strings.ReplaceAll(line, unchanged, ""))
		for i, text := range strings.Split(line, "|") {
			if text == unchanged {
				row[i] = typemap.Unchanged()
			}
		}
		row = must(stager.Shape(row, int64(n)))
		rows = append(rows, must(row, stager.Count(row)))
	}
	batch := loadsql.Batch{Staging: b.StagingName("a"), LoadID: "a", Now: today(), Summary: new(summary.Summary)}
	must(0, json.Unmarshal(must(json.Marshal(must(stager.Summary()))), batch.Summary))
	must(x.db.Exec("DROP TABLE IF EXISTS " + batch.Staging.String()))
	fillStaging(x.db, batch.Staging, b.StagingSchema(), rows)
	if b.WritesTombstones(batch.Summary) {
		execAll(x, x.db, b.CreateTombstones())
		*x.tombstones = true
	}
	batch.Tombstones = *x.tombstones
	return batch
}

func (x table) survey(batch loadsql.Batch) ([]merge.Statement, merge.Counts) {
	x.Helper()
	survey := must(x.builder().Survey(batch))
	for q, ok := survey.Next(); ok; q, ok = survey.Next() {
		must(0, survey.Answer(x.query(q)))
	}
	statements, counts, err := survey.Result()
	return statements, must(counts, err)
}

func (x table) query(q merge.Query) (answer []typemap.Row) {
	x.Helper()
	rows, err := x.db.Query(q.SQL)
	if err != nil {
		x.Fatalf("%v\n%s", err, q.SQL)
	}
	defer func() { must(0, rows.Close()) }()
	for rows.Next() {
		cells, pointers := make([]any, len(q.Columns)), make([]any, len(q.Columns))
		for i := range cells {
			pointers[i] = &cells[i]
		}
		must(0, rows.Scan(pointers...))
		row := make(typemap.Row, len(cells))
		for i, cell := range cells {
			switch cell := cell.(type) {
			case nil:
			case time.Time: // the tests partition by dates only
				row[i] = typemap.DateValue(civil.DateOf(cell))
			default:
				row[i] = must(q.Columns[i].Parse(fmt.Sprint(cell)))
			}
		}
		answer = append(answer, row)
	}
	return must(answer, rows.Err())
}

// load lands rows, and compares what became of them.
func (x table) load(want merge.Counts, lines ...string) {
	x.Helper()
	statements, got := x.survey(x.stage(lines...))
	target := x.builder().TargetSchema()
	for _, name := range x.stored.MissingColumns {
		must(x.db.Exec(`ALTER TABLE t ADD COLUMN IF NOT EXISTS "` + name + `" ` + must(typemap.DuckDB.SQLType(target[target.Index(name)].Type))))
	}
	execAll(x, x.db, statements)
	if want.Read = int64(len(lines)); got != want {
		x.Errorf("loading %q: got %+v, want %+v", lines, got, want)
	}
}

// expect compares the rows of "SELECT selection", in any order. NULL is empty.
func (x table) expect(selection string, want ...string) {
	x.Helper()
	var got []string
	text := "SELECT concat_ws('|', *COLUMNS(*)) FROM (SELECT COALESCE(CAST(COLUMNS(*) AS VARCHAR), '') FROM (SELECT " + selection + "))"
	for _, row := range x.query(merge.Query{SQL: text, Columns: []typemap.Type{{Kind: typemap.String}}}) {
		got = append(got, row[0].Text())
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		x.Errorf("%s: got %q, want %q", selection, got, want)
	}
}
