package land_test

import (
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func TestBadRowsAloneEmptyNothing(t *testing.T) {
	named := perLoad(merge.PerLoad{Partitions: []time.Time{time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}})
	each(t, map[string]edit{"replace": asReplace, "overwrite": all(asOverwrite, named)}, func(t *testing.T, mode edit) {
		p := newPipeline(t, datedColumns, merge.Replace{}, mode, budget(land.RejectBudget{Rows: 9}))
		p.load("1|1|2026-01-01").inserted(1)
		p.load("x|1|2026-01-01").failed(merge.ErrEmpty)
		p.wantRows("id", "1")
		p.load().committed(merge.Counts{Removed: 1})
	})
}

func TestMarksThatStandAreNoProgress(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	p.opts.Freshness = 24 * time.Hour
	p.consume(movedBy("p", 0, 5)).inserted(0)
	p.exec("UPDATE t__ledger SET committed_at = committed_at - INTERVAL 2 DAY")
	p.consume(movedBy("p", 5, 5)).inserted(0)
	equal(p, "stalled", p.status().Stalled, true)
	p.consume(movedBy("p", 5, 6)).inserted(0)
	p.consume(movedBy("p", 6, 6)).inserted(0)
	equal(p, "stalled", p.status().Stalled, false)
}

func TestStatusMissesTheTableOfErasedKeys(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	p.load("1|1", "2|1").inserted(2)
	p.erase(1)
	equal(p, "lost", p.status().Lost, false)
	p.exec("DROP TABLE t__tombstones_erased")
	equal(p, "lost", p.status().Lost, true)
	p.applied(p.admin().Adopt(t.Context()))
	equal(p, "lost", p.status().Lost, false)
}

func TestAFailureOutlastsMovesOfTheBookkeeping(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	p.opts.Audit = true
	p.load("1|1").inserted(1)
	p.load("down").failed(errSourceDown)
	for _, schema := range []string{"ops", "later"} {
		p.exec("CREATE SCHEMA " + schema)
		p = p.with(bookkeeping(schema))
		p.applied(p.admin().Redefine(t.Context(), nil))
		equal(p, "failed", p.status().Failed, true)
	}
	p.load("2|1").inserted(1)
	equal(p, "failed", p.status().Failed, false)
}

func TestAnEmptiedTableOfErasedKeysStopsLoads(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	p.load("1|1", "2|1").inserted(2)
	p.erase(1)
	p.exec("TRUNCATE t__tombstones_erased")
	equal(p, "lost", p.status().Lost, true)
	p.load("1|1").failed(land.ErrTargetLost)
	wantNote(p, p.applied(p.admin().Adopt(t.Context())), "erase them again")
	p.load("3|1").inserted(1)
}

func TestAnEmptiedTableOfTombstonesStopsLoads(t *testing.T) {
	history := merge.History{Key: []string{"id"}, Version: "v", Deleted: "gone"}
	each(t, map[string]merge.Mode{"upsert": upsert(hardDeletes), "history": history}, func(t *testing.T, mode merge.Mode) {
		p := newPipeline(t, "id:int64,v:int64,gone:bool", mode)
		p.load("1|1|false").inserted(1)
		p.must(p.load("2|2|true").err)
		p.must(p.load().err)
		equal(p, "lost", p.status().Lost, false)
		p.exec("TRUNCATE t__tombstones")
		equal(p, "lost", p.status().Lost, true)
		p.wantMention(p.load("2|1|false").failed(land.ErrTargetLost).err, "t__tombstones", "emptied")
		p.applied(p.admin().Adopt(t.Context()))
		p.load("3|1|false").inserted(1)
		equal(p, "lost", p.status().Lost, false)
	})
}

func TestEmptiedTombstonesShowWhateverCameBetween(t *testing.T) {
	withoutFlag := all(columns("id:int64,v:int64"), inMode(upsert()))
	each(t, map[string]func(pipeline){
		"gc":      func(p pipeline) { p.applied(p.admin().GC(p.Context(), land.Retention{Tombstones: 2400 * time.Hour})) },
		"erasure": func(p pipeline) { p.erase(2) },
		"adopt":   func(p pipeline) { p.applied(p.admin().Adopt(p.Context())) },
		"a load":  func(p pipeline) { p.with(withoutFlag).load("3|1").inserted(1) },
	}, func(t *testing.T, between func(pipeline)) {
		p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes))
		p.must(p.load("1|2|true", "2|2|true", "4|1|false").err)
		between(p)
		p.exec("TRUNCATE t__tombstones")
		p.with(withoutFlag).load("1|1").failed(land.ErrTargetLost)
	})
}

