package source_test

import (
	"bytes"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/landfall/landfall/internal/data/parquetread"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

// parquetSeeds returns the files that internal/e2e/parquettest/seeds.py wrote, by name. Each has one column, x.
func parquetSeeds(t testing.TB) map[string][]byte {
	seeds := map[string][]byte{}
	for _, path := range must(filepath.Glob("testdata/parquet/*.parquet")) {
		seeds[filepath.Base(path)] = must(os.ReadFile(path))
	}
	if len(seeds) == 0 {
		t.Fatal("there are no seeds")
	}
	return seeds
}

func parquetRows(file []byte, schema typemap.Schema) iter.Seq2[typemap.Row, error] {
	return source.Read(bytes.NewReader(file), schema, &source.Options{Format: source.Parquet})
}

// A seed that is refused early would keep the fuzzer from the code behind it.
func TestEachParquetSeedIsReadToItsEnd(t *testing.T) {
	for name, file := range parquetSeeds(t) {
		schema, err := land.InferSchema(t.Context(), parquetRows(file, nil), land.Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		values := 0
		for row, err := range parquetRows(file, schema) {
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if !row[0].IsNull() {
				values++
			}
		}
		if values == 0 {
			t.Errorf("%s gave no value", name)
		}
	}
}

func FuzzParquet(f *testing.F) {
	const (
		mostRows = 10_000 // or the fuzzer spends its time on long runs of one value
		// mostMemory is far over what so few rows need, and under the limit for one page.
		mostMemory = 256 << 20
	)
	for _, file := range parquetSeeds(f) {
		f.Add(file)
	}
	asJSON := must(typemap.ParseSchema("x:json"))
	f.Fuzz(func(t *testing.T, file []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		opened, err := parquetread.Open(bytes.NewReader(file), int64(len(file)))
		if err == nil && opened.Unread() <= mostRows {
			wantEachRowOrAnError(t, file, asJSON, opened.Unread())
			if inferred, err := land.InferSchema(t.Context(), parquetRows(file, nil), land.Options{}); err == nil {
				wantEachRowOrAnError(t, file, inferred, opened.Unread())
			}
		}
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > mostMemory {
			t.Errorf("a file of %d bytes took %d MiB", len(file), used>>20)
		}
	})
}

func wantEachRowOrAnError(t *testing.T, file []byte, schema typemap.Schema, want int64) {
	var got int64
	for row, err := range parquetRows(file, schema) {
		if _, isBadRow := err.(*typemap.RowError); err != nil && !isBadRow {
			return
		}
		got++
		if err == nil && len(row) != len(schema) {
			t.Fatalf("a row has %d values for %d columns", len(row), len(schema))
		}
	}
	if got != want {
		t.Errorf("%d of %d rows came, with no error", got, want)
	}
}
