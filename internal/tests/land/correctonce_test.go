package land_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// rejecting is a table t with a budget for bad rows. Its rows are given as lines of CSV.
type rejecting struct {
	*testing.T
	wh     *duckdb.Warehouse
	table  *land.Table[typemap.Row]
	header string
}

func newRejecting(t *testing.T, schema string, opts land.Options) rejecting {
	return rejecting{T: t, wh: inMemory(t)}.redefined(schema, opts)
}

func (r rejecting) redefined(schema string, opts land.Options) rejecting {
	opts.Schema, opts.Rejects.Rows = must(typemap.ParseSchema(schema)), 10
	r.table, r.header = must(land.NewTable[typemap.Row](r.wh, "t", opts)), strings.Join(opts.Schema.Names(), ",")
	return r
}

func (r rejecting) file(name string, lines ...string) rowSource {
	return fileNamed(name, r.header+"\n"+strings.Join(lines, "\n")+"\n", &source.Options{Format: source.CSV})
}

func (r rejecting) load(loadID string, lines ...string) land.Result {
	return must(r.table.Load(r.Context(), r.file(loadID+".csv", lines...), &land.LoadOptions{LoadID: loadID}))
}

func (r rejecting) open() []land.Reject {
	return slices.DeleteFunc(storedRejects(r.T, r.table.Admin()), func(j land.Reject) bool { return j.CorrectedBy != "" || j.ReplacedBy != "" })
}

func (r rejecting) correct(rejects []land.Reject, lines ...string) error {
	_, err := r.table.Admin().Correct(r.Context(), rejects, r.file("fixed.csv", lines...))
	return err
}

func (r rejecting) wantOpen(n int) {
	r.Helper()
	if open := r.open(); len(open) != n {
		r.Fatalf("want %d open rejects, got %+v", n, open)
	}
}

func (r rejecting) wantRows(want string) {
	r.Helper()
	wantText(r.T, r.wh, "SELECT COALESCE(string_agg(id || ':' || n, ' ' ORDER BY id, n), '') FROM t", want)
}

func (r rejecting) wantConflict(err error) {
	r.Helper()
	if !errors.Is(err, land.ErrConflict) {
		r.Fatalf("got %v, want a conflict", err)
	}
}

func (r rejecting) exec(sql string) { must(r.wh.DB().ExecContext(r.Context(), sql)) }

// expireLedger runs retention on a ledger whose entries are all old.
func (r rejecting) expireLedger() {
	r.exec("UPDATE t__ledger SET committed_at = committed_at - INTERVAL 9 DAY WHERE slot = 1")
	must(r.table.Admin().GC(r.Context(), land.Retention{Ledger: 24 * time.Hour}))
}

const idAndN = "id:int64,n:int64"

func upsertByID() merge.Upsert { return merge.Upsert{Key: []string{"id"}} }

func hashedByID() land.Options {
	return land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "id"}}
}

func TestRetentionLeavesRejectsAsOpenOrClosedAsTheyWere(t *testing.T) {
	for _, loadID := range []string{"monday", "seed"} {
		t.Run(loadID, func(t *testing.T) {
			r := newRejecting(t, idAndN, land.Options{Mode: merge.Append{}})
			if lines := []string{"1,one", "2,two"}; loadID == "seed" {
				must(r.table.Seed(t.Context(), land.SeedSource[typemap.Row]{Ranges: extractOf(r.file("a.csv", lines...))}))
			} else {
				r.load(loadID, lines...)
			}
			rejects := r.open()
			must(0, r.correct(rejects[:1], "1,1"))
			r.expireLedger()
			r.wantConflict(r.correct(rejects[:1], "1,1"))
			must(0, r.correct(r.open(), "2,2"))
			r.wantRows("1:1 2:2")
		})
	}
}

func TestARejectIsNotOpenedByACorrectionThatAnEarlierRetentionRemoved(t *testing.T) {
	r := newRejecting(t, idAndN, land.Options{Mode: merge.Append{}})
	r.load("a", "1,one")
	must(0, r.correct(r.open(), "1,1"))
	r.exec("UPDATE t__rejects SET format = 1; DELETE FROM t__ledger WHERE load_id LIKE '%correction%'")
	wantErrorText(t, r.correct(r.open(), "1,1"), "has forgotten a correction")
}

