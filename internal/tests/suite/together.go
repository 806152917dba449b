package suite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func togetherTests(otherSchema string) topic {
	tests := topic{
		"rows and watermarks commit once, and never apart":         setCommitsOnce,
		"one table's refusal leaves all as they were":              setFailsWhole,
		"an ID is refused with another set, or if a table lost it": setOwnsItsID,
		"a lost reply is settled by the first ledger":              setSettlesLostReply,
		"a late commit is fenced out of every table":               setIsFenced,
		"a set is staged, resumed and tried whole":                 setIsStaged,
		"an undo takes all tables or none":                         setIsUndone,
		"rival sets and loads all land":                            setsOverlap,
		"a table that must be mended first holds the others back":  setWaitsForMending,
	}
	if otherSchema != "" {
		tests["tables of one name in two schemas commit together"] = func(e env) { setAcrossSchemas(e, otherSchema) }
	}
	return tests
}

// pair returns two tables of "id" whose rows have no identity, in the order of their names.
func (e env) pair() (a, b target) {
	stem := uniqueName()
	return e.tableNamed(stem+"_a", "id:int64", merge.Append{}), e.tableNamed(stem+"_b", "id:int64", merge.Append{})
}

func threeRows() source { return sourceReaching(watermark.Int(30), "10", "20", "30") }

func (x target) expectThreeRows() {
	x.Helper()
	x.expectRows("10", "20", "30")
	x.expectWatermark(watermark.Int(30))
}

// upToLast gives some IDs, and reaches the last.
func upToLast(ids ...string) source {
	last, _ := strconv.ParseInt(ids[len(ids)-1], 10, 64) // the tests give numbers
	return sourceReaching(watermark.Int(last), ids...)
}

func setCommitsOnce(e env) {
	a, b := e.pair()
	both := together(b, a).as("first")
	both.load(threeRows(), twoRows()).committed(counts{Inserted: 3}, counts{Inserted: 2})
	together(a, b).as("first").load(e.unread(), e.unread()).replayed(counts{Inserted: 2}, counts{Inserted: 3})
	a.expectTwoRows()
	b.expectThreeRows()
	entries, err := b.admin().Entries(e.Context(), 1)
	e.must(err)
	expect(e, "tables of the entry", entries[0].Tables, a.name.Table+", "+b.name.Table)

	var trace intercept.Trace
	look := intercept.On(intercept.Is(intercept.Commit), intercept.Before(func(*intercept.Call) {
		a.expectTwoRows()
		b.expectThreeRows()
	}))
	both.as("second").hooked(trace.Record, look).load(e.readFrom(watermark.Int(30), upToLast("40")), e.readFrom(watermark.Int(2), upToLast("3"))).
		committed(counts{Inserted: 1}, counts{Inserted: 1})
	commits := trace.Calls(intercept.Is(intercept.Commit))
	expect(e, "transactions", len(commits), 1)
	for i, x := range []target{a, b} {
		head := commits[0].Statements[i]
		expect(e, "the heads go first, in order", head.Step == merge.StepHead && strings.Contains(head.SQL, e.quote(x.builder().LedgerName())), true)
		x.expectNoFiles()
	}
}

func setFailsWhole(e env) {
	a, b := e.pair()
	a.opts.Contract.AddColumns = true
	together(a, b).load(twoRows(), threeRows()).committed(counts{Inserted: 2}, counts{Inserted: 3})
	a.expectUnchangedBy(func() {
		wider := a.reshaped("id:int64,note:string", merge.Append{})
		bad := together(wider, b).load(sourceReaching(watermark.Int(3), "3|x"), sourceOf("40", "forty")).failedIn(b)
		expect(e, "bad row", causeOf[*typemap.RowError](bad).Row, 2)

		checked := b.with(func(o *land.Options) { o.Checks = []merge.Check{merge.MinRows(2)} })
		_ = causeOf[*land.CheckError](together(wider, checked).load(sourceReaching(watermark.Int(3), "3|x"), upToLast("40")).failedIn(b))
		a.removeKeptFiles()
		b.removeKeptFiles()

		rival := slowly(sourceReaching(watermark.Int(40), "40"), func(watermark.Mark) { b.sync(sourceReaching(watermark.Int(40), "40")).committed(counts{Inserted: 1}) })
		together(a, b).load(upToLast("3"), rival).failedIn(b, land.ErrConflict)
	})
	b.expectRows("10", "20", "30", "40")
	b.expectNoFiles()
}

