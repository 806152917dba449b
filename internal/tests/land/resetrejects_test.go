package land_test

import (
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func TestABadRowIsStoredOnceThoughAResetTookThePosition(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), budget(land.RejectBudget{Rows: 1}))
	p.sync("1|bad", "@int:1").committed(merge.Counts{Rejected: 1})
	p.applied(p.admin().Reset(t.Context()))
	p.sync("1|bad", "2|worse", "@int:2").committed(merge.Counts{Rejected: 1, Duplicate: 1})
}

// Nothing shows whether an upsert still has its corrected rows after a reset, so their rejects are open again.
func TestAnUpsertsCorrectionAfterAReset(t *testing.T) {
	corrected := func(t *testing.T) rejecting {
		mode := merge.Upsert{Key: []string{"id"}, Version: []string{"v"}, HardDelete: "gone"}
		r := newRejecting(t, "id:int64,n:int64,v:int64,gone:bool", land.Options{Mode: mode})
		r.load("first", "1,one,1,false")
		must(0, r.correct(r.open(), "1,1,1,false"))
		return r
	}
	for name, sql := range map[string]string{"lands once": "SELECT 1", "is not lost with the table": "DROP TABLE t"} {
		t.Run(name, func(t *testing.T) {
			r := corrected(t)
			r.exec(sql)
			must(r.table.Admin().Reset(t.Context()))
			must(0, r.correct(r.open(), "1,1,1,false"))
			r.wantRows("1:1")
			r.wantOpen(0)
		})
	}
	t.Run("undoes no delete", func(t *testing.T) {
		r := corrected(t)
		r.load("second", "1,1,2,true")
		must(r.table.Admin().Reset(t.Context()))
		r.wantConflict(r.correct(r.open(), "1,1,1,false"))
		r.wantRows("")
	})
}

func TestASecondResetDoesNotOpenAReplacedReject(t *testing.T) {
	r := newRejecting(t, idAndN, land.Options{Mode: merge.Append{}})
	for range 3 {
		r.load("file", "1,one")
		must(r.table.Admin().Reset(t.Context()))
		r.wantOpen(1)
	}
}
