package suite

import (
	"context"
	"iter"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func checkpointTests() topic {
	return topic{
		"a long extraction resumes from its last checkpoint": resumesFromCheckpoint,
		"pages are committed by time, each once":             pagesByTime,
		"a source out of order takes the watermark back":     unorderedSource,
		"a lost reply to a checkpoint doubles nothing":       lostCheckpointReply,
		"a twin that finishes the load stops the other":      twinFinishesFirst,
	}
}

func (e env) checkpointed() target {
	return e.table("seq:int64", merge.Append{}).following("seq").as("long").with(func(o *land.Options) { o.Checkpoint.Rows = 2 })
}

func resumesFromCheckpoint(e env) {
	x := e.checkpointed().rejecting(land.RejectBudget{Rows: 1}).checking(merge.MinRows(6))
	x.sync(sourceEndingIn(errInjected, "1", "2", "2", "bad", "2", "3", "4", "5")).after(counts{Inserted: 6, Rejected: 1}).failed(errInjected)
	x.expectWatermark(watermark.Int(4))
	x.expectNoFiles()

	whole := counts{Inserted: 8, Duplicate: 1, Rejected: 1}
	x.sync(e.readFrom(watermark.Int(4), sourceOf("4", "5", "6"))).committed(whole)
	x.sync(e.unread()).replayed(whole)
	x.expectStampedRows("1|long", "2|long", "2|long", "2|long", "3|long", "4|long", "5|long", "6|long")
	x.expectRejects("position", "4")
}

func pagesByTime(e env) {
	start, elapsed := time.Now(), new(atomic.Int64)
	x := e.plainTable().with(func(o *land.Options) { o.Checkpoint.Every = time.Minute }).timedBy(func() time.Time { return start.Add(time.Duration(elapsed.Load())) })
	x.sync(func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
		return func(yield func(typemap.Row, error) bool) {
			for _, page := range []string{"1", "2", "3"} {
				elapsed.Add(int64(40 * time.Second))
				if !yield(parseRow(page), nil) || !yield(nil, watermark.Reached{Mark: watermark.Token("after " + page)}) {
					return
				}
			}
			yield(nil, errInjected)
		}
	}).after(counts{Inserted: 2}).failed(errInjected)
	x.sync(e.readFrom(watermark.Token("after 2"), sourceReaching(watermark.Token("end"), "3"))).committed(counts{Inserted: 1})
	x.expectRows("1", "2", "3")
}

func unorderedSource(e env) {
	x := e.checkpointed()
	x.as("first").seed("1")
	x.load("5", "6", "7", "2").after(counts{Inserted: 2}).failed(land.ErrUnordered)
	x.sync(e.readFrom(watermark.Int(1), sourceOf("1", "2", "5", "6", "7"))).committed(counts{Inserted: 4, Duplicate: 3})
	x.expectRows("1", "2", "5", "6", "7")
	x.expectNoFiles()
}

func lostCheckpointReply(e env) {
	x := e.checkpointed()
	x.hooked(onFirstCommit(intercept.LoseReply(errInjected))).seed("1", "2", "3", "4", "5")
	x.expectRows("1", "2", "3", "4", "5")
	x.expectNoFiles()
}

func twinFinishesFirst(e env) {
	x := e.checkpointed()
	twin := intercept.On(intercept.Nth(2, intercept.Is(intercept.Commit)), intercept.Before(func(*intercept.Call) {
		x.load("2", "3").committed(counts{Inserted: 3, Duplicate: 1})
	}))
	x.hooked(twin).load("1", "2", "3", "4", "5", "6", "7").replayed(counts{Inserted: 3, Duplicate: 1})
	x.expectRows("1", "2", "3")
	x.expectNoFiles()
}
