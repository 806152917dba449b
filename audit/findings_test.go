package audit_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/merge"
)

var now = time.Date(2026, 3, 10, 9, 0, 0, 0, time.UTC)

// week returns seven like loads, a day apart, after an edit of the last.
func week(edit func(*audit.Load, *audit.Cost)) (loads []audit.Load) {
	for day := 6; day >= 0; day-- {
		loads = append(loads, audit.Load{
			Tag: audit.Tag{Table: "t", Attempt: fmt.Sprint(day)}, Kind: merge.KindLoad, Outcome: audit.Committed, Started: now.AddDate(0, 0, -day).Add(-2 * time.Hour),
			Counts: merge.Counts{Read: 1000}, Reach: merge.Reach{Partitions: 2},
			Statements: []audit.Statement{{Cost: audit.Cost{Known: true, BytesScanned: 1e6, EstimatedCredits: 1}}},
		})
	}
	edit(&loads[6], &loads[6].Statements[0].Cost)
	return loads
}

func TestFind(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*audit.Load, *audit.Cost)
		want []audit.Symptom
	}{
		"steady":              {func(*audit.Load, *audit.Cost) {}, nil},
		"bytes tripled":       {func(_ *audit.Load, c *audit.Cost) { c.BytesScanned *= 3 }, []audit.Symptom{audit.CostJump}},
		"credits tripled":     {func(_ *audit.Load, c *audit.Cost) { c.EstimatedCredits *= 3 }, []audit.Symptom{audit.CostJump}},
		"a busy day":          {func(l *audit.Load, c *audit.Cost) { l.Read, c.BytesScanned = 5000, 5e6 }, nil},
		"a quiet day":         {func(l *audit.Load, _ *audit.Cost) { l.Read = 10 }, []audit.Symptom{audit.VolumeDrop}},
		"no filter":           {func(l *audit.Load, _ *audit.Cost) { l.Reach = merge.Reach{Unpruned: true} }, []audit.Symptom{audit.StoppedPruning}},
		"a wide filter":       {func(l *audit.Load, _ *audit.Cost) { l.Partitions = 400 }, []audit.Symptom{audit.StoppedPruning}},
		"past its freshness":  {func(l *audit.Load, _ *audit.Cost) { l.Freshness = time.Hour }, []audit.Symptom{audit.Overdue}},
		"a failure":           {func(l *audit.Load, _ *audit.Cost) { l.Outcome, l.Read = audit.Failed, 0 }, []audit.Symptom{audit.LoadFailed}},
		"a replay is no load": {func(l *audit.Load, _ *audit.Cost) { l.Outcome, l.Freshness = audit.Replayed, 24*time.Hour }, []audit.Symptom{audit.Overdue}},
	} {
		var got []audit.Symptom
		for _, f := range audit.Find(week(c.edit), &audit.FindOptions{Now: now}) {
			got = append(got, f.Symptom)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestPrices(t *testing.T) {
	prices := audit.Prices{PerTiB: 6, PerSlotHour: 0.5, PerCredit: 3}
	cost := audit.Cost{BytesBilled: 1 << 39, SlotTime: 4 * time.Hour, Credits: 1, EstimatedCredits: 1}
	if got := [3]float64{prices.OnDemand(cost), prices.Slots(cost), prices.Of(cost)}; got != [3]float64{3, 2, 9} {
		t.Errorf("got %v", got)
	}
}
