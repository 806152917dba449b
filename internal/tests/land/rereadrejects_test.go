package land_test

import (
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Two open rejects of one row would both be corrected, and the row would land twice.
func TestARejectThatIsReadAgainWithANewColumnReplacesTheOldOne(t *testing.T) {
	wh := inMemory(t)
	open := func(schema string) *land.Table[typemap.Row] {
		opts := land.Options{Mode: merge.Append{}, Schema: must(typemap.ParseSchema(schema)), Rejects: land.RejectBudget{Rows: 1}}
		return must(land.NewTable[typemap.Row](wh, "sales", opts))
	}
	id, bad := typemap.Int64Value(1), typemap.StringValue("many")
	before := open("id:int64,qty:int64")
	must(before.Load(t.Context(), land.Rows(typemap.Row{id, bad}), &land.LoadOptions{LoadID: "first"}))
	must(wh.DB().ExecContext(t.Context(), "DROP TABLE sales"))
	must(before.Admin().Reset(t.Context()))

	after := open("qty:int64,id:int64,note:string")
	must(after.Load(t.Context(), land.Rows(typemap.Row{bad, id, {}}), &land.LoadOptions{LoadID: "second"}))
	rejects := storedRejects(t, after.Admin())
	if len(rejects) != 2 || rejects[0].ReplacedBy != "second" || rejects[1].ReplacedBy != "" {
		t.Fatalf("got %+v; want the first replaced by the second", rejects)
	}
}
