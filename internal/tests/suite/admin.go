package suite

import (
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func adminTests() topic {
	return topic{
		"an undone load makes way for a corrected one":           undoFreesTheID,
		"an undo moves the watermark only where that is safe":    undoAndWatermark,
		"an erased key leaves history, rejects and tombstones":   eraseRemovesAll,
		"retention removes only what is old":                     gcRemovesOld,
		"a change is drafted again after a rival load":           changesFollowRivals,
		"a load that began before a change does not reverse it":  changesBarSlowLoads,
		"a change whose reply is lost is known to have happened": changeLosesReply,
	}
}

func (x target) expectHistory(want ...string) {
	x.Helper()
	entries, err := x.admin().Entries(x.ctx, 10)
	x.must(err)
	var got []string
	for _, entry := range entries {
		got = append(got, string(entry.Kind))
	}
	expect(x.env, "history", got, want)
}

func undoFreesTheID(e env) {
	for _, mode := range []merge.Mode{merge.Append{}, merge.Raw{}} {
		x := e.table("id:int64", mode).rejecting(land.RejectBudget{Rows: 1})
		x.as("good").seed("1")
		x = x.as("bad")
		x.stage(sourceOf("666")).staged(1)
		x.load("20", "30", "x").committed(counts{Inserted: 2, Rejected: 1})
		e.refusal(land.ErrNotFound)(x.admin().Undo(x.ctx, "other"))
		expect(e, "removed", e.did(x.admin().Undo(x.ctx, "bad")).Removed, map[string]int64{x.name.String(): 2, x.builder().Layout().Rejects.String(): 1})
		x.loadStaged().failed(land.ErrConflict)
		x.load("2", "3").committed(counts{Inserted: 2})
		x.sync(e.unread()).replayed(counts{Inserted: 2})
		x.expectRows("1", "2", "3")
		x.expectRejects("position")
		x.expectHistory("load", "undo", "load", "load")
	}
}

func undoAndWatermark(e env) {
	x := e.plainTable()
	for _, id := range []string{"1", "2", "3"} {
		x.as(id).sync(sourceReaching(watermark.Token(id), id)).committed(counts{Inserted: 1})
	}
	expect(e, "after undoing an earlier load", e.did(x.admin().Undo(x.ctx, "1")).After, watermark.Token("3"))
	expect(e, "after undoing the last", e.did(x.admin().Undo(x.ctx, "3")).After, watermark.Token("2"))
	expect(e, "after undoing it twice", e.did(x.admin().Undo(x.ctx, "3")).After, watermark.Token("2"))
	x.expectRows("2")

	x = e.plainTable().following("id")
	for _, id := range []string{"1", "2", "3"} {
		x.as(id).seed(id)
	}
	e.did(x.admin().Undo(x.ctx, "2"))
	x.sync(e.readFrom(watermark.Int(1), sourceOf("1", "2", "3"))).committed(counts{Inserted: 1, Duplicate: 2})
}

func eraseRemovesAll(e env) {
	x := e.table("id:string,v:int64,gone:bool", merge.History{Key: []string{"id"}, Version: "v", Deleted: "gone"}).rejecting(land.RejectBudget{Rows: 2})
	x.load("o'n|1|false", "o'n|2|false", "o'n|3|true", "o'n|bad|false", "b|1|false", "b|bad|false").committed(counts{Inserted: 3, Deleted: 1, Rejected: 2})
	change := e.did(x.admin().Erase(x.ctx, parseRow("o'n")))
	expect(e, "tables with removals", len(change.Removed), 3)
	x.expectRows("b|1")
	x.expectRejects("position", "6")
	e.drop(x.name)
	e.refusal(land.ErrNotFound)(x.admin().Erase(x.ctx, parseRow("b")))
}

func gcRemovesOld(e env) {
	const day = 24 * time.Hour
	x := e.changeTable().rejecting(land.RejectBudget{Rows: 1}).audited()
	old := x.at(time.Now().Add(-10 * day)).as("old")
	old.load("1|5|NULL|true", "bad|1|NULL|false").committed(counts{Deleted: 1, Rejected: 1})
	x.as("new").load("2|5|NULL|true", "3|1|NULL|false", "bad|1|NULL|false").committed(counts{Inserted: 1, Deleted: 1, Rejected: 1})
	x.stage(sourceOf("9|1|NULL|false")).staged(1)

	change := e.did(x.admin().GC(x.ctx, land.Retention{Ledger: 5 * day, Tombstones: 5 * day, Rejects: 5 * day, Audit: 5 * day, Staging: day}))
	expect(e, "tables with removals, and files", []int{len(change.Removed), change.Files}, []int{5, 0})
	x.expectRejects("position", "3")
	x.as("new").sync(e.unread()).replayed(counts{Inserted: 1, Deleted: 1, Rejected: 1})
	x.as("old").load("1|1|NULL|false", "2|1|NULL|false").committed(counts{Inserted: 1, Stale: 1})

	expect(e, "files", e.did(x.at(time.Now().Add(2*day)).admin().GC(x.ctx, land.Retention{Staging: day})).Files, 2)
	x.expectNoFiles()
}

// operation is a change to a table that appends by key, whose load "first" landed "1|1".
type operation struct {
	do func(target) (land.Change, error)
	// rows are those left, if a rival lands "1|2" first.
	rows []string
	// bars is true if it stops a load that has begun.
	bars bool
}

func operations() map[string]operation {
	both := []string{"1|1", "1|2"}
	return map[string]operation{
		"undo":      {func(x target) (land.Change, error) { return x.admin().Undo(x.ctx, "first") }, both[1:], true},
		"erase":     {func(x target) (land.Change, error) { return x.admin().Erase(x.ctx, parseRow("1")) }, nil, true},
		"reset":     {func(x target) (land.Change, error) { return x.admin().Reset(x.ctx) }, both, true},
		"watermark": {func(x target) (land.Change, error) { return x.admin().SetWatermark(x.ctx, watermark.Int(0)) }, both, true},
		"adopt":     {func(x target) (land.Change, error) { return x.admin().Adopt(x.ctx) }, both, false},
		"gc":        {func(x target) (land.Change, error) { return x.admin().GC(x.ctx, land.Retention{Rejects: time.Hour}) }, both, false},
	}
}

func eachOperation(e env, test func(x target, name string, op operation)) {
	for name, op := range sorted(operations()) {
		e.run(name, func(e env) {
			x := e.table("id:int64,v:int64", merge.Append{Key: []string{"id"}}).following("v")
			x.as("first").seed("1|1")
			test(x, name, op)
		})
	}
}

func changesFollowRivals(e env) {
	eachOperation(e, func(x target, name string, op operation) {
		x.did(op.do(x.hooked(onFirstCommit(intercept.Before(func(*intercept.Call) { x.seed("1|2") })))))
		x.expectRows(op.rows...)
		x.expectHistory(name, "load", "load")
	})
}

func changesBarSlowLoads(e env) {
	eachOperation(e, func(x target, _ string, op operation) {
		result := x.hooked(onFirstCommit(intercept.Before(func(*intercept.Call) { x.did(op.do(x)) }))).load("1|2")
		if op.bars {
			result.failed(land.ErrConflict)
		} else {
			result.committed(counts{Inserted: 1})
		}
	})
}

func changeLosesReply(e env) {
	eachOperation(e, func(x target, name string, op operation) {
		x.did(op.do(x.hooked(onFirstCommit(intercept.LoseReply(errPassing)))))
		x.expectHistory(name, "load")
	})
}
