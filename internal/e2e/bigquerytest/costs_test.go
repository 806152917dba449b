package bigquerytest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/audit/report"
	"github.com/landfall/landfall/internal/sql/audittable"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

const rowsPerDay = 100

// orders returns a version of each order of the last days.
func orders(days int, version int64) (rows []order) {
	for day := range days {
		for i := range rowsPerDay {
			rows = append(rows, order{ID: int64(-day*rowsPerDay - i), Version: version, Day: daysAgo(day), Note: strings.Repeat("x", 60)})
		}
	}
	return rows
}

func TestPruningSavesAndItsLossIsReported(t *testing.T) {
	f, opts := start(t), upsert()
	opts.Audit = true
	table := f.table("orders", opts)
	f.load(table, orders(400, 1)...)
	// The audit write reads nothing, so these are the bytes of all the load's statements.
	scanned := func(res land.Result) int64 { return res.Cost().BytesScanned }
	var pruned int64
	for version := range int64(3) {
		pruned = scanned(f.load(table, orders(2, 2+version)...))
	}
	plan := must(table.DryRun(t.Context(), func(context.Context, watermark.Mark) iter.Seq2[order, error] { return land.Rows(orders(2, 6)...) }, nil))
	if findings := report.New(must(land.ReadAudit(t.Context(), open(t, f.opts), nil)), nil).Findings; len(findings) > 0 {
		t.Errorf("steady loads gave findings: %v", findings)
	}
	newKeys := scanned(f.load(table, append(orders(2, 5), order{ID: 1, Version: 1, Day: daysAgo(0)})...))

	opts.Partition.Pruning = merge.NoPruning
	unpruned := scanned(f.load(f.table("orders", opts), orders(2, 6)...))
	t.Logf("two days of updates read %d bytes (1/%d of the %d unpruned), and %d (1/%.1f) with a new key; the plan gave %+v",
		pruned, unpruned/pruned, unpruned, newKeys, float64(unpruned)/float64(newKeys), *plan.Estimate)
	if 60*pruned > unpruned || 60*plan.Estimate.Bytes > plan.Estimate.Unpruned {
		t.Error("want at most 1/60")
	}
	if 11*newKeys > unpruned {
		t.Error("with a new key, want at most 1/11")
	}
	var text strings.Builder
	must(0, report.New(must(land.ReadAudit(t.Context(), open(t, f.opts), nil)), nil).WriteText(&text))
	for _, want := range []string{string(audit.StoppedPruning), string(audit.CostJump), "on demand"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &text)
		}
	}
}

func TestOverBudgetNothingCommits(t *testing.T) {
	f := start(t)
	f.load(f.table("orders", upsert()), orders(20, 1)...)
	load := func(budget audit.Budget, loadID string) (land.Result, *audit.BudgetError) {
		opts := upsert()
		opts.Budget = budget
		res, err := f.table("orders", opts).Load(t.Context(), land.Rows(orders(10, 2)...), &land.LoadOptions{LoadID: loadID})
		over, _ := errors.AsType[*audit.BudgetError](err)
		return res, over
	}
	// Classifying reads about 40,000 bytes, and the MERGE about 300,000.
	if res, over := load(audit.Budget{StatementBytes: 1000}, "a"); over == nil || over.Step != merge.StepClassify || slices.ContainsFunc(f.jobsOf(res), step(merge.StepClassify)) {
		t.Errorf("got %v after jobs %q", over, steps(f.jobsOf(res)))
	}
	_, over := load(audit.Budget{StatementBytes: 100_000}, "b")
	if over == nil || over.Step != merge.StepApply || over.WholeLoad {
		t.Fatalf("got %v", over)
	}
	if _, whole := load(audit.Budget{LoadBytes: over.Bytes}, "c"); whole == nil || !whole.WholeLoad {
		t.Errorf("got %v", whole)
	}
	f.opts.MaxBytesBilled = 15 << 20
	if _, capped := load(audit.Budget{}, "d"); capped == nil || capped.Err == nil {
		t.Errorf("BigQuery's own cap gave %v", capped)
	}
	f.opts.MaxBytesBilled = 0
	if res, _ := load(audit.Budget{StatementBytes: over.Bytes}, "b"); res.Updated != 10*rowsPerDay {
		t.Errorf("within the budget: %+v", res.Counts)
	}
}

func TestUnknownCostsAreFilledInFromTheJobsView(t *testing.T) {
	f := start(t)
	res := f.load(f.table("orders", upsert()), orders(2, 1)...)
	blind := res.Load
	blind.Statements = slices.Clone(blind.Statements)
	for i := range blind.Statements {
		blind.Statements[i].Cost = audit.Cost{Known: blind.Statements[i].ID == ""}
	}
	wh := open(t, f.opts)
	s, _ := session(t, wh)
	tables := audittable.In(wh.Dialect(), f.opts.Project, f.opts.Dataset)
	for _, create := range tables.Create() {
		must(0, s.Exec(t.Context(), create))
	}
	must(0, s.Commit(t.Context(), tables.Insert(0, blind)[0]))

	first, second := must(land.RefineAudit(t.Context(), wh, nil)), must(land.RefineAudit(t.Context(), wh, nil))
	if loads := must(land.ReadAudit(t.Context(), wh, nil)); first != 1 || second != 0 || len(loads) != 1 || loads[0].Cost() != res.Cost() {
		t.Errorf("refined %d, then %d: got %+v, want %+v", first, second, loads[0].Cost(), res.Cost())
	}
}

func TestAChildTableIsPrunedWithItsParent(t *testing.T) {
	type withItems struct {
		order
		Items []string `land:"items,table"`
	}
	f, opts := start(t), upsert()
	load := func(days int, version int64) (childBytes int64) {
		var rows []withItems
		for _, o := range orders(days, version) {
			rows = append(rows, withItems{o, []string{o.Note, fmt.Sprint(version)}})
		}
		res := must(must(land.NewTable[withItems](open(t, f.opts), "orders", opts)).Load(t.Context(), land.Rows(rows...), nil))
		for _, s := range res.Statements {
			if s.Step == merge.StepChildren {
				childBytes += s.Cost.BytesScanned
			}
		}
		return childBytes
	}
	load(200, 1)
	pruned := load(1, 2)
	opts.Partition.Pruning = merge.NoPruning
	unpruned := load(1, 3)
	if t.Logf("the child's statements read %d bytes, and %d unpruned", pruned, unpruned); pruned == 0 || 30*pruned > unpruned {
		t.Error("want at most 1/30")
	}
}
