package land_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// landings counts the rows of a stream's checkpoints, so that its source can stay quiet until some have landed.
type landings chan int64

func (l landings) watch(o *land.Options) {
	o.Checkpoint.Every = time.Millisecond
	o.Observe = func(_ context.Context, record audit.Load) {
		if record.Kind == merge.KindCheckpoint {
			l <- record.Read
		}
	}
}

func (l landings) await(rows int64) {
	for rows > 0 {
		rows -= <-l
	}
}

func TestAStreamInfersTheColumnsOfEachBatch(t *testing.T) {
	for name, edit := range map[string]func(*land.Options){
		"an upsert":             func(o *land.Options) { o.Mode, o.Cursor.Column = merge.Upsert{Key: []string{"page"}}, "page" },
		"an append by row hash": func(o *land.Options) { o.Cursor.Column = "page" },
		"an append by signals":  func(*land.Options) {},
	} {
		t.Run(name, func(t *testing.T) {
			wh, landed := inMemory(t), make(landings, 100)
			table := appendOf(t, wh, "events", func(o *land.Options) { infers(o); landed.watch(o); edit(o) })
			batch := must(table.Begin(t.Context(), nil))
			defer batch.Abort()
			batch.Reached(watermark.Int(0))
			for page, row := range []map[string]any{{"n": 1, "late": nil}, {"n": 2.5, "tag": "x"}, {"late": true}} {
				row["page"] = page + 1
				must(0, batch.AddAll(mapRows(row)))
				batch.Reached(watermark.Int(int64(page + 1)))
				landed.await(1)
			}
			result := must(batch.Commit())
			wantText(t, wh, "SELECT string_agg(concat_ws('|', page, n::DOUBLE, tag, late), ' ' ORDER BY page) FROM events", "1|1.0 2|2.5|x 3|true")
			if got := strings.Join(result.SchemaChanges, "; "); result.Inserted != 3 || got != "widened n to decimal(38,18); added tag string; added late bool" {
				t.Errorf("it inserted %d rows, with the changes %s", result.Inserted, got)
			}
		})
	}
}

func TestNewColumnsAmidRowsThatTieLoseNone(t *testing.T) {
	wh, landed := inMemory(t), make(landings, 100)
	table := appendOf(t, wh, "events", func(o *land.Options) { infers(o); landed.watch(o); o.Cursor.Column = "page" })
	first, second := map[string]any{"page": 1}, map[string]any{"page": 1, "tag": "x"}
	batch := must(table.Begin(t.Context(), nil))
	must(0, batch.AddAll(mapRows(first)))
	landed.await(1)
	_ = batch.AddAll(mapRows(second)) // any error comes again
	if _, err := batch.Commit(); !errors.Is(err, land.ErrConflict) {
		t.Fatalf("got %v, want a conflict", err)
	}
	must(table.Load(t.Context(), mapRows(first, second), &land.LoadOptions{Checkpoint: new(land.Checkpoint)}))
	wantText(t, wh, "SELECT count(*) FROM events", "2")
}

func TestATxIsAStream(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	wh, landed := inMemory(t), make(landings, 100)
	a, b := appendOf(t, wh, "a", landed.watch), appendOf(t, wh, "b", func(o *land.Options) { infers(o); landed.watch(o) })
	tx := must(land.Begin(ctx, nil, a, b))
	defer tx.Abort()
	turn := func(page int, rows ...map[string]any) {
		_ = a.In(tx).AddAll(lines(fmt.Sprint(page, "|1"))) // any error comes again
		_ = b.In(tx).AddAll(mapRows(rows...))
		a.In(tx).Reached(watermark.Int(int64(page)))
		b.In(tx).Reached(watermark.Int(int64(page)))
	}
	turn(1)
	landed.await(1)
	turn(2, map[string]any{"page": 2})
	landed.await(2)
	cancel()
	results, err := tx.Commit()
	if !errors.Is(err, context.Canceled) || errors.Is(err, land.ErrNotLanded) || results[0].Outcome != audit.Stopped {
		t.Errorf("it ended as %s, with %v", results[0].Outcome, err)
	}
	if got := countRows(t, wh, "a") + ", " + countRows(t, wh, "b"); got != "1:1 2:1, 2:1" {
		t.Errorf("the tables hold %s", got)
	}
}

