package land_test

import (
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

// DuckDB takes a missing table whose name ends like a file's for that file.
func TestATableMayBeNamedAsAFileEnds(t *testing.T) {
	type row struct{ ID int64 }
	wh := inMemory(t)
	for _, name := range []string{"csv", "raw.tsv", "json", "JSONL", "parquet", "csv.gz", "xlsx", "db", "duckdb"} {
		table := must(land.NewTable[row](wh, name, land.Options{Mode: merge.Upsert{Key: []string{"ID"}}}))
		for _, want := range []int64{1, 0} {
			if result, err := table.Load(t.Context(), land.Rows(row{1}), nil); err != nil || result.Inserted != want {
				t.Errorf("%s: inserted %d, want %d: %v", name, result.Inserted, want, err)
			}
		}
	}
}