func TestARejectLandsOnceAfterADropAResetAndAReload(t *testing.T) {
	modes := map[string]land.Options{"no identity": {Mode: merge.Append{}}, "hashed": hashedByID(), "upsert": {Mode: upsertByID(), Cursor: hashedByID().Cursor}}
	for name, opts := range modes {
		t.Run(name, func(t *testing.T) {
			r := newRejecting(t, idAndN, opts)
			r.load("a", "1,one", "2,two", "3,3")
			must(0, r.correct(r.open()[:1], "1,1"))
			r.exec("DROP TABLE t")
			must(r.table.Admin().Reset(t.Context()))
			r.load("a", "1,one", "2,two", "3,3")
			r.wantOpen(2)
			must(0, r.correct(r.open(), "1,1", "2,2"))
			r.wantOpen(0)
			r.wantRows("1:1 2:2 3:3")
		})
	}
}

func TestARejectCanBeCorrectedAfterAResetAndAFullSync(t *testing.T) {
	r := newRejecting(t, idAndN, hashedByID())
	r.load("a", "1,one", "2,two", "3,3")
	must(0, r.correct(r.open()[:1], "1,1"))
	must(r.table.Admin().Reset(t.Context()))
	r.load("b", "1,one", "2,two", "3,3")
	must(0, r.correct(r.open(), "2,2"))
	r.wantRows("1:1 2:2 3:3")
}

func TestEachRejectNeedsARowOfItsOwn(t *testing.T) {
	redact := func(bad *typemap.RowError) { bad.Source = "hidden" }
	for name, opts := range map[string]land.Options{
		"upsert": {Mode: upsertByID()}, "redacted": {Mode: upsertByID(), Redact: redact}, "no identity": {Mode: merge.Append{}}, "hashed": hashedByID(),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRejecting(t, idAndN, opts)
			r.load("a", "1,x", "2,x")
			rejects := r.open()
			if name == "redacted" {
				wantErrorText(t, r.correct(rejects, "2,2", "1,1"), "Reject.Transformed")
				rejects[0].Transformed, rejects[1].Transformed = false, false
			}
			wantErrorText(t, r.correct(rejects, "1,1", "1,1"), "give each reject")
			if name == "upsert" {
				wantErrorText(t, r.correct(rejects, "1,1", "3,3"), "give each reject")
			}
			r.wantOpen(2)
			must(0, r.correct(rejects, "2,2", "1,1"))
			r.wantRows("1:1 2:2")
		})
	}
}

func TestRejectsThatDifferInTheirFaultCanBecomeTheSameRow(t *testing.T) {
	r := newRejecting(t, idAndN, hashedByID())
	r.load("a", "1,none", "1,zero")
	must(0, r.correct(r.open(), "1,0", "1,0"))
	r.wantRows("1:0 1:0")
}

func TestACorrectionOverwritesOnlyAnOlderRow(t *testing.T) {
	const schema = idAndN + ",seq:int64"
	cursor := land.Options{Mode: upsertByID(), Cursor: watermark.Cursor{Column: "seq"}}
	ties := land.Options{Mode: merge.Upsert{Key: []string{"id"}, Version: []string{"seq"}, IncomingWinsTies: true}}
	for name, c := range map[string]struct {
		opts        land.Options
		with, after []string
		lands       bool
	}{
		"other keys in its load":      {land.Options{Mode: upsertByID()}, []string{"2,2,3"}, nil, true},
		"its key later in its load":   {land.Options{Mode: upsertByID()}, []string{"2,2,3", "1,9,3"}, nil, false},
		"its key in a later load":     {land.Options{Mode: upsertByID()}, nil, []string{"1,9,3"}, false},
		"a cursor shows an older row": {cursor, nil, []string{"2,2,3"}, true},
		"a cursor shows a newer row":  {cursor, nil, []string{"1,9,3"}, false},
		"a later tie":                 {ties, nil, []string{"1,9,2"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRejecting(t, schema, c.opts)
			r.load("a", "1,1,1")
			r.load("b", append([]string{"1,five,2"}, c.with...)...)
			r.load("c", c.after...)
			err, want := r.correct(r.open(), "1,5,2"), "5"
			if !c.lands {
				r.wantConflict(err)
				want = "9"
			}
			wantText(t, r.wh, "SELECT CAST(n AS VARCHAR) FROM t WHERE id = 1", want)
		})
	}
}

func TestAnOlderRejectDoesNotOverwriteANewerOnesCorrection(t *testing.T) {
	r := newRejecting(t, idAndN, land.Options{Mode: upsertByID()})
	r.load("a", "1,one", "1,two")
	must(0, r.correct(r.open()[1:], "1,2"))
	r.wantConflict(r.correct(r.open(), "1,1"))
	must(0, r.correct(r.open(), "1,2")) // as the error says, the table's own row closes it
	r.wantOpen(0)
}

