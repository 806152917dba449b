package land_test

import (
	"fmt"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func (p pipeline) restoreInPlace(from string) { p.exec("DELETE FROM t; INSERT INTO t FROM " + from) }

// syncedTable is a mode, and a way to follow a source whose row n is at the offset n.
type syncedTable struct {
	mode merge.Mode
	edit edit
	kind positionKind
}

func syncedTables() map[string]syncedTable {
	tables := map[string]syncedTable{}
	byCursor := positionKind{
		consume: func(p pipeline, _, _ int64, texts ...string) ending { return p.sync(texts...) },
		stored:  positionKinds()["Reached"].stored,
	}
	for name, mode := range map[string]merge.Mode{"append": merge.Append{}, "keyed append": keyedAppend("id"), "upsert": upsert()} {
		tables[name+" by a cursor"] = syncedTable{mode, cursor("v"), byCursor}
		for way, kind := range positionKinds() {
			tables[name+" by "+way] = syncedTable{mode, nil, kind}
		}
	}
	return tables
}

// catchUp lands the source's rows from the stored position to an offset.
func (s syncedTable) catchUp(p pipeline, to int64) ending {
	from := s.kind.stored(p)
	var rows []string
	for n := from + 1; n <= to; n++ {
		rows = append(rows, fmt.Sprintf("%d|%d", n, n))
	}
	return s.kind.consume(p, from, to, rows...)
}

func TestARestoreInPlaceIsNoticedAndAdopted(t *testing.T) {
	each(t, syncedTables(), func(t *testing.T, s syncedTable) {
		p := newPipeline(t, "id:int64,v:int64", s.mode, s.edit)
		s.catchUp(p, 1).inserted(1)
		p.backUp("backup")
		s.catchUp(p, 3).inserted(2)
		p.restoreInPlace("backup")
		p.wantMention(s.catchUp(p, 4).failed(land.ErrTargetLost).err, "Admin.Adopt")
		equal(p, "lost", p.status().Lost, true)
		p.applied(p.admin().Adopt(t.Context()))
		p.must(s.catchUp(p, 4).err)
		p.wantRows("id", "1", "2", "3", "4")
	})
}

func TestOldRowsCanBeDeletedByHand(t *testing.T) {
	each(t, syncedTables(), func(t *testing.T, s syncedTable) {
		p := newPipeline(t, "id:int64,v:int64", s.mode, s.edit)
		s.catchUp(p, 3).inserted(3)
		s.catchUp(p, 5).inserted(2)
		p.exec("DELETE FROM t WHERE id < 2")
		s.catchUp(p, 6).inserted(1)
	})
}

func TestAnAdoptionCannotVouchForUpdatesThatNoColumnShows(t *testing.T) {
	each(t, positionKinds(), func(t *testing.T, kind positionKind) {
		p := newPipeline(t, "id:int64,v:int64", upsert())
		kind.consume(p, 0, 1, "1|1").inserted(1)
		for range 2 {
			p.applied(p.admin().Adopt(t.Context()))
			equal(p, "position", kind.stored(p), 1)
		}
		p.backUp("backup")
		kind.consume(p, 1, 2, "1|2").committed(merge.Counts{Updated: 1})
		p.restoreInPlace("backup")
		p.applied(p.admin().Adopt(t.Context()))
		equal(p, "position", kind.stored(p), 0)
	})
}

func TestARestoreInPlaceAmidALoadInParts(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}, checkpoint(1)).as("long")
	batch := must(p.table().Begin(t.Context(), &p.call))
	defer batch.Abort()
	p.must(batch.AddAll(lines("1", "@int:1")))
	p.backUp("backup")
	p.must(batch.AddAll(lines("2", "@int:2")))
	p.restoreInPlace("backup")
	p.ended(land.Result{}, batch.AddAll(lines("3", "@int:3"))).failed(land.ErrTargetLost)
	p.applied(p.admin().Adopt(t.Context()))
	p.wantWatermark("int:1")
}

func TestAnEmptiedTable(t *testing.T) {
	t.Run("is not synced on from its watermark", func(t *testing.T) {
		p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"))
		p.sync("1|1").inserted(1)
		p.exec("TRUNCATE t")
		p.sync("2|2").failed(land.ErrTargetLost)
		p.applied(p.admin().Adopt(t.Context()))
		p.sync("1|1", "2|2").inserted(2).read("")
	})
	t.Run("can be a queue, and replays no load", func(t *testing.T) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.sync("1", "@int:1").inserted(1)
		p.exec("TRUNCATE t")
		p.as("b").sync("2", "@int:2").inserted(1)
		p.exec("TRUNCATE t")
		p.as("b").sync("2", "@int:2").failed(land.ErrTargetLost)
	})
}

func TestADroppedLedgerIsNoticed(t *testing.T) {
	each(t, map[string]merge.Mode{"append": merge.Append{}, "upsert": upsert()}, func(t *testing.T, mode merge.Mode) {
		p := newPipeline(t, "id:int64,v:int64", mode).as("file")
		p.load("1|1").inserted(1)
		p.exec("DROP TABLE t__ledger")
		p.wantNoWrite(func() {
			p.wantMention(p.load("1|1").failed(land.ErrTargetLost).err, "restore the ledger", "Admin.Adopt")
		})
		equal(p, "lost", p.status().Lost, true)
		p.applied(p.admin().Adopt(t.Context()))
		p.as("next").load("2|1").inserted(1)
	})
}

func TestATableThatWasFilledByHandNeedsNoLedger(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	p.exec("CREATE TABLE t (id BIGINT, _load_id VARCHAR); INSERT INTO t VALUES (1, NULL)")
	p.load("2").inserted(1)
	p.exec("INSERT INTO t VALUES (3, NULL)")
	p.load("4").inserted(1)
}

func TestRowsWithNoIdentityAreNotSyncedAgainAfterTheirLedgerIsLost(t *testing.T) {
	each(t, map[string]string{"dropped": "DROP TABLE t__ledger", "restored": "CREATE OR REPLACE TABLE t__ledger AS FROM older"}, func(t *testing.T, lose string) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.sync("1", "@int:1").inserted(1)
		p.exec("CREATE TABLE older AS FROM t__ledger")
		p.sync("2", "@int:2").inserted(1)
		p.exec(lose)
		p.sync("2", "@int:2").failed(land.ErrTargetLost)
		p.applied(p.admin().Adopt(t.Context()))
		p.wantMention(p.sync("2", "@int:2").err, "set the watermark")
		p.applied(p.admin().SetWatermark(t.Context(), watermark.Int(2)))
		p.sync("3", "@int:3").inserted(1).read("int:2")
	})
}
