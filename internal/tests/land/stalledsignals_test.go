package land_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

type tick struct {
	N int64 `land:"n"`
}

// step is a row, or a signal.
type step struct {
	row    tick
	signal error
}

func ticked(n int64) step { return step{row: tick{n}} }

func reachedAt(n int64) step { return step{signal: watermark.Reached{Mark: watermark.Int(n)}} }

func playing(steps ...step) land.Extract[tick] {
	return func(context.Context, watermark.Mark) iter.Seq2[tick, error] {
		return func(yield func(tick, error) bool) {
			for _, s := range steps {
				if !yield(s.row, s.signal) {
					return
				}
			}
		}
	}
}

func TestASignalThatMovesNothingCoversNoRow(t *testing.T) {
	t.Parallel()
	at := map[string]watermark.Mark{"p": watermark.Int(1)}
	sources := map[string]struct{ first, second []step }{
		"the stored mark": {[]step{ticked(1), reachedAt(1)}, []step{ticked(1), reachedAt(1)}},
		"a repeated mark": {[]step{ticked(1), reachedAt(1)}, []step{reachedAt(2), ticked(2), reachedAt(2)}},
		"the zero mark":   {[]step{ticked(1), reachedAt(1)}, []step{reachedAt(2), ticked(2), {signal: watermark.Reached{}}}},
		"a named mark": {
			[]step{ticked(1), {signal: watermark.Moved{To: at}}},
			[]step{ticked(1), {signal: watermark.Moved{From: at, To: at}}},
		},
	}
	for name, source := range sources {
		for cut, limits := range map[string]land.Checkpoint{"whole": {}, "in parts": {Rows: 1}, "as a stream": {Rows: 1, Every: time.Hour}} {
			t.Run(name+" "+cut, func(t *testing.T) {
				wh := landtest.NewRecorder(t, typemap.DuckDB)
				table := must(land.NewTable[tick](wh, "t", land.Options{Mode: merge.Append{}, Checkpoint: limits}))
				must(table.Sync(t.Context(), playing(source.first...), nil))
				_, err := table.Sync(t.Context(), playing(source.second...), nil)
				wantErrorText(t, err, "source ")
				if loads := wh.Loads("t"); len(loads) != 1 {
					t.Errorf("%d loads have landed rows", len(loads))
				}
			})
		}
	}
}

func TestRowsWaitForASignalThatMoves(t *testing.T) {
	t.Parallel()
	wh := landtest.New(t, duckdb.InMemory)
	table := must(land.NewTable[tick](wh, "t", land.Options{Mode: merge.Append{}, Checkpoint: land.Checkpoint{Rows: 1}}))
	must(table.Sync(t.Context(), playing(ticked(1), reachedAt(1), ticked(2), reachedAt(1), ticked(3), reachedAt(2)), nil))
	landtest.WantRows(t, wh, "t", tick{1}, tick{2}, tick{3})
}

func TestAStreamWhosePositionStandsStillFails(t *testing.T) {
	t.Parallel()
	wh := landtest.NewRecorder(t, typemap.DuckDB)
	table := must(land.NewTable[tick](wh, "t", land.Options{Mode: merge.Append{}, Checkpoint: land.Checkpoint{Every: time.Millisecond}}))
	_, err := table.Sync(t.Context(), func(ctx context.Context, since watermark.Mark) iter.Seq2[tick, error] {
		return func(yield func(tick, error) bool) {
			playing(reachedAt(1), ticked(1), reachedAt(1))(ctx, since)(yield)
			<-ctx.Done()
		}
	}, nil)
	wantErrorText(t, err, "no signal that moves a position")
}

func TestEachReplaceOfASyncedAppendEndsAtItsPosition(t *testing.T) {
	t.Parallel()
	wh := landtest.New(t, duckdb.InMemory)
	synced := must(land.NewTable[tick](wh, "t", land.Options{Mode: merge.Append{}}))
	replaced := must(land.NewTable[tick](wh, "t", land.Options{Mode: merge.Replace{}}))
	must(synced.Sync(t.Context(), playing(ticked(1), reachedAt(2)), nil))
	for range 2 {
		_, err := replaced.Sync(t.Context(), playing(ticked(1), reachedAt(2), ticked(2)), nil)
		wantErrorText(t, err, "after its last watermark.Reached")
		_, err = replaced.Sync(t.Context(), playing(ticked(1)), nil)
		wantErrorText(t, err, "the table is synced")
		must(replaced.Sync(t.Context(), playing(ticked(1), reachedAt(2)), nil))
	}
	must(synced.Sync(t.Context(), playing(ticked(2), reachedAt(3)), nil))
	landtest.WantRows(t, wh, "t", tick{1}, tick{2})
}

