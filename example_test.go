package landfall_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

type Order struct {
	ID        int64           `land:"order_id"`
	Amount    decimal.Decimal `land:"amount,decimal(12,2)"`
	UpdatedAt time.Time       `land:"updated_at"`
}

// Sync a table twice from a source that changes in between.
func Example() {
	ctx := context.Background()
	wh, err := duckdb.Open(ctx, "", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer wh.Close()

	orders, err := land.NewTable[Order](wh, "core.orders", land.Options{
		Mode:   merge.Upsert{Key: []string{"order_id"}, Version: []string{"updated_at"}},
		Cursor: watermark.Cursor{Column: "updated_at", Lookback: 5 * time.Minute},
	})
	if err != nil {
		log.Fatal(err)
	}

	noon := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	shop := []Order{{1, decimal.New(1999, -2), noon.Add(-time.Hour)}, {2, decimal.New(250, 0), noon}}
	changedSince := func(_ context.Context, since watermark.Mark) iter.Seq2[Order, error] {
		return land.Rows(slices.DeleteFunc(slices.Clone(shop), func(o Order) bool { return o.UpdatedAt.Before(since.Time()) })...)
	}
	for range 2 {
		res, err := orders.Sync(ctx, changedSince, nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%d inserted, %d updated, %d duplicate, up to %s\n", res.Inserted, res.Updated, res.Duplicate, res.Watermark)
		shop[0] = Order{1, decimal.New(1799, -2), noon.Add(time.Hour)}
	}
	// Output:
	// 2 inserted, 0 updated, 0 duplicate, up to time:2026-03-02T12:00:00Z
	// 0 inserted, 1 updated, 1 duplicate, up to time:2026-03-02T13:00:00Z
}
