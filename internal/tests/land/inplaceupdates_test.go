package land_test

import (
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func TestARestoreInPlaceThatTakesBackOnlyUpdatesIsNoticed(t *testing.T) {
	unversioned := inMode(merge.Upsert{Key: []string{"id"}})
	each(t, map[string]edit{"versioned": nil, "unversioned": unversioned, "partitioned": byDay}, func(t *testing.T, table edit) {
		each(t, map[string][]string{
			"the last row is read again":   {"2|4|2026-01-02"},
			"the last row has changed":     {"2|5|2026-01-02"},
			"another row has been changed": {"3|5|2026-01-03"},
		}, func(t *testing.T, next []string) {
			p := newPipeline(t, datedColumns, upsert(), cursor("v"), table)
			p.sync("1|1|2026-01-01", "2|2|2026-01-02").inserted(2)
			p.backUp("backup")
			p.sync("1|3|2026-01-01", "2|4|2026-01-02").committed(merge.Counts{Updated: 2})
			p.restoreInPlace("backup")
			p.must(p.sync().err)
			p.wantMention(p.sync(next...).failed(land.ErrTargetLost).err, "updates", "Admin.Adopt")
			p.wantRows("id,v", "1|1", "2|2")
			p.applied(p.admin().Adopt(t.Context()))
			p.sync("1|3|2026-01-01", "2|4|2026-01-02").read("int:2").committed(merge.Counts{Updated: 2})
		})
	})
}

func TestVersionsShowARestoreInPlaceOfATableThatALogFeeds(t *testing.T) {
	each(t, positionKinds(), func(t *testing.T, kind positionKind) {
		p := newPipeline(t, "id:int64,v:int64", upsert())
		kind.consume(p, 0, 2, "1|1", "2|2").inserted(2)
		p.backUp("backup")
		kind.consume(p, 2, 3, "2|9").committed(merge.Counts{Updated: 1})
		kind.consume(p, 3, 4, "1|2").committed(merge.Counts{Updated: 1}) // a late row hides nothing
		p.restoreInPlace("backup")
		kind.consume(p, 4, 5, "1|10").failed(land.ErrTargetLost)
		p.applied(p.admin().Adopt(t.Context()))
		equal(p, "position", kind.stored(p), 0)
	})
}

func TestARestoreInPlaceThatTakesBackAsManyDeletesAsInsertsIsNoticed(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes), cursor("v"))
	p.sync("1|1|false").inserted(1)
	p.backUp("backup")
	p.sync("2|2|false", "1|3|true").committed(merge.Counts{Inserted: 1, Deleted: 1})
	p.restoreInPlace("backup")
	p.sync("3|4|false").failed(land.ErrTargetLost)
}

func TestAnErasureDoesNotHideARestoreOfUpdates(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"))
	p.sync("1|1", "2|2").inserted(2)
	p.backUp("backup")
	p.sync("1|3").committed(merge.Counts{Updated: 1})
	p.restoreInPlace("backup")
	p.erase(2)
	p.sync("3|4").failed(land.ErrTargetLost)
}

func TestTheHighestRowCanGoWithNoRestore(t *testing.T) {
	each(t, map[string]func(pipeline){
		"by a delete":   func(p pipeline) { p.must(p.load("2|10|true").err) },
		"by a snapshot": func(p pipeline) { p.must(p.with(asSnapshot).load("1|1|false", "3|1|false").err) },
		"by an erasure": func(p pipeline) { p.erase(2) },
		"by hand":       func(p pipeline) { p.exec("DELETE FROM t WHERE id = 2") },
		"by an edit that is adopted": func(p pipeline) {
			p.exec("UPDATE t SET v = 1")
			p.applied(p.admin().Adopt(p.Context()))
		},
	}, func(t *testing.T, remove func(pipeline)) {
		p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes))
		p.load("1|1|false", "2|9|false", "3|1|false").inserted(3)
		remove(p)
		p.load("1|1|false").committed(merge.Counts{Duplicate: 1})
		p.load("1|2|false").committed(merge.Counts{Updated: 1})
		p.load("1|3|false").committed(merge.Counts{Updated: 1})
	})
}

func TestACursorThatIsNotStoredIsNotLookedFor(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,at:int64", upsert(), cursor("at"))
	p.sync("1|1|5", "2|1|6").inserted(2)
	p.sync("1|2|7", "2|1|8").committed(merge.Counts{Updated: 1, Duplicate: 1})
	p.sync("1|3|2").committed(merge.Counts{Updated: 1})
	p.sync("2|2|9").committed(merge.Counts{Updated: 1})
}
