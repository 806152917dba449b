package suite

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func streamTests() topic {
	return topic{
		"the timer commits while the source is quiet, and only rows": timerCommitsQuietSource,
		"a quiet moment between identical rows loses none":           quietTiesAreKept,
		"reading goes on one part ahead of the commit":               readsOnePartAhead,
		"cancelling lands what was read":                             cancelLandsRows,
		"cancelling says what it could not land":                     cancelReportsUnlanded,
		"a refusal wakes the source, and drops what was read ahead":  refusalDropsReadAhead,
		"a stale consumer that is cancelled lands no row":            staleConsumerIsCancelled,
		"marks that move with no rows are committed":                 marksMoveWithoutRows,
		"a restore between two batches stops it":                     streamSeesRestore,
		"it goes on after a rival's commit and a lost reply":         streamSurvivesRaces,
	}
}

// watched is a stream's table, and the records of its calls.
type watched struct {
	target
	records chan audit.Load
}

func (x target) streaming(limits land.Checkpoint) watched {
	records := make(chan audit.Load, 100)
	return watched{x.with(func(o *land.Options) {
		o.Checkpoint, o.Observe = limits, func(_ context.Context, l audit.Load) { records <- l }
	}), records}
}

// untilLanded keeps a source quiet until checkpoints have inserted some rows.
func (w watched) untilLanded(rows int64) func(context.Context) {
	return func(ctx context.Context) {
		for rows > 0 {
			select {
			case l := <-w.records:
				rows -= l.Inserted
				if l.Kind != merge.KindCheckpoint || l.Read != l.Inserted+l.Duplicate+l.Rejected || len(l.Statements) == 0 {
					w.Errorf("the record of a checkpoint is %+v", l)
				}
			case <-ctx.Done():
				return
			case <-time.After(5 * time.Minute):
				w.Errorf("%d rows have yet to land", rows)
				return
			}
		}
	}
}

func reached(n int64) error { return watermark.Reached{Mark: watermark.Int(n)} }

func timerCommitsQuietSource(e env) {
	var calls atomic.Int64
	count := intercept.Before(func(*intercept.Call) { calls.Add(1) })
	w := e.plainTable().hooked(count).streaming(land.Checkpoint{Every: 20 * time.Millisecond})
	var before int64
	note := func(context.Context) { before = calls.Load() }
	idle := func(context.Context) {
		if time.Sleep(100 * time.Millisecond); calls.Load() != before {
			e.Errorf("an idle stream made %d calls", calls.Load()-before)
		}
	}
	w.sync(script("1", reached(1), "2", reached(2), w.untilLanded(2), note, reached(2), reached(3), idle, "4", idle, reached(4), w.untilLanded(1))).
		committed(counts{Inserted: 3})
	expect(e, "counts of the last record", (<-w.records).Counts, counts{})
	w.expectWatermark(watermark.Int(4))
	w.expectNoFiles()
}

func quietTiesAreKept(e env) {
	w := e.table("at:int64,tags:table<string>", merge.Append{}).following("at").streaming(land.Checkpoint{Every: 20 * time.Millisecond})
	const a, b = `1|["a"]`, `1|["b"]`
	seesNoCopy := merge.CustomCheck("at most two rows in a part", "SELECT COUNT(*) AS n FROM {batch} HAVING COUNT(*) > 2")
	w.checking(seesNoCopy).sync(script(a, a, w.untilLanded(2), b, a, w.untilLanded(2), a, `2|[]`)).committed(counts{Inserted: 6})
	w.load(a, a, a, a, b).committed(counts{Duplicate: 5})
	w.expectChild("tags", "value", "a", "a", "a", "a", "b")
}

func readsOnePartAhead(e env) {
	readAhead, tooFar := make(chan struct{}), new(atomic.Bool)
	hold := onFirstCommit(intercept.Before(func(*intercept.Call) {
		<-readAhead
		if time.Sleep(50 * time.Millisecond); tooFar.Load() {
			e.Error("the source was read more than a part ahead")
		}
	}))
	w := e.plainTable().hooked(hold).streaming(land.Checkpoint{Rows: 1, Every: time.Hour})
	w.sync(script("1", reached(1), "2", func(context.Context) { close(readAhead) }, reached(2), func(context.Context) { tooFar.Store(true) }, "3", reached(3))).
		committed(counts{Inserted: 3})
}

