package land_test

import (
	"errors"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func wantFailedCheck(t *testing.T, err error) {
	t.Helper()
	if !errors.As(err, new(*land.CheckError)) {
		t.Fatalf("got %v, want a failed check", err)
	}
}

func checkedTable(wh land.Warehouse, name string, opts land.Options, checks ...merge.Check) *land.Table[typemap.Row] {
	if opts.Infer == nil {
		opts.Schema = must(typemap.ParseSchema("id:int64,n:int64"))
	}
	opts.Checks = checks
	return must(land.NewTable[typemap.Row](wh, name, opts))
}

func controlTotal() merge.Check {
	return merge.CustomCheck("control total", "SELECT 1 FROM {batch} HAVING COALESCE(SUM(n), 0) <> 100")
}

func TestAControlTotalJudgesABatchWithNoGoodRows(t *testing.T) {
	wh := inMemory(t)
	table := checkedTable(wh, "totals", land.Options{Mode: merge.Replace{AllowEmpty: true}, Rejects: land.RejectBudget{Rows: 5}}, controlTotal())
	must(table.Load(t.Context(), csvRows("id,n\n1,100\n"), nil))
	for _, text := range []string{"id,n\n", "id,n\n1,hundred\n"} {
		_, err := table.Load(t.Context(), csvRows(text), nil)
		wantFailedCheck(t, err)
	}
	wantText(t, wh, "SELECT CAST(SUM(n) AS VARCHAR) FROM totals", "100")
}

func TestATableWithNoColumnsPassesOnlyTheChecksThatNeedRows(t *testing.T) {
	wh, opts := inMemory(t), land.Options{Mode: merge.Append{}, Infer: new(land.Inference)}
	must(checkedTable(wh, "a", opts, merge.CustomCheck("positive", "SELECT id FROM {batch} WHERE n < 0")).Load(t.Context(), mapRows(), nil))
	_, err := checkedTable(wh, "a", opts, controlTotal()).Load(t.Context(), mapRows(), nil)
	wantFailedCheck(t, err)
}

func TestTheFilesOfAFailedCheckCanBeLoaded(t *testing.T) {
	wh, opts := inMemory(t), land.Options{Mode: merge.Append{}}
	_, err := checkedTable(wh, "a", opts, controlTotal()).Load(t.Context(), csvRows("id,n\n1,99\n"), &land.LoadOptions{LoadID: "x"})
	wantFailedCheck(t, err)
	must(checkedTable(wh, "a", opts, controlTotal().Warning()).LoadStaged(t.Context(), "x"))
	wantText(t, wh, "SELECT CAST(SUM(n) AS VARCHAR) FROM a", "99")
}

func TestAResumeAfterAFailedCheckReadsTheCorrectedSource(t *testing.T) {
	wh, resume := inMemory(t), &land.LoadOptions{LoadID: "x", Resume: true}
	table := checkedTable(wh, "a", land.Options{Mode: merge.Append{}}, controlTotal())
	_, err := table.Load(t.Context(), csvRows("id,n\n1,99\n"), resume)
	wantFailedCheck(t, err)
	must(table.Load(t.Context(), csvRows("id,n\n1,100\n"), resume))
	wantText(t, wh, "SELECT CAST(SUM(n) AS VARCHAR) FROM a", "100")
}

func TestNoPartCommitsBeforeMinRowsIsMet(t *testing.T) {
	for name, infer := range map[string]*land.Inference{"declared": nil, "inferred": {}} {
		t.Run(name, func(t *testing.T) {
			wh := inMemory(t)
			opts := land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "id"}, Checkpoint: land.Checkpoint{Rows: 1}, Infer: infer}
			const three = "id,n\n1,1\n2,2\n3,3\n"
			short, other := checkedTable(wh, "short", opts, merge.MinRows(4)), checkedTable(wh, "other", opts)
			_, err := short.Load(t.Context(), csvRows(three), nil)
			wantFailedCheck(t, err)

			tx := must(land.Begin(t.Context(), nil, other, short))
			defer tx.Abort()
			must(0, other.In(tx).AddAll(csvRows(three)))
			_, err = tx.Commit()
			wantFailedCheck(t, err)
			for _, table := range []*land.Table[typemap.Row]{short, other} {
				if mark := must(table.Watermark(t.Context())); !mark.IsZero() {
					t.Errorf("a part has moved the watermark to %s", mark)
				}
			}
			must(short.Load(t.Context(), csvRows(three+"4,4\n5,5\n"), nil))
			wantText(t, wh, "SELECT CAST(COUNT(*) AS VARCHAR) FROM short__ledger WHERE kind = 'checkpoint'", "1")
		})
	}
}

