package suite

import (
	"errors"
	"fmt"
	"strings"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func adoptTests() topic {
	return topic{
		"a table keeps its rows and other columns, and gives the watermark": adoptionKeepsAll,
		"the preflight finds bad keys, types and rights":                    preflightFindsProblems,
		"a table made anew is noticed, and can be adopted":                  recreatedIsAdopted,
		"a dropped table starts again after a reset":                        droppedIsReset,
	}
}

// createDirectly makes a table without keys or partitions, as another tool would.
func (x target) createDirectly(lines ...string) {
	x.Helper()
	var columns []string
	for _, c := range x.storedColumns() {
		columns = append(columns, x.syntax().Ident(c.Name)+" "+x.syntax().Type(c.Type))
	}
	x.must(x.exec(fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s)", x.quote(x.name), strings.Join(columns, ", "))))
	for _, text := range lines {
		x.insertDirectly(text)
	}
}

func (x target) admin() land.Admin { return x.open().Admin() }

// did checks that a change was applied.
func (e env) did(change land.Change, err error) land.Change {
	e.Helper()
	e.must(err)
	expect(e, "applied", change.Applied, true)
	return change
}

// refusal returns a check that a change failed for a cause.
func (e env) refusal(cause error) func(land.Change, error) {
	return func(change land.Change, err error) {
		e.Helper()
		if !errors.Is(err, cause) || change.Applied {
			e.Fatalf("got %+v and error %v, want %q", change, err, cause)
		}
	}
}

func (x target) expectProblems(want ...string) {
	x.Helper()
	problems, err := x.admin().Preflight(x.ctx)
	x.must(err)
	var got []string
	for _, p := range problems {
		got = append(got, map[bool]string{false: "error: ", true: "warning: "}[p.Warning]+p.Topic)
	}
	expect(x.env, fmt.Sprint("problems ", problems), got, want)
}

func adoptionKeepsAll(e env) {
	old := e.table("id:int64,v:int64,note:string,theirs:string", byVersion())
	old.createDirectly("1|5|a|mine", "2|7|b|also")
	x := old.reshaped("id:int64,v:int64,note:string", byVersion()).following("v").stamped()
	expect(e, "differences", differingColumns(x.load("1|8|c")), []string{"theirs"})
	x.expectProblems("warning: schema", "warning: pruning")
	preview, err := x.admin().DryRun().Adopt(x.ctx)
	e.must(err)
	expect(e, "watermark to come", preview.After, watermark.Int(7))
	x.expectNoTable(x.builder().LedgerName())

	e.did(x.admin().Adopt(x.ctx))
	x.sync(e.readFrom(watermark.Int(7), sourceOf("2|7|b", "1|8|c", "3|9|d"))).committed(counts{Inserted: 1, Updated: 1, Duplicate: 1})
	old.expectRows("1|8|c|mine", "2|7|b|also", "3|9|d|NULL")
}

func preflightFindsProblems(e env) {
	x := e.versionedTable()
	x.expectProblems()
	e.refusal(land.ErrNotFound)(x.admin().Adopt(x.ctx))
	x.createDirectly("1|1|a", "1|2|b", "NULL|1|c")
	x.expectProblems("warning: pruning", "warning: keys", "error: keys")
	x.reshaped("id:int64,v:int64,note:bool", byVersion()).expectProblems("warning: pruning", "error: schema")
	x.reshaped("id:int64,v:int64,note:string", merge.Append{}).following("v").expectProblems("error: keys", "warning: pruning")
	e.refusal(land.ErrPreflight)(x.admin().Adopt(x.ctx))
	x.expectNoTable(x.builder().LedgerName())

	x = x.reshaped("id:int64,v:int64,note:string", merge.Append{})
	x.hooked(intercept.On(intercept.Is(intercept.List), intercept.Fail(errInjected))).expectProblems("error: permissions")
	if e.warehouse.Dialect() != typemap.DuckDB { // which has no rights to try
		x.hooked(intercept.On(intercept.Is(intercept.Estimate), intercept.Fail(errInjected))).expectProblems("error: permissions", "error: permissions")
	}
}

func recreatedIsAdopted(e env) {
	x := e.versionedTable().following("v")
	x.as("first").seed("1|1|a", "2|2|b")
	x.createDirectly("1|1|a")
	x.as("first").sync(e.unread()).failed(land.ErrTargetLost)
	status, err := x.admin().Status(x.ctx)
	e.must(err)
	expect(e, "lost", status.Lost, true)

	e.did(x.admin().Adopt(x.ctx))
	x.sync(e.readFrom(watermark.Int(1), sourceOf("1|1|a", "2|2|b"))).committed(counts{Inserted: 1, Duplicate: 1})
}

func droppedIsReset(e env) {
	x := e.changeTable().following("v").as("first")
	x.load("1|1|2024-01-01|false", "2|5|NULL|true").committed(counts{Inserted: 1, Deleted: 1})
	e.drop(x.name)
	e.did(x.admin().Reset(x.ctx))
	x.expectNoTable(x.name)
	x.sync(e.readFrom(watermark.Mark{}, sourceOf("1|1|2024-01-01|false", "2|1|2024-01-01|false"))).committed(counts{Inserted: 2})
	x.sync(e.unread()).replayed(counts{Inserted: 2})
}
