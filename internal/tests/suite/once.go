package suite

import (
	"context"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/watermark"
)

func onceTests() topic {
	return topic{
		"a replay reads no row and returns the original counts": replayReturnsOriginalCounts,
		"the first commit wins whatever a retry holds":          firstCommitWins,
		"a twin that is overtaken reports a replay":             overtakenTwinReplays,
		"loads of one instant get different IDs":                generatedIDsDiffer,
		"a load leaves no file and no staging table":            loadLeavesNothingBehind,
		"a cancelled load changes nothing and can be retried":   cancelledLoadChangesNothing,
		"cancelling after the commit does not hide it":          cancelledAfterCommit,
	}
}

func replayReturnsOriginalCounts(e env) {
	x := e.changeTable()
	x.seed("1|1|2024-01-01|false", "2|1|2024-01-01|false", "3|5|2024-01-01|false")
	original := counts{Inserted: 1, Updated: 1, Deleted: 1, Duplicate: 1, Stale: 1}
	x.as("mixed").sync(sourceReaching(watermark.Int(10),
		"1|2|2024-01-01|false", "2|2|NULL|true", "3|4|2024-01-01|false", "4|1|2024-01-02|false", "4|1|2024-01-02|false",
	)).committed(original)
	x.sync(sourceReaching(watermark.Int(20), "1|3|2024-01-03|false")).committed(counts{Updated: 1})

	replay := x.as("mixed").sync(e.unread()).replayed(original)
	expect(e, "watermark of the replay", replay.Watermark, watermark.Int(10))
	x.expectRows("1|3|2024-01-03", "3|5|2024-01-01", "4|1|2024-01-02")
	x.expectWatermark(watermark.Int(20))
}

func firstCommitWins(e env) {
	x := e.plainTable().as("daily")
	x.seed("1", "2")
	x.sync(sourceReaching(watermark.Int(9), "3", "4", "5")).replayed(counts{Inserted: 2})
	x.load("not a number").replayed(counts{Inserted: 2})
	x.as("Daily").seed("6")
	x.expectStampedRows("1|daily", "2|daily", "6|Daily")
	x.expectWatermark(watermark.Mark{})
}

func overtakenTwinReplays(e env) {
	for _, op := range []intercept.Op{intercept.Describe, intercept.Put, intercept.Exec, intercept.Load, intercept.Commit} {
		e.run("before "+string(op), func(e env) {
			x := e.plainTable().as("twin")
			var twin outcome
			overtake := intercept.On(intercept.First(op), intercept.Before(func(*intercept.Call) { twin = x.load("1", "2") }))
			x.hooked(overtake).load("7", "8", "9").replayed(counts{Inserted: 2})
			twin.committed(counts{Inserted: 2})
			x.expectRows("1", "2")
			x.expectNoFiles()
		})
	}
}

func generatedIDsDiffer(e env) {
	now := time.Now()
	x := e.plainTable().timedBy(func() time.Time { return now })
	first, second := x.seed("1"), x.seed("1")
	x.expectStampedRows("1|"+first.LoadID, "1|"+second.LoadID)
}

func loadLeavesNothingBehind(e env) {
	x := e.versionedTable().inSmallParts()
	rows := numbered(200, "%[1]d|1|note %[1]d")
	var trace intercept.Trace
	result := x.hooked(trace.Record).seed(rows...)
	e.must(result.Cleanup)
	staging := trace.Calls(intercept.Is(intercept.Load))[0].Staging
	if n := len(staging.Manifest.Parts); n < 2 {
		e.Fatalf("got %d parts, want several", n)
	}
	x.expectRows(rows...)
	x.expectNoFiles()
	x.expectNoTable(staging.Name)
}

func cancelledLoadChangesNothing(e env) {
	x := e.plainTable()
	x.seed("1")
	x = x.as("interrupted")
	rows := sourceReaching(watermark.Int(3), "2", "3")

	// A source that stops quietly when its context ends must not pass for a whole one.
	ctx, cancel := context.WithCancel(e.Context())
	defer cancel()
	x.under(ctx).sync(slowly(sourceOf("2"), func(watermark.Mark) { cancel() })).failed(context.Canceled)
	x.expectNoFiles()

	for _, op := range []intercept.Op{intercept.Query, intercept.Put, intercept.Load, intercept.Commit} {
		ctx, cancel := context.WithCancel(e.Context())
		interrupt := intercept.On(intercept.First(op), intercept.Before(func(*intercept.Call) { cancel() }))
		x.under(ctx).hooked(interrupt).sync(rows).failed(context.Canceled)
		x.expectRows("1")
		x.expectWatermark(watermark.Mark{})
	}
	x.sync(rows).committed(counts{Inserted: 2})
	x.expectRows("1", "2", "3")
}

func cancelledAfterCommit(e env) {
	x := e.plainTable()
	ctx, cancel := context.WithCancel(e.Context())
	defer cancel()
	interrupt := intercept.On(intercept.First(intercept.Commit),
		intercept.Chain(intercept.LoseReply(context.Canceled), intercept.After(func(*intercept.Call) { cancel() })))
	e.must(x.under(ctx).hooked(interrupt).seed("1", "2").Cleanup)
	x.expectRows("1", "2")
	x.expectNoFiles()
}
