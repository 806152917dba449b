package land_test

import (
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

// correctNth lands a row for one of the table's rejects, counted from 0.
func (p pipeline) correctNth(n int, text string) ending {
	return p.ended(p.admin().Correct(p.Context(), storedRejects(p.T, p.admin())[n:n+1], lines(text)))
}

func TestACorrectionUndoesNoExpiredDelete(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,n:int64,gone:bool", upsert(hardDeletes), cursor("v"), budget(land.RejectBudget{Rows: 9}))
	p.must(p.sync("1|1|x|false", "2|1|2|false").err)
	p.must(p.sync("1|2|NULL|true").err)
	p.expireTombstones()
	p.correctNth(0, "1|1|7|false").failed(merge.ErrMayUndoDelete)
	p.wantRows("id", "2")
	p.with(perLoad(merge.PerLoad{Repair: true})).load("1|1|7|false").inserted(1)
	p.correctNth(0, "1|1|7|false").committed(merge.Counts{Duplicate: 1})
}

func TestAnErasureHidesNoSnapshotFromACorrection(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,n:int64", upsert())
	p.must(p.with(budget(land.RejectBudget{Rows: 1})).load("1|1|x", "2|1|2", "3|1|3").err)
	p.with(asSnapshot).load("2|1|2", "3|1|3").committed(merge.Counts{Duplicate: 2})
	p.erase(3)
	p.correctNth(0, "1|1|7").failed(land.ErrConflict)
	p.wantRows("id", "2")
}

func TestAnOlderCorrectionReversesNoNewerOne(t *testing.T) {
	type newer struct {
		bad, corrected string
		want           []string
	}
	each(t, map[string]newer{
		"whose key was bad": {"#5|2|false", "5|2|false", []string{"5|2", "6|1"}},
		"which deleted":     {"5|2|yep!", "5|2|true", []string{"6|1"}},
	}, func(t *testing.T, n newer) {
		p := newPipeline(t, "id:int64,n:int64,gone:bool", merge.Upsert{Key: []string{"id"}, HardDelete: "gone"}, budget(land.RejectBudget{Rows: 9}))
		p.must(p.load("5|old|false", "6|1|false").err)
		p.must(p.load(n.bad).err)
		p.must(p.correctNth(1, n.corrected).err)
		p.correctNth(0, "5|1|false").failed(land.ErrConflict)
		p.wantRows("id,n", n.want...)
	})
}

func TestARereadAfterAResetReplacesARejectThatHadFewerColumns(t *testing.T) {
	p := newPipeline(t, "id:int64,n:int64", merge.Append{}, budget(land.RejectBudget{Rows: 9}))
	p.must(p.load("1|x", "2|x", "3|3").err)
	p.exec("DROP TABLE t; UPDATE t__rejects SET rejected_at = rejected_at - INTERVAL 1 DAY") // the clock stands still
	p.applied(p.admin().Reset(t.Context()))
	p.must(p.with(columns("id:int64,n:int64,extra:int64")).as("reload").load("1|x|7", "3|3|7").err)
	var replacedBy []string
	for _, reject := range storedRejects(t, p.admin()) {
		replacedBy = append(replacedBy, reject.ReplacedBy)
	}
	equal(p, "replaced by", replacedBy, []string{"reload", "", ""})
}

func TestACorrectionOfARowWithNoKeyOverwritesNoLaterRow(t *testing.T) {
	p := newPipeline(t, "id:int64,n:int64", upsertByID(), budget(land.RejectBudget{Rows: 1}))
	p.must(p.load("l|10", "1|20").err)
	p.correctNth(0, "1|10").failed(land.ErrConflict)
	p.correctNth(0, "2|10").inserted(1)
}

func TestACorrectionOverwritesNoRowOfALaterShard(t *testing.T) {
	p := newPipeline(t, "id:int64,n:int64", upsertByID(), budget(land.RejectBudget{Rows: 1})).as("all")
	p.must(p.stageShards(nil, "1|x", "1|20"))
	p.must(p.loadStaged().err)
	p.correctNth(0, "1|10").failed(land.ErrConflict)
}

func TestACorrectionKeepsALaterRowOfALoadInAnotherMode(t *testing.T) {
	each(t, map[string]merge.Mode{"replace": merge.Replace{}, "versioned": upsert()}, func(t *testing.T, mode merge.Mode) {
		p := newPipeline(t, "id:int64,v:int64,n:int64", mode, budget(land.RejectBudget{Rows: 9}))
		p.load("1|1|x", "1|2|2").committed(merge.Counts{Inserted: 1, Rejected: 1})
		p = p.with(inMode(merge.Upsert{Key: []string{"id"}}))
		p.applied(p.admin().Redefine(t.Context(), nil))
		p.correctNth(0, "1|1|1").failed(land.ErrConflict)
	})
}
