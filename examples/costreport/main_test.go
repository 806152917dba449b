package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall/landfall/audit/report"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func produce(t *testing.T, file string, args ...string) string {
	path := filepath.Join(t.TempDir(), file)
	must(0, run(t.Context(), append(args, "-out", path), nil))
	return string(must(os.ReadFile(path)))
}

func TestDemoSaysSoAndShowsEachSymptom(t *testing.T) {
	for _, file := range []string{"r.html", "r.json", "r.txt"} {
		content := produce(t, file, "-demo")
		for _, want := range []string{"generated data", "failed", "overdue", "stopped pruning", "cost jump", "volume drop"} {
			if !strings.Contains(content, want) {
				t.Errorf("%s lacks %q", file, want)
			}
		}
	}
}

func TestRealAuditTables(t *testing.T) {
	type row struct {
		ID int64 `land:"id"`
	}
	db := filepath.Join(t.TempDir(), "shop.duckdb")
	wh := must(duckdb.Open(t.Context(), db, nil))
	for _, name := range []string{"orders", "core.<b>"} {
		table := must(land.NewTable[row](wh, name, land.Options{Mode: merge.Append{}, Audit: true}))
		must(table.Load(t.Context(), land.Rows(row{1}, row{2}), nil))
		_, _ = table.Load(t.Context(), func(yield func(row, error) bool) { yield(row{}, errors.New("<script>\x1b")) }, nil)
	}
	must(0, wh.Close())

	var r report.Report
	must(0, json.Unmarshal([]byte(produce(t, "r.json", "-db", db)), &r))
	if r.Total.Committed != 2 || r.Total.Failed != 2 || r.Total.Rows != 4 || len(r.Tables) != 2 || len(r.Findings) != 2 {
		t.Errorf("got %+v", r)
	}
	page := produce(t, "r.html", "-db", db)
	if strings.Contains(page, "<script>") || strings.Contains(page, "core.<b>") || strings.Contains(page, "Billed") || strings.Contains(page, "generated") {
		t.Errorf("the page has markup from the data, or invented figures:\n%s", page)
	}
	if text := produce(t, "r.txt", "-db", db); strings.Contains(text, "\x1b") {
		t.Errorf("the text steers the terminal: %q", text)
	}
	if err := run(t.Context(), []string{"-db", db, "-out", db}, nil); err == nil {
		t.Error("the database was overwritten")
	}
}

func TestMissingDatabaseIsNotCreated(t *testing.T) {
	db := filepath.Join(t.TempDir(), "typo.duckdb")
	err := run(t.Context(), []string{"-db", db}, nil)
	if _, statErr := os.Stat(db); !errors.Is(err, os.ErrNotExist) || statErr == nil {
		t.Errorf("got %v, and %v from the file", err, statErr)
	}
}
