package suite

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func pruningTests() topic {
	return topic{
		"a row that changes partition is moved":             movedRowIsFound,
		"the filter admits only the days that are needed":   filterAdmitsNeededDays,
		"scattered partitions are all covered":              scatteredPartitions,
		"immutable partitions need a search only to delete": immutableSkipsSearch,
		"an immutable key that is seen to move is refused":  immutableRefusesAMove,
		"a partition in the key needs no search":            partitionInKey,
		"a window refuses a batch that needs more":          windowRefuses,
		"a table can require a partition filter":            requiredFilter,
		"an empty batch does not touch the target":          emptyBatch,
		"a year-old row lands":                              oldRowLands,
	}
}

// day returns the date that is n days into 2023 or beyond.
func day(n int) string {
	return time.Date(2023, time.January, n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// daily returns rows of "id|v|day", each on the day that its ID gives.
func daily(version int, ids ...int) (lines []string) {
	for _, id := range ids {
		lines = append(lines, fmt.Sprintf("%d|%d|%s", id, version, day(id)))
	}
	return lines
}

func steps(from, to, by int) (numbers []int) {
	for n := from; n <= to; n += by {
		numbers = append(numbers, n)
	}
	return numbers
}

func (e env) dailyTable(p merge.Partition) target {
	p.Column = "day"
	return e.table("id:int64,v:int64,day:date", byVersion()).partitioned(p)
}

func movedRowIsFound(e env) {
	x := e.dailyTable(merge.Partition{})
	x.seed("1|1|2020-01-01", "2|1|NULL", "3|1|2021-01-01", "4|9|2022-01-01")
	x.load("1|2|2024-01-01", "2|2|2024-01-01", "4|2|2024-01-01", "5|1|2024-01-01").committed(counts{Inserted: 1, Updated: 2, Stale: 1})
	x.load("3|2|NULL").committed(counts{Updated: 1})
	x.expectRows("1|2|2024-01-01", "2|2|2024-01-01", "3|2|NULL", "4|9|2022-01-01", "5|1|2024-01-01")
}

func filterAdmitsNeededDays(e env) {
	dates := regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	want := slices.Concat(daily(1, 1, 2, 400), daily(1, steps(4, 398, 1)...), daily(2, 3, 399))
	for pruning, wantEdges := range map[merge.Pruning][]string{
		merge.Search:    {day(3), day(4), day(399), day(400)},
		merge.NoPruning: nil,
	} {
		x := e.dailyTable(merge.Partition{Pruning: pruning})
		x.seed(daily(1, steps(1, 400, 1)...)...)
		var trace intercept.Trace
		x.hooked(trace.Record).load(daily(2, 3, 399)...).committed(counts{Updated: 2})
		x.expectRows(want...)
		apply := trace.Calls(intercept.Step(merge.StepApply))[0].Statement(merge.StepApply)
		expect(e, "edges of the filter", dates.FindAllString(apply.SQL, -1), wantEdges)
		expect(e, "searches", len(trace.Calls(intercept.Step(merge.StepLocate))), 0)
	}
}

// There are more gaps here than a filter lists.
func scatteredPartitions(e env) {
	x := e.dailyTable(merge.Partition{})
	ids := steps(1, 300, 3)
	x.seed(daily(1, ids...)...)
	x.load(daily(2, ids...)...).committed(counts{Updated: 100})
	x.expectRows(daily(2, ids...)...)
}

func immutableSkipsSearch(e env) {
	x := e.changeTable().partitioned(merge.Partition{Column: "day", Pruning: merge.Immutable})
	var trace intercept.Trace
	x.hooked(trace.Record).seed("1|1|2024-01-01|false", "2|1|2024-02-01|false")
	x.hooked(trace.Record).load("1|2|2024-01-01|false", "3|1|2024-03-01|false").committed(counts{Inserted: 1, Updated: 1})
	expect(e, "searches", len(trace.Calls(intercept.Step(merge.StepLocate))), 0)

	x.load("2|2|NULL|true").committed(counts{Deleted: 1})
	x.expectRows("1|2|2024-01-01", "3|1|2024-03-01")
}

func immutableRefusesAMove(e env) {
	key := []string{"id"}
	for _, mode := range []merge.Mode{merge.Upsert{Key: key, Version: []string{"v"}}, merge.Append{Key: key}, merge.History{Key: key, Version: "v"}} {
		x := e.table("id:int64,v:int64,day:date", mode).partitioned(merge.Partition{Column: "day", Unit: merge.Month, Pruning: merge.Immutable})
		x.seed("1|1|2024-01-01")
		x.load("1|2|2024-02-01", "2|1|2024-01-01").failed(merge.ErrKeyMoved)
		if e.warehouse.Dialect() == typemap.DuckDB { // where it costs nothing to look in all partitions
			x.load("1|2|2024-02-01").failed(merge.ErrKeyMoved)
		}
		x.expectRows("1|1|2024-01-01")
		e.must(x.load("1|2|2024-01-31").err) // another day is no other partition
	}
}

func partitionInKey(e env) {
	x := e.changeTable()
	x.opts.Mode = merge.Upsert{Key: []string{"id", "day"}, Version: []string{"v"}, HardDelete: "gone"}
	var trace intercept.Trace
	x = x.hooked(trace.Record)
	x.seed("1|1|2024-01-01|false", "1|1|2024-01-02|false")
	x.load("1|2|2024-01-01|true", "1|2|2024-01-03|false").committed(counts{Inserted: 1, Deleted: 1})
	expect(e, "searches", len(trace.Calls(intercept.Step(merge.StepLocate))), 0)
	x.expectRows("1|1|2024-01-02", "1|2|2024-01-03")
}

func windowRefuses(e env) {
	x := e.changeTable()
	x.seed("1|1|2024-01-01|false", "2|1|2024-06-20|false")
	capped := x.with(func(o *land.Options) { o.Partition.Window = 10 }).at(time.Date(2024, time.June, 30, 12, 0, 0, 0, time.UTC))
	const inside = "2|2|2024-06-20|false"
	capped.load(inside, "3|1|2024-06-19|false").failed(merge.ErrOutsideWindow)
	capped.load(inside, "1|2|2024-06-30|false").failed(merge.ErrOutsideWindow)
	capped.load(inside, "1|2|NULL|true").failed(merge.ErrOutsideWindow)
	x.expectRows("1|1|2024-01-01", "2|1|2024-06-20")

	capped.load(inside, "3|1|2024-06-30|false").committed(counts{Inserted: 1, Updated: 1})
	x.expectRows("1|1|2024-01-01", "2|2|2024-06-20", "3|1|2024-06-30")
}

func requiredFilter(e env) {
	for _, pruning := range []merge.Pruning{merge.Search, merge.NoPruning} {
		x := e.changeTable().partitioned(merge.Partition{Column: "day", Pruning: pruning, RequireFilter: true})
		x.seed("1|1|2024-01-01|false", "2|1|2024-01-02|false", "3|1|NULL|false")
		x.load("1|2|2024-02-01|false").committed(counts{Updated: 1})
		x.load("2|2|NULL|true", "4|1|NULL|true").committed(counts{Deleted: 2})
		x.expectRows("1|2|2024-02-01", "3|1|NULL")
	}
}

func emptyBatch(e env) {
	x := e.dailyTable(merge.Partition{RequireFilter: true})
	x.seed("1|1|2024-01-01")
	var trace intercept.Trace
	result := x.as("empty").hooked(trace.Record).load().committed(counts{})
	for _, step := range []string{merge.StepClassify, merge.StepLocate, merge.StepApply} {
		expect(e, step+" statements", len(trace.Calls(intercept.Step(step))), 0)
	}
	x.as("empty").load("2|1|2024-01-01").replayed(counts{})
	x.expectRows("1|1|2024-01-01")
	x.expectNoFiles()
	x.expectNoTable(x.builder().StagingName(result.Attempt))
}

// A schema's default partition expiry must not reach the staging table.
func oldRowLands(e env) {
	x := e.dailyTable(merge.Partition{})
	row := "1|1|" + time.Now().AddDate(-1, 0, 0).Format(time.DateOnly)
	x.seed(row)
	x.expectRows(row)
}
