package landtest_test

import (
	"context"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

type Visit struct {
	Page  string `land:"page"`
	Count int64  `land:"count"`
}

// landVisits is the pipeline under test.
func landVisits(ctx context.Context, wh land.Warehouse, loadID string) error {
	visits, err := land.NewTable[Visit](wh, "visits", land.Options{Mode: merge.Append{}})
	if err != nil {
		return err
	}
	_, err = visits.Load(ctx, land.Rows(Visit{"/", 7}, Visit{"/about", 2}), &land.LoadOptions{LoadID: loadID})
	return err
}

func Example() {
	runTest(func(t testing.TB) {
		wh := landtest.New(t, duckdb.InMemory)
		if err := landVisits(t.Context(), wh, "monday"); err != nil {
			t.Fatal(err)
		}
		landtest.WantRows(t, wh, "visits", Visit{"/about", 2}, Visit{"/", 7})
	})
	// Output: PASS
}

// An append under a new load ID for each try is doubled by a retry.
func Example_crashAndRetry() {
	for _, loadID := range []string{"", "monday"} {
		runTest(func(t testing.TB) {
			landtest.CrashAndRetry(t, duckdb.InMemory, func(ctx context.Context, wh land.Warehouse) error {
				return landVisits(ctx, wh, loadID)
			})
		})
	}
	// Output:
	// after a crash at call 14 (commit head apply entry) and a retry, table memory.main.visits differs (-undisturbed +retried):
	// PASS
}

// With no cgo and no account, a test can still check rows and pin the SQL.
func Example_offline() {
	runTest(func(t testing.TB) {
		wh := landtest.New(t, landtest.Offline(typemap.BigQuery))
		visits, err := land.NewTable[Visit](wh, "visits", land.Options{Mode: merge.Append{}})
		if err != nil {
			t.Fatal(err)
		}
		landtest.WantSQL(t, "testdata/visits.sql", visits, Visit{"/", 7})
	})
	// Output: PASS
}