func TestACorrectionBringsBackNoRemovedKey(t *testing.T) {
	const schema = idAndN + ",v:int64,gone:bool"
	snapshot := func(r rejecting) {
		whole := &land.LoadOptions{PerLoad: merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 1}}}
		must(r.table.Load(r.Context(), r.file("all.csv", "2,2,1,false"), whole))
	}
	replace := func(r rejecting) { r.redefined(schema, land.Options{Mode: merge.Replace{}}).load("all", "2,2,1,false") }
	key, version := []string{"id"}, []string{"v"}
	for name, c := range map[string]struct {
		mode   merge.Mode
		remove func(rejecting)
	}{
		"snapshot":      {merge.Upsert{Key: key, Version: version}, snapshot},
		"soft snapshot": {merge.Upsert{Key: key, Version: version, SoftDelete: "gone"}, snapshot},
		"replace":       {merge.Upsert{Key: key, Version: version}, replace},
		"delete":        {merge.Upsert{Key: key, HardDelete: "gone"}, func(r rejecting) { r.load("c", "1,,3,true") }},
		"soft delete":   {merge.Upsert{Key: key, SoftDelete: "gone"}, func(r rejecting) { r.load("c", "1,1,3,true") }},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRejecting(t, schema, land.Options{Mode: c.mode})
			r.load("a", "1,1,1,false", "2,2,1,false", "1,five,2,false")
			c.remove(r)
			r.wantConflict(r.correct(r.open(), "1,5,2,false"))
		})
	}
}

func TestAnErasureOfAnotherKeyStopsNoCorrection(t *testing.T) {
	r := newRejecting(t, idAndN, land.Options{Mode: upsertByID()})
	r.load("a", "1,one", "2,2")
	must(r.table.Admin().Erase(t.Context(), typemap.Row{typemap.Int64Value(2)}))
	must(0, r.correct(r.open(), "1,1"))
	r.wantRows("1:1")
}

func TestChecksOfCountsPassOverACorrection(t *testing.T) {
	r := newRejecting(t, idAndN, land.Options{Mode: upsertByID(), Checks: []merge.Check{merge.MinRows(2), merge.InRange("n", "1", "9")}})
	r.load("a", "1,1", "2,2", "3,three")
	wantFailedCheck(t, r.correct(r.open(), "3,30"))
	must(0, r.correct(r.open(), "3,3"))
	r.wantRows("1:1 2:2 3:3")
}

func TestACorrectionLandsNothingThatOnlyItsRejectHad(t *testing.T) {
	hundreds := land.Parse("cents", typemap.Type{Kind: typemap.Int64}, func(text string) (typemap.Value, error) {
		return typemap.Type{Kind: typemap.Int64}.Parse(text + "00")
	})
	asStored := func(rejects []land.Reject, edits ...string) rowSource {
		return source.Read(strings.NewReader(strings.NewReplacer(edits...).Replace(rejects[0].Source)), nil, &source.Options{Format: source.JSON})
	}
	r := newRejecting(t, idAndN+",name:string,cents:string", land.Options{Mode: upsertByID(), Columns: []land.Rule{hundreds}})
	row := typemap.Row{typemap.Int64Value(1), typemap.Int64Value(1), typemap.StringValue("Ren\xe9e"), typemap.StringValue("7")}
	must(r.table.Load(t.Context(), land.Rows(row), nil))
	_, err := r.table.Admin().Correct(t.Context(), r.open(), asStored(r.open(), `"700"`, `"7"`))
	wantErrorText(t, err, `still has the reject's \xe9`)
	wantErrorText(t, r.correct(r.open(), "1,1,Renée,700"), "a rule has made")
	must(0, r.correct(r.open(), "1,1,Renée,7"))

	r = newRejecting(t, idAndN+",m:int64", land.Options{Mode: upsertByID(), Columns: []land.Rule{land.IgnoreUndeclared()}})
	must(r.table.Load(t.Context(), source.Read(strings.NewReader(`{"id":1,"n":"1O","m":"2O"}`), nil, &source.Options{Format: source.JSON}), nil))
	rejects := r.open()
	wantErrorText(t, r.correct(rejects, "1,10,"), `null for ["m"]`)
	rejects[0].Source = strings.Replace(rejects[0].Source, `,"m":null`, "", 1)
	must(0, r.correct(rejects, "1,10,"))
}

func extractOf(rows rowSource) func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
	return func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] { return rows }
}
