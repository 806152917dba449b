package suite

import (
	"context"
	"iter"
	"strings"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	files "github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func inferenceTests() topic {
	return topic{
		"each type is inferred, and later batches start from it": inferredTypesStay,
		"columns are added and widened under the contract":       inferredColumnsEvolve,
		"a rival's new column is a conflict":                     inferenceMeetsRival,
		"objects flatten, and lists become children or arrays":   inferredNesting,
		"inferred rows are staged, and read again once":          inferredRowsAreStaged,
		"a first load that fails leaves no guess":                failedFirstLoadLeavesNoGuess,
	}
}

// inferring has no declared column.
func (e env) inferring(mode merge.Mode) target {
	x := e.table("id:int64", mode).allowing(typemap.Contract{AddColumns: true, Widen: true})
	x.opts.Schema, x.opts.Infer = nil, new(land.Inference)
	return x
}

// fileOf is JSON Lines if its first line is an object, and otherwise CSV.
func fileOf(lines ...string) land.Extract[typemap.Row] {
	format := map[bool]files.Format{false: files.CSV, true: files.JSON}[strings.HasPrefix(lines[0], "{")]
	return func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
		return files.Read(strings.NewReader(strings.Join(lines, "\n")), nil, &files.Options{Format: format})
	}
}

func (x target) loadFile(lines ...string) outcome {
	x.Helper()
	return x.sync(fileOf(lines...))
}

func (o outcome) schemaText() string {
	o.e.Helper()
	text, err := o.Schema.Text()
	o.e.must(err)
	return text
}

func inferredTypesStay(e env) {
	x := e.inferring(byVersion()).rejecting(land.RejectBudget{Rows: 4})
	const header = "id,v,zip,price,huge,tiny,ok,day,clock,at,unclear,empty"
	const want = "id:int64,v:int64,zip:string,price:decimal(38,18),huge:decimal(38,0),tiny:float64,ok:bool,day:date,clock:time,at:timestamp,unclear:string"
	first := x.loadFile(header, "1,1,501,20,1,1,true,2026-03-04,01:02:03,2026-03-04 05:06:07,03/04/2026,",
		"2,1,00501,19.99,123456789012345678901234567890,1e-30,FALSE,,,2026-03-04T05:06:07+01:00,,").committed(counts{Inserted: 2})
	expect(e, "the schema", first.schemaText(), want)

	later := x.loadFile(header, "3,1,7,7,7,7,,,,,7,", "004,1,,,,,,,,,,", "5,1.5,,,,,,,,,,", "6,1,,007,,,,,,,,", "7,1,,,,,1,,,,,").committed(counts{Inserted: 1, Rejected: 4})
	expect(e, "the schema", later.schemaText(), want)
	expect(e, "changes", later.SchemaChanges, nil)
	x.withColumns(want).expectRows(
		"1|1|501|20.000000000000000000|1|1|true|2026-03-04|01:02:03|2026-03-04T05:06:07Z|03/04/2026",
		"2|1|00501|19.990000000000000000|123456789012345678901234567890|1e-30|false|NULL|NULL|2026-03-04T04:06:07Z|NULL",
		"3|1|7|7.000000000000000000|7|7|NULL|NULL|NULL|NULL|7")
}

func inferredColumnsEvolve(e env) {
	x := e.inferring(byVersion()).rejecting(land.RejectBudget{Rows: 2})
	x.loadFile(`{"id":1,"v":1,"n":2,"later":null}`).committed(counts{Inserted: 1})
	rows := []string{`{"id":2,"v":1,"n":0.5}`, `{"id":3,"v":1,"later":{"a":1}}`, `{"id":4,"v":1,"later":null}`}
	changes := []string{"widened n to decimal(38,18)", "added later json"}
	if e.warehouse.Dialect().Base() == typemap.Snowflake { // it had the room from the start
		changes = changes[1:]
	} else {
		x.allowing(typemap.Contract{}).loadFile(rows...).committed(counts{Inserted: 1, Rejected: 2})
	}
	// The history has the change although the try that made it did not commit.
	x = x.as("evolved")
	x.hooked(onFirstCommit(intercept.Fail(errInjected))).loadFile(rows[:2]...).failed(errInjected)
	expect(e, "changes", x.loadFile(rows[:2]...).committed(counts{Inserted: 2}).SchemaChanges, changes)
	entries, err := x.admin().Entries(x.ctx, 1)
	e.must(err)
	expect(e, "the history", entries[0].SchemaChanges, strings.Join(changes, "; "))

	x.as("").loadFile("id,v,n", "3,2,1").failed(land.ErrMissingField)
	lacking := x.as("").loadFile(`{"id":3,"v":2,"n":1}`).committed(counts{Updated: 1})
	expect(e, "warnings", lacking.Warnings, []string{`the source lacks the column "later", so it is NULL in each row that this load updates`})
}

