package land_test

import (
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func TestARestoreInPlaceThatUndoesDeletesIsNoticed(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes), cursor("v"))
	p.sync("1|1|false", "2|2|false", "3|3|false").inserted(3)
	p.backUp("backup")
	p.sync("9|4|true").committed(merge.Counts{Deleted: 1}) // of a key that is not there
	p.sync("1|5|true", "2|6|false").committed(merge.Counts{Deleted: 1, Updated: 1})
	equal(p, "lost", p.status().Lost, false)
	p.restoreInPlace("backup")
	p.sync().failed(land.ErrTargetLost)
	p.applied(p.admin().Adopt(t.Context()))
	p.must(p.sync("1|5|true", "2|6|false").read("int:3").err)
	p.wantRows("id,v", "2|6", "3|3")
}

func TestARestoreInPlaceFromBeforeAnErasureIsNoticedAtTheSameCount(t *testing.T) {
	each(t, map[string]merge.Mode{"append": merge.Append{}, "upsert": upsert()}, func(t *testing.T, mode merge.Mode) {
		p := newPipeline(t, "id:int64,v:int64,email:string", mode, cursor("v"))
		p.sync("1|1|ann@x", "2|2|bob@x").inserted(2)
		p.backUp("backup")
		p.eraseBy("email", "ann@x")
		p.sync("3|3|cy@x").inserted(1)
		equal(p, "lost", p.status().Lost, false)
		p.restoreInPlace("backup")
		p.sync("4|4|di@x").failed(land.ErrTargetLost)
		p.applied(p.admin().Adopt(t.Context()))
		p.must(p.sync("3|3|cy@x", "4|4|di@x").read("int:2").err)
		p.wantRows("id", "2", "3", "4")
	})
}

func TestALoadInPartsCanRegrowATableToAnEarlierCount(t *testing.T) {
	p := newPipeline(t, "id:int64,email:string", merge.Append{}, checkpoint(1))
	p.sync("1|ann@x", "2|ann@x", "3|bob@x", "@int:3").inserted(3)
	p.eraseBy("email", "ann@x")
	p.sync("4|cy@x", "@int:4", "5|cy@x", "@int:5", "6|cy@x", "@int:6").inserted(3)
}
