package suite

import (
	"strings"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func schemaTests() topic {
	return topic{
		"a difference is refused before any write":        differenceIsRefused,
		"a table's comment is read as it was written":     commentIsDescribed,
		"columns are matched by name":                     columnsMatchByName,
		"a rival's table with other columns is refused":   rivalCreatesOtherColumns,
		"two loads can race to add Landfall's own column": raceToAddColumn,
	}
}

func differingColumns(o outcome) (names []string) {
	o.e.Helper()
	for _, d := range causeOf[*typemap.SchemaError](o.failed()).Differences {
		names = append(names, strings.ToLower(d.Column))
	}
	return names
}

func differenceIsRefused(e env) {
	x := e.table("id:int64,amount:decimal(12,2)", merge.Append{})
	x.seed("1|1.50")
	var trace intercept.Trace
	for schema, column := range map[string]string{
		"id:int64,amount:decimal(12,3)":             "amount",
		"id:int64,amount:float64":                   "amount",
		"id:string,amount:decimal(12,2)":            "id",
		"id:int64":                                  "amount",
		"id:int64,amount:decimal(12,2),note:string": "note",
	} {
		result := x.reshaped(schema, merge.Append{}).hooked(trace.Record).sync(e.unread())
		expect(e, "differences from "+schema, differingColumns(result), []string{column})
	}
	for _, op := range []intercept.Op{intercept.Put, intercept.Exec, intercept.Load, intercept.Commit} {
		expect(e, string(op)+" calls", len(trace.Calls(intercept.Is(op))), 0)
	}
	x.expectRows("1|1.50")
}

func columnsMatchByName(e env) {
	for _, mode := range []merge.Mode{merge.Append{}, merge.Upsert{Key: []string{"id"}}} {
		x := e.table("id:int64,a:int64,b:int64", mode)
		x.seed("1|10|100")
		x.reshaped("B:int64,ID:int64,A:int64", mode).seed("200|2|20")
		x.expectRows("1|10|100", "2|20|200")
	}
}

func rivalCreatesOtherColumns(e env) {
	rival := e.table("amount:decimal(12,2)", merge.Append{})
	create := intercept.On(intercept.First(intercept.Exec), intercept.Before(func(*intercept.Call) { rival.seed("1.50") }))
	result := rival.reshaped("amount:decimal(12,3)", merge.Append{}).hooked(create).load("1.005")
	expect(e, "differences", differingColumns(result), []string{"amount"})
	rival.expectRows("1.50")
}

func raceToAddColumn(e env) {
	x := e.versionedTable()
	x.seed("1|1|a")
	x = x.stamped()
	rival := intercept.On(intercept.First(intercept.Exec), intercept.Before(func(*intercept.Call) { x.as("fast").seed("2|1|b") }))
	x.as("slow").hooked(rival).seed("3|1|c")
	x.expectStampedRows("1|1|a|NULL", "2|1|b|fast", "3|1|c|slow")
}
