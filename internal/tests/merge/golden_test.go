package merge_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/internal/ledger/ledgersql"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func today() time.Time { return time.Date(2026, 3, 10, 9, 30, 0, 0, time.UTC) }

// fixture is a spec with a batch that exercises it.
type fixture struct {
	name    string
	spec    merge.Spec
	partial string // a column that rows may leave unchanged
	// after is the target's ids and amounts once the batch has landed twice.
	after string
}

func fixtures() []fixture {
	key, version := []string{"id", "Group"}, []string{"at", "seq"}
	byDay := merge.ByDay("day")
	return []fixture{
		{name: "append", spec: merge.Spec{Mode: merge.Append{}, Partition: merge.ByMonth("at")}, after: "1=1.00 1=1.00 1=2.00 1=2.00 2=3.00 2=3.00 3=4.00 3=4.00"},
		{name: "append_key", spec: merge.Spec{Mode: merge.Append{Key: key}, Partition: byDay}, after: "1=1.00 2=3.00 3=4.00"},
		{name: "append_cursor", spec: merge.Spec{Mode: merge.Append{}, Cursor: "at", Partition: byDay}, after: "1=1.00 1=2.00 2=3.00 3=4.00"},
		{name: "upsert_hard_delete", spec: merge.Spec{
			Mode: merge.Upsert{Key: key, Version: version, HardDelete: "gone"}, Cluster: []string{"Group"},
			Partition: merge.Partition{Column: "day", RequireFilter: true},
		}, after: "1=2.00 2=3.00"},
		{name: "upsert_soft_delete", spec: merge.Spec{
			Mode: merge.Upsert{Key: key, Version: version[:1], SoftDelete: "gone"}, StampLoadID: true,
			Partition: merge.Partition{Column: "day", Pruning: merge.Immutable, Window: 90},
		}, after: "1=2.00 2=3.00 3=4.00"},
		{name: "upsert_ties", spec: merge.Spec{
			Mode:      merge.Upsert{Key: key[:1], Version: version[:1], IncomingWinsTies: true},
			Partition: merge.Partition{Column: "at", Unit: merge.Hour},
		}, after: "1=2.00 2=3.00 3=4.00"},
		{name: "upsert_partial", spec: merge.Spec{Mode: merge.Upsert{Key: key[:1]}}, partial: "doc", after: "1=2.00 2=3.00 3=4.00"},
		{name: "upsert_partial_versioned", spec: merge.Spec{
			Mode: merge.Upsert{Key: key[:1], Version: version[:1], HardDelete: "gone", IncomingWinsTies: true}, Partition: byDay,
		}, partial: "doc", after: "1=2.00 2=3.00"},
		{name: "raw", spec: merge.Spec{Mode: merge.Raw{}, Cursor: "at"}, after: "1=1.00 1=2.00 2=3.00 3=4.00"},
		{name: "history", spec: merge.Spec{Mode: merge.History{Key: key, Version: "at", Deleted: "gone"}, Partition: byDay}, after: "1=1.00 1=2.00 2=3.00"},
		{name: "history_tracked", spec: merge.Spec{Mode: merge.History{Key: key[:1], Version: "at", Track: []string{"seq"}}}, after: "1=1.00 2=3.00 3=4.00"},
		{name: "replace", spec: merge.Spec{Mode: merge.Replace{}}, after: "1=1.00 1=2.00 2=3.00 3=4.00"},
		{name: "overwrite", spec: merge.Spec{Mode: merge.Overwrite{}, Partition: byDay}, after: "1=1.00 1=2.00 2=3.00 3=4.00"},
	}
}

