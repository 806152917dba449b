package suite

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func childTests() topic {
	return topic{
		"they follow an upsert's winning row, also to another day":   childrenFollowUpsert,
		"a soft delete keeps those of its row":                       softDeleteKeepsChildren,
		"a list that is not set or not updated keeps them":           unwrittenListKeepsChildren,
		"they and theirs decide an unversioned upsert":               childrenAreCompared,
		"in a history they belong to a version":                      childrenBelongToVersion,
		"an append adds them once, for each identical row":           appendAddsChildrenOnce,
		"a snapshot removes those of a missing key":                  snapshotRemovesChildren,
		"a bad child makes its parent the reject":                    badChildRejectsParent,
		"a reader never sees a parent without them":                  readerSeesWholeFamilies,
		"checkpoints commit them with their parents":                 checkpointsHaveChildren,
		"they are staged, resumed and planned":                       childrenAreStaged,
		"an undo, an erasure and a reset remove them":                changesRemoveChildren,
		"a lost child table stops loads until it is restored":        lostChildStopsLoads,
		"a list can be added, and is dropped only by redefining":     listIsAddedAndDropped,
		"changes that they cannot follow are refused, and lose none": childrenSurviveChanges,
		"names and modes that cannot have them are refused":          childlessOptionsAreRefused,
	}
}

// expectChild checks some columns of all the rows of a child table.
func (x target) expectChild(suffix, names string, want ...string) {
	x.Helper()
	expect(x.env, "rows of the child "+suffix, x.readChild(suffix, names), slices.Sorted(slices.Values(want)))
}

func (x target) readChild(suffix, names string) []string {
	x.Helper()
	children := x.builder().Layout().Children
	spec := children[slices.IndexFunc(children, func(c loadsql.ChildLayout) bool { return c.Recorded.Name == suffix })].Spec
	columns := columnsOf(spec.Schema, names)
	lines := x.selectLines(upkeep.SelectAll(spec.Dialect, x.childName(suffix), spec.Partition, columns), columns, columns)
	return slices.Sorted(slices.Values(lines))
}

// expectInvalid checks that the options make no table.
func (x target) expectInvalid(reason string) {
	x.Helper()
	if _, err := land.NewTable[typemap.Row](x.warehouse, x.name.String(), x.opts); err == nil || !strings.Contains(err.Error(), reason) {
		x.Fatalf("got error %v, want one that says %q", err, reason)
	}
}

// listed has rows of "id|v|tags", whose last is a child table.
func (e env) listed(mode merge.Mode) target {
	return e.table("id:int64,v:int64,tags:table<string>", mode)
}

func (x target) expectTags(want ...string) {
	x.Helper()
	x.expectChild("tags", "id|_position|value", want...)
}

func childrenFollowUpsert(e env) {
	x := e.table("id:int64,v:int64,day:date,tags:table<string>,gone:bool", hardDeleting("v", "id")).
		partitioned(merge.Partition{Column: "day", RequireFilter: true})
	x.seed(`1|2|2024-01-01|["a","b"]|false`, `2|2|2024-01-01|["c"]|false`, `3|2|2024-01-02|["d"]|false`, `4|2|2024-01-03|["e"]|false`,
		`5|2|2024-01-04|["f",null]|false`, `6|2|NULL|["g"]|false`, `7|2|2024-01-05|["h"]|false`)
	x.expectFormat("3")
	x.load(
		`1|4|2024-01-01|["b"]|false`, `1|3|2024-01-01|["loser"]|false`,
		`2|1|2024-02-01|["stale"]|false`, `3|2|2024-02-01|["duplicate"]|false`, `4|3|NULL|["deleted"]|true`,
		`5|3|2024-02-01|["f",null]|false`, `6|3|2024-02-01|["b"]|false`, `7|3|2024-01-05|[]|false`, `8|3|NULL|["never"]|true`,
	).committed(counts{Updated: 4, Deleted: 2, Duplicate: 2, Stale: 1})
	x.load(`4|2|2024-01-03|["e"]|false`, `8|4|NULL|["back"]|false`).committed(counts{Inserted: 1, Stale: 1})
	x.expectChild("tags", "id|day|_position|value",
		"1|2024-01-01|1|b", "2|2024-01-01|1|c", "3|2024-01-02|1|d", "5|2024-02-01|1|f", "5|2024-02-01|2|NULL", "6|2024-02-01|1|b", "8|NULL|1|back")
}

func softDeleteKeepsChildren(e env) {
	mode := byVersion()
	mode.SoftDelete = "gone"
	x := e.table("id:int64,v:int64,tags:table<string>,gone:bool", mode)
	x.seed(`1|1|["a"]|false`, `2|1|["b"]|false`)
	x.load(`1|1|["last"]|true`, `2|2|NULL|true`, `3|1|["c"]|true`).committed(counts{Deleted: 3})
	x.expectTags("1|1|last", "3|1|c")
}

