package land_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func pageRow(page int64) typemap.Row {
	return typemap.Row{typemap.Int64Value(page), typemap.Int64Value(1)}
}

func followsPages(checkpoint land.Checkpoint) func(*land.Options) {
	return func(o *land.Options) { o.Cursor.Column, o.Checkpoint = "page", checkpoint }
}

func TestATxCommitsWholeWhileATablesRowsMayFollowFromAnothersRead(t *testing.T) {
	for name, c := range map[string]struct {
		options   func(*land.Options)
		asksSince bool
	}{
		"a cursor, and no Since": {options: followsPages(land.Checkpoint{})},
		"Since, and no position": {options: func(o *land.Options) { o.Mode = merge.Upsert{Key: []string{"page"}} }, asksSince: true},
	} {
		t.Run(name, func(t *testing.T) {
			wh := inMemory(t)
			orders, payments := appendOf(t, wh, "orders", followsPages(land.Checkpoint{Rows: 1})), appendOf(t, wh, "payments", c.options)
			run := func(last int64, crashes bool) []land.Result {
				tx := must(land.Begin(t.Context(), nil, orders, payments))
				defer tx.Abort()
				if c.asksSince {
					payments.In(tx).Since()
				}
				first := max(1, orders.In(tx).Since().Int())
				for id := first; id <= last; id++ {
					must(0, orders.In(tx).Add(pageRow(id)))
				}
				if crashes {
					return nil
				}
				for id := first; id <= last; id++ {
					must(0, payments.In(tx).Add(pageRow(1000+id)))
				}
				return must(tx.Commit())
			}
			run(1, false)
			run(6, true)
			if warnings := run(6, false)[1].Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "no Checkpoint") {
				t.Errorf("the warnings are %q", warnings)
			}
			wantText(t, wh, "SELECT count(*) FROM payments", "6")
		})
	}
}

func TestATxThatAsksNoBatchForItsSinceIsCutOnlyBetweenWholeTurns(t *testing.T) {
	wh := inMemory(t)
	options := followsPages(land.Checkpoint{Rows: 1})
	orders, payments := appendOf(t, wh, "orders", options), appendOf(t, wh, "payments", options)
	tx := must(land.Begin(t.Context(), nil, orders, payments))
	for _, pages := range [][]string{{"1|1", "2|1", "3|1"}, {"4|1", "5|1", "6|1"}} {
		must(0, orders.In(tx).AddAll(lines(pages...)))
		must(0, payments.In(tx).AddAll(lines(pages...)))
	}
	tx.Abort()
	wantText(t, wh, "SELECT (SELECT max(page) FROM orders) || ' ' || max(page) FROM payments", "3 3")
}

func TestATxOfPagesThatBeginWithATieMakesItsCheckpoints(t *testing.T) {
	each(t, map[string]func(*land.Options){"declared": func(*land.Options) {}, "inferred": infers}, func(t *testing.T, edit func(*land.Options)) {
		wh := inMemory(t)
		options := func(o *land.Options) { followsPages(land.Checkpoint{Rows: 2})(o); edit(o) }
		orders, payments := appendOf(t, wh, "orders", options), appendOf(t, wh, "payments", options)
		tx := must(land.Begin(t.Context(), nil, orders, payments))
		defer tx.Abort()
		orders.In(tx).Since()
		payments.In(tx).Since()
		for page := 1; page <= 4; page++ {
			for _, table := range []rowTable{orders, payments} {
				must(0, table.In(tx).AddAll(rowByRow(csvOf(fmt.Sprintf("page,n\n%d,1\n%d,2\n", page, page+1)))))
			}
		}
		wantText(t, wh, "SELECT count(*) FROM orders__ledger WHERE kind = 'checkpoint'", "3")
	})
}