// build returns the fixture's builder, its batch and that batch's staged rows.
func (f fixture) build(dialect typemap.Dialect) (*loadsql.Builder, loadsql.Batch, []typemap.Row) {
	spec := f.spec
	spec.Dialect, spec.Target = dialect, merge.Name{Schema: "core", Table: "order"}
	spec.Schema = must(typemap.ParseSchema("id:int64,Group:string(8),amount:decimal(12,2),doc:json,day:date,at:timestamp,seq:int64,gone:bool"))
	if f.partial != "" {
		spec.Schema[spec.Schema.Index(f.partial)].Partial = true
	}
	b := must(loadsql.New(spec))
	stager := b.NewStager()
	var rows []typemap.Row
	for n, line := range []string{
		"1|a|1|{}|2026-03-01|2026-03-01T10:00:00Z|1|",
		"1|a|2|[]|2026-03-02|2026-03-01T11:00:00Z|1|",
		"2|b|3|||2026-03-01T11:00:00Z|1|false",
		"3|b|4|7|2026-03-09|2026-03-09T11:00:00Z|1|true",
	} {
		row := must(stager.Shape(parseRow(spec.Schema, line), int64(n)))
		rows = append(rows, must(row, stager.Count(row)))
	}
	return b, loadsql.Batch{Staging: b.StagingName("a1"), LoadID: `it's \ $$`, Now: today(), Summary: must(stager.Summary())}, rows
}

func parseRow(schema typemap.Schema, line string) typemap.Row {
	row := make(typemap.Row, len(schema))
	for i, text := range strings.Split(line, "|") {
		if text != "" {
			row[i] = must(schema[i].Type.Parse(text))
		}
	}
	return row
}

func ddl(b *loadsql.Builder, batch loadsql.Batch) []merge.Statement {
	if b.WritesTombstones(batch.Summary) {
		return append(b.Create(), b.CreateTombstones()...)
	}
	return b.Create()
}

func ledgerStatements(dialect typemap.Dialect, name merge.Name) (statements []merge.Statement) {
	const mark = `token:"a'b\\"`
	ledger := ledgersql.New(dialect, name.Catalog, name.Schema, name.Table)
	for _, sql := range ledger.Create(today(), sqltext.TableOptions{}, "") {
		statements = append(statements, merge.Statement{Step: merge.StepCreate, SQL: sql})
	}
	entry := ledgersql.Entry{
		Seq: 1, Kind: "load", LoadID: "it's", Attempt: "a1", Committed: today(), Watermark: mark, Counts: ledgersql.Counts{Read: 3, Stale: 3},
	}
	return append(statements,
		merge.Statement{Step: merge.StepHead, SQL: ledger.Advance(ledgersql.Head{}, ledgersql.Head{Seq: 1, Watermark: mark, State: `{"loads":1}`})},
		merge.Statement{Step: merge.StepEntry, SQL: ledger.Insert(entry)},
		merge.Statement{Step: merge.StepLedger, SQL: ledger.Read("it's")})
}

func checkGolden(t *testing.T, dialect typemap.Dialect, name string, statements []merge.Statement) {
	t.Helper()
	var got strings.Builder
	for _, s := range statements {
		fmt.Fprintf(&got, "-- %s\n%s;\n", s.Step, s.SQL)
	}
	path := filepath.Join("../../../merge/testdata", string(dialect), name+".sql")
	if *update {
		must(0, os.MkdirAll(filepath.Dir(path), 0o750))
		must(0, os.WriteFile(path, []byte(got.String()), 0o600))
	}
	if diff := cmp.Diff(string(must(os.ReadFile(path))), got.String()); diff != "" {
		t.Errorf("%s differs (go test ./internal/tests/merge -update rewrites it):\n%s", path, diff)
	}
}

func TestGolden(t *testing.T) {
	for _, dialect := range []typemap.Dialect{typemap.BigQuery, typemap.Snowflake, typemap.DuckDB} {
		for i, f := range fixtures() {
			b, batch, _ := f.build(dialect)
			checkGolden(t, dialect, f.name, append(ddl(b, batch), must(b.Preview(batch))...))
			if i == 0 {
				checkGolden(t, dialect, "ledger", ledgerStatements(dialect, b.LedgerName()))
			}
		}
	}
}

func TestARawBatchNeedsItsTime(t *testing.T) {
	b, batch, _ := fixture{spec: merge.Spec{Mode: merge.Raw{}}}.build(typemap.DuckDB)
	batch.Now = time.Time{}
	if _, err := b.Apply(batch); err == nil {
		t.Error("rows would be stamped with the year 1")
	}
}