func cancelLandsRows(e env) {
	w := e.plainTable().as("stream").streaming(land.Checkpoint{Every: time.Hour})
	for i, steps := range [][]any{{"1", reached(1), nil}, {"2", nil, "3", reached(3), "never"}, {"4", reached(4), nil, errInjected}} {
		ctx, cancel := context.WithCancel(w.ctx)
		steps[slices.Index(steps, nil)] = func(context.Context) { cancel() }
		o := w.under(ctx).sync(script(steps...)).after(counts{Inserted: []int64{1, 3, 4}[i]}).erred(audit.Stopped, context.Canceled)
		expect(e, "whether some have not landed", errors.Is(o.err, land.ErrNotLanded), false)
		cancel()
	}
	w.expectWatermark(watermark.Int(4))
	w.expectNoFiles()
}

func cancelReportsUnlanded(e env) {
	ctx, cancel := context.WithCancel(e.Context())
	defer cancel()
	w := e.plainTable().streaming(land.Checkpoint{Rows: 1, Every: time.Hour})
	w.under(ctx).sync(script("1", reached(1), "2", func(context.Context) { cancel() })).after(counts{Inserted: 1}).failed(context.Canceled, land.ErrNotLanded)
	w.expectRows("1")
	w.expectNoFiles()
}

func refusalDropsReadAhead(e env) {
	x := e.plainTable()
	w := x.streaming(land.Checkpoint{Rows: 1, Every: time.Hour})
	rival := func(context.Context) { x.consume(move("p", 1, 2), "2").committed(counts{Inserted: 1}) }
	w.sync(script("1", move("p", 0, 1), w.untilLanded(1), rival, "2", move("p", 1, 2), "3", func(ctx context.Context) { <-ctx.Done() })).
		after(counts{Inserted: 1}).failed(land.ErrConflict)
	x.expectRows("1", "2")
	x.expectNoFiles()
}

func streamSurvivesRaces(e env) {
	x := e.plainTable()
	lost := intercept.On(intercept.Nth(5, intercept.Is(intercept.Commit)), intercept.LoseReply(errInjected))
	w := x.hooked(lost).rejecting(land.RejectBudget{Rows: 1}).streaming(land.Checkpoint{Rows: 1, Every: time.Hour})
	rival := func(context.Context) { x.consume(move("q", 0, 1), "9").committed(counts{Inserted: 1}) }
	w.sync(script("1", move("p", 0, 1), "bad", "2", move("p", 1, 3), w.untilLanded(2), rival, "4", move("p", 3, 4), "5", move("p", 4, 5))).
		committed(counts{Inserted: 4, Rejected: 1})
	x.expectMarks(marks{"p": watermark.Int(5), "q": watermark.Int(1)})
	x.expectRows("1", "2", "4", "5", "9")
}

func staleConsumerIsCancelled(e env) {
	x := e.table("id:int64,v:int64", merge.Upsert{Key: []string{"id"}})
	x.consume(move("p", 0, 2), "1|2").committed(counts{Inserted: 1})
	ctx, cancel := context.WithCancel(x.ctx)
	defer cancel()
	w := x.streaming(land.Checkpoint{Every: time.Hour})
	w.under(ctx).sync(script(func(context.Context) { cancel() }, "1|1", move("p", 0, 1))).failed(land.ErrConflict, land.ErrNotLanded)
	w.load("1|1").failed().saying("watermark.Moved")
	x.expectRows("1|2")
}

func marksMoveWithoutRows(e env) {
	w := e.plainTable().streaming(land.Checkpoint{Every: 20 * time.Millisecond})
	w.sync(script(move("p", 0, 4), func(context.Context) { <-w.records }, errInjected)).failed(errInjected)
	w.expectMarks(marks{"p": watermark.Int(4)})
}

func streamSeesRestore(e env) {
	x := e.plainTable()
	x.seed("1")
	putBack := x.copyAside(x.name)
	w := x.streaming(land.Checkpoint{Rows: 1, Every: time.Hour})
	w.sync(script("2", reached(2), w.untilLanded(1), func(context.Context) { putBack() }, "3", reached(3))).after(counts{Inserted: 1}).failed(land.ErrTargetLost)
}
