package duckdb_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
)

type order struct {
	ID      int64  `land:"id"`
	Version int64  `land:"v"`
	Note    string `land:"note"`
}

func byVersion() land.Options {
	return land.Options{Mode: merge.Upsert{Key: []string{"id"}, Version: []string{"v"}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func open(t *testing.T, path string, opts *duckdb.Options) *duckdb.Warehouse {
	t.Helper()
	w, err := duckdb.Open(t.Context(), path, opts)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

func newTable[T any](t *testing.T, w land.Warehouse, name string, opts land.Options) *land.Table[T] {
	t.Helper()
	table, err := land.NewTable[T](w, name, opts)
	must(t, err)
	return table
}

func load[T any](t *testing.T, table *land.Table[T], loadID string, rows ...T) land.Result {
	t.Helper()
	result, err := table.Load(t.Context(), land.Rows(rows...), &land.LoadOptions{LoadID: loadID})
	must(t, err)
	must(t, result.Cleanup)
	return result
}

func exec(t *testing.T, w *duckdb.Warehouse, sql string) {
	t.Helper()
	_, err := w.DB().ExecContext(t.Context(), sql)
	must(t, err)
}

// column reads one column of text, past the code under test.
func column(t *testing.T, w *duckdb.Warehouse, sql string) (cells []string) {
	t.Helper()
	rows, err := w.DB().QueryContext(t.Context(), sql)
	must(t, err)
	defer func() { must(t, rows.Close()) }()
	for rows.Next() {
		var cell string
		must(t, rows.Scan(&cell))
		cells = append(cells, cell)
	}
	must(t, rows.Err())
	return cells
}
