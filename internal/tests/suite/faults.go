package suite

import (
	"errors"
	"fmt"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/watermark"
)

var (
	errInjected = errors.New("injected fault")
	errPassing  = fmt.Errorf("%w: %w", land.ErrTransient, errInjected)
)

func faultTests() topic {
	return topic{
		"a first append survives a failure of each call":     firstAppend().sweep(at(intercept.Fail(errInjected))),
		"a first append survives the loss of each reply":     firstAppend().sweep(at(intercept.LoseReply(errInjected))),
		"a first append survives a crash after each call":    firstAppend().sweep(crashAfter),
		"an upsert rides out a passing failure of each call": laterUpsert().sweep(at(intercept.Fail(errPassing))),
		"an upsert rides out the passing loss of each reply": laterUpsert().sweep(at(intercept.LoseReply(errPassing))),
		"retries of a passing fault are bounded":             retriesAreBounded,
	}
}

// fault strikes the nth call of a load.
type fault func(n int) intercept.Hook

func at(hook intercept.Hook) fault {
	return func(n int) intercept.Hook { return intercept.On(intercept.Nth(n, intercept.Any), hook) }
}

// crashAfter is a process that dies in a call: that one acts, and no other does.
func crashAfter(n int) intercept.Hook {
	dead := intercept.On(intercept.Following(intercept.Nth(n, intercept.Any)), intercept.Fail(errInjected))
	return intercept.Chain(dead, at(intercept.LoseReply(errInjected))(n))
}

// drill is a load to run under faults, and the rows before and after it.
type drill struct {
	prepare       func(env) target
	lines         []string
	counts        counts
	before, after []string
	rejects       []string // their positions
}

func firstAppend() drill {
	rows := []string{"1", "2", "3"}
	return drill{prepare: env.plainTable, lines: rows, counts: counts{Inserted: 3}, after: rows}
}

// laterUpsert needs every kind of statement: it moves a row and makes the first tombstone.
func laterUpsert() drill {
	return drill{
		prepare: func(e env) target {
			x := e.changeTable()
			x.seed("1|1|2024-01-01|false", "2|1|2024-01-02|false")
			return x
		},
		lines:  []string{"1|2|2024-02-01|false", "2|2|NULL|true", "3|1|2024-02-01|false"},
		counts: counts{Inserted: 1, Updated: 1, Deleted: 1},
		before: []string{"1|1|2024-01-01", "2|1|2024-01-02"},
		after:  []string{"1|2|2024-02-01", "3|1|2024-02-01"},
	}
}

func (d drill) mark() watermark.Mark { return watermark.Int(int64(len(d.lines))) }

func (d drill) source() source { return sourceReaching(d.mark(), d.lines...) }

// sweep strikes each call of a clean run in turn, on a table of its own.
func (d drill) sweep(strike fault) func(env) {
	return func(e env) {
		var clean intercept.Trace
		d.prepare(e).hooked(clean.Record).sync(d.source()).committed(d.counts)
		for i, call := range clean.Calls(intercept.Any) {
			e.run(fmt.Sprintf("%02d %s", i+1, call), func(e env) { d.survive(d.prepare(e).as("drill"), call, strike(i+1)) })
		}
	}
}

// survive checks that what the struck load reports is true, and that a retry finishes it.
func (d drill) survive(x target, struck *intercept.Call, hook intercept.Hook) {
	first := x.trying(3).hooked(hook).sync(d.source())
	switch first.Outcome {
	case audit.Failed:
		first.failed(errInjected)
		if errors.Is(first.err, land.ErrTransient) && struck.Op != intercept.Put { // a store does its own retries
			x.Fatalf("a passing fault was not retried: %v", first.err)
		}
		x.expectRows(d.before...)
		x.expectWatermark(watermark.Mark{})
		x.sync(d.source()).committed(d.counts)
	case audit.Unknown:
		first.unknown()
		expect(x.env, "call that left the outcome unknown", struck.Op, intercept.Commit)
		x.sync(d.source()).replayed(d.counts)
	default:
		first.committed(d.counts)
		inCleanup := struck.Op == intercept.Delete || struck.Op == intercept.Close
		expect(x.env, "a failed cleanup is reported", errors.Is(first.Cleanup, errInjected), inCleanup)
		x.sync(x.unread()).replayed(d.counts)
	}
	x.expectRows(d.after...)
	x.expectWatermark(d.mark())
	if d.rejects != nil {
		x.expectRejects("position", d.rejects...)
	}
}

func retriesAreBounded(e env) {
	x := e.plainTable()
	var trace intercept.Trace
	x.trying(3).hooked(trace.Record, intercept.On(intercept.Is(intercept.Load), intercept.Fail(errPassing))).load("1").failed(errInjected)
	expect(e, "tries", len(trace.Calls(intercept.Is(intercept.Load))), 3)
	x.expectRows()
}
