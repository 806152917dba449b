package suite

import (
	"fmt"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func replaceTests() topic {
	return topic{
		"a replace that fails leaves the old rows":          failedReplaceKeepsRows,
		"zero rows need an opt-in":                          emptyReplaceNeedsOptIn,
		"a slow replace does not undo a newer one":          slowReplaceConflicts,
		"an overwrite keeps the partitions between its own": overwriteIsExact,
		"an overwrite of named partitions empties them":     namedOverwrite,
	}
}

func failedReplaceKeepsRows(e env) {
	x := e.table("id:int64", merge.Replace{})
	x.seed("1", "2", "3")
	x.sync(sourceEndingIn(errInjected, "4")).failed(errInjected)
	x.hooked(onStep(merge.StepApply, func(s *merge.Statement) { s.SQL = x.failingUpdate() })).load("4").failed()
	x.expectRows("1", "2", "3")

	var trace intercept.Trace
	x.hooked(trace.Record).load("4", "4").committed(counts{Inserted: 2, Removed: 3})
	x.expectRows("4", "4")
	expect(e, "DDL, which could lose the table's grants", len(trace.Calls(intercept.Is(intercept.Exec))), 0)
}

func emptyReplaceNeedsOptIn(e env) {
	x := e.table("day:date", merge.Replace{}).partitioned(merge.Partition{Column: "day", RequireFilter: true})
	x.seed(day(1), null)
	x.load().failed(merge.ErrEmpty)
	x.rejecting(land.RejectBudget{Rows: 1}).load("no date").failed(merge.ErrEmpty)
	x.expectRows(day(1), null)
	x.expectNoFiles()
	x.reshaped("day:date", merge.Replace{AllowEmpty: true}).load().committed(counts{Removed: 2})
	x.expectRows()
}

func slowReplaceConflicts(e env) {
	x := e.table("note:string", merge.Replace{})
	x.sync(slowly(sourceOf("older"), func(watermark.Mark) { x.seed("newer") })).failed(land.ErrConflict)
	x.expectRows("newer")
}

func (e env) overwrittenTable() target {
	return e.table("day:date,note:string", merge.Overwrite{}).partitioned(merge.Partition{Column: "day", RequireFilter: true})
}

// A filter of this many ranges is shortened by closing gaps, which must not be deleted.
func overwriteIsExact(e env) {
	old, batch, want := []string{"NULL|old"}, []string(nil), []string{"NULL|old"}
	for n := range 200 {
		old = append(old, day(n)+"|old")
		if want = append(want, fmt.Sprint(day(n), "|", []string{"new", "old"}[n%2])); n%2 == 0 {
			batch = append(batch, day(n)+"|new")
		}
	}
	x := e.overwrittenTable()
	x.seed(old...)
	x.load(batch...).committed(counts{Inserted: 100, Removed: 100})
	x.load().committed(counts{})
	x.expectRows(want...)
}

func namedOverwrite(e env) {
	x := e.overwrittenTable()
	x.seed("2024-01-01|old", "2024-01-02|old", "2024-01-03|old")
	noon := func(day int) time.Time { return time.Date(2024, 1, day, 12, 0, 0, 0, time.UTC) }
	named := x.only(merge.PerLoad{Partitions: []time.Time{noon(1), noon(2)}})
	named.load("2024-01-03|new").failed(merge.ErrOutsideWindow)
	named.as("later").stage(sourceOf("2024-01-01|new")).staged(1)
	x.as("later").loadStaged().committed(counts{Inserted: 1, Removed: 2})
	x.expectRows("2024-01-01|new", "2024-01-03|old")
}
