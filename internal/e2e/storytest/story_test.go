// Package storytest tells a table's first month in production, through the operator's
// command line, on each warehouse.
package storytest

import (
	"context"
	"fmt"
	"iter"
	"os"
	"strings"
	"testing"
	"time"

	bqclient "cloud.google.com/go/bigquery"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/e2e/bqdouble"
	"github.com/landfall/landfall/internal/e2e/sfdouble"
	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/bigquery"
	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/reconcile"
	"github.com/landfall/landfall/land/snowflake"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func TestMain(m *testing.M) {
	sfdouble.Isolate()
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestStory(t *testing.T) {
	t.Run("DuckDB", func(t *testing.T) { tell(t, must(duckdb.Open(t.Context(), "", nil))) })
	t.Run("BigQuery", func(t *testing.T) {
		double := bqdouble.Start(t, map[string]bqdouble.Dataset{"core": {}})
		tell(t, must(bigquery.Open(t.Context(), bigquery.Options{
			Project: bqdouble.Project, Location: bqdouble.Location, Dataset: "core", StagingURL: "gs://" + bqdouble.Bucket,
			Clients: bigquery.Clients{BigQuery: must(bqclient.NewClient(t.Context(), bqdouble.Project, double.ClientOptions()...)), Storage: double.Storage.Client(t)},
		})))
	})
	t.Run("Snowflake", func(t *testing.T) {
		tell(t, must(snowflake.Open(t.Context(), snowflake.Options{DSN: sfdouble.Start(t).DSN(), Stage: "loads"})))
	})
}

type order struct {
	ID      int64           `land:"id"`
	Amount  decimal.Decimal `land:"amount,decimal(12,2)"`
	Changed time.Time       `land:"changed"`
}

// shop is the source: one order for each day of 2026 so far.
type shop struct {
	days int
	// inCents is a bug in the extractor.
	inCents bool
}

func (s *shop) between(_ context.Context, from, until watermark.Mark) iter.Seq2[order, error] {
	var rows []order
	for day := range s.days {
		o := order{int64(day), decimal.New(int64(1000+day), -2), time.Date(2026, 1, 1+day, 12, 0, 0, 0, time.UTC)}
		if s.inCents {
			o.Amount = o.Amount.Shift(2)
		}
		if at := watermark.Time(o.Changed); !at.Before(from) && (until.IsZero() || at.Before(until)) {
			rows = append(rows, o)
		}
	}
	return land.Rows(rows...)
}

func (s *shop) since(ctx context.Context, mark watermark.Mark) iter.Seq2[order, error] {
	return s.between(ctx, mark, watermark.Mark{})
}

// oldPipeline made the table, with a column of its own, and lost all of February.
func oldPipeline(ctx context.Context, wh land.Warehouse, name merge.Name, source *shop) {
	sql := sqltext.Syntax{Dialect: wh.Dialect()}
	var columns, rows []string
	for _, c := range must(typemap.ParseSchema("id:int64,amount:decimal(12,2),changed:timestamp,job:string")) {
		columns = append(columns, c.Name+" "+sql.Type(c.Type))
	}
	for o := range source.since(ctx, watermark.Mark{}) {
		if o.Changed.Month() != time.February {
			rows = append(rows, fmt.Sprintf("(%d, %s, %s, 'old')", o.ID, sql.Literal(typemap.DecimalValue(o.Amount)), sql.Literal(typemap.TimestampValue(o.Changed))))
		}
	}
	table := sql.Path(name.Catalog, name.Schema, name.Table)
	must(0, session.With(ctx, "old", wh.Connect, func(s driver.Session) error {
		must(0, s.Exec(ctx, merge.Statement{SQL: "CREATE TABLE " + table + " (" + strings.Join(columns, ", ") + ")" + sqltext.When(sql.DeclaresPartitions(), " PARTITION BY DATE(changed)")}))
		return s.Exec(ctx, merge.Statement{SQL: "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ")})
	}))
}

func tell(t *testing.T, wh land.Warehouse) {
	ctx, source := t.Context(), &shop{days: 70}
	defer func() { must(0, wh.Close()) }()
	orders := must(land.NewTable[order](wh, "orders", land.Options{
		Mode: merge.Upsert{Key: []string{"id"}, Version: []string{"changed"}}, Partition: merge.ByDay("changed"),
		Cursor: watermark.Cursor{Column: "changed"}, Audit: true,
	}))
	oldPipeline(ctx, wh, orders.Definition().Target, source)

	do := func(command string, code int, want string) {
		t.Helper()
		var output strings.Builder
		got := cli.Run(ctx, strings.Fields(command), cli.Options{Name: "shop", Stdout: &output, Stderr: &output, Tables: []cli.Entry{
			cli.Table[order]{Table: orders, Extract: source.since, Between: source.between},
		}})
		t.Logf("$ shop %s\n%s", command, &output)
		if got != code || !strings.Contains(strings.Join(strings.Fields(output.String()), " "), want) {
			t.Fatalf("got exit code %d, want %d and %q", got, code, want)
		}
	}
	// The source is compared from a warehouse of its own.
	differ := func(want int64) {
		t.Helper()
		home := must(duckdb.Open(ctx, "", nil))
		defer func() { must(0, home.Close()) }()
		must(must(land.NewTable[order](home, "truth", land.Options{Mode: merge.Replace{}})).Sync(ctx, (&shop{days: source.days}).since, nil))
		report := must(reconcile.Tables(ctx, reconcile.Side{Warehouse: home, Table: "truth"}, reconcile.Side{Warehouse: wh, Table: "orders"},
			reconcile.Options{Schema: orders.Schema(), Key: []string{"id"}, Day: "changed"}))
		if t.Logf("reconcile: %d keys differ", report.DifferentKeys); report.DifferentKeys != want || report.Equal() != (want == 0) {
			t.Fatalf("want %d:\n%s", want, report)
		}
	}

	do("preflight", cli.ExitOK, "warning schema column")
	do("adopt orders", cli.ExitUnconfirmed, "would move the watermark from none to time:2026-03-11T12:00:00Z")
	do("adopt orders -yes", cli.ExitOK, "moved the watermark")
	source.days += 2
	do("run -id monday", cli.ExitOK, "orders done 3 2 0 0 1")

	source.days, source.inCents = source.days+3, true
	do("run -id tuesday", cli.ExitOK, "orders done 4 3 0 0 1")
	differ(28 + 3)
	source.inCents = false
	do("run orders -repair -from 2026-03-13 -until 2026-03-17", cli.ExitUnconfirmed, "3 updated")
	do("run orders -repair -from 2026-03-13 -until 2026-03-17 -yes", cli.ExitOK, "orders done 4 0 3 0 1")
	differ(28)

	do("run orders -from 2026-02-01 -until 2026-03-01", cli.ExitOK, "orders done 28 28")
	do("status", cli.ExitOK, "time:2026-03-16T12:00:00Z")
	do("history orders", cli.ExitOK, "adopt")
	differ(0)
}
