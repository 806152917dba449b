package audittable_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/sql/audittable"
	"github.com/landfall/landfall/typemap"
)

func TestALongLoadIsWrittenInPartsWithItsRunLast(t *testing.T) {
	tables := audittable.In(typemap.BigQuery, "p", "d")
	var rows []int64
	for _, transaction := range tables.Insert(0, audit.Load{Statements: make([]audit.Statement, 150)}) {
		for _, statement := range transaction {
			rows = append(rows, statement.Affects)
		}
	}
	if diff := cmp.Diff([]int64{100, 50, 1}, rows); diff != "" {
		t.Error(diff)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	tables := audittable.In(typemap.DuckDB, "", "")
	row := make(typemap.Row, len(tables.Runs.Schema))
	row[tables.Runs.Schema.Index("format")] = typemap.Int64Value(2)
	if _, err := tables.Decode([]typemap.Row{row}, nil); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}
