package bqanalyzer_test

import (
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/internal/e2e/bqanalyzer"
)

func TestAnalyze(t *testing.T) {
	analyzer, err := bqanalyzer.New()
	if err != nil {
		t.Fatal(err)
	}
	tables := map[string][]bqanalyzer.Column{"my-p.d.t": {
		{Name: "id", Type: "INT64"}, {Name: "f", Type: "FLOAT64"}, {Name: "j", Type: "JSON"}, {Name: "day", Type: "DATE"},
	}}
	const table = " `my-p`.d.t "
	want := bqanalyzer.Result{Columns: []bqanalyzer.Column{{Name: "x", Type: "FLOAT64"}}, Read: map[string][]string{"my-p.d.t": {"id", "f"}}}
	for range 100 {
		got, err := analyzer.Analyze("SELECT f AS x FROM"+table+"QUALIFY ROW_NUMBER() OVER (PARTITION BY id) = 1", tables)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		runtime.GC() // handles have finalizers
	}
	for _, sql := range []string{
		"SELECT j = j FROM" + table,
		"SELECT j IS DISTINCT FROM j FROM" + table,
		"SELECT ROW_NUMBER() OVER (PARTITION BY j) FROM" + table,
		"SELECT ROW_NUMBER() OVER (PARTITION BY f) FROM" + table,
		"SELECT nothing FROM" + table,
		"SELECT 1 AS group FROM" + table,
		"SELECT day < TIMESTAMP '2026-01-01' FROM" + table,
		"INSERT" + table + "(id) VALUES ('1')",
		"SELECT 1 FROM d.other",
	} {
		if _, err := analyzer.Analyze(sql, tables); err == nil {
			t.Errorf("it takes %s", sql)
		}
	}
}
