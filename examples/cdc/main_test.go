package main

import (
	"context"
	"slices"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
)

type account struct {
	ID   int64 `land:"account_id"`
	Plan string
}

type interval struct {
	ID   int64 `land:"account_id"`
	Plan string
	From int64  `land:"_valid_from"`
	To   *int64 `land:"_valid_to"`
}

func TestOrderAndBatchingDoNotMatter(t *testing.T) {
	reversed := demoStream()
	slices.Reverse(reversed)
	for _, events := range []stream{demoStream(), reversed} {
		wh := landtest.New(t, duckdb.InMemory)
		for _, arrived := range []int{3, 4, len(events), len(events)} {
			if _, err := landChanges(t.Context(), wh, "accounts", events[:arrived].read); err != nil {
				t.Fatal(err)
			}
		}
		landtest.WantRows(t, wh, "accounts", account{1, "enterprise"}, account{3, "team"})
		landtest.WantRows(t, wh, "accounts_history",
			interval{1, "free", 10, new(int64(30))}, interval{1, "team", 30, new(int64(40))}, interval{1, "enterprise", 40, nil},
			interval{2, "free", 20, new(int64(50))}, interval{3, "team", 60, nil})
	}
}

func TestCrashes(t *testing.T) {
	landtest.CrashAndRetry(t, duckdb.InMemory, func(ctx context.Context, wh land.Warehouse) error {
		_, err := landChanges(ctx, wh, "accounts", demoStream().read)
		return err
	})
}
