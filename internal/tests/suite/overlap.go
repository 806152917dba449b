package suite

import (
	"fmt"
	"slices"
	"sync"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func overlapTests() topic {
	return topic{
		"racing first loads land each key once":                 racingFirstLoads,
		"a load whose head has moved is classified again":       movedHeadIsRedone,
		"two appends from one watermark share a row identity":   twoSyncsWithIdentity,
		"two appends from one watermark conflict without one":   twoSyncsWithoutIdentity,
		"a slow upsert that order matters to conflicts":         slowUnorderedUpsert,
		"a slow load leaves a rival's later watermark or token": slowLoadKeepsWatermark,
		"concurrent loads on one target lose and double no row": concurrentLoads,
		"concurrent twins commit once":                          concurrentTwins,
		"concurrent loads on different targets never retry":     concurrentTargets,
	}
}

func racingFirstLoads(e env) {
	for name, moment := range sorted(map[string]intercept.Match{
		"the target is created": intercept.First(intercept.Exec),
		"the ledger is created": intercept.Nth(2, intercept.Is(intercept.Describe)),
		"the rows are loaded":   intercept.First(intercept.Load),
		"the commit":            intercept.First(intercept.Commit),
	}) {
		e.run("before "+name, func(e env) {
			x := e.versionedTable()
			rival := intercept.Before(func(*intercept.Call) { x.seed("2|1|B", "3|1|B") })
			x.hooked(intercept.On(moment, rival)).load("1|1|A", "2|1|A").committed(counts{Inserted: 1, Duplicate: 1})
			x.expectRows("1|1|A", "2|1|B", "3|1|B")
			x.expectNoFiles()
		})
	}
}

// The rival's changes leave the number of affected rows as it was, so only the head can tell.
func movedHeadIsRedone(e env) {
	x := e.changeTable()
	x.seed("1|1|2024-01-01|false")
	rival := onFirstCommit(intercept.Before(func(*intercept.Call) {
		x.load("1|2|2024-05-05|false").committed(counts{Updated: 1})
	}))
	var trace intercept.Trace
	x.hooked(trace.Record, rival).load("1|3|2024-01-01|false").committed(counts{Updated: 1})
	x.expectRows("1|3|2024-01-01")
	expect(e, "loads of the staging table", len(trace.Calls(intercept.Is(intercept.Load))), 1)

	firstDelete := onFirstCommit(intercept.Before(func(*intercept.Call) { x.load("2|9|NULL|true").committed(counts{Deleted: 1}) }))
	x.hooked(firstDelete).load("2|5|2024-01-01|false").committed(counts{Stale: 1})
	x.expectRows("1|3|2024-01-01")
}

func twoSyncsWithIdentity(e env) {
	for _, mode := range []merge.Append{{}, {Key: []string{"id"}}} {
		x := e.table("id:int64,seq:int64", mode).following("seq")
		x.seed("1|10")
		rival := onFirstCommit(intercept.Before(func(*intercept.Call) {
			x.load("1|10", "2|11").committed(counts{Inserted: 1, Duplicate: 1})
		}))
		x.hooked(rival).load("1|10", "2|11", "3|12").committed(counts{Inserted: 1, Duplicate: 2})
		x.expectRows("1|10", "2|11", "3|12")
		x.expectWatermark(watermark.Int(12))
	}
}

func twoSyncsWithoutIdentity(e env) {
	x := e.plainTable()
	rival := onFirstCommit(intercept.Before(func(*intercept.Call) { x.sync(twoRows()).committed(counts{Inserted: 2}) }))
	x.as("slow").hooked(rival).sync(sourceReaching(watermark.Int(3), "1", "2", "3")).failed(land.ErrConflict)
	x.expectTwoRows()
	x.expectNoFiles()

	x.as("slow").sync(e.readFrom(watermark.Int(2), sourceReaching(watermark.Int(3), "3"))).committed(counts{Inserted: 1})
	x.expectRows("1", "2", "3")
}

func slowUnorderedUpsert(e env) {
	unversioned, incomingWins, partial := e.versionedTable(), e.versionedTable(), e.versionedTable()
	unversioned.opts.Mode = merge.Upsert{Key: []string{"id"}}
	incomingWins.opts.Mode = merge.Upsert{Key: []string{"id"}, Version: []string{"v"}, IncomingWinsTies: true}
	partial.opts.Schema[2].Partial = true
	for _, x := range []target{unversioned, incomingWins, partial} {
		x.sync(slowly(sourceOf("1|1|older"), func(watermark.Mark) { x.seed("1|1|newer") })).failed(land.ErrConflict)
		x.expectRows("1|1|newer")
		x.expectNoFiles()
	}
}

func slowLoadKeepsWatermark(e env) {
	for slow, fast := range map[watermark.Mark]watermark.Mark{
		watermark.Int(5):     watermark.Int(9),
		watermark.Token("z"): watermark.Token("a"),
	} {
		x := e.versionedTable()
		x.sync(slowly(sourceReaching(slow, "1|1|slow"), func(watermark.Mark) {
			x.sync(sourceReaching(fast, "2|1|fast")).committed(counts{Inserted: 1})
		})).committed(counts{Inserted: 1})
		x.expectRows("1|1|slow", "2|1|fast")
		x.expectWatermark(fast)
	}
}

const racers = 4

// race runs loads on goroutines of their own. None gets its rows until all have
// read the ledger, so they overlap however they are scheduled.
func (e env) race(racer func(i int) (target, []string)) []outcome {
	outcomes := make([]outcome, racers)
	var begun, ended sync.WaitGroup
	var loads []func()
	for i := range outcomes {
		x, lines := racer(i)
		table, arrive := x.open(), sync.OnceFunc(begun.Done)
		loads = append(loads, func() {
			defer arrive() // a load that fails early must not strand the others
			rows := slowly(sourceOf(lines...), func(watermark.Mark) {
				arrive()
				begun.Wait()
			})
			outcomes[i] = e.outcome(table.Sync(x.ctx, rows, x.loadOptions()))
		})
	}
	begun.Add(racers)
	for _, load := range loads {
		ended.Go(load)
	}
	ended.Wait()
	return outcomes
}

func concurrentLoads(e env) {
	x := e.changeTable().following("v")
	outcomes := e.race(func(i int) (target, []string) {
		n := i + 1
		return x, []string{fmt.Sprintf("0|%d|%s|false", n, day(n)), fmt.Sprintf("%d|1|%s|false", n, day(n)), fmt.Sprintf("%d|1|NULL|true", -n)}
	})
	var total counts
	for _, o := range outcomes {
		e.must(o.err)
		total.Inserted, total.Deleted = total.Inserted+o.Inserted, total.Deleted+o.Deleted
		total.Updated += o.Updated + o.Stale // which of the two depends on the order
	}
	expect(e, "counts of all loads", total, counts{Inserted: racers + 1, Updated: racers - 1, Deleted: racers})
	x.expectRows(append(daily(1, steps(1, racers, 1)...), fmt.Sprintf("0|%d|%s", racers, day(racers)))...)
	x.expectWatermark(watermark.Int(racers))
	x.expectNoFiles()
}

func concurrentTwins(e env) {
	x := e.plainTable().as("twins")
	outcomes := e.race(func(i int) (target, []string) { return x, numbered(i+1, "%d") })
	winner := slices.IndexFunc(outcomes, func(o outcome) bool { return o.Outcome == audit.Committed })
	for i, o := range outcomes {
		if i == winner {
			o.committed(counts{Inserted: int64(winner + 1)})
		} else {
			o.replayed(counts{Inserted: int64(winner + 1)})
		}
	}
	x.expectRows(numbered(winner+1, "%d")...)
	x.expectNoFiles()
}

func concurrentTargets(e env) {
	var targets []target
	var trace intercept.Trace
	outcomes := e.race(func(i int) (target, []string) {
		targets = append(targets, e.plainTable())
		return targets[i].as("same").hooked(trace.Record), numbered(i+1, "%d")
	})
	for i, o := range outcomes {
		o.committed(counts{Inserted: int64(i + 1)})
		targets[i].expectRows(numbered(i+1, "%d")...)
	}
	expect(e, "commits sent", len(trace.Calls(intercept.Is(intercept.Commit))), racers)
}