func TestAReportBelowACheckpointTakesItBack(t *testing.T) {
	t.Parallel()
	table := must(land.NewTable[tick](landtest.New(t, duckdb.InMemory), "t", land.Options{
		Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "n"}, Checkpoint: land.Checkpoint{Rows: 1},
	}))
	_, err := table.Sync(t.Context(), playing(ticked(1), ticked(3), ticked(4), reachedAt(2)), nil)
	if mark := must(table.Watermark(t.Context())); !errors.Is(err, land.ErrUnordered) || !mark.IsZero() {
		t.Errorf("the watermark is %q, and the error %v", mark, err)
	}
}

func TestAStoppedStreamJudgesItsCounts(t *testing.T) {
	t.Parallel()
	table := must(land.NewTable[tick](landtest.New(t, duckdb.InMemory), "t", land.Options{
		Mode: merge.Append{Key: []string{"n"}}, Checks: []merge.Check{merge.SomeRowChanges()}, Checkpoint: land.Checkpoint{Rows: 1, Every: time.Hour},
	}))
	must(table.Sync(t.Context(), playing(ticked(1), reachedAt(1)), nil))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, err := table.Sync(ctx, func(ctx context.Context, since watermark.Mark) iter.Seq2[tick, error] {
		return func(yield func(tick, error) bool) {
			playing(ticked(1), reachedAt(2))(ctx, since)(yield)
			stop()
		}
	}, nil)
	_, failed := errors.AsType[*land.CheckError](err)
	if mark := must(table.Watermark(t.Context())); !failed || mark != watermark.Int(1) {
		t.Errorf("the watermark is %q, and the error %v", mark, err)
	}
}

func TestARecorderLeavesAReplacesWatermark(t *testing.T) {
	t.Parallel()
	wh := landtest.NewRecorder(t, typemap.BigQuery)
	synced := must(land.NewTable[tick](wh, "t", land.Options{Mode: merge.Upsert{Key: []string{"n"}}, Cursor: watermark.Cursor{Column: "n"}}))
	must(synced.Sync(t.Context(), playing(ticked(1), ticked(2), ticked(3)), nil))
	must(must(land.NewTable[tick](wh, "t", land.Options{Mode: merge.Replace{}})).Load(t.Context(), land.Rows(tick{2}, tick{1}), nil))
	if mark := must(synced.Watermark(t.Context())); mark != watermark.Int(2) {
		t.Errorf("the watermark is %q", mark)
	}
}

func TestAnEmptyStageOfAnInferringTableLoads(t *testing.T) {
	t.Parallel()
	table := must(land.NewTable[typemap.Row](landtest.New(t, duckdb.InMemory), "t", land.Options{Mode: merge.Append{}, Infer: &land.Inference{}}))
	none := func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] { return land.Rows[typemap.Row]() }
	must(table.Stage(t.Context(), none, &land.LoadOptions{LoadID: "x"}))
	if _, err := table.LoadStaged(t.Context(), "x"); err != nil {
		t.Error(err)
	}
}

func TestAFailedCheckTakesBackEachKindOfPosition(t *testing.T) {
	t.Parallel()
	signals := map[string]func(n int64) error{
		"a token": func(n int64) error { return watermark.Reached{Mark: watermark.Token(fmt.Sprint("page ", n))} },
		"a named mark": func(n int64) error {
			moved := watermark.Moved{To: map[string]watermark.Mark{"p": watermark.Int(n)}}
			if n > 1 {
				moved.From = map[string]watermark.Mark{"p": watermark.Int(n - 1)}
			}
			return moved
		},
	}
	each(t, signals, func(t *testing.T, signal func(int64) error) {
		table := must(land.NewTable[tick](landtest.New(t, duckdb.InMemory), "t", land.Options{
			Mode: merge.Append{Key: []string{"n"}}, Checks: []merge.Check{merge.SomeRowChanges()}, Checkpoint: land.Checkpoint{Rows: 1},
		}))
		position := func() string { return fmt.Sprint(must(table.Watermark(t.Context())), must(table.Marks(t.Context()))) }
		must(table.Sync(t.Context(), playing(ticked(1), step{signal: signal(1)}), nil))
		before := position()
		for range 2 {
			_, err := table.Sync(t.Context(), playing(ticked(1), step{signal: signal(2)}, ticked(1), step{signal: signal(3)}), &land.LoadOptions{LoadID: "x"})
			if _, failed := errors.AsType[*land.CheckError](err); !failed || position() != before {
				t.Fatalf("the position went from %s to %s, and the error is %v", before, position(), err)
			}
		}
	})
}
