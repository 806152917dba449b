package snowflaketest

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
)

func TestOverBudgetNothingCommits(t *testing.T) {
	f, opts := start(t), upsert()
	f.load(f.table("orders", opts), order{1, 1, march(1), "a"}, order{2, 1, march(1), "b"})
	opts.Budget.StatementBytes = 10
	_, err := f.table("orders", opts).Load(t.Context(), land.Rows(order{1, 2, march(1), "c"}), nil)
	if over, ok := errors.AsType[*audit.BudgetError](err); !ok || over.Bytes <= 10 {
		t.Errorf("got %v", err)
	}
	f.want("SELECT note FROM orders ORDER BY id", "a", "b")
	opts.Budget.StatementBytes = 10_000
	f.load(f.table("orders", opts), order{1, 2, march(1), "c"})
	f.want("SELECT note FROM orders ORDER BY id", "c", "b")
}

func TestAttributedCreditsReplaceEstimates(t *testing.T) {
	f, opts := start(t), upsert()
	opts.Audit = true
	f.load(f.table("orders", opts), order{1, 1, march(1), "a"})
	wh := open(t, f.opts)
	before := must(land.ReadAudit(t.Context(), wh, nil))[0].Cost()
	early := must(land.RefineAudit(t.Context(), wh, nil))
	f.double.Skip(9 * time.Hour)
	late, again := must(land.RefineAudit(t.Context(), wh, nil)), must(land.RefineAudit(t.Context(), wh, nil))
	after := must(land.ReadAudit(t.Context(), wh, nil))[0].Cost()
	if early != 0 || late != 1 || again != 0 || after.Credits == 0 || after.EstimatedCredits >= before.EstimatedCredits || after.BytesScanned != before.BytesScanned {
		t.Errorf("refined %d, %d and %d loads, from %+v to %+v", early, late, again, before, after)
	}
}

func TestAStatementAloneDoesNotPriceItsBlock(t *testing.T) {
	f := start(t)
	res := f.load(f.table("orders", upsert()), order{1, 1, march(1), "a"})
	var children []string
	for _, s := range res.Statements {
		if s.Parent != "" {
			children = append(children, s.ID)
		}
	}
	f.double.Skip(9 * time.Hour)
	directly(t, f.opts, func(s driver.Session) {
		costs := must(s.(driver.CostHistory).Costs(t.Context(), children, res.Started.Add(-time.Hour)))
		if ids := slices.Collect(maps.Keys(costs)); len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(children, id) }) {
			t.Errorf("asked for %v, got %v", children, costs)
		}
	})
}