func TestPartsThatChangeNothingLeaveTheWatermarkIfThatFailsACheck(t *testing.T) {
	wh := inMemory(t)
	table := must(land.NewTable[typemap.Row](wh, "stuck", land.Options{
		Schema: must(typemap.ParseSchema("id:int64,v:int64,seq:int64")), Mode: merge.Upsert{Key: []string{"id"}, Version: []string{"v"}},
		Cursor: watermark.Cursor{Column: "seq"}, Checkpoint: land.Checkpoint{Rows: 1}, Checks: []merge.Check{merge.SomeRowChanges()},
	}))
	must(table.Load(t.Context(), csvRows("id,v,seq\n1,1,1\n"), nil))
	_, err := table.Load(t.Context(), csvRows("id,v,seq\n1,1,2\n1,1,3\n1,1,4\n"), nil)
	wantFailedCheck(t, err)
	if mark := must(table.Watermark(t.Context())); mark != watermark.Int(1) {
		t.Errorf("the watermark is %s", mark)
	}
}

func TestAUniqueCheckIsNotPassedPartByPart(t *testing.T) {
	const repeated = "id,n\n1,7\n2,8\n2,7\n"
	wh := inMemory(t)
	opts := land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "id"}, Checkpoint: land.Checkpoint{Rows: 1}}
	table := checkedTable(wh, "a", opts, merge.Unique("n"))
	_, err := table.Load(t.Context(), csvRows(repeated), nil)
	wantErrorText(t, err, `"n is unique" would see one checkpoint's rows`)
	_, err = table.Load(t.Context(), csvRows(repeated), &land.LoadOptions{Checkpoint: &land.Checkpoint{}})
	wantFailedCheck(t, err)

	// Rows that tie at the cursor share a part, unless a timer ends it.
	byCursor := checkedTable(wh, "b", opts, merge.Unique("id"))
	_, err = byCursor.Load(t.Context(), csvRows(repeated), &land.LoadOptions{Checkpoint: &land.Checkpoint{Every: time.Hour}})
	wantErrorText(t, err, "one checkpoint's rows")
	_, err = byCursor.Load(t.Context(), csvRows(repeated), nil)
	wantFailedCheck(t, err)
	must(checkedTable(wh, "c", opts, merge.Unique("n").Warning()).Load(t.Context(), csvRows(repeated), nil))
}

func TestASeedWithAUniqueCheckCommitsWhole(t *testing.T) {
	p := newPipeline(t, "id:int64,n:int64", upsertByID())
	p.opts.Checks = []merge.Check{merge.Unique("n")}
	p.wantMention(p.with(checkpoint(1)).seed(9, "1|7", "@int:1", "2|7", "@int:2").err, "one checkpoint's rows")
	wantFailedCheck(t, p.seed(9, "1|7", "@int:1", "2|7", "@int:2").err)
	p.seed(9, "1|7", "@int:1", "2|8", "@int:2").inserted(2)
	p.wantWatermark("int:9")
}

func TestACheckForWhatTheBatchLacksJudgesAnEmptyOne(t *testing.T) {
	p := newPipeline(t, "region:string", merge.Replace{AllowEmpty: true})
	p.opts.Checks = []merge.Check{merge.CustomCheck("every region reports", "SELECT 'eu' EXCEPT SELECT region FROM {batch}")}
	p.load("eu").inserted(1)
	wantFailedCheck(t, p.load().err)
}