func setOwnsItsID(e env) {
	a, b := e.pair()
	c := e.plainTable()
	together(a, b).as("both").load(twoRows(), threeRows()).committed(counts{Inserted: 2}, counts{Inserted: 3})
	c.as("alone").seed("7")
	both := []string{a.name.String(), b.name.String()}

	expect(e, "recorded set", e.setError(a.as("both").sync(e.unread()).err).Recorded, both)
	expect(e, "recorded set", e.setError(b.as("both").loadStaged().err).Recorded, both)
	expect(e, "recorded set", e.setError(together(a, b, c).as("both").load().err).Recorded, both)
	expect(e, "recorded set", e.setError(together(a, c).as("alone").load().err).Recorded, []string{c.name.String()})

	overtaken := slowly(upToLast("40"), func(watermark.Mark) { b.as("raced").sync(upToLast("40")).committed(counts{Inserted: 1}) })
	_ = e.setError(together(a, b).as("raced").load(upToLast("3"), overtaken).err)
	a.expectTwoRows()

	_, err := b.admin().Reset(e.Context())
	e.must(err)
	expect(e, "tables that lack the ID", e.setError(together(a, b).as("both").load().err).Lacking, both[1:])
	b.expectRows("10", "20", "30", "40")
}

func setSettlesLostReply(e env) {
	a, b := e.pair()
	var trace intercept.Trace
	afterCommit := intercept.On(intercept.Following(intercept.Is(intercept.Commit)), trace.Record)
	together(b, a).hooked(afterCommit, onFirstCommit(intercept.LoseReply(errPassing))).load(threeRows(), twoRows()).
		committed(counts{Inserted: 3}, counts{Inserted: 2})
	reads := trace.Calls(intercept.Step(merge.StepLedger))
	expect(e, "reads of a ledger", len(reads), 1)
	expect(e, "it is the first", strings.Contains(reads[0].Query.SQL, e.quote(a.builder().LedgerName())), true)
	a.expectTwoRows()
	b.expectThreeRows()
	b.expectNoFiles()
}

func setIsFenced(e env) {
	a, b := e.pair()
	var late intercept.Held
	both := together(a, b).as("late")
	both.hooked(keepOpen(), onFirstCommit(late.Hold(errInjected))).load(twoRows(), threeRows()).failedIn(a, errInjected)
	e.expectRefused(&late)
	b.expectRows()

	// The same set commits while this attempt waits.
	overtake := onFirstCommit(intercept.Before(func(*intercept.Call) { both.loadStaged().committed(counts{Inserted: 2}, counts{Inserted: 3}) }))
	both.hooked(overtake).load(twoRows(), threeRows()).replayed(counts{Inserted: 2}, counts{Inserted: 3})
	a.expectTwoRows()
	b.expectThreeRows()
}

func setIsStaged(e env) {
	a, b := e.pair()
	both := together(a, b).as("staged")
	staged := both.stage(twoRows(), threeRows())
	staged.each[0].staged(2)
	staged.each[1].staged(3)
	for _, part := range []target{a, b} {
		e.expectChanged("The set of tables", part.as("staged").loadStaged().failed(fs.ErrNotExist).err)
	}
	e.expectChanged("The set of tables", together(a, e.tableNamed(b.name.Table+"2", "id:int64", merge.Append{})).as("staged").loadStaged().err)
	both.resuming().load(e.unread(), e.unread()).committed(counts{Inserted: 2}, counts{Inserted: 3})
	both.loadStaged().replayed(counts{Inserted: 2}, counts{Inserted: 3})

	tx, err := both.as("tried").fill(upToLast("3"), upToLast("40", "50"))
	e.must(err)
	plan, err := tx.DryRun()
	e.must(err)
	expect(e, "counts of the dry run", plan.Counts, &counts{Read: 3, Inserted: 3})

	both = both.as("damaged")
	e.must(both.stage(upToLast("3"), upToLast("40")).err)
	b.deleteFiles(b.files()...)
	both.loadStaged().failedIn(b, fs.ErrNotExist)
	a.expectTwoRows()
	both.resuming().load(upToLast("4"), upToLast("50")).committed(counts{Inserted: 1}, counts{Inserted: 1})
	a.expectRows("1", "2", "4")
	b.expectRows("10", "20", "30", "50")
	a.expectNoFiles()
}

