package suite

import (
	"strings"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func ruleTests() topic {
	return topic{
		"they rename, drop, parse and round":      rulesChangeColumns,
		"another hash key, or none, is refused":   hashKeyIsChecked,
		"a missing field clears nothing":          missingFieldClearsNothing,
		"a renamed column keeps its values":       renamedColumnKeepsValues,
		"an erasure by value reaches every table": erasureByValue,
		"an erased key stays out of a replay":     erasedKeyStaysOut,
	}
}

func (x target) ruled(rules ...land.Rule) target {
	x.opts.Columns = rules
	return x
}

func hashOf(column string) land.Rule { return land.Hash(column, []byte("key")) }

func rulesChangeColumns(e env) {
	x := e.table("id:int64,unit_price:decimal(5,2),at:int64,share:float64", merge.Append{})
	ruled := x.ruled(land.SnakeCase(), land.Rename("Order No", "id"), land.Drop("ssn"), land.Round("Unit Price", 2), land.Round("share", 1), land.ParseEpoch("at", time.Second))
	ruled.loadFile("Order No,Unit Price,SSN,at,share", "1,-1.005,x,86400.5,0.25").committed(counts{Inserted: 1})
	ruled.load("2|2.994|NULL|1").committed(counts{Inserted: 1})
	x.withColumns("id:int64,unit_price:decimal(5,2),at:timestamp,share:decimal(38,1)").expectRows("1|-1.01|1970-01-02T00:00:00.5Z|0.3", "2|2.99|NULL|1.0")
}

func hashKeyIsChecked(e env) {
	old := e.table("id:int64,v:int64", byVersion()).allowing(typemap.Contract{AddColumns: true})
	old.seed("1|1")
	plain := old.withColumns("id:int64,v:int64,email:string")
	x := plain.ruled(hashOf("email")).as("hashed")
	// The try that adds the column does not commit.
	failLoad := intercept.On(intercept.Step(merge.StepEntry), intercept.Fail(errInjected))
	x.hooked(failLoad).load("1|2|a@example.com").failed(errInjected)
	x.load("1|2|a@example.com").committed(counts{Updated: 1})
	x.expectFormat("3")
	plain.expectRefusedFor(`The rule for column "email"`)
	other := plain.ruled(land.Hash("email", []byte("other")))
	other.expectRefusedFor(`The rule for column "email"`)
	e.did(other.redefine())
	other.seed("2|1|NULL")
}

func renamedColumnKeepsValues(e env) {
	old := e.versionedTable().allowing(typemap.Contract{AddColumns: true, OtherColumns: true})
	old.seed("1|1|a")
	x := old.withColumns("id:int64,v:int64,remark:string")
	if _, err := x.admin().RenameColumn(x.ctx, "id", "number"); err == nil || !strings.Contains(err.Error(), `Rename("number", "id")`) {
		e.Fatalf("renaming the key gave %v", err)
	}
	failDDL := intercept.On(intercept.Is(intercept.Exec), intercept.Fail(errInjected))
	if _, err := x.hooked(failDDL).admin().RenameColumn(x.ctx, "note", "remark"); err == nil {
		e.Fatal("the fault did not strike")
	}
	if err := x.load("2|1|b").failed().err; !strings.Contains(err.Error(), "unfinished") {
		e.Fatalf("a load in between gave %v", err)
	}
	e.did(x.admin().RenameColumn(x.ctx, "note", "remark"))
	x.seed("2|1|b")
	_ = causeOf[*land.DefinitionError](old.load("3|1|c").failed())
	x.expectRows("1|1|a", "2|1|b")
}

func erasureByValue(e env) {
	people := e.table("id:int64,v:int64,email:string,tags:table<string>", merge.History{Key: []string{"id"}, Version: "v"}).
		ruled(hashOf("email")).rejecting(land.RejectBudget{Rows: 3})
	people.load(`1|1|ann@example.com|["a"]`, `1|2|new@example.com|["b"]`, `2|1|bob@example.com|["c"]`, `3|1|cy@example.com|["d"]`,
		`1|bad|NULL|NULL`, `9|bad|cy@example.com|NULL`, `2|bad|bob@example.com|NULL`).committed(counts{Inserted: 4, Rejected: 3})
	mails := e.table("sender:string,day:date", merge.Append{}).partitioned(merge.Partition{Column: "day", RequireFilter: true})
	mails.seed("ann@example.com|2026-01-01", "joann@example.com|2026-01-01")

	erasure := land.Erasure{Columns: []string{"email", "sender"}, Values: parseRow("ann@example.com|cy@example.com")}
	changes, err := land.Erase(e.Context(), erasure, people.sharing(mails)...)
	e.must(err)
	expect(e, "erased people", changes[0].Removed[people.name.String()], 3)
	people.expectNamed("id", "2")
	people.expectChild("tags", "value", "c")
	people.expectRejects("position", "7")
	mails.expectRows("joann@example.com|2026-01-01")
}

// sharing returns the admins of two tables, on one Warehouse value.
func (x target) sharing(other target) (admins []land.Admin) {
	x.Helper()
	for _, each := range []target{x, other} {
		table, err := land.NewTable[typemap.Row](x.warehouse, each.name.String(), each.opts)
		x.must(err)
		admins = append(admins, table.Admin())
	}
	return admins
}

func erasedKeyStaysOut(e env) {
	x := e.table("id:int64,v:int64,note:string,gone:bool", hardDeleting("v", "id"))
	rows := []string{"1|1|ann|false", "1|2|ann|false", "2|1|bob|false", "3|1|NULL|true"}
	x.load(rows...).committed(counts{Inserted: 2, Deleted: 1, Duplicate: 1})
	_, err := land.Erase(x.ctx, land.Erasure{Columns: []string{"note"}, Values: parseRow("ann")}, x.admin())
	e.must(err)
	x.did(x.admin().Erase(x.ctx, parseRow("3")))
	x.load(rows...).committed(counts{Stale: 3, Duplicate: 1})
	e.must(e.exec("UPDATE " + e.quote(x.name) + " SET " + e.syntax().Ident("id") + " = 1 WHERE TRUE")) // as a backup would hold it
	x.did(x.admin().Adopt(x.ctx))
	x.expectRows()
	x.seed("1|3|back|false")
	erasureOutlastsUpkeep(e)
}

// erasureOutlastsUpkeep takes an erasure through retention and a new key, and then undoes it.
func erasureOutlastsUpkeep(e env) {
	const schema, day = "id:int64,code:int64,v:date,gone:bool", 24 * time.Hour
	old := e.table(schema, hardDeleting("v", "id")).rejecting(land.RejectBudget{Rows: 1})
	e.Cleanup(old.dropRenamedTombstones)
	old.longAgo().load("1|2|2024-01-01|false", "2|3|2024-01-05|true", "1|bad|2024-01-02|false").committed(counts{Inserted: 1, Deleted: 1, Rejected: 1})
	e.did(old.admin().GC(old.ctx, land.Retention{Tombstones: day}))
	old.only(merge.PerLoad{Backfill: true}).load("2|3|2024-01-01|false").failed(merge.ErrMayUndoDelete)

	x := old.reshaped(schema, hardDeleting("v", "code"))
	e.did(x.redefine())
	expect(e, "tables with removals", len(e.did(x.admin().Erase(x.ctx, parseRow("2"))).Removed), 2)
	entries, err := x.admin().Entries(x.ctx, 1)
	e.must(err)
	expect(e, "tables with removals", len(e.did(x.admin().Undo(x.ctx, entries[0].LoadID)).Removed), 1)
}
