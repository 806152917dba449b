package land_test

import (
	"context"
	"iter"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// quietAfter yields one row, and then waits.
func quietAfter(wait func(context.Context)) land.Extract[typemap.Row] {
	return func(ctx context.Context, _ watermark.Mark) iter.Seq2[typemap.Row, error] {
		return func(yield func(typemap.Row, error) bool) {
			if yield(parseLine("1|1")) {
				wait(ctx)
			}
		}
	}
}

func TestABatchWithNoSignalCommitsByItsTimerIfItsRowsHaveAKey(t *testing.T) {
	t.Parallel()
	each(t, map[string]func(*land.Options){"declared": func(*land.Options) {}, "inferred": infers}, func(t *testing.T, edit func(*land.Options)) {
		wh, landed := inMemory(t), make(landings, 100)
		batch := must(appendOf(t, wh, "events", func(o *land.Options) {
			o.Mode = merge.Upsert{Key: []string{"page"}}
			edit(o)
			landed.watch(o)
		}).Begin(t.Context(), nil))
		defer batch.Abort()
		for page := range 2 {
			must(0, batch.AddAll(mapRows(map[string]any{"page": page, "n": 1})))
			landed.await(1)
		}
		wantText(t, wh, "SELECT count(*) FROM events", "2")
	})
}

func TestAStreamWithNoSignalCommitsRowsThatHaveAKey(t *testing.T) {
	t.Parallel()
	wh, landed := inMemory(t), make(landings, 100)
	table := appendOf(t, wh, "events", func(o *land.Options) { o.Mode = merge.Upsert{Key: []string{"page"}}; landed.watch(o) })
	must(table.Sync(t.Context(), quietAfter(func(context.Context) { landed.await(1) }), nil))
	wantText(t, wh, "SELECT string_agg(kind ORDER BY seq) FROM events__ledger WHERE slot = 1", "checkpoint,load")
}

func TestAStreamWithNoSignalFailsIfItsRowsWouldBeDoubled(t *testing.T) {
	t.Parallel()
	table := appendOf(t, inMemory(t), "events", make(landings, 100).watch)
	_, err := table.Sync(t.Context(), quietAfter(func(ctx context.Context) { <-ctx.Done() }), nil)
	wantErrorText(t, err, "yield watermark.Reached")
	result := must(table.Sync(t.Context(), quietAfter(func(context.Context) {}), &land.LoadOptions{Checkpoint: new(land.Checkpoint)}))
	if result.Inserted != 1 {
		t.Errorf("with no checkpoints it inserted %d rows", result.Inserted)
	}
}

// untilItFails adds rows to a stream until that gives an error.
func untilItFails(add func(page int64) error) (err error) {
	for page := int64(1); err == nil; page++ {
		err = add(page)
		time.Sleep(5 * time.Millisecond)
	}
	return err
}

func TestABatchWithNoSignalCommitsNoRowThatARestartWouldDouble(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	batch := must(appendOf(t, wh, "events", make(landings, 100).watch).Begin(t.Context(), nil))
	defer batch.Abort()
	wantErrorText(t, untilItFails(func(page int64) error { return batch.Add(pageRow(page)) }), "would be doubled")
	wantText(t, wh, "SELECT count(*) FROM information_schema.tables WHERE table_name = 'events'", "0")
}

func TestAStreamOfSeveralTablesCommitsNothingWhileOneHasNoPosition(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	orders := appendOf(t, wh, "orders", followsPages(land.Checkpoint{Every: time.Millisecond}))
	payments := appendOf(t, wh, "payments", func(o *land.Options) { o.Mode = merge.Upsert{Key: []string{"page"}} })
	tx := must(land.Begin(t.Context(), nil, orders, payments))
	defer tx.Abort()
	orders.In(tx).Since()
	payments.In(tx).Since()
	wantErrorText(t, untilItFails(func(page int64) error { return orders.In(tx).Add(pageRow(page)) }), "could pass over")
	wantText(t, wh, "SELECT count(*) FROM information_schema.tables WHERE table_name = 'orders'", "0")
}