func setIsUndone(e env) {
	a, b := e.pair()
	upserts := e.versionedTable()
	ctx, both := e.Context(), together(b, a).as("wrong")
	both.load(threeRows(), twoRows()).committed(counts{Inserted: 3}, counts{Inserted: 2})
	_, err := a.admin().Undo(ctx, "wrong")
	_ = e.setError(err)

	mixed := together(a, upserts).as("mixed")
	mixed.load(upToLast("3"), sourceOf("1|1|a")).committed(counts{Inserted: 1}, counts{Inserted: 1})
	if _, err := land.Undo(ctx, "mixed", mixed.admins()...); err == nil {
		e.Fatal("an upsert was undone")
	}
	a.expectRows("1", "2", "3")

	changes, err := land.Undo(ctx, "wrong", both.hooked(onFirstCommit(intercept.LoseReply(errPassing))).admins()...)
	e.must(err)
	expect(e, "rows removed", []int64{changes[0].Removed[b.name.String()], changes[1].Removed[a.name.String()]}, []int64{3, 2})
	a.expectRows("3")
	b.expectRows()
	b.expectWatermark(watermark.Mark{})
	both.load(upToLast("11"), upToLast("4")).committed(counts{Inserted: 1}, counts{Inserted: 1})
}

func setsOverlap(e env) {
	a, b := e.pair()
	a, b = a.trying(200), b.trying(200)
	together(a, b).load(sourceOf("0"), sourceOf("0")).committed(counts{Inserted: 1}, counts{Inserted: 1})
	const rounds = 2
	failures := make([]error, 3)
	var writers sync.WaitGroup
	for w, s := range []set{together(a, b), together(b, a), together(b)} {
		writers.Go(func() {
			for round := range rounds {
				row := sourceOf(fmt.Sprint(10*(w+1) + round))
				failures[w] = errors.Join(failures[w], s.load(row, row).err)
			}
		})
	}
	writers.Wait()
	e.must(errors.Join(failures...))
	shared := []string{"0", "10", "11", "20", "21"}
	a.expectRows(shared...)
	b.expectRows(slices.Concat(shared, []string{"30", "31"})...)
}

func setWaitsForMending(e env) {
	a, b := e.pair()
	mode := byVersion()
	mode.HardDelete = "gone"
	b = b.reshaped("id:int64,v:int64,gone:bool", mode)
	b.load("1|5|true").committed(counts{Deleted: 1})
	b.reshaped("id:int64,v:int64", merge.Replace{}).seed("1|1") // the tombstone now contradicts a row

	var commits int
	cutOff := intercept.On(intercept.Is(intercept.Commit), func(ctx context.Context, c *intercept.Call, act intercept.Action) error {
		if commits++; commits == 1 {
			expect(e, "the mending has an entry", c.Statement(merge.StepEntry) != nil, false)
			return intercept.LoseReply(errPassing)(ctx, c, act)
		}
		a.expectRows()
		return act(ctx)
	})
	together(a, b).hooked(cutOff).load(twoRows(), sourceOf("1|2|false")).committed(counts{Inserted: 2}, counts{Updated: 1})
	a.expectTwoRows()
	b.expectRows("1|2")
}

func setAcrossSchemas(e env, otherSchema string) {
	name := uniqueName()
	a, b := e.tableNamed(name, "id:int64", merge.Append{}), e.tableNamed(otherSchema+"."+name, "id:int64", merge.Append{})
	both := together(a, b).as("once")
	both.load(twoRows(), threeRows()).committed(counts{Inserted: 2}, counts{Inserted: 3})
	both.load().replayed(counts{Inserted: 2}, counts{Inserted: 3})
	a.expectTwoRows()
	b.expectThreeRows()
}
