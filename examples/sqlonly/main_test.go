package main

import (
	"strings"
	"testing"

	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/typemap"
)

func TestTheSQLKeepsTheNewestRows(t *testing.T) {
	setUp, apply, err := statements(typemap.DuckDB)
	if err != nil {
		t.Fatal(err)
	}
	wh, err := duckdb.InMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = wh.Close() })
	for _, batch := range []string{
		`(1, 10, '2026-03-01', false, 1), (1, 12, '2026-03-03', false, 2), (2, NULL, '2026-03-02', true, 3)`,
		`(1, 11, '2026-03-02', false, 1), (2, 20, '2026-03-01', false, 2), (3, 30, '2026-03-01', false, 3)`,
	} {
		fill := "DELETE FROM core.orders_staging; INSERT INTO core.orders_staging VALUES " + batch + ";"
		if _, err := wh.DB().Exec(script(setUp) + fill + script(apply)); err != nil {
			t.Fatal(err)
		}
	}
	type order struct {
		ID     int64 `land:"order_id"`
		Amount string
	}
	landtest.WantRows(t, wh, "core.orders", order{1, "12"}, order{3, "30"})
}

func TestDialects(t *testing.T) {
	for dialect, want := range map[typemap.Dialect]string{typemap.BigQuery: "MERGE INTO `core`.`orders`", typemap.Snowflake: `MERGE INTO "CORE"."ORDERS"`} {
		if _, apply, err := statements(dialect); err != nil || !strings.Contains(script(apply), want) {
			t.Errorf("%s: got %v and:\n%s", dialect, err, script(apply))
		}
	}
	if _, _, err := statements("oracle"); err == nil {
		t.Error("an unknown dialect gave no error")
	}
}
