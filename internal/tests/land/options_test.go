package land_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// option is one option, and how a trial's trace shows that it was honoured.
type option struct {
	set func(*trial)
	// prepare runs with and without the option, so that only the option can make the trace show.
	prepare func(tr *trial, way string)
	// shows is in the trace, at least so many times, or once. With hides it is there only without the option.
	shows string
	times int
	hides bool
	// fails is true if honouring the option ends the call with an error, which is then part of the trace.
	fails bool
	// refused has the word by which each way that refuses the option names it.
	refused map[string]string
	// moot says, for each way in which the option has nothing to act on, why not. The manual says so too.
	moot map[string]string
}

func forWays(text string, ways ...string) map[string]string {
	byWay := map[string]string{}
	for _, way := range ways {
		byWay[way] = text
	}
	return byWay
}

func badSecondRow(tr *trial, _ string) {
	tr.editRow = func(n int, row map[string]any) {
		if n == 2 {
			row["id"] = "two"
		}
	}
}

func tableOptions() map[string]option {
	offline := forWays("it reaches no warehouse, and takes no time", "Plan", "BeginOffline")
	unrecorded := forWays("a preview leaves no record", "Plan", "BeginOffline", "DryRun", "Tx.DryRun")
	commitsOnce := forWays("it commits nothing as it reads", "Stage", "Split", "DryRun", "Plan", "BeginOffline", "Correct")
	observe := func(tr *trial) {
		tr.opts.Observe = func(_ context.Context, l audit.Load) { tr.note("observed %s %s", l.Kind, l.Freshness) }
	}
	return map[string]option{
		"Schema": {shows: "extra_column", set: func(tr *trial) {
			tr.opts.Schema = append(tr.opts.Schema, typemap.Column{Name: "extra_column", Type: typemap.Type{Kind: typemap.Bool}})
		}},
		"Infer": {shows: `"found"`, refused: forWays("Infer", "Split"), set: func(tr *trial) {
			tr.opts.Schema, tr.opts.Infer, tr.opts.Contract.AddColumns = nil, new(land.Inference), true
			tr.editRow = func(_ int, row map[string]any) { row["found"] = true }
		}},
		"Columns": {shows: "renamed", set: func(tr *trial) { tr.opts.Columns = []land.Rule{land.Rename("note", "renamed")} }},
		"Mode":    {shows: "_valid_from", set: func(tr *trial) { tr.opts.Mode = merge.History{Key: []string{"id"}, Version: "v"} }},
		"Mode/Replace": {shows: "MERGE INTO", hides: true, set: func(tr *trial) { tr.opts.Mode = merge.Replace{} }, refused: forWays("replace", "Seed", "Correct"),
			moot: forWays("the other table merges", "Tx", "Tx.Stage", "Tx.DryRun", "BeginOffline")},
		"Partition":   {shows: "2026-01-01", set: func(tr *trial) { tr.opts.Partition = merge.ByDay("day") }},
		"StampLoadID": {shows: `"_load_id"`, set: func(tr *trial) { tr.opts.StampLoadID = true }},
		"Contract": {shows: "ADD COLUMN", moot: offline, set: func(tr *trial) { tr.opts.Contract.AddColumns = true }, prepare: func(tr *trial, way string) {
			if way != "Correct" {
				tr.setUp(func(*trial) {}, loadAll)
			}
			tr.opts.Schema = append(tr.opts.Schema, typemap.Column{Name: "later", Type: typemap.Type{Kind: typemap.Bool}})
		}},
		"Bookkeeping": {shows: "_books", set: func(tr *trial) { tr.opts.Bookkeeping = tr.schema + "_books" }},
		"Table": {shows: "described", set: func(tr *trial) { tr.opts.Table.Description = "described" },
			moot: forWays("DuckDB is given it just after a table is made", "Correct", "DryRun", "Tx.DryRun", "Plan", "BeginOffline")},
		"Cursor": {shows: "int:400", set: func(tr *trial) { tr.opts.Cursor.Column = "v" }, prepare: func(tr *trial, _ string) { tr.silent = true },
			moot: forWays("only a HandOver moves its watermark", "Seed")},
		"Cursor/Start": {shows: "source read since int:-7", set: func(tr *trial) { tr.opts.Cursor.Start = watermark.Int(-7) },
			moot: forWays("its source is not told the watermark", "Load", "Plan", "Seed", "Correct")},
		"Checkpoint/Rows": {shows: "'checkpoint'", set: func(tr *trial) { tr.opts.Checkpoint.Rows = 2 },
			moot: commitsOnce, refused: forWays("Checkpoint", "Tx.Stage", "Tx.DryRun")},
		"Checkpoint/Every": {shows: "'checkpoint'", set: func(tr *trial) { tr.opts.Checkpoint.Every = time.Millisecond },
			moot: commitsOnce, refused: forWays("Checkpoint", "Tx.Stage", "Tx.DryRun"),
			prepare: func(tr *trial, way string) {
				if tr.opts.Checkpoint.Every > 0 && commitsOnce[way] == "" {
					tr.stayQuietUntilACheckpoint()
				}
			}},
		"Rejects": {shows: "__rejects", prepare: badSecondRow, set: func(tr *trial) { tr.opts.Rejects.Rows = 1 }, refused: forWays("row 2", "Correct")},
		"Redact": {shows: "was redacted", fails: true, refused: forWays("Redact", "Correct"), prepare: badSecondRow, set: func(tr *trial) {
			tr.opts.Redact = func(bad *typemap.RowError) { bad.Err = errors.New("was redacted") }
		}},
		"Checks":    {shows: "4242", set: func(tr *trial) { tr.opts.Checks = []merge.Check{merge.InRange("id", "0", "4242")} }},
		"Pipeline":  {shows: "Pipeline:nightly", moot: offline, set: func(tr *trial) { tr.opts.Pipeline = "nightly" }},
		"Env":       {shows: "Env:uat", moot: offline, set: func(tr *trial) { tr.opts.Env = "uat" }},
		"Labels":    {shows: "team:data", moot: offline, set: func(tr *trial) { tr.opts.Labels = map[string]string{"team": "data"} }},
		"Audit":     {shows: audit.RunsTable, moot: unrecorded, set: func(tr *trial) { tr.opts.Audit = true }},
		"Freshness": {shows: "26h", moot: unrecorded, set: func(tr *trial) { tr.opts.Freshness = 26 * time.Hour }, prepare: func(tr *trial, _ string) { observe(tr) }},
		"Budget":    {shows: "budget", fails: true, moot: unrecorded, set: func(tr *trial) { tr.opts.Budget.StatementBytes = 1 }},
		"Observe":   {shows: "observed load", moot: unrecorded, set: observe},
		"Staging":   {shows: "call=put", times: 5, moot: offline, set: func(tr *trial) { tr.opts.Staging.PartSize = 1 }},
		"Retry": {shows: "no connection", fails: true, moot: offline, set: func(tr *trial) { tr.opts.Retry.Tries = 1 },
			prepare: func(tr *trial, _ string) { tr.failsOnce.Store(true) }},
		"Logger": {shows: "logged", moot: offline, set: func(tr *trial) {
			tr.opts.Logger = slog.New(slog.NewTextHandler(tr, &slog.HandlerOptions{Level: slog.LevelDebug}))
		}},
		"Progress": {shows: "progress done 4", moot: offline, set: func(tr *trial) {
			tr.opts.Progress = func(p land.Progress) { tr.note("progress %s %d", p.Phase, p.Rows) }
		}},
	}
}

