package land_test

import (
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/merge"
)

// In these tests the clock stands at noon UTC on 1 January 2026.

func (e ending) warnedOfFuture(want bool) {
	e.p.Helper()
	warned := len(e.Violations) == 1 && e.Violations[0].Warn && strings.Contains(e.Violations[0].Check, "future")
	if warned != want || !want && len(e.Violations) > 0 {
		e.p.Fatalf("got violations %+v; want a warning of the future: %t", e.Violations, want)
	}
}

func maxAhead(d time.Duration) edit { return func(p *pipeline) { p.opts.Cursor.MaxAhead = d } }

func TestAWatermarkInTheFutureIsReported(t *testing.T) {
	type limit struct{ kind, near, far string }
	each(t, map[string]limit{
		"timestamp": {"timestamp", "2026-01-01T13:00:00Z", "2026-01-01T13:00:01Z"},
		"datetime":  {"datetime", "2026-01-02T12:00:00", "2026-01-02T12:00:01"},
		"date":      {"date", "2026-01-02", "2026-01-03"},
	}, func(t *testing.T, l limit) {
		p := newPipeline(t, "id:int64,at:"+l.kind, keyedAppend("id"), cursor("at"))
		p.with(maxAhead(72 * time.Hour)).sync("1|" + l.near).inserted(1)
		p.sync().inserted(0).warnedOfFuture(false)
		equal(p, "future", p.status().FutureWatermark, false)
		p.with(maxAhead(72 * time.Hour)).sync("2|" + l.far).inserted(1).warnedOfFuture(false)
		p.sync().inserted(0).warnedOfFuture(true)
		equal(p, "future", p.status().FutureWatermark, true)

		p.warehouse.SetNow(p.warehouse.Now().AddDate(0, 0, 2))
		p.sync().inserted(0).warnedOfFuture(false)
		equal(p, "future", p.status().FutureWatermark, false)
	})
}

func TestARowBeyondMaxAheadLandsAndLeavesTheWatermark(t *testing.T) {
	const soon, wrong = "1|2026-01-01T12:05:00Z", "2|2062-01-01T00:00:00Z"
	p := newPipeline(t, "id:int64,at:timestamp", merge.Append{}, cursor("at"), maxAhead(5*time.Minute))
	p.sync(soon, wrong, "3|2026-01-01T12:05:01Z").inserted(3).warnedOfFuture(true)
	equal(p, "future", p.status().FutureWatermark, false)
	p.sync(soon, wrong).committed(merge.Counts{Duplicate: 2}).read("time:2026-01-01T12:05:00Z")
	p.wantRows("id", "1", "2", "3")
}

func TestAReportedTimeBeyondMaxAheadLeavesTheWatermark(t *testing.T) {
	p := newPipeline(t, "id:int64", keyedAppend("id"), maxAhead(time.Minute))
	p.sync("1", "@time:2026-01-01T11:00:00Z", "2", "@time:2062-01-01T00:00:00Z").inserted(2).warnedOfFuture(true)
	p.wantWatermark("time:2026-01-01T11:00:00Z")
}

func TestMaxAheadHoldsForCheckpointsAndStagedFiles(t *testing.T) {
	p := newPipeline(t, "id:int64,at:timestamp", keyedAppend("id"), cursor("at"), maxAhead(time.Minute))
	p.with(checkpoint(1)).sync("1|2026-01-01T10:00:00Z", "2|2062-01-01T00:00:00Z", "3|2063-01-01T00:00:00Z").inserted(3).warnedOfFuture(true)
	p.wantWatermark("time:2026-01-01T10:00:00Z")

	p.as("x").stage("4|2026-01-01T11:00:00Z", "5|2062-01-01T00:00:00Z")
	p.as("x").loadStaged().inserted(2).warnedOfFuture(true)
	p.wantWatermark("time:2026-01-01T11:00:00Z")
}

func TestResumeExtractsAgainOnceMaxAheadIsSet(t *testing.T) {
	const wrong = "1|2062-01-01T00:00:00Z"
	p := newPipeline(t, "id:int64,at:timestamp", keyedAppend("id"), cursor("at")).as("x")
	p.stage(wrong)
	p.with(maxAhead(time.Minute), resuming).sync(wrong).inserted(1).warnedOfFuture(true)
	p.wantWatermark("")
}
