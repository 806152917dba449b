package land_test

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// wantWholeTurns gives two tables a row and a signal for each of ten pages, and then dies.
func wantWholeTurns[T any](t *testing.T, orders *land.Table[tick], payments *land.Table[T]) {
	t.Helper()
	tx := must(land.Begin(t.Context(), nil, orders, payments))
	orders.In(tx).Since()
	payments.In(tx).Since()
	for page := range int64(10) {
		must(0, orders.In(tx).Add(tick{page}))
		orders.In(tx).Reached(watermark.Int(page + 1))
		file := strings.NewReader(fmt.Sprintf("n,rate\n%d,0.5\n", page))
		must(0, payments.In(tx).AddAll(payments.Read(file, &source.Options{Format: source.CSV})))
		payments.In(tx).Reached(watermark.Int(page + 1))
	}
	tx.Abort()
	if a, b := must(orders.Watermark(t.Context())), must(payments.Watermark(t.Context())); a != b || a.IsZero() {
		t.Errorf("orders are committed to %q, and payments to %q", a, b)
	}
}

func TestPartsEndBetweenWholeTurns(t *testing.T) {
	t.Parallel()
	type rated struct {
		N    int64   `land:"n"`
		Rate float32 `land:"rate"`
	}
	each(t, map[string][]merge.Check{"no check": nil, "MinRows": {merge.MinRows(2)}}, func(t *testing.T, checks []merge.Check) {
		wh := landtest.New(t, duckdb.InMemory)
		orders := func(name string) *land.Table[tick] {
			return must(land.NewTable[tick](wh, name, land.Options{Mode: merge.Append{}, Checkpoint: land.Checkpoint{Rows: 3, Every: time.Hour}, Checks: checks}))
		}
		wantWholeTurns(t, orders("a"), must(land.NewTable[rated](wh, "structs", land.Options{Mode: merge.Append{}})))
		wantWholeTurns(t, orders("b"), must(land.NewTable[typemap.Row](wh, "inferred", land.Options{Mode: merge.Append{}, Infer: &land.Inference{}})))
	})
}

func TestASecondSplitCannotChangeItsBudget(t *testing.T) {
	t.Parallel()
	table := must(land.NewTable[tick](landtest.New(t, duckdb.InMemory), "t", land.Options{Mode: merge.Append{}}))
	shards := land.ShardSource[tick]{Read: func(context.Context, land.Shard) iter.Seq2[tick, error] { return land.Rows(tick{1}) }}
	must(table.Split(t.Context(), 1, shards, &land.LoadOptions{LoadID: "x", Rejects: &land.RejectBudget{Rows: 100}}))
	_, err := table.Split(t.Context(), 1, shards, &land.LoadOptions{LoadID: "x"})
	wantErrorText(t, err, "Rejects")
}

func TestATxRefusesAScopeThatItDidNotBeginWith(t *testing.T) {
	t.Parallel()
	feed := must(land.NewTable[tick](landtest.New(t, duckdb.InMemory), "t", land.Options{Mode: merge.Append{}})).Feed("eu")
	tx := must(land.Begin(t.Context(), nil, feed))
	defer tx.Abort()
	wantErrorText(t, feed.Where("n", "1").In(tx).Add(tick{2}), "another feed or scope")
}