func TestAQuietStartDoesNotJudgeTheChecksOfColumnsToCome(t *testing.T) {
	wh, landed := inMemory(t), make(landings, 100)
	table := appendOf(t, wh, "events", func(o *land.Options) {
		o.Infer, o.Contract.AddColumns, o.Checks = new(land.Inference), true, []merge.Check{merge.NotNull("tag")}
		landed.watch(o)
	})
	batch := must(table.Begin(t.Context(), nil))
	defer batch.Abort()
	batch.Moved(watermark.Moved{To: map[string]watermark.Mark{"p": watermark.Int(1)}})
	<-landed
	_ = batch.AddAll(mapRows(map[string]any{"page": 1, "tag": "x"}, map[string]any{"page": 2})) // any error comes again
	batch.Moved(watermark.Moved{From: map[string]watermark.Mark{"p": watermark.Int(1)}, To: map[string]watermark.Mark{"p": watermark.Int(2)}})
	if _, err := batch.Commit(); !errors.As(err, new(*land.CheckError)) {
		t.Errorf("got %v, want the check to fail on the row with no tag", err)
	}
}

func TestABusyStreamTakesANewColumnAmidRowsThatTie(t *testing.T) {
	wh := inMemory(t)
	table := appendOf(t, wh, "a", func(o *land.Options) {
		infers(o)
		o.Cursor.Column, o.Checkpoint = "page", land.Checkpoint{Rows: 1, Every: time.Hour}
	})
	must(table.Load(t.Context(), csvRows("page,n\n1,\n1,\n1,5\n2,1\n2,1.5\n3,1\n"), nil))
	if got := countRows(t, wh, "a"); got != "1:3 2:2 3:1" {
		t.Errorf("the table holds %s", got)
	}
}

func TestACancelledTxEndsItsTurn(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	wh := inMemory(t)
	stream := func(o *land.Options) { o.Cursor.Column, o.Checkpoint.Every = "page", time.Hour }
	a, b := appendOf(t, wh, "a", stream), appendOf(t, wh, "b", stream)
	tx := must(land.Begin(ctx, nil, a, b))
	defer tx.Abort()
	var err error
	for page := 1; page < 10 && err == nil; page++ {
		err = a.In(tx).AddAll(lines(fmt.Sprint(page, "|1")))
		if page == 3 {
			cancel()
		}
		err = errors.Join(err, b.In(tx).AddAll(lines(fmt.Sprint(page, "|1"), fmt.Sprint(page, "|2"))))
	}
	if got := countRows(t, wh, "a") + ", " + countRows(t, wh, "b"); !errors.Is(err, context.Canceled) || got != "1:1 2:1 3:1, 1:2 2:2 3:2" {
		t.Errorf("it ended with %v, and the tables hold %s", err, got)
	}
}

func TestAnInferringStreamThatNeedsNoSignalStopsAtOnce(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	table := appendOf(t, inMemory(t), "a", func(o *land.Options) {
		infers(o)
		o.Mode, o.Checkpoint.Every = merge.Upsert{Key: []string{"page"}, Version: []string{"n"}}, time.Hour
	})
	batch := must(table.Begin(ctx, nil))
	defer batch.Abort()
	cancel()
	err := batch.AddAll(mapRows(map[string]any{"page": 1, "n": 1}, map[string]any{"page": 2, "n": 1}))
	if result, _ := batch.Commit(); !errors.Is(err, context.Canceled) || result.Inserted != 1 || result.Outcome != audit.Stopped {
		t.Errorf("it ended as %s after %d rows, with %v", result.Outcome, result.Inserted, err)
	}
}

func TestARecorderShowsEachPartOfAnInferringStream(t *testing.T) {
	recorder := landtest.NewRecorder(t, typemap.BigQuery)
	table := appendOf(t, recorder, "a", func(o *land.Options) {
		infers(o)
		o.Cursor.Column, o.Checkpoint = "page", land.Checkpoint{Rows: 1, Every: time.Hour}
	})
	must(table.Load(t.Context(), mapRows(map[string]any{"page": 1}, map[string]any{"page": 2}, map[string]any{"page": 3, "tag": "x"}), nil))
	type row struct {
		Page int64
		Tag  *string
	}
	landtest.WantGiven(t, recorder.Loads("a")[0], row{Page: 1}, row{Page: 2}, row{Page: 3, Tag: new("x")})
}

