package suite

import (
	"errors"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func lostCommitTests() topic {
	return topic{
		"one that took effect is reported and not repeated":         lostReplyOfCommit,
		"one that never arrived is sent again":                      lostRequestIsRepeated,
		"one that arrives after the fence is refused":               commitAfterFence,
		"one that arrives just before the fence is found":           commitBeforeFence,
		"one that arrives after a rival's is refused":               commitAfterRival,
		"a fence does not look like a rival load":                   fenceIsNoConflict,
		"out of reach of the ledger the outcome is unknown":         unknownCarriesLoadID,
		"one of unknown outcome is refused after the retry commits": unknownArrivesAfterRetry,
		"one of unknown outcome that beats the retry is found":      unknownArrivesDuringRetry,
	}
}

func twoRows() source { return sourceReaching(watermark.Int(2), "1", "2") }

func (x target) expectTwoRows() {
	x.Helper()
	x.expectRows("1", "2")
	x.expectWatermark(watermark.Int(2))
}

func onFirstCommit(hook intercept.Hook) intercept.Hook {
	return intercept.On(intercept.First(intercept.Commit), hook)
}

func isFence(c *intercept.Call) bool {
	return c.Op == intercept.Commit && c.Statement(merge.StepEntry) == nil
}

// keepOpen spares the staging table, so that nothing but the head can stop a late commit.
func keepOpen() intercept.Hook {
	return intercept.On(intercept.Is(intercept.Close), intercept.Fail(nil))
}

func (e env) expectRefused(late *intercept.Held) {
	e.Helper()
	expect(e, "a commit was held back", late.Holding(), true)
	err := late.Run(e.Context())
	if mismatch, ok := errors.AsType[*driver.MismatchError](err); !ok || mismatch.Step != merge.StepHead {
		e.Fatalf("the late commit gave error %v, want a mismatch of the head", err)
	}
}

func lostReplyOfCommit(e env) {
	x := e.plainTable()
	var trace intercept.Trace
	x.hooked(trace.Record, onFirstCommit(intercept.LoseReply(errPassing))).sync(twoRows()).committed(counts{Inserted: 2})
	expect(e, "commits sent", len(trace.Calls(intercept.Step(merge.StepApply))), 1)
	x.expectTwoRows()
	x.expectNoFiles()
}

func lostRequestIsRepeated(e env) {
	x := e.plainTable()
	var late intercept.Held
	x.hooked(keepOpen(), onFirstCommit(late.Hold(errPassing))).sync(twoRows()).committed(counts{Inserted: 2})
	e.expectRefused(&late)
	x.expectTwoRows()
}

func commitAfterFence(e env) {
	x := e.plainTable()
	x.sync(twoRows()).committed(counts{Inserted: 2})
	var late intercept.Held
	rows := sourceReaching(watermark.Int(3), "3")
	x.as("late").hooked(keepOpen(), onFirstCommit(late.Hold(errInjected))).sync(rows).failed(errInjected)
	e.expectRefused(&late)
	x.expectTwoRows()

	x.as("late").sync(rows).committed(counts{Inserted: 1})
	x.expectRows("1", "2", "3")
}

func commitBeforeFence(e env) {
	x := e.plainTable()
	var late intercept.Held
	arrive := intercept.On(intercept.Nth(1, isFence), intercept.Before(func(*intercept.Call) { e.must(late.Run(e.Context())) }))
	x.hooked(onFirstCommit(late.Hold(errInjected)), arrive).sync(twoRows()).committed(counts{Inserted: 2})
	x.expectTwoRows()
}

func commitAfterRival(e env) {
	x := e.plainTable()
	var late intercept.Held
	rival := intercept.On(intercept.Nth(1, isFence), intercept.Before(func(*intercept.Call) {
		x.sync(twoRows()).committed(counts{Inserted: 2})
	}))
	x.hooked(keepOpen(), onFirstCommit(late.Hold(errInjected)), rival).load("9").failed(errInjected)
	e.expectRefused(&late)
	x.expectTwoRows()
}

func fenceIsNoConflict(e env) {
	x := e.unversionedTable()
	x.hooked(onFirstCommit(intercept.Fail(errPassing))).seed("1|a")
	x.expectRows("1|a")
}

// cutOff holds back the commit, and fails every call after it.
func cutOff(late *intercept.Held) intercept.Hook {
	down := intercept.On(intercept.Following(intercept.Is(intercept.Commit)), intercept.Fail(errPassing))
	return intercept.Chain(down, onFirstCommit(late.Hold(errPassing)))
}

func unknownCarriesLoadID(e env) {
	x := e.plainTable()
	var late intercept.Held
	lost := x.trying(3).hooked(cutOff(&late)).sync(twoRows()).unknown()
	e.must(late.Run(e.Context()))

	x = x.as(causeOf[*land.Error](lost).LoadID)
	x.loadStaged().replayed(counts{Inserted: 2})
	x.expectTwoRows()
	x.expectNoFiles()
}

func unknownArrivesAfterRetry(e env) {
	x := e.plainTable().as("retried")
	var late intercept.Held
	x.trying(3).hooked(cutOff(&late)).sync(twoRows()).unknown()
	x.sync(twoRows()).committed(counts{Inserted: 2})
	e.expectRefused(&late)
	x.expectTwoRows()
}

func unknownArrivesDuringRetry(e env) {
	x := e.plainTable().as("retried")
	var late intercept.Held
	x.trying(3).hooked(cutOff(&late)).sync(twoRows()).unknown()
	arrive := onFirstCommit(intercept.Before(func(*intercept.Call) { e.must(late.Run(e.Context())) }))
	x.hooked(arrive).sync(twoRows()).replayed(counts{Inserted: 2})
	x.expectTwoRows()
}
