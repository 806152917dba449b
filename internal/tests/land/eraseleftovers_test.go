package land_test

import (
	"context"
	"testing"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestAnErasureRemovesTheFilesOfOneThatWasKilled(t *testing.T) {
	p := newPipeline(t, "id:string,n:int64", upsertByID())
	p.load("ann|1", "bob|2").inserted(2)
	ann := typemap.Row{typemap.StringValue("ann")}
	die := func(context.Context, *intercept.Call, intercept.Action) error { return errDied }
	killed := intercept.Wrap(p.warehouse, intercept.On(intercept.Is(intercept.Delete), die))
	must(must(land.NewTable[typemap.Row](killed, "t", p.opts)).Admin().Erase(t.Context(), ann))
	left := len(p.files())
	if left == 0 {
		t.Fatal("the erasure staged no file")
	}
	equal(p, "files removed", p.applied(p.admin().Erase(t.Context(), ann)).Files, left)
	equal(p, "files", p.files(), nil)
}

func TestAnErasureAfterAResetKnowsWhichKeyARejectHas(t *testing.T) {
	each(t, map[string]typemap.Value{"int64": typemap.Int64Value(1), "string": typemap.StringValue("1")}, func(t *testing.T, one typemap.Value) {
		kind := one.Kind().String()
		p := newPipeline(t, "id:"+kind+",code:"+kind+",n:int64", upsertByID(), budget(land.RejectBudget{Rows: 2}))
		p.must(p.loadCSV("id,code,n\n1,2,x\n3,4,5\n").err)
		p.exec("DROP TABLE t")
		p.applied(p.admin().Reset(t.Context()))
		byCode := p.with(inMode(merge.Upsert{Key: []string{"code"}}))
		byCode.loadCSV("id,code,n\n9,1,5\n").inserted(1)
		p.applied(byCode.admin().Erase(t.Context(), typemap.Row{one}))
		p.wantRejects("1")
	})
}

func TestARejectKeepsItsKeyThroughAResetToTheSameKey(t *testing.T) {
	r := newRejecting(t, idAndN, land.Options{Mode: merge.Upsert{Key: []string{"id"}, Version: []string{"n"}}})
	r.load("a", "1,x", "2,y", "3,3")
	r.exec("DROP TABLE t")
	must(r.table.Admin().Reset(t.Context()))
	r.load("b", "3,3")
	must(r.table.Admin().Erase(t.Context(), typemap.Row{typemap.Int64Value(1)}))
	r.wantOpen(1)
	must(0, r.correct(r.open(), "2,2"))
	r.wantRows("2:2 3:3")
}

func TestAnErasureOutlastsOneThatRemovesItsStagedKeys(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	p.load("1|1", "2|1").inserted(2)
	rival := intercept.On(intercept.First(intercept.Load), intercept.After(func(*intercept.Call) { p.erase(2) }))
	table := must(land.NewTable[typemap.Row](intercept.Wrap(p.warehouse, rival), "t", p.opts))
	p.applied(table.Admin().Erase(t.Context(), typemap.Row{typemap.Int64Value(1)}))
	p.wantRows("id")
}
