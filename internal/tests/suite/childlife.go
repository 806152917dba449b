package suite

import (
	"errors"
	"slices"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func appendByID() merge.Append { return merge.Append{Key: []string{"id"}} }

func checkpointsHaveChildren(e env) {
	x := e.listed(appendByID()).following("v").as("long").with(func(o *land.Options) { o.Checkpoint.Rows = 2 })
	rows := []string{`1|1|["a"]`, `2|2|["b"]`, `3|3|["c"]`}
	x.sync(sourceEndingIn(errInjected, rows...)).after(counts{Inserted: 2}).failed(errInjected)
	x.expectTags("1|1|a", "2|1|b")
	x.load(rows[1:]...).committed(counts{Inserted: 3, Duplicate: 1})
	x.expectTags("1|1|a", "2|1|b", "3|1|c")
	x.expectNoFiles()
}

func childrenAreStaged(e env) {
	x := e.listed(byVersion()).as("first")
	expectPlanned := func(plan land.Plan, err error) land.Plan {
		e.Helper()
		e.must(err)
		expect(e, "the plan fills the child table", slices.ContainsFunc(plan.Statements, func(s merge.Statement) bool {
			return strings.HasPrefix(s.SQL, "INSERT INTO "+e.quote(x.childName("tags")))
		}), true)
		return plan
	}
	expectPlanned(x.open().Plan(land.Rows(parseRow(`1|1|["a"]`)), nil))
	expectPlanned(x.open().DryRun(x.ctx, sourceOf(`1|1|["a"]`), nil))
	x.stage(sourceOf(`1|1|["a"]`)).staged(1)
	x.expectNoTable(x.childName("tags"))
	x.loadStaged().committed(counts{Inserted: 1})

	x = x.as("second")
	plan := expectPlanned(x.open().DryRun(x.ctx, sourceOf(`1|2|["tried"]`), nil))
	expect(e, "planned counts", plan.Counts, &counts{Read: 1, Updated: 1})
	x.stage(sourceOf(`2|1|["b"]`)).staged(1)
	x.resume(e.unread()).committed(counts{Inserted: 1})
	x.expectTags("1|1|a", "2|1|b")
	x.expectNoFiles()
}

func changesRemoveChildren(e env) {
	x := e.listed(appendByID())
	parent, child := x.name.String(), x.builder().Layout().Children[0].Spec.Target.String()
	x.as("good").seed(`1|1|["a"]`, `2|1|["b","c"]`, `3|1|["d"]`)
	x.as("bad").load(`1|1|["duplicate"]`, `4|1|["e","f"]`).committed(counts{Inserted: 1, Duplicate: 1})
	expect(e, "undone", e.did(x.admin().Undo(x.ctx, "bad")).Removed, map[string]int64{parent: 1, child: 2})
	expect(e, "erased", e.did(x.admin().Erase(x.ctx, parseRow("2"))).Removed, map[string]int64{parent: 1, child: 2})
	e.must(e.exec("DELETE FROM " + e.quote(x.name) + " WHERE " + e.syntax().Ident("id") + " = 3"))
	expect(e, "reset", e.did(x.admin().Reset(x.ctx)).Removed, map[string]int64{child: 1})
	x.seed(`3|1|["g"]`)
	x.expectTags("1|1|a", "3|1|g")
}

func lostChildStopsLoads(e env) {
	x := e.listed(byVersion())
	x.seed(`1|1|["a"]`)
	restoreParent, restoreChild := x.copyAside(x.name), x.copyAside(x.childName("tags"))
	x.load(`1|2|["b"]`).committed(counts{Updated: 1})

	e.drop(x.childName("tags"))
	x.sync(e.unread()).failed(land.ErrTargetLost)
	restoreChild()
	x.sync(e.unread()).failed(land.ErrTargetLost)
	if change, err := x.admin().Adopt(x.ctx); err == nil || change.Applied || !strings.Contains(err.Error(), "belong to no list") {
		e.Fatalf("got %+v and error %v, want a refusal of a child from another moment", change, err)
	}
	restoreParent()
	e.did(x.admin().Adopt(x.ctx))
	x.load(`1|2|["b"]`).committed(counts{Updated: 1})
	x.expectTags("1|1|b")
}

func listIsAddedAndDropped(e env) {
	old := e.table("id:int64,v:int64", byVersion()).allowing(typemap.Contract{AddColumns: true, OtherColumns: true})
	old.seed("1|1", "2|1")
	x := old.withColumns("id:int64,v:int64,tags:table<string>")
	x.load(`1|2|["a"]`, `2|1|["duplicate"]`).committed(counts{Updated: 1, Duplicate: 1})
	x.expectFormat("3")
	old.expectRefusedFor("The child table tags")
	e.did(old.redefine())
	old.seed("3|1")
	x.expectTags("1|1|a")
}

func childlessOptionsAreRefused(e env) {
	x := target{env: e, name: merge.Name{Table: uniqueName()}}
	for _, refused := range []struct {
		columns string
		mode    merge.Mode
		reason  string
	}{
		{"tags:table<string>", merge.Append{}, "row identity"},
		{"tags:table<string>", merge.Replace{}, "row identity"},
		{"tags:table<string>", merge.Raw{}, "untouched"},
		{"tags:table<string>", merge.Upsert{Key: []string{"tags"}}, "is table<string>"},
		{"ledger:table<string>", appendByID(), "reserved for bookkeeping"},
		{"a:table<struct<Rejects:table<string>>>", appendByID(), "reserved for bookkeeping"},
		{"a__b:table<string>,a:table<struct<b:table<string>>>", appendByID(), "two lists"},
		{"a:table<struct<_position:int64>>", appendByID(), "_position"},
		{"a:table<string>,_hash_a:string", appendByID(), "_hash_a"},
	} {
		x.opts.Schema, x.opts.Mode = e.schema("id:int64,"+refused.columns), refused.mode
		x.expectInvalid(refused.reason)
	}
}

func childrenSurviveChanges(e env) {
	contract := typemap.Contract{AddColumns: true, OtherColumns: true}
	old := e.table("id:int64,items:table<struct<sku:string>>", merge.Upsert{Key: []string{"id"}}).allowing(contract)
	old.seed(`1|[{"sku":"a"}]`)
	x := old.withColumns("id:int64,items:table<struct<sku:string,id:int64>>")
	x.seed(`2|[{"sku":"b","id":1}]`)
	expect(e, "without a field", differingColumns(old.load(`2|[{"sku":"c"}]`)), []string{"items_id"})

	byDay := x.withColumns("id:int64,day:date,items:table<struct<sku:string,id:int64>>").partitioned(merge.ByDay("day"))
	if _, err := byDay.redefine(); !errors.Is(err, land.ErrPreflight) {
		e.Fatalf("a new partition column gave %v", err)
	}
	e.did(byDay.admin().Reset(x.ctx))
	x.expectChild("items", "id|sku|items_id", "1|a|NULL", "2|b|1")

	hashed := e.table("v:int64,tags:json", merge.Append{}).following("v").allowing(contract)
	hashed.seed(`1|["a"]`)
	_ = causeOf[*land.DefinitionError](hashed.withColumns("v:int64,tags:table<string>").load(`1|["a"]`).failed())
}