func TestAnEmptiedChildTableStopsLoads(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,items:table<int64>", upsert())
	p.load("1|1|[7]").inserted(1)
	p.load("1|2|[]").committed(merge.Counts{Updated: 1})
	p.load("1|3|[7]").committed(merge.Counts{Updated: 1})
	p.exec("TRUNCATE t__items")
	equal(p, "lost", p.status().Lost, true)
	p.wantMention(p.load("2|1|[8]").failed(land.ErrTargetLost).err, "t__items")
	p.must(p.with(perLoad(merge.PerLoad{Repair: true})).load("1|3|[7]").err)
	p.load("2|1|[8]").inserted(1)
}

func TestStatusDoubtsALoadThatMayBeGone(t *testing.T) {
	t.Run("undone behind a backfill", func(t *testing.T) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.opts.Audit = true
		p.as("today").load("2").inserted(1)
		p.with(perLoad(merge.PerLoad{Backfill: true})).load("1").inserted(1)
		p.applied(p.admin().Undo(t.Context(), "today"))
		equal(p, "unknown", p.status().Unknown, true)
	})
	t.Run("restored", func(t *testing.T) {
		p := newPipeline(t, "id:int64,v:int64", upsert())
		p.opts.Audit = true
		p.load("1|1").inserted(1)
		p.backUp("backup")
		p.load("2|1").inserted(1)
		p.applied(p.restore("backup"))
		equal(p, "unknown", p.status().Unknown, true)
		p.load("2|1").inserted(1)
		equal(p, "unknown", p.status().Unknown, false)
	})
}

func TestAnUndoneLoadIsNoSignOfHealth(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}).as("monday")
	p.opts.Audit = true
	p.as("sunday").load("1").inserted(1)
	p.load("2").inserted(1)
	p.applied(p.admin().Undo(t.Context(), "monday"))
	p.applied(p.admin().Undo(t.Context(), "sunday"))
	equal(p, "unknown", p.status().Unknown, true)
	p.warehouse.SetNow(p.warehouse.Now().Add(time.Hour))
	p.load("down").failed(errSourceDown)
	equal(p, "failed", p.status().Failed, true)
	p.load("2").inserted(1)
	equal(p, "failed or unknown", p.status().Failed || p.status().Unknown, false)
}

func TestAnEmptiedReplaceIsNotReplayed(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Replace{}).as("monday")
	p.load("1", "2").inserted(2)
	equal(p, "lost", p.status().Lost, false)
	p.exec("TRUNCATE t")
	equal(p, "lost", p.status().Lost, true)
	p.wantMention(p.load("1", "2").failed(land.ErrTargetLost).err, "new load ID")
	p.as("tuesday").load("1").inserted(1)
	equal(p, "lost", p.status().Lost, false)
}

func TestNaNIsInNoRange(t *testing.T) {
	p := newPipeline(t, "x:float64", merge.Append{})
	for _, check := range []merge.Check{merge.InRange("x", "0", ""), merge.InRange("x", "", "9")} {
		p.opts.Checks = []merge.Check{check}
		p.wantMention(p.load("NaN").err, "failed by 1")
		p.load("1", "NULL").inserted(2)
	}
}