func callOptions() map[string]option {
	offline := forWays("it reaches no warehouse", "Plan", "BeginOffline")
	return map[string]option{
		"LoadID":  {shows: "'my-id'", set: func(tr *trial) { tr.call.LoadID = "my-id" }},
		"Labels":  {shows: "run:7", moot: offline, set: func(tr *trial) { tr.call.Labels = map[string]string{"run": "7"} }},
		"Note":    {shows: "from the vendor", set: func(tr *trial) { tr.call.Note = "from the vendor" }},
		"Rejects": {shows: "__rejects", prepare: badSecondRow, set: func(tr *trial) { tr.call.Rejects = &land.RejectBudget{Rows: 1} }},
		"Checkpoint": {shows: "'checkpoint'", set: func(tr *trial) { tr.call.Checkpoint = &land.Checkpoint{Rows: 2} },
			refused: forWays("Checkpoint", "Stage", "Split", "DryRun", "Plan", "BeginOffline", "Tx.Stage", "Tx.DryRun")},
		"Checkpoint/Empty": {shows: "'checkpoint'", hides: true, set: func(tr *trial) { tr.call.Checkpoint = new(land.Checkpoint) },
			prepare: func(tr *trial, _ string) { tr.opts.Checkpoint.Rows = 2 }},
		"Resume": {shows: "source read", hides: true, set: func(tr *trial) { tr.call.Resume = true }, prepare: stageFirst,
			refused: forWays("Resume", "Stage", "Split", "DryRun", "Plan", "BeginOffline", "Tx.Stage", "Tx.DryRun")},
		"Partitions": {shows: "2025-03-04", set: func(tr *trial) {
			tr.call.Partitions = []time.Time{time.Date(2025, 3, 4, 0, 0, 0, 0, time.UTC), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
		}, prepare: func(tr *trial, _ string) { tr.opts.Mode, tr.opts.Partition = merge.Overwrite{}, merge.ByDay("day") }},
		"Backfill": {shows: "int:4", hides: true, set: func(tr *trial) { tr.call.Backfill = true }},
		"Repair": {shows: "updated=4", set: func(tr *trial) { tr.call.Repair = true }, moot: offline, prepare: func(tr *trial, _ string) {
			tr.setUp(func(other *trial) { other.editRow = func(_ int, row map[string]any) { row["note"] = "wrong" } }, loadAll)
			tr.setUp(func(*trial) {}, loadSibling)
		}},
		"Snapshot": {shows: "removed=4", set: func(tr *trial) { tr.call.Snapshot = &merge.Snapshot{MaxShare: 1} }, moot: offline, prepare: func(tr *trial, _ string) {
			tr.opts.Mode = upsert(versionedBy())
			tr.setUp(func(other *trial) { other.editRow = func(n int, row map[string]any) { row["id"] = -n } }, loadAll)
			tr.setUp(func(*trial) {}, loadSibling)
		}},
	}
}

// loadSibling spares a dry run of a Tx its DDL, without which it has no counts.
func loadSibling(tr *trial, _ rowTable) error {
	_, err := tr.sibling().Load(tr.Context(), lines("1|0|2026-01-01"), nil)
	return err
}

// stageFirst leaves the load in the store.
func stageFirst(tr *trial, way string) {
	tr.call.LoadID = "staged"
	if way == "Split" {
		return
	}
	tr.setUp(func(other *trial) { other.call.Resume = false }, func(other *trial, table rowTable) error {
		if strings.HasPrefix(way, "Tx") {
			return other.stageTx(table, func(string, rowTable) error { return nil })
		}
		return other.noteResult(table.Stage(tr.Context(), other.rows, &other.call))
	})
}

// stayQuietUntilACheckpoint stops the source after its first row. The test's clock stands still, so only the timer can commit it.
func (tr *trial) stayQuietUntilACheckpoint() {
	landed := make(chan struct{})
	wake := sync.OnceFunc(func() { close(landed) })
	tr.opts.Observe = func(_ context.Context, l audit.Load) {
		if l.Kind == merge.KindCheckpoint && l.Read > 0 {
			wake()
		}
	}
	tr.afterRow = func(int) { <-landed }
}

// shown runs a way in, and reports whether the trace shows the option's effect.
func (o option) shown(tr *trial, way string, set bool) (bool, error) {
	if set {
		o.set(tr)
	}
	if way == "Correct" {
		tr.storeRejects()
	}
	if o.prepare != nil {
		o.prepare(tr, way)
	}
	table, err := tr.table()
	if err == nil {
		err = ways()[way](tr, table)
	}
	tr.note("error %v", err)
	return strings.Count(tr.trace.String(), o.shows) >= max(o.times, 1) != o.hides, err
}

func (o option) check(tr *trial, way string) {
	shown, err := o.shown(tr, way, true)
	switch word, why := o.refused[way], o.moot[way]; {
	case word != "":
		if err == nil || !strings.Contains(err.Error(), word) {
			tr.Errorf("got error %v, want a refusal that names %q", err, word)
		}
	case err != nil && (!o.fails || why != ""):
		tr.Errorf("it failed: %v", err)
	case why != "" && shown:
		tr.Errorf("the option took effect, though %s", why)
	case why == "" && !shown:
		tr.Errorf("the option was ignored: looked for %q in\n%s", o.shows, tr.trace.String())
	}
}

func TestEachOptionIsHonouredOrRefusedByEachWayIn(t *testing.T) {
	skipIfShort(t)
	for group, options := range map[string]map[string]option{"Options": tableOptions(), "LoadOptions": callOptions()} {
		t.Run(group, func(t *testing.T) {
			each(t, options, func(t *testing.T, o option) {
				warehouse := landtest.New(t, duckdb.InMemory)
				if shown, _ := o.shown(newTrial(t, warehouse, "without"), "Sync", false); shown {
					t.Fatalf("%q does not tell the option from its absence", o.shows)
				}
				for i, way := range slices.Sorted(maps.Keys(ways())) {
					if takesNone := way == "Seed" || way == "Correct"; group == "Options" || !takesNone {
						t.Run(way, func(t *testing.T) { o.check(newTrial(t, warehouse, fmt.Sprint("way", i)), way) })
					}
				}
			})
		})
	}
}

func TestTheTableOfPairsIsWhole(t *testing.T) {
	has := func(options map[string]option, name string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(options)), func(key string) bool { return strings.HasPrefix(key+"/", name+"/") })
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[land.Options]()) {
		if !has(tableOptions(), field.Name) && field.Name != "Cluster" { // DuckDB has no clustering: the golden SQL shows it
			t.Errorf("Options.%s is not tried", field.Name)
		}
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[land.LoadOptions]()) {
		if !has(callOptions(), field.Name) && !field.Anonymous {
			t.Errorf("LoadOptions.%s is not tried", field.Name)
		}
	}
	for method := range reflect.TypeFor[rowTable]().Methods() {
		if slices.Contains(slices.Collect(method.Type.Ins()), reflect.TypeFor[*land.LoadOptions]()) && ways()[method.Name] == nil {
			t.Errorf("Table.%s is not tried", method.Name)
		}
	}
}
