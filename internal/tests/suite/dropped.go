package suite

import (
	"github.com/landfall/landfall/land"
)

func droppedTests() topic {
	return topic{
		"a load with a bad row makes the reject table again": loadRemakesRejects,
		"an erasure makes the reject table again":            eraseRemakesRejects,
		"without its tombstones a table takes no load":       droppedTombstonesStopLoads,
	}
}

func loadRemakesRejects(e env) {
	for name, cursor := range sorted(map[string]string{"with a cursor": "id", "with none": ""}) {
		e.run(name, func(e env) {
			x := e.quantities(land.RejectBudget{Rows: 1}).following(cursor)
			x.load("1|1", "2|bad").committed(counts{Inserted: 1, Rejected: 1})
			e.drop(x.builder().Layout().Rejects)
			x.as("later").load("2|bad", "3|3").committed(counts{Inserted: 1, Rejected: 1})
			x.expectRejects("load_id|position", "later|1")
		})
	}
}

func eraseRemakesRejects(e env) {
	x := e.quantities(land.RejectBudget{Rows: 1})
	x.load("1|1", "2|2", "1|bad").committed(counts{Inserted: 2, Rejected: 1})
	rejects := x.builder().Layout().Rejects
	e.drop(rejects)
	expect(e, "removed", e.did(x.admin().Erase(x.ctx, parseRow("1"))).Removed, map[string]int64{x.name.String(): 1})
	x.expectRows("2|2")
	expect(e, "the reject table has columns", len(x.other(rejects, nil).describe().Columns) > 0, true)
}

func droppedTombstonesStopLoads(e env) {
	for name, mend := range sorted(map[string]func(target) (land.Change, error){
		"adopt": func(x target) (land.Change, error) { return x.admin().Adopt(x.ctx) },
		"reset": func(x target) (land.Change, error) { return x.admin().Reset(x.ctx) },
	}) {
		e.run("until "+name, func(e env) {
			x := e.table("id:int64,v:int64,gone:bool", hardDeleting("v", "id"))
			x.load("1|1|false", "2|5|true").committed(counts{Inserted: 1, Deleted: 1})
			e.drop(x.builder().Layout().Tombstones)
			x.load("2|1|false").failed(land.ErrTargetLost)
			x.load("1|5|true").failed(land.ErrTargetLost)
			x.expectRows("1|1")

			e.did(mend(x))
			x.load("1|5|true").committed(counts{Deleted: 1})
			x.load("1|4|false").committed(counts{Stale: 1})
			x.expectRows()
		})
	}
}
