package suite

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/merge"
)

// sweepMode strikes each call of a load in turn, and retries from a new table. Each strike
// has a batch of its own, so one table and its model go through them all.
func sweepMode(e env, h history, score *scoreboard) {
	x, m := h.table(e).trying(3), h.model(h.layout)
	x.as("first").load(inputLines(h.batch(0))...).committed(m.apply("first", h.batch(0)))
	loads := 0
	for name, strike := range sorted(map[string]func(n int, cancel func()) intercept.Hook{
		"failure":    func(n int, _ func()) intercept.Hook { return at(intercept.Fail(errInjected))(n) },
		"lost reply": func(n int, _ func()) intercept.Hook { return at(intercept.LoseReply(errInjected))(n) },
		"crash":      func(n int, _ func()) intercept.Hook { return crashAfter(n) },
		"cancel": func(n int, cancel func()) intercept.Hook {
			return at(intercept.Before(func(*intercept.Call) { cancel() }))(n)
		},
	}) {
		for n := 1; ; n++ {
			loads++
			var calls atomic.Int64
			id, batch := fmt.Sprintf("%s at call %d", name, n), h.batch(loads)
			for tracked, ok := m.(*historyModel); ok && tracked.refuses(batch); batch = h.batch(loads) {
				x.load(inputLines(batch)...).failed(merge.ErrLateVersion)
				loads++
			}
			ctx, cancel := context.WithCancel(x.ctx)
			count := intercept.Before(func(*intercept.Call) { calls.Add(1) })
			struck := x.as(id).under(ctx).hooked(count, strike(n, cancel)).load(inputLines(batch)...)
			cancel()

			retry, want := x.as(id).load(inputLines(batch)...), m.apply(id, batch)
			score.expectModel(x, h, m)
			switch {
			case struck.Outcome == audit.Committed:
				struck.committed(want)
				retry.replayed(want)
			case struck.Outcome == audit.Unknown && retry.Replayed():
				retry.replayed(want)
			default:
				retry.committed(want)
			}
			if calls.Load() < int64(n) { // the load ended before its strike
				break
			}
			score.add(&score.Strikes, 1)
		}
	}
	x.expectNoFilesAfterGC()
}

// batch returns the nth of an endless series. Each round of the deliveries has higher
// versions and some new keys, so that it still changes the table.
func (h history) batch(n int) []change {
	round, batch := n/len(h.deliveries), slices.Clone(h.deliveries[n%len(h.deliveries)].batch)
	for i := range batch {
		batch[i].version[0] += 5 * round
		if batch[i].key[0] >= 4 {
			batch[i].key[0] += 8 * round
		}
	}
	return batch
}
