package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func repairTests() topic {
	return topic{
		"it rewrites child rows that were edited":                  repairRewritesChildren,
		"a backfill passes the window and leaves the watermark":    backfillLeavesWatermark,
		"a repair wins ties, for that load only":                   repairWinsTies,
		"a repair corrects a history's version":                    repairOfHistory,
		"a snapshot deletes the keys that it lacks, up to a share": snapshotDeletes,
		"a snapshot marks soft deletes, and takes them back":       snapshotMarks,
		"a key that a snapshot marked returns at any version":      markedKeysReturn,
		"a key that the source deleted does not return":            sourceDeletesHold,
		"a snapshot or a repair does not overwrite a rival":        specialLoadsUnderOverlap,
	}
}

func (x target) snapshot(share float64) target {
	return x.only(merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: share}})
}

func backfillLeavesWatermark(e env) {
	x := e.changeTable().following("v").partitioned(merge.Partition{Column: "day", Window: 7})
	x.seed("1|5|NULL|false")
	x.load("2|9|2020-01-01|false").failed(merge.ErrOutsideWindow)
	backfill := x.only(merge.PerLoad{Backfill: true}).as("2020")
	backfill.stage(sourceOf("2|9|2020-01-01|false")).staged(1)
	backfill.only(merge.PerLoad{}).loadStaged().committed(counts{Inserted: 1})
	x.expectWatermark(watermark.Int(5))
}

func repairWinsTies(e env) {
	x := e.changeTable()
	x.load("1|2|2024-01-01|false", "2|2|NULL|true", "3|2|2024-01-01|false", "4|2|2024-01-01|false").committed(counts{Inserted: 3, Deleted: 1})
	x.only(merge.PerLoad{Repair: true}).load("1|2|2024-05-05|false", "2|2|2024-05-05|false", "3|2|2024-01-01|false", "4|1|2024-05-05|false").
		committed(counts{Inserted: 1, Updated: 1, Duplicate: 1, Stale: 1})
	x.load("1|2|2024-01-01|false").committed(counts{Duplicate: 1})
	x.expectRows("1|2|2024-05-05", "2|2|2024-05-05", "3|2|2024-01-01", "4|2|2024-01-01")
	e.plainTable().only(merge.PerLoad{Repair: true}).sync(e.unread()).failed()
}

func repairOfHistory(e env) {
	x := e.table("id:int64,v:int64,day:date,doc:json", merge.History{Key: []string{"id"}, Version: "v"}).partitioned(merge.ByDay("day"))
	x.seed("1|1|2024-01-01|1", "1|3|2024-01-01|3")
	x.only(merge.PerLoad{Repair: true}).load("1|1|2024-02-02|10", "1|4|2024-01-01|4").committed(counts{Inserted: 1, Updated: 1})
	x.expectNamed("v|day|doc|_valid_to", "1|2024-02-02|10|3", "3|2024-01-01|3|4", "4|2024-01-01|4|NULL")
}

func snapshotDeletes(e env) {
	x := e.changeTable().following("v").rejecting(land.RejectBudget{Rows: 5})
	x.opts.Partition.RequireFilter = true
	x.seed("1|1|2024-01-01|false", "2|1|2023-01-01|false", "3|1|NULL|false", "4|1|2024-01-01|false")
	rows := []string{"1|2|2024-01-01|false", "4|1|2024-01-01|false", "5|1|2024-01-01|false"}
	x.snapshot(0).load(rows...).failed(merge.ErrTooManyDeletes)
	x.snapshot(0.5).load().failed(merge.ErrTooManyDeletes)
	expect(e, "bad column", causeOf[*typemap.RowError](x.snapshot(0.5).load(append(rows, "2|bad|NULL|false")...)).Column, "v")
	x.snapshot(0.5).sync(e.readFrom(watermark.Mark{}, sourceOf(rows...))).committed(counts{Inserted: 1, Updated: 1, Duplicate: 1, Removed: 2})
	x.expectRows("1|2|2024-01-01", "4|1|2024-01-01", "5|1|2024-01-01")
	x.expectNoFiles()
}

func snapshotMarks(e env) {
	mode := byVersion()
	mode.SoftDelete = "gone"
	x := e.table("id:int64,v:int64,gone:bool", mode).snapshot(0.5)
	x.seed("1|1|false", "2|1|false")
	x.load("1|1|false").committed(counts{Duplicate: 1, Removed: 1})
	x.expectRows("1|1|false", "2|1|true")
	x.load("1|1|false", "2|1|false").committed(counts{Duplicate: 1, Updated: 1})
	x.expectRows("1|1|false", "2|1|false")
}

func specialLoadsUnderOverlap(e env) {
	x := e.versionedTable()
	x.seed("1|1|a")
	x.snapshot(1).sync(slowly(sourceOf("1|1|a"), func(watermark.Mark) { x.seed("2|1|new") })).failed(land.ErrConflict)
	repair := x.only(merge.PerLoad{Repair: true})
	repair.sync(slowly(sourceOf("1|1|older"), func(watermark.Mark) { repair.load("1|1|b").committed(counts{Updated: 1}) })).failed(land.ErrConflict)
	x.sync(slowly(sourceOf("2|1|new"), func(watermark.Mark) {
		x.snapshot(1).load("1|1|b").committed(counts{Duplicate: 1, Removed: 1})
	})).failed(land.ErrConflict)
	x.only(merge.PerLoad{Backfill: true}).sync(slowly(sourceOf("3|1|old"), func(watermark.Mark) { x.seed("3|2|new") })).committed(counts{Stale: 1})
	x.expectRows("1|1|b", "3|2|new")
}

func repairRewritesChildren(e env) {
	x := e.table("id:int64,v:int64,tags:table<string>", merge.Upsert{Key: []string{"id"}, Version: []string{"v"}})
	x.seed(`1|1|["a","b"]`)
	name := x.name
	name.Table += "__tags"
	e.must(e.exec("DELETE FROM " + e.quote(name) + " WHERE TRUE"))
	x = x.only(merge.PerLoad{Repair: true})
	x.load(`1|1|["a","b"]`).committed(counts{Duplicate: 1})
	x.load(`1|1|["a","b"]`).committed(counts{Duplicate: 1})
	x.other(name, e.schema("id:int64,value:string")).expectRows("1|a", "1|b")
}