func TestAStopDoesNotHideWhyItsRowsCouldNotLand(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	table := appendOf(t, inMemory(t), "a", func(o *land.Options) {
		infers(o)
		o.Mode, o.Checkpoint.Every = merge.Upsert{Key: []string{"id"}}, time.Hour
	})
	batch := must(table.Begin(ctx, nil))
	must(0, batch.AddAll(mapRows(map[string]any{"page": 1})))
	cancel()
	_, err := batch.Commit()
	if wantErrorText(t, err, `the options name the column "id"`); !errors.Is(err, land.ErrNotLanded) {
		t.Errorf("got %v, want it to say that rows have not landed", err)
	}
}

func TestAFailureDoesNotHideSurveyedRowsOutOfOrder(t *testing.T) {
	table := appendOf(t, inMemory(t), "a", func(o *land.Options) {
		infers(o)
		o.Cursor.Column, o.Checkpoint = "page", land.Checkpoint{Rows: 2, Every: time.Hour}
	})
	_, err := table.Load(t.Context(), func(yield func(typemap.Row, error) bool) {
		csvRows("page\n5\n6\n7\n1\n")(yield)
		yield(nil, errSourceDown)
	}, nil)
	if mark := must(table.Watermark(t.Context())); !errors.Is(err, land.ErrUnordered) || !errors.Is(err, errSourceDown) || !mark.IsZero() {
		t.Errorf("got %v, with the watermark at %s", err, mark)
	}
}

func TestTheRecordsOfARestartedStreamCountEachRowOnce(t *testing.T) {
	var recorded merge.Counts
	p := newPipeline(t, "id:int64", merge.Append{}).as("fixed")
	p.opts.Checkpoint = land.Checkpoint{Rows: 1, Every: time.Hour}
	p.opts.Observe = func(_ context.Context, record audit.Load) { recorded = recorded.Plus(record.Counts) }
	p.sync("1", "@int:1", "2", "@int:2", "down").failed(errSourceDown)
	p.sync("down").failed(errSourceDown)
	p.sync("3", "@int:3", "down").failed(errSourceDown)
	p.sync("4", "@int:4").inserted(4)
	equal(p, "the sum of the records", recorded, merge.Counts{Read: 4, Inserted: 4})
}

func TestTheRecordsOfARetryByOtherCheckpointsCountEachRowOnce(t *testing.T) {
	stream, byRows := land.Checkpoint{Rows: 1, Every: time.Hour}, land.Checkpoint{Rows: 1}
	each(t, map[string][2]land.Checkpoint{"a stream first": {stream, {}}, "a stream last": {byRows, stream}}, func(t *testing.T, tries [2]land.Checkpoint) {
		var committed int64
		p := newPipeline(t, "id:int64", merge.Append{}).as("fixed")
		p.opts.Observe = func(_ context.Context, record audit.Load) {
			if record.Outcome == audit.Committed {
				committed += record.Inserted
			}
		}
		p.call.Checkpoint = &tries[0]
		p.sync("1", "@int:1", "2", "@int:2", "down").failed(errSourceDown)
		p.call.Checkpoint = &tries[1]
		p.sync("3", "@int:3").inserted(3)
		equal(p, "the rows in committed records", committed, 3)
	})
}

func TestNoRecordOfARepairingStreamIsARegularLoad(t *testing.T) {
	var backfills []bool
	p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"), perLoad(merge.PerLoad{Repair: true}))
	p.opts.Checkpoint = land.Checkpoint{Rows: 1, Every: time.Hour}
	p.opts.Observe = func(_ context.Context, record audit.Load) { backfills = append(backfills, record.Backfill) }
	p.load("1|1", "2|2").inserted(2)
	equal(p, "whether each record is a backfill", backfills, []bool{true, true})
}

func TestAnUnfinishedTryRecordsNoRowOfAnEarlierOne(t *testing.T) {
	var inserted []int64
	p := newPipeline(t, "id:int64", merge.Append{}, checkpoint(1)).as("fixed")
	p.opts.Observe = func(_ context.Context, record audit.Load) { inserted = append(inserted, record.Inserted) }
	p.sync("1", "@int:1", "down").failed(errSourceDown)
	p.sync("down").failed(errSourceDown)
	p.sync("2", "@int:2").inserted(2)
	equal(p, "the rows in each record", inserted, []int64{1, 0, 2})
}
