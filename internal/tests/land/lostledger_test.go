package land_test

import (
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func (p pipeline) adoptWithoutLedger() {
	p.Helper()
	p.exec("DROP TABLE t__ledger")
	p.applied(p.admin().Adopt(p.Context()))
	p.warehouse.SetNow(p.warehouse.Now().Add(time.Hour))
}

func TestDeletesOutlastTheirLedger(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes))
	p.load("1|1|false", "2|1|false").inserted(2)
	p.load("1|2|true").committed(merge.Counts{Deleted: 1})
	p.adoptWithoutLedger()
	p.load("1|1|false").committed(merge.Counts{Stale: 1})
}

func TestRejectsOutlastTheirLedger(t *testing.T) {
	t.Run("a corrected one does not land twice", func(t *testing.T) {
		p := newPipeline(t, "id:int64,n:int64", merge.Append{}, budget(land.RejectBudget{Rows: 9}))
		p.load("1|x", "2|2").committed(merge.Counts{Inserted: 1, Rejected: 1})
		p.correctNth(0, "1|1").inserted(1)
		p.adoptWithoutLedger()
		p.wantMention(p.correctNth(0, "1|1").err, "forgotten a correction")
		p.wantRows("id", "1", "2")
	})
	t.Run("one does not bring back what a snapshot lacked", func(t *testing.T) {
		p := newPipeline(t, "id:int64,v:int64,n:int64", upsert(), budget(land.RejectBudget{Rows: 9}))
		p.load("1|1|x", "2|1|2").committed(merge.Counts{Inserted: 1, Rejected: 1})
		p.must(p.with(perLoad(merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 1}})).load("2|1|2").err)
		p.adoptWithoutLedger()
		p.correctNth(0, "1|1|1").failed(land.ErrConflict)
	})
}

func TestRowHashesOfALostLedgerAreNotGuessed(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", merge.Append{}, cursor("v"))
	p.sync("1|1").inserted(1)
	p = p.with(columns("id:int64,v:int64,n:int64"))
	p.opts.Contract.AddColumns = true
	p.sync("1|1|5", "2|1|6").committed(merge.Counts{Inserted: 1, Duplicate: 1})
	p.exec("DROP TABLE t__ledger")
	_, err := p.admin().Adopt(t.Context())
	p.wantMention(err, "gained columns", "Key")
	_, err = p.admin().Reset(t.Context())
	p.wantMention(err, "gained columns", "empty the table")

	p = p.with(inMode(keyedAppend("id")))
	p.applied(p.admin().Adopt(t.Context()))
	p.sync("1|1|5", "2|1|6").committed(merge.Counts{Duplicate: 2})
}

func TestNoChangeHidesALostLedger(t *testing.T) {
	asDump := all(columns("id:int64,v:int64"), inMode(merge.Replace{}), cursor(""))
	each(t, map[string]func(pipeline) error{
		"gc":        func(p pipeline) error { return errorOf(p.admin().GC(p.Context(), land.Retention{})) },
		"redefine":  func(p pipeline) error { return errorOf(p.admin().Redefine(p.Context(), nil)) },
		"watermark": func(p pipeline) error { return errorOf(p.admin().SetWatermark(p.Context(), watermark.Int(2))) },
		"erase": func(p pipeline) error {
			return errorOf(p.admin().Erase(p.Context(), typemap.Row{typemap.Int64Value(9)}))
		},
		"replace": func(p pipeline) error { return p.with(asDump).load("2|1").err },
	}, func(t *testing.T, change func(pipeline) error) {
		p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes), cursor("v"))
		p.load("1|2|true", "2|1|false").committed(merge.Counts{Inserted: 1, Deleted: 1})
		p.exec("DROP TABLE t__ledger")
		p.wantNoWrite(func() { p.ended(land.Result{}, change(p)).failed(land.ErrTargetLost) })
		p.applied(p.admin().Adopt(t.Context()))
		p.must(change(p))
	})
}

func errorOf(_ land.Change, err error) error { return err }

func TestALostLedgerMayHaveHashedOtherMembers(t *testing.T) {
	p := newPipeline(t, "v:int64,ship:struct<city:string>", merge.Append{}, cursor("v"))
	p.sync(`1|{"city":"Oslo"}`).inserted(1)
	p.exec("DROP TABLE t__ledger")
	p.wantMention(errorOf(p.admin().Adopt(t.Context())), "nested", "Key")
}

func TestAnEmptiedLedgerHasAWayOut(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	p.load("1|1").inserted(1)
	p.exec("TRUNCATE t__ledger")
	p.wantMention(p.load("2|1").err, "drop it and adopt")
	p.adoptWithoutLedger()
	p.load("2|1").inserted(1)
}