func unwrittenListKeepsChildren(e env) {
	mode := hardDeleting("v", "id")
	mode.Update = []string{"tags"}
	x := e.table("id:int64,v:int64,tags:table<string>,first:table<string>,gone:bool", mode)
	x.opts.Schema[2].Partial = true
	x.seed(`1|1|["a"]|["a"]|false`, `2|1|["b"]|["b"]|false`, `3|1|["c"]|["c"]|false`)
	x.load(`1|2|UNCHANGED|["no"]|false`, `2|2|["x"]|NULL|false`, `2|3|UNCHANGED|NULL|false`, `3|2|NULL|NULL|true`, `3|3|["y"]|["y"]|false`, `4|1|UNCHANGED|["d"]|false`).
		committed(counts{Inserted: 1, Updated: 3, Duplicate: 2})
	x.expectTags("1|1|a", "2|1|x", "3|1|y")
	x.expectChild("first", "id|value", "1|a", "2|b", "3|y", "4|d")
}

func childrenAreCompared(e env) {
	x := e.table("id:int64,items:table<struct<id:string,sizes:array<int64>,parts:table<string>>>", merge.Upsert{Key: []string{"id"}})
	const same = `1|[{"id":"a","sizes":[1],"parts":["p","q"]},{"id":"b","sizes":[],"parts":["r"]}]`
	x.seed(same, `2|[{"id":"c","sizes":[2],"parts":["s","t"]}]`, "3|NULL")
	x.load(same, `2|[{"id":"c","sizes":[2],"parts":["t"]}]`, "3|[]").committed(counts{Updated: 2, Duplicate: 1})
	x.expectChild("items", "id|_position|items_id|sizes|_count_parts", "1|1|a|[1]|2", "1|2|b|[]|1", "2|1|c|[2]|1")
	x.expectChild("items__parts", "id|_position_items|_position|value", "1|1|1|p", "1|1|2|q", "1|2|1|r", "2|1|1|t")
}

func childrenBelongToVersion(e env) {
	mode := merge.History{Key: []string{"id"}, Version: "v"}
	x := e.listed(mode)
	x.seed(`1|1|["a"]`, `1|3|["a","c"]`)
	x.load(`1|2|["late"]`, `1|3|["duplicate"]`).committed(counts{Inserted: 1, Duplicate: 1})
	x.only(merge.PerLoad{Repair: true}).load(`1|1|["mended"]`).committed(counts{Updated: 1})
	x.expectChild("tags", "v|value", "1|mended", "2|late", "3|a", "3|c")

	mode.Track = []string{"tags"}
	x = e.listed(mode)
	x.load(`1|1|["a"]`, `1|2|["a"]`, `1|3|["b"]`).committed(counts{Inserted: 2, Duplicate: 1})
	x.expectChild("tags", "v|value", "1|a", "3|b")
}

func appendAddsChildrenOnce(e env) {
	x := e.listed(merge.Append{}).following("v")
	const twin = `1|1|["a","b"]`
	x.seed(twin, twin)
	x.load(twin, twin, twin, `1|1|["c"]`).committed(counts{Inserted: 2, Duplicate: 2})
	x.expectChild("tags", "value", "a", "a", "a", "b", "b", "b", "c")
	firsts := slices.DeleteFunc(x.readChild("tags", "_row_id|_position"), func(text string) bool { return !strings.HasSuffix(text, "|1") })
	for i := range firsts {
		firsts[i] = strings.TrimSuffix(firsts[i], "|1")
	}
	x.expectNamed("_row_id", firsts...)
	expect(e, "parents", len(slices.Compact(firsts)), 4)
}

func snapshotRemovesChildren(e env) {
	x := e.listed(byVersion())
	x.seed(`1|1|["a"]`, `2|1|["b"]`, `3|1|["c"]`)
	x.snapshot(1).load(`1|1|["a"]`, `3|2|["d"]`).committed(counts{Updated: 1, Duplicate: 1, Removed: 1})
	x.expectTags("1|1|a", "3|1|d")
}

func badChildRejectsParent(e env) {
	x := e.table("id:int64,items:table<struct<n:int64!>>", merge.Append{Key: []string{"id"}}).rejecting(land.RejectBudget{Rows: 2})
	x.load(`1|[{"n":1},{"n":"bad"}]`, `2|[{"n":2}]`, `3|[{"n":3},{}]`, `2|[{"n":4}]`).committed(counts{Inserted: 1, Duplicate: 1, Rejected: 2})
	x.expectRows("2")
	x.expectChild("items", "id|n", "2|2")
	x.expectRejects("position", "1", "3")
}

// readerSeesWholeFamilies has the first commit fail at its last change, so that the load goes round twice.
func readerSeesWholeFamilies(e env) {
	x := e.listed(byVersion())
	x.seed(`1|1|["a","b"]`)
	var seen []string
	look := intercept.After(func(*intercept.Call) {
		parents := slices.Sorted(slices.Values(x.read(x.storedColumns())))
		seen = append(seen, strings.Join(slices.Concat(parents, x.readChild("tags", "id|value")), " "))
	})
	reachesWarehouse := func(c *intercept.Call) bool { return c.Statements != nil || c.Op == intercept.Load }
	miscount := onFirstCommit(intercept.Before(func(c *intercept.Call) { c.Statement(merge.StepApply).Affects++ }))
	x = x.as("again")
	x.hooked(intercept.On(reachesWarehouse, look), miscount).load(`1|2|["c"]`, `2|1|["d"]`).committed(counts{Inserted: 1, Updated: 1})
	expect(e, "what a reader saw", slices.Compact(seen), []string{"1|1 1|a 1|b", "1|2 2|1 1|c 2|d"})
}
