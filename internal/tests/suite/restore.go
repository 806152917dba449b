package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func restoreTests() topic {
	return topic{
		"a delete that the backup lacks takes effect again":     restoreRepeatsDelete,
		"a history's delete that the backup lacks closes again": restoreRepeatsHistoryDelete,
		"only the appends that the backup lacks land again":     restoreFreesLostAppends,
		"an append that the backup has in part is finished":     restoreOfPartialAppend,
		"an undone load that the backup holds is in force":      restoreRevivesUndoneLoad,
		"where order does not matter, earlier IDs land again":   restoreFreesUnorderedLoads,
		"where order matters, earlier IDs are refused":          restoreRefusesOrderedLoads,
		"a seed that the backup lacks runs again":               restoreFreesSeed,
		"a backfill before any sync gives no watermark":         restoreOfBackfillAlone,
		"one in place is noticed, and so is a dropped ledger":   restoreInPlaceIsNoticed,
		"one in place that takes back only updates is noticed":  restoreOfUpdatesIsNoticed,
		"a lost ledger's load IDs are taken from the rows":      adoptionRebuildsLoadIDs,
		"rows staged before it do not commit":                   restoreBarsStagedLoads,
		"adopting a table that was not restored frees no ID":    adoptionAloneFreesNothing,
	}
}

// backUp copies the target. The function that it returns puts the copy in its place, and adopts it.
func (x target) backUp() (restore func() land.Change) {
	x.Helper()
	putBack := x.copyAside(x.name)
	return func() land.Change {
		x.Helper()
		putBack()
		return x.did(x.admin().Adopt(x.ctx))
	}
}

// copyAside copies a table. The function that it returns puts the copy in its place.
func (x target) copyAside(table merge.Name) (putBack func()) {
	x.Helper()
	backup := table
	backup.Table += "_backup"
	x.Cleanup(func() { x.drop(backup) })
	copyTable := func(from, to merge.Name) {
		x.must(x.exec("CREATE OR REPLACE TABLE " + x.quote(to) + " AS SELECT * FROM " + x.quote(from)))
	}
	copyTable(table, backup)
	return func() {
		x.Helper()
		x.drop(table)
		copyTable(backup, table)
	}
}

func restoreRepeatsDelete(e env) {
	x := e.table("id:int64,v:int64,gone:bool", hardDeleting("v", "id")).following("v")
	x.load("1|1|false", "2|2|false", "9|2|true").committed(counts{Inserted: 2, Deleted: 1})
	restore := x.backUp()
	x.load("1|3|true").committed(counts{Deleted: 1})
	restore()
	x.sync(e.readFrom(watermark.Int(2), sourceOf("2|2|false", "1|3|true", "9|1|false"))).committed(counts{Deleted: 1, Duplicate: 1, Stale: 1})
	x.expectRows("2|2")
}

func restoreOfBackfillAlone(e env) {
	x := e.versionedTable().following("v")
	x.only(merge.PerLoad{Backfill: true}).seed("2|9|backfilled")
	x.backUp()()
	x.sync(e.readFrom(watermark.Mark{}, sourceOf("1|1|earlier", "2|9|backfilled"))).committed(counts{Inserted: 1, Duplicate: 1})
}

func restoreRepeatsHistoryDelete(e env) {
	x := e.intervals()
	x.seed("1|1|false")
	restore := x.backUp()
	x.as("delete").load("1|3|true").committed(counts{Deleted: 1})
	restore()
	// A history keeps its tombstones, so the delete is known, and the load closes the interval at it.
	x.as("delete").load("1|3|true").committed(counts{Duplicate: 1})
	x.expectIntervals("1|1|3|false")
}

func restoreFreesLostAppends(e env) {
	for _, mode := range []merge.Mode{merge.Append{}, merge.Raw{}} {
		x := e.table("id:int64", mode).rejecting(land.RejectBudget{Rows: 1})
		both := counts{Inserted: 1, Rejected: 1}
		x.as("held").sync(sourceReaching(watermark.Token("a"), "1", "bad")).committed(both)
		restore := x.backUp()
		later := sourceReaching(watermark.Token("b"), "2", "worse")
		x.as("lost").sync(later).committed(both)
		restore()
		x.expectHistory("adopt", "lost", "load")
		x.expectRejects("load_id", "held")

		x.as("held").sync(e.unread()).replayed(both)
		x.as("lost").sync(e.readFrom(watermark.Token("a"), later)).committed(both)
		x.expectStampedRows("1|held", "2|lost")
		x.expectRejects("load_id", "held", "lost")
	}
}

func restoreOfPartialAppend(e env) {
	x := e.plainTable().as("long").with(func(o *land.Options) { o.Checkpoint.Rows = 2 })
	x.sync(ranges("1", "2", "fail")).after(counts{Inserted: 2}).failed(errInjected)
	restore := x.backUp()
	x.sync(ranges("1", "2", "3")).committed(counts{Inserted: 3})
	restore()
	x.sync(e.readFrom(watermark.Int(2), ranges("1", "2", "3"))).committed(counts{Inserted: 3})
	x.expectRows("1", "2", "3")
}