func TestATurnThatCouldNotEndAPartIsNotTheNextTurn(t *testing.T) {
	wh := inMemory(t)
	options := func(o *land.Options) { followsPages(land.Checkpoint{Rows: 1})(o); o.Rejects.Fraction = 0.3 }
	orders, payments := appendOf(t, wh, "orders", options), appendOf(t, wh, "payments", options)
	tx := must(land.Begin(t.Context(), nil, orders, payments))
	must(0, orders.In(tx).AddAll(csvOf("page,n\n1,1\n1,bad\n")))
	must(0, payments.In(tx).AddAll(lines("1|1")))
	for _, pages := range [][]string{{"2|1", "3|1", "4|1"}, {"5|1", "6|1"}} {
		must(0, orders.In(tx).AddAll(lines(pages...)))
		must(0, payments.In(tx).AddAll(lines(pages...)))
	}
	tx.Abort()
	wantText(t, wh, "SELECT (SELECT max(page) FROM orders) || ' ' || max(page) FROM payments", "4 4")
}

func TestALateSignalTakesNoPositionPastATableThatHasNone(t *testing.T) {
	t.Parallel()
	wh, landed := inMemory(t), make(landings, 100)
	keyed := func(o *land.Options) { o.Mode = merge.Upsert{Key: []string{"page"}}; landed.watch(o) }
	orders, payments := appendOf(t, wh, "orders", keyed), appendOf(t, wh, "payments", keyed)
	tx := must(land.Begin(t.Context(), nil, orders, payments))
	defer tx.Abort()
	orders.In(tx).Since()
	payments.In(tx).Since()
	must(0, errors.Join(orders.In(tx).Add(pageRow(0)), payments.In(tx).Add(pageRow(0))))
	landed.await(1)
	wantErrorText(t, untilItFails(func(page int64) error {
		defer orders.In(tx).Reached(watermark.Int(page))
		return orders.In(tx).Add(pageRow(page))
	}), "could pass over")
	if mark := must(orders.Watermark(t.Context())); !mark.IsZero() {
		t.Errorf("the orders went on to %s", mark)
	}
}

func TestATxWarnsOfCheckpointsThatALateSinceHasCost(t *testing.T) {
	wh := inMemory(t)
	options := followsPages(land.Checkpoint{Rows: 1})
	orders, payments := appendOf(t, wh, "orders", options), appendOf(t, wh, "payments", options)
	tx := must(land.Begin(t.Context(), nil, orders, payments))
	for _, batch := range []*land.Batch[typemap.Row]{orders.In(tx), payments.In(tx)} {
		batch.Since()
		must(0, batch.AddAll(lines("1|1", "2|1", "3|1")))
	}
	if warnings := must(tx.Commit())[1].Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "before you add any rows") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestAZeroSignalIsNoPositionForATableThatFollowsAnothersRead(t *testing.T) {
	wh := inMemory(t)
	orders, payments := appendOf(t, wh, "orders", everyRows(1)), appendOf(t, wh, "payments", everyRows(0))
	crashed := must(land.Begin(t.Context(), nil, orders, payments))
	payments.In(crashed).Reached(orders.In(crashed).Since())
	must(0, orders.In(crashed).AddAll(lines("1|1", "@int:1")))
	crashed.Abort()

	retry := must(land.Begin(t.Context(), nil, orders, payments))
	defer retry.Abort()
	if since := orders.In(retry).Since(); !since.IsZero() {
		t.Errorf("a checkpoint took the orders to %s, without their payments", since)
	}
}

func TestAStreamWhoseRowsMayFollowFromAnothersReadSaysWhyItCannotCommit(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	quick := followsPages(land.Checkpoint{Every: time.Millisecond})
	orders, payments := appendOf(t, wh, "orders", quick), appendOf(t, wh, "payments", quick)
	tx := must(land.Begin(t.Context(), nil, orders, payments))
	defer tx.Abort()
	orders.In(tx).Since()
	err := untilItFails(func(id int64) error {
		return errors.Join(orders.In(tx).Add(pageRow(id)), payments.In(tx).Add(pageRow(id)))
	})
	wantErrorText(t, err, "ask each batch for its Since")
}

func TestPartsEndBetweenTurnsAfterOneThatWasTooLong(t *testing.T) {
	for _, every := range []time.Duration{0, time.Hour} {
		ctx, cancel := context.WithCancel(t.Context())
		wh := inMemory(t)
		options := followsPages(land.Checkpoint{Rows: 3, Every: every})
		orders, payments := appendOf(t, wh, "orders", options), appendOf(t, wh, "payments", options)
		tx := must(land.Begin(ctx, nil, orders, payments))
		for id := int64(1); id <= 20; id++ {
			_ = orders.In(tx).Add(pageRow(id)) // a stream that is cancelled takes no more
			if id == 19 && every > 0 {
				cancel()
			}
			for range map[bool]int{true: 4, false: 1}[id == 1] {
				_ = payments.In(tx).Add(pageRow(id))
			}
		}
		tx.Abort()
		cancel()
		wantText(t, wh, "SELECT (SELECT max(page) FROM orders) = max(page) AND max(page) > 15 FROM payments", "true")
	}
}

