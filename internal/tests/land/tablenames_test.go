package land_test

import (
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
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

func TestAnotherCaseOfATablesNameHidesNoFileAndNoFailure(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	p.opts.Audit = true
	p.load("1|1").inserted(1)
	p.warehouse.SetNow(p.warehouse.Now().Add(time.Minute))
	upper := must(land.NewTable[typemap.Row](p.warehouse, "T", p.opts))
	p.ended(upper.Load(t.Context(), lines("down"), nil)).failed(errSourceDown)
	equal(p, "has a failure", p.status().Failed, true)
	p.must(p.extract(upper.Stage, []string{"1|2"}).err)
	p.erase(1)
	equal(p, "files", p.files(), nil)
}
