package landtest_test

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/runner"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

type line struct {
	SKU string `land:"sku"`
}

type receipt struct {
	ID     int64           `land:"id"`
	At     time.Time       `land:"at"`
	Amount string          `land:"amount,decimal(5,2)"`
	Doc    json.RawMessage `land:"doc"`
	Tags   []string        `land:"tags,array"`
	Lines  []line          `land:"lines,table"`
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPipelineRunsOnARecorder(t *testing.T) {
	for _, dialect := range []typemap.Dialect{typemap.BigQuery, typemap.Snowflake, typemap.DuckDB} {
		wh := landtest.NewRecorder(t, dialect)
		first := receipt{1, wh.Now().Add(-time.Hour), "1.50", json.RawMessage(`{"a":1}`), []string{"x"}, []line{{"tea"}}}
		second, bad := receipt{ID: 2, At: wh.Now(), Amount: "2"}, receipt{ID: 3, At: wh.Now(), Amount: "0.001"}
		sales, err := land.NewTable[receipt](wh, "sales", land.Options{
			Mode: merge.Upsert{Key: []string{"id"}}, Cursor: watermark.Cursor{Column: "at", Lookback: time.Minute},
			Rejects: land.RejectBudget{Rows: 1}, Audit: true, Bookkeeping: "ops",
		})
		check(t, err)
		extract := func(_ context.Context, since watermark.Mark) iter.Seq2[receipt, error] {
			if since.IsZero() {
				return land.Rows(first, first)
			}
			return land.Rows(second, bad)
		}
		nightly, err := runner.New("nightly", []runner.Step{
			runner.Load("sales", sales, extract), runner.Func("dbt", func(context.Context) error { return nil }),
		}, &runner.Options{Warehouse: wh})
		check(t, err)
		for _, id := range []string{"monday", "monday", "tuesday"} {
			report, err := nightly.Run(t.Context(), id)
			check(t, errors.Join(err, report.Steps[0].Result.Cleanup))
		}

		loads := wh.Loads("sales")
		if len(loads) != 2 || !loads[0].Since.IsZero() || loads[1].Since != watermark.Time(first.At.Add(-time.Minute)) ||
			loads[1].Watermark != watermark.Time(second.At) || loads[1].Rejected != 1 || loads[1].ID != "nightly/sales/tuesday" {
			t.Fatalf("%s: %+v", dialect, loads)
		}
		landtest.WantGiven(t, loads[0], first, first)
		landtest.WantGiven(t, loads[1], second)
		for _, change := range []func(*receipt){func(s *receipt) { s.Tags = nil }, func(s *receipt) { s.Lines = []line{{"pot"}} }, func(s *receipt) { s.Amount = "1.51" }} {
			other := first
			change(&other)
			if failuresOf(func(t testing.TB) { landtest.WantGiven(t, loads[0], first, other) }) == "" {
				t.Errorf("%s: %+v passed for %+v", dialect, other, first)
			}
		}
		if _, err := sales.Admin().Reset(t.Context()); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("a reset gave %v", err)
		}
	}
}

func TestARecorderKeepsFeedsTablesAndColumnsApart(t *testing.T) {
	wh := landtest.NewRecorder(t, typemap.BigQuery)
	visits, err := land.NewTable[Visit](wh, "visits", land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "count"}, Checkpoint: land.Checkpoint{Rows: 1}})
	check(t, err)
	var feeds sync.WaitGroup
	for _, feed := range []string{"eu", "us", "asia"} {
		feeds.Go(func() {
			if _, err := visits.Feed(feed).Load(t.Context(), land.Rows(Visit{feed, 1}, Visit{feed, 2}), &land.LoadOptions{LoadID: "x"}); err != nil {
				t.Error(err)
			}
		})
	}
	feeds.Wait()
	for _, load := range wh.Loads("visits") {
		feed := strings.Split(load.ID, "/")[1]
		landtest.WantGiven(t, load, Visit{feed, 1}, Visit{feed, 2})
	}

	files, err := land.NewTable[typemap.Row](wh, "files", land.Options{Infer: &land.Inference{}, Mode: merge.Append{}, Columns: []land.Rule{land.Drop("ssn")}})
	check(t, err)
	totals, err := land.NewTable[Visit](wh, "totals", land.Options{Mode: merge.Replace{}})
	check(t, err)
	for _, csv := range []string{"page,count,ssn\n00501,1,x\n", "page,count,ssn\n7,2,x\n"} {
		tx, err := land.Begin(t.Context(), nil, files, totals)
		check(t, err)
		check(t, errors.Join(files.In(tx).AddAll(source.Read(strings.NewReader(csv), nil, &source.Options{Format: source.CSV})), totals.In(tx).Add(Visit{"all", 1})))
		_, err = tx.Commit()
		check(t, err)
	}
	if len(wh.Loads("visits")) != 3 || len(wh.Loads("totals")) != 2 || wh.Loads("none") != nil {
		t.Fatalf("%+v and %+v", wh.Loads("visits"), wh.Loads("totals"))
	}
	landtest.WantGiven(t, wh.Loads("files")[1], Visit{"7", 2})
	if failuresOf(func(t testing.TB) { landtest.WantGiven(t, wh.Loads("files")[1], struct{ SSN string }{"x"}) }) == "" {
		t.Error("a dropped column was recorded")
	}
}

func TestARecorderSeedsEachFeed(t *testing.T) {
	table, err := land.NewTable[line](landtest.NewRecorder(t, typemap.BigQuery), "lines", land.Options{Mode: merge.Append{}})
	check(t, err)
	for _, feed := range []string{"eu", "us"} {
		_, err := table.Feed(feed).Seed(t.Context(), land.SeedSource[line]{
			Ranges: func(context.Context, watermark.Mark) iter.Seq2[line, error] { return land.Rows(line{"tea"}) },
		})
		check(t, err)
	}
}

func TestARecorderListsALoadThatHasNoColumnsYet(t *testing.T) {
	wh := landtest.NewRecorder(t, typemap.BigQuery)
	table, err := land.NewTable[typemap.Row](wh, "lines", land.Options{Mode: merge.Append{}, Infer: &land.Inference{}})
	check(t, err)
	_, err = table.Load(t.Context(), func(yield func(typemap.Row, error) bool) { yield(nil, watermark.Reached{Mark: watermark.Int(3)}) }, nil)
	check(t, err)
	loads := wh.Loads("lines")
	if len(loads) != 1 || loads[0].Watermark != watermark.Int(3) {
		t.Fatalf("got %+v", loads)
	}
	landtest.WantGiven[line](t, loads[0])
}
