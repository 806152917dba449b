package cli_test

import (
	"context"
	"errors"
	"iter"
	"testing"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/runner"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// watched is a program with the one table t, which has a Freshness of a day, and a clock.
type watched struct {
	*program
	clock *landtest.Warehouse
	table *land.Table[typemap.Row]
	feed  string
}

func watch(t *testing.T, edits ...func(*land.Options)) *watched {
	w := &watched{program: &program{T: t, opts: cli.Options{Name: "shop"}}}
	w.clock = landtest.New(t, func(ctx context.Context) (_ *duckdb.Warehouse, err error) {
		w.wh, err = duckdb.InMemory(ctx)
		return w.wh, err
	})
	opts := land.Options{
		Schema: must(typemap.ParseSchema("id:int64")), Mode: merge.Append{Key: []string{"id"}}, Cursor: watermark.Cursor{Column: "id"},
		Rejects: land.RejectBudget{Rows: 5}, Freshness: 24 * time.Hour,
	}
	for _, edit := range edits {
		edit(&opts)
	}
	w.table = must(land.NewTable[typemap.Row](w.clock, "t", opts))
	w.opts.Tables = []cli.Entry{cli.Table[typemap.Row]{Table: w.table, Extract: w.extract}}
	return w
}

func noFreshness(o *land.Options) { o.Freshness = 0 }

func (w *watched) wait(d time.Duration) { w.clock.SetNow(w.clock.Now().Add(d)) }

// load goes through the feed, if there is one. It fails only if the source is down.
func (w *watched) load(per merge.PerLoad, ids ...string) land.Result {
	w.Helper()
	w.wait(time.Minute)
	w.ids = ids
	table := w.table.AuditFailures()
	if w.feed != "" {
		table = table.Feed(w.feed)
	}
	result, err := table.Sync(w.Context(), w.extract, &land.LoadOptions{PerLoad: per})
	if (err != nil) != (len(ids) > 0 && ids[0] == "down") {
		w.Fatalf("got %v for %q", err, ids)
	}
	return result
}

func (w *watched) sync(ids ...string) land.Result { return w.load(merge.PerLoad{}, ids...) }
func (w *watched) backfill(ids ...string)         { w.load(merge.PerLoad{Backfill: true}, ids...) }

// correct lands one row for the only open reject.
func (w *watched) correct(id string) {
	w.wait(time.Minute)
	admin := w.table.AuditFailures().Admin()
	if w.feed != "" {
		admin = w.table.Feed(w.feed).Admin()
	}
	var rejects []land.Reject
	for reject, err := range admin.Rejects(w.Context(), "") {
		rejects = append(rejects, must(reject, err))
	}
	must(admin.Correct(w.Context(), rejects, land.Rows(typemap.Row{typemap.StringValue(id)})))
}

func (w *watched) want(state string) {
	w.Helper()
	code, name := cli.ExitAttention, "t"
	if state == "ok" || state == "fresh" {
		code = cli.ExitOK
	}
	if w.feed != "" {
		name += "@" + w.feed
	}
	w.do("status", code, `(?m)^`+name+` +`+state+` `)
}

func forTableAndFeed(t *testing.T, test func(*watched)) {
	for name, feed := range map[string]string{"table": "", "feed": "eu"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := watch(t)
			w.feed = feed
			test(w)
		})
	}
}

func TestABackfillOrACorrectionClearsNeitherFailedNorOverdue(t *testing.T) {
	forTableAndFeed(t, func(w *watched) {
		w.sync("10", "x")
		w.wait(25 * time.Hour)
		w.backfill("1")
		w.want("overdue")
		w.sync("down")
		w.backfill("down")
		w.backfill("2")
		w.correct("3")
		w.want("failed")
		w.sync("11")
		w.want("ok")

		w.backfill("down")
		w.want("failed")
		w.backfill("4")
		w.want("ok")
	})
}

func TestTheAuditFindingsPassOverBackfills(t *testing.T) {
	w := watch(t, func(o *land.Options) { o.Audit = true })
	w.sync("10")
	w.wait(25 * time.Hour)
	w.sync("down")
	w.backfill("1")
	found := audit.Find(must(land.ReadAudit(t.Context(), w.clock, nil)), &audit.FindOptions{Now: w.clock.Now()})
	if len(found) != 2 || found[0].Symptom != audit.LoadFailed || found[1].Symptom != audit.Overdue {
		t.Errorf("got %+v", found)
	}
}

func TestATableOfWindowsAloneIsFreshByThem(t *testing.T) {
	w := watch(t, func(o *land.Options) { o.Cursor = watermark.Cursor{} })
	w.backfill("1")
	w.want("ok")
	w.wait(25 * time.Hour)
	w.want("overdue")
}

func TestStatusShowsALoadWhoseNewRowsWereAllRejected(t *testing.T) {
	forTableAndFeed(t, func(w *watched) {
		w.sync("10")
		w.sync("10", "x")
		w.want("rejected")
		w.sync("10", "x") // the reject is known by now
		w.backfill("1")
		w.want("rejected")
		w.correct("11")
		w.want("ok")

		w.sync("y")
		w.want("rejected")
		w.sync("12", "z")
		w.want("ok")
	})
}