func restoreRevivesUndoneLoad(e env) {
	x := e.plainTable().as("undone")
	x.seed("1")
	restore := x.backUp()
	e.did(x.admin().Undo(x.ctx, "undone"))
	restore()
	x.sync(e.unread()).replayed(counts{Inserted: 1})
	x.expectRows("1")
}

func restoreFreesUnorderedLoads(e env) {
	x := e.versionedTable()
	x.as("held").sync(sourceReaching(watermark.Token("a"), "1|1|a")).committed(counts{Inserted: 1})
	restore := x.backUp()
	x.as("lost").sync(sourceReaching(watermark.Token("b"), "1|2|b")).committed(counts{Updated: 1})
	expect(e, "watermark", restore().After, watermark.Mark{})
	x.as("lost").load("1|2|b").committed(counts{Updated: 1})
	x.as("held").load("1|1|a").committed(counts{Stale: 1})
	x.expectRows("1|2|b")
}

func restoreRefusesOrderedLoads(e env) {
	for name, c := range sorted(map[string]struct {
		mode   merge.Mode
		second counts
	}{
		"upsert":  {merge.Upsert{Key: []string{"id"}}, counts{Updated: 1}},
		"replace": {merge.Replace{}, counts{Inserted: 1, Removed: 1}},
	}) {
		e.run(name, func(e env) {
			x := e.table("id:int64,note:string", c.mode)
			x.as("held").seed("1|a")
			restore := x.backUp()
			x.as("lost").load("1|b").committed(c.second)
			restore()
			x.expectUnchangedBy(func() {
				x.as("held").sync(e.unread()).failed(land.ErrTargetLost)
				x.as("lost").sync(e.unread()).failed(land.ErrTargetLost)
			})
			x.as("new").load("1|b").committed(c.second)
			x.as("new").sync(e.unread()).replayed(c.second)
			x.expectRows("1|b")
		})
	}
}

func restoreFreesSeed(e env) {
	x := e.table("id:int64", merge.Upsert{Key: []string{"id"}})
	x.createDirectly()
	restore := x.backUp()
	x.seedFrom(ranges("1"), 7).committed(counts{Inserted: 1})
	restore()
	x.seedFrom(ranges("1"), 7).committed(counts{Inserted: 1})
	x.expectRows("1")
}

func restoreBarsStagedLoads(e env) {
	x := e.versionedTable()
	x.seed("1|1|a")
	restore := x.backUp()
	x.as("staged").stage(sourceOf("2|1|b")).staged(1)
	restore()
	x.as("staged").loadStaged().failed(land.ErrConflict)
	x.expectRows("1|1|a")
}

func adoptionAloneFreesNothing(e env) {
	for _, mode := range []merge.Mode{merge.Append{}, merge.Upsert{Key: []string{"id"}}, byVersion()} {
		x := e.table("id:int64,v:int64", mode).as("first")
		x.sync(sourceReaching(watermark.Token("a"), "1|1")).committed(counts{Inserted: 1})
		expect(e, "watermark", e.did(x.admin().Adopt(x.ctx)).After, watermark.Token("a"))
		x.sync(e.unread()).replayed(counts{Inserted: 1})
	}
}

func restoreInPlaceIsNoticed(e env) {
	x := e.table("id:int64", merge.Append{Key: []string{"id"}}).following("id")
	x.seed("1", "2")
	x.seed("3", "4")
	x.must(x.exec("DELETE FROM " + x.quote(x.name) + " WHERE " + x.syntax().Ident("id") + " > 2"))
	x.sync(e.unread()).failed(land.ErrTargetLost)
	expect(e, "watermark", e.did(x.admin().Adopt(x.ctx)).After, watermark.Int(2))
	x.drop(x.builder().LedgerName())
	x.sync(e.unread()).failed(land.ErrTargetLost)
}

func restoreOfUpdatesIsNoticed(e env) {
	x := e.dailyTable(merge.Partition{RequireFilter: true}).following("v")
	x.seed(daily(1, 1, 2)...)
	x.load(daily(2, 1)...).committed(counts{Updated: 1})
	x.load(daily(2, 1, 2)...).committed(counts{Updated: 1, Duplicate: 1})
	sql := x.syntax()
	x.must(x.exec("UPDATE " + x.quote(x.name) + " SET " + sql.Ident("v") + " = 1 WHERE " + sql.Ident("day") + " > DATE '2000-01-01'"))
	x.load(daily(2, 2)...).failed(land.ErrTargetLost)
	expect(e, "watermark", e.did(x.admin().Adopt(x.ctx)).After, watermark.Int(1))
}

func adoptionRebuildsLoadIDs(e env) {
	x := e.table("id:int64", merge.Append{})
	x.as("first").load("1", "2").committed(counts{Inserted: 2})
	x.as("second").load("3").committed(counts{Inserted: 1})
	x.drop(x.builder().LedgerName())
	e.did(x.admin().Adopt(x.ctx))
	e.must(x.as("first").load("1", "2").err)
	x.expectRows("1", "2", "3")
}