func TestARecorderHoldsShardsToTheRejectBudget(t *testing.T) {
	for _, budget := range []land.RejectBudget{{Fraction: 0.01}, {Rows: 1}} {
		table := appendOf(t, landtest.NewRecorder(t, typemap.DuckDB), "t", func(o *land.Options) { o.Rejects = budget })
		shards := land.ShardSource[typemap.Row]{Read: func(_ context.Context, shard land.Shard) rowSource {
			return mapRows(map[string]any{"page": shard.Index}, map[string]any{"page": fmt.Sprint("bad", shard.Index)})
		}}
		must(table.Split(t.Context(), 2, shards, &land.LoadOptions{LoadID: "x"}))
		must(table.StageShard(t.Context(), "x", 0, shards))
		must(table.StageShard(t.Context(), "x", 1, shards))
		if _, err := table.LoadStaged(t.Context(), "x"); !errors.Is(err, land.ErrTooManyRejects) {
			t.Errorf("under %+v: %v", budget, err)
		}
	}
}

func TestRedactReachesAFirstInferringLoadOfBadRows(t *testing.T) {
	for _, budget := range []land.RejectBudget{{}, {Rows: 9}} {
		table := appendOf(t, inMemory(t), "t", func(o *land.Options) {
			infers(o)
			o.Rejects = budget
			o.Redact = func(bad *typemap.RowError) { bad.Source, bad.Err = "", errors.New("redacted") }
		})
		_, err := table.Load(t.Context(), source.Read(strings.NewReader(`{"a":"hush",}`), nil, &source.Options{Format: source.JSON}), nil)
		if bad, ok := errors.AsType[*typemap.RowError](err); !ok || bad.Source != "" || !strings.Contains(err.Error(), "redacted") {
			t.Errorf("got %v, with %#v", err, bad)
		}
	}
}

func TestAnEmptyFirstSyncOfAnInferringTableKeepsItsPosition(t *testing.T) {
	table := appendOf(t, inMemory(t), "t", infers)
	must(table.Sync(t.Context(), func(context.Context, watermark.Mark) rowSource { return lines("@int:10") }, nil))
	if mark := must(table.Watermark(t.Context())); mark != watermark.Int(10) {
		t.Errorf("the watermark is %q", mark)
	}
}

func TestNoPartOfATxEndsAmidASecondPass(t *testing.T) {
	wh := inMemory(t)
	options := func(o *land.Options) { followsPages(land.Checkpoint{Rows: 3})(o); infers(o) }
	orders, payments := appendOf(t, wh, "orders", options), appendOf(t, wh, "payments", options)
	tx := must(land.Begin(t.Context(), nil, orders, payments))
	orders.In(tx).Since()
	payments.In(tx).Since()
	for _, page := range []string{"1\n", "2\n3\n4\n"} {
		must(0, orders.In(tx).AddAll(csvOf("page\n"+page)))
		must(0, payments.In(tx).AddAll(csvOf("page\n"+page)))
	}
	must(0, orders.In(tx).AddAll(csvOf("page\n4\n")))
	must(tx.Commit())
	wantText(t, wh, "SELECT count(*) FROM orders__ledger WHERE kind = 'checkpoint'", "0")
}

func TestAStreamThatIsCancelledCommitsNoFewerThanMinRows(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	table := appendOf(t, inMemory(t), "t", func(o *land.Options) {
		followsPages(land.Checkpoint{Every: time.Hour})(o)
		o.Checks = []merge.Check{merge.MinRows(5)}
	})
	_, err := table.Load(ctx, func(yield func(typemap.Row, error) bool) {
		yield(pageRow(1), nil)
		cancel()
	}, nil)
	if wantErrorText(t, err, "MinRows"); !errors.Is(err, land.ErrNotLanded) {
		t.Errorf("got %v", err)
	}
}