func TestAnUndoOrAGoodEarlierPartClearsRejected(t *testing.T) {
	w := watch(t, func(o *land.Options) { o.Checkpoint.Rows = 1 })
	w.sync("1", "2", "3", "x")
	w.want("ok")
	bad := w.sync("y")
	w.want("rejected")
	w.do("undo -yes t "+bad.LoadID, cli.ExitOK)
	w.want("unknown")
	w.sync("4")
	w.want("ok")
}

func TestStatusShowsAWatermarkThatStandsStill(t *testing.T) {
	forTableAndFeed(t, func(w *watched) {
		w.sync("10")
		w.wait(23 * time.Hour)
		w.sync("10")
		w.want("ok")
		w.wait(2 * time.Hour)
		w.sync("10")
		w.sync()
		w.backfill("1")
		w.want("stalled")
		w.sync("11")
		w.want("ok")
	})
}

func TestStatusShowsMarksThatStandStillOrLag(t *testing.T) {
	w := watch(t, func(o *land.Options) { o.Cursor = watermark.Cursor{} })
	var stored map[string]watermark.Mark
	move := func(name string, to watermark.Mark) {
		moved := watermark.Moved{From: stored, To: map[string]watermark.Mark{name: to}}
		rows := func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
			return func(yield func(typemap.Row, error) bool) { yield(nil, moved) }
		}
		must(w.table.AuditFailures().Sync(t.Context(), rows, nil))
		stored = must(w.table.Marks(t.Context()))
	}
	move("offset", watermark.Int(1))
	w.wait(25 * time.Hour)
	w.sync()
	w.want("stalled")
	move("offset", watermark.Int(2))
	w.want("ok")
	move(watermark.AsOf, watermark.Time(w.clock.Now().Add(-25*time.Hour)))
	w.want("stalled")
}

func TestStatusIsNotOKOfWhatItCannotKnow(t *testing.T) {
	w := watch(t, noFreshness)
	w.want("unknown")
	must(w.table.Sync(t.Context(), w.extract, nil))
	w.do("status", cli.ExitAttention, `t +unknown`, "records no failures")
	w.sync("1")
	w.want("ok")
	must(w.wh.DB().Exec("DROP TABLE t__ledger"))
	w.do("status", cli.ExitAttention, `t +(unknown|lost|blocked)`)

	w = watch(t)
	must(w.table.Sync(t.Context(), w.extract, nil))
	w.want("fresh")
}

func TestStatusShowsWhatWouldStopALoad(t *testing.T) {
	w := watch(t)
	w.sync("1")
	must(w.wh.DB().Exec("ALTER TABLE t ADD extra INT"))
	w.do("status", cli.ExitAttention, `t +blocked`, "extra")
	must(w.wh.DB().Exec(`UPDATE t__ledger SET state = '{' WHERE slot = 0`))
	w.do("status", cli.ExitFailed, `t +unreadable`, "damaged")
	w.do("status -json", cli.ExitFailed, `"state":"unreadable"`)
}

func TestStatusShowsALostChildOrTombstoneTable(t *testing.T) {
	for _, lost := range []string{"t__tags", "t__tombstones"} {
		w := watch(t, func(o *land.Options) {
			o.Schema = must(typemap.ParseSchema("id:int64,v:int64,gone:bool,tags:table<string>"))
			o.Mode = merge.Upsert{Key: []string{"id"}, Version: []string{"v"}, HardDelete: "gone"}
		})
		deleted := typemap.Row{typemap.Int64Value(1), typemap.Int64Value(1), typemap.BoolValue(true), {}}
		must(w.table.AuditFailures().Load(t.Context(), land.Rows(deleted), nil))
		w.want("ok")
		must(w.wh.DB().Exec("DROP TABLE " + lost))
		w.do("status", cli.ExitAttention, `t +lost`, lost)
	}
}

func TestStatusShowsAFailedFunctionStep(t *testing.T) {
	w := watch(t, noFreshness)
	var outcome func() error
	w.opts.Runner.Warehouse = w.clock
	w.opts.Steps = []runner.Step{
		runner.Func("dbt", func(context.Context) error { return outcome() }).After("t"),
		runner.Func("dbt2", func(context.Context) error { return nil }),
	}
	w.opts.Runner.Parallel = 1
	for _, fail := range []func() error{func() error { return errors.New("a model broke") }, func() error { panic("a model broke") }} {
		outcome = fail
		w.wait(time.Minute)
		w.do("run", cli.ExitFailed)
		w.do("status", cli.ExitAttention, `t +ok`, `dbt +failed`, `dbt2 +ok`)
		w.do("status t", cli.ExitOK)
		outcome = func() error { return nil }
		w.wait(time.Minute)
		w.do("run", cli.ExitOK)
		w.do("status", cli.ExitOK, `dbt +ok`)
	}
}