func inferenceMeetsRival(e env) {
	x := e.inferring(byVersion()).rejecting(land.RejectBudget{Rows: 1})
	x.loadFile("id,v", "1,1").committed(counts{Inserted: 1})
	rival := func(ctx context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
		x.loadFile("id,v,zip", "2,1,501").committed(counts{Inserted: 1})
		return fileOf("id,v,zip", "3,1,00501")(ctx, since)
	}
	x.sync(rival).failed(land.ErrConflict)
	x.loadFile("id,v,zip", "3,1,00501").committed(counts{Rejected: 1})
	x.withColumns("id:int64,v:int64,zip:decimal(38,18)").expectRows("1|1|NULL", "2|1|501.000000000000000000")
}

func inferredNesting(e env) {
	x := e.inferring(byVersion())
	x.opts.Infer = &land.Inference{Flatten: true, Lists: typemap.Array, Children: []string{"items"}}
	const want = "id:int64,v:int64,ship__city:string,tags:array<string>,items:table<struct<sku:string,on:date>>,odd:json"
	declared := x.withColumns(want)
	x.loadFile(`{"id":1,"v":1,"ship":{"city":"Oslo"},"tags":["a"],"items":[{"sku":"007","on":null}],"odd":[1,null]}`).committed(counts{Inserted: 1})
	later := x.loadFile(`{"id":2,"v":1,"ship":null,"tags":[],"items":[{"sku":8,"on":"2026-01-02"}]}`).committed(counts{Inserted: 1})
	expect(e, "the schema", later.schemaText(), want)
	declared.expectRows(`1|1|Oslo|["a"]|[1,null]`, "2|1|NULL|[]|NULL")
	declared.expectChild("items", "id|sku|on", "1|007|NULL", "2|8|2026-01-02")
}

func inferredRowsAreStaged(e env) {
	x := e.inferring(merge.Append{}).following("seq").as("first")
	expect(e, "with no rows", x.loadFile("seq,note").Outcome, audit.Empty)
	x.stage(fileOf("seq,note", "1,a", "2,b")).staged(2)
	x.loadStaged().committed(counts{Inserted: 2})
	x.as("").loadFile("seq,note,more", "2,b,x", "3,c,y").committed(counts{Inserted: 1, Duplicate: 1})
	x.as("").loadFile("note,seq", "d,4").committed(counts{Inserted: 1})
	x.expectWatermark(watermark.Int(4))
	expect(e, "undone", e.did(x.admin().Undo(x.ctx, "first")).Removed, map[string]int64{x.name.String(): 2})
	x.withColumns("seq:int64,note:string,more:string").expectRows("3|c|y", "4|d|NULL")
}

func failedFirstLoadLeavesNoGuess(e env) {
	x := e.inferring(byVersion()).allowing(typemap.Contract{})
	x.opts.Infer = &land.Inference{Lists: typemap.Table}
	x.opts.Partition = merge.ByDay("day")
	x.opts.Partition.RequireFilter = true
	x.hooked(onFirstCommit(intercept.Fail(errInjected))).
		loadFile(`{"id":1,"v":1,"day":"2026-01-02","zip":501,"items":[{"sku":7}]}`).failed(errInjected)

	const want = "id:int64,v:int64,day:date,zip:string,items:table<struct<sku:string>>"
	retry := x.loadFile(`{"id":1,"v":1,"day":"2026-01-02","zip":"00501","items":[{"sku":"007"}]}`).committed(counts{Inserted: 1})
	expect(e, "the schema", retry.schemaText(), want)
	x.withColumns(want).expectRows("1|1|2026-01-02|00501")
}
