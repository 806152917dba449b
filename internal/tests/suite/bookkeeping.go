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

func bookkeepingTests(otherSchema string) topic {
	tests := topic{"a table with its ledger beside it has no comment on it": defaultLedgerIsUnnamed}
	if otherSchema == "" {
		return tests
	}
	for name, test := range map[string]func(beside, apart target){
		"setting it on a live table is refused":            settingBookkeepingIsRefused,
		"the comment names the ledger, so none is started": commentNamesLedger,
		"a move takes entries, tombstones and rejects":     bookkeepingMoves,
		"a move back to the default place works":           bookkeepingMovesBack,
	} {
		tests[name] = func(e env) { test(e.deployments(otherSchema)) }
	}
	tests["of two deployments that race to be first, one loads"] = func(e env) { deploymentsRace(e, otherSchema) }
	return tests
}

// deployments upsert rows of "id|v|gone" into one table, and differ in Bookkeeping.
func (e env) deployments(otherSchema string) (beside, apart target) {
	beside = e.table("id:int64,v:int64,gone:bool", hardDeleting("v", "id")).following("v").rejecting(land.RejectBudget{Rows: 1})
	apart = beside.with(func(o *land.Options) { o.Bookkeeping = otherSchema })
	e.Cleanup(func() {
		b := apart.builder()
		for _, name := range []merge.Name{b.LedgerName(), b.Layout().Tombstones, b.Layout().Rejects} {
			e.drop(name)
		}
	})
	return beside, apart
}

// namedLedgers returns the ledgers that the target's comment names, in lower case.
func (x target) namedLedgers() (names []string) {
	x.Helper()
	for text := range strings.Lines(x.describe().Comment) {
		if name, ok := strings.CutPrefix(text, "Landfall ledger: "); ok {
			names = append(names, strings.ToLower(strings.TrimSpace(name)))
		}
	}
	return names
}

func (x target) expectLedgerNamed() {
	x.Helper()
	ledger := x.builder().LedgerName()
	expect(x.env, "ledgers in the comment", x.namedLedgers(), []string{strings.ToLower(ledger.Schema + "." + ledger.Table)})
}

func defaultLedgerIsUnnamed(e env) {
	x := e.plainTable()
	x.seed("1")
	expect(e, "ledgers in the comment", x.namedLedgers(), nil)
}

func settingBookkeepingIsRefused(beside, apart target) {
	beside.as("first").seed("1|1|false")
	beside.expectUnchangedBy(func() { apart.as("first").expectRefusedFor("Bookkeeping") })
	apart.expectNoTable(apart.builder().LedgerName())
	expect(beside.env, "ledgers in the comment", beside.namedLedgers(), nil)
}

func commentNamesLedger(beside, apart target) {
	apart.as("first").seed("1|1|false")
	apart.expectLedgerNamed()
	apart.expectUnchangedBy(func() { beside.as("first").expectRefusedFor("Bookkeeping") })
	beside.expectNoTable(beside.builder().LedgerName())
}

// expectMove loads through one deployment, moves the bookkeeping, and goes on through the other.
func expectMove(from, to target) {
	from.Helper()
	first := counts{Inserted: 1, Deleted: 1, Rejected: 1}
	from.as("first").load("1|1|false", "2|5|true", "bad|1|false").committed(first)
	to.did(to.admin().Redefine(to.ctx, &land.RedefineOptions{FromBookkeeping: from.opts.Bookkeeping}))

	to.as("first").sync(to.unread()).replayed(first)
	to.sync(to.readFrom(watermark.Int(5), sourceOf("2|4|false", "3|6|false"))).committed(counts{Inserted: 1, Stale: 1})
	to.expectRows("1|1", "3|6")
	to.expectRejects("load_id|position", "first|3")
	to.expectHistory("load", "redefine", "load")
	from.expectRefusedFor("Bookkeeping")
	from.expectRejects("position")
	from.expectFormat("3")
}

func bookkeepingMoves(beside, apart target) {
	expectMove(beside, apart)
	apart.expectLedgerNamed()
}

func bookkeepingMovesBack(beside, apart target) {
	expectMove(apart, beside)
	expect(beside.env, "ledgers in the comment", beside.namedLedgers(), nil)
}

// deploymentsRace runs one first load inside the other, at each statement that creates a
// table and at the commit. On DuckDB, where loads are quick, it tries every call.
func deploymentsRace(e env, otherSchema string) {
	step := func(c *intercept.Call) bool {
		return c.Op == intercept.Exec || c.Op == intercept.Commit ||
			e.warehouse.Dialect() == typemap.DuckDB && (c.Op == intercept.Query || c.Op == intercept.Describe || c.Op == intercept.Load)
	}
	for _, slower := range []string{"beside", "apart"} {
		for n, raced := 1, true; raced; n++ {
			raced = false
			e.run(fmt.Sprintf("%s is overtaken at call %d", slower, n), func(e env) {
				slow, fast := e.deployments(otherSchema)
				if slower == "apart" {
					slow, fast = fast, slow
				}
				raced = raceDeployments(slow, fast, intercept.Nth(n, step))
			})
		}
	}
}

// raceDeployments reports false if the slow load made no such call.
func raceDeployments(slow, fast target, moment intercept.Match) (raced bool) {
	var won outcome
	lost := slow.hooked(intercept.On(moment, intercept.Before(func(*intercept.Call) {
		won, raced = fast.load("1|1|false"), true
	}))).load("1|1|false")
	if !raced {
		lost.committed(counts{Inserted: 1})
		return false
	}
	winner, loser := fast, slow
	if won.err != nil {
		won, lost, winner, loser = lost, won, slow, fast
	}
	won.committed(counts{Inserted: 1})
	// A load whose new ledger was retired under it hears of a conflict, and of the cause on its next try.
	if !errors.Is(lost.failed().err, land.ErrConflict) {
		slow.expectChanged("Bookkeeping", lost.err)
	}
	loser.expectRefusedFor("Bookkeeping")
	winner.seed("2|2|false")
	winner.expectRows("1|1", "2|2")
	return true
}
