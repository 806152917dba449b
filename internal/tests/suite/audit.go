package suite

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func auditTests() topic {
	return topic{
		"commits, replays and failures are stored and read back": attemptsAreAudited,
		"an audit write that is repeated reads back once":        repeatedAuditWrite,
		"a failed audit write does not fail its load":            failedAuditWrite,
		"a dry run gives the counts and changes nothing":         dryRunChangesNothing,
		"the status has a failure until a load commits":          statusHasFailures,
	}
}

func (x target) audited() target {
	return x.with(func(o *land.Options) { o.Audit, o.Pipeline, o.Freshness = true, "it's", time.Hour })
}

func (x target) auditRecords() []audit.Load {
	x.Helper()
	loads, err := land.ReadAudit(x.Context(), x.warehouse, &land.AuditOptions{Since: time.Now().Add(-time.Hour)})
	x.must(err)
	return slices.DeleteFunc(loads, func(l audit.Load) bool { return l.Table != x.name.String() })
}

// asStored is what the audit tables keep of a record, whose last statements wrote them.
func asStored(l audit.Load, statements int) audit.Load {
	l.Started, l.Duration = l.Started.Truncate(time.Microsecond), l.Duration.Truncate(time.Millisecond)
	l.Statements = slices.Clone(l.Statements[:statements])
	for i := range l.Statements {
		s := &l.Statements[i]
		s.SQL, s.Started, s.Duration = "", s.Started.Truncate(time.Microsecond), s.Duration.Truncate(time.Millisecond)
	}
	return l
}

func attemptsAreAudited(e env) {
	var want []audit.Load
	x := e.changeTable().following("v").audited().as("a")
	x.opts.Labels, x.opts.Checks = map[string]string{"team": "data"}, []merge.Check{merge.MinRows(5).Warning()}
	x.opts.Observe = func(_ context.Context, l audit.Load) { want = append(want, l) }
	x.seed("1|1|2024-01-01|false", "2|1|2024-03-01|false")
	x.sync(e.unread()).replayed(counts{Inserted: 2})
	x.as("b").load(`it's \ no number|1|NULL|false`).failed()

	got := x.auditRecords()
	expect(e, "records", len(got), 3)
	expect(e, "reach", got[0].Reach, merge.Reach{Partitions: 2})
	for i := range want {
		expect(e, "record", got[i], asStored(want[i], len(got[i].Statements)))
		expect(e, "has statements", len(got[i].Statements) > 0, true)
	}
}

func repeatedAuditWrite(e env) {
	x := e.plainTable().audited()
	x.seed("1")
	result := x.hooked(intercept.On(intercept.Nth(1, intercept.Step(audit.Step)), intercept.LoseReply(errPassing))).seed("2")
	e.must(result.Cleanup)
	records := x.auditRecords()
	expect(e, "records", len(records), 2)
	expect(e, "record", records[1], asStored(result.Load, len(records[1].Statements)))
}

func failedAuditWrite(e env) {
	x := e.plainTable().audited()
	result := x.hooked(intercept.On(intercept.Step(audit.Step), intercept.Fail(errInjected))).seed("1")
	expect(e, "the failure is reported", errors.Is(result.Cleanup, errInjected), true)
	x.expectRows("1")
}

func dryRunChangesNothing(e env) {
	x := e.changeTable().following("v")
	dryRun := func(lines ...string) land.Plan {
		plan, err := x.open().DryRun(x.ctx, sourceOf(lines...), nil)
		e.must(err)
		return plan
	}
	first := dryRun("1|1|2024-01-01|false")
	expect(e, "a first load has SQL alone", first.Counts == nil && first.Statements != nil, true)
	x.expectNothingWritten()

	before := x.seed("1|1|2024-01-01|false", "2|1|2024-02-01|false")
	plan := dryRun("1|2|2024-01-01|false", "3|2|2024-01-01|false")
	expect(e, "counts", plan.Counts, &counts{Read: 2, Inserted: 1, Updated: 1})
	expect(e, "has an estimate", plan.Estimate != nil, e.warehouse.Dialect() != typemap.DuckDB)
	x.expectRows("1|1|2024-01-01", "2|1|2024-02-01")
	x.expectWatermark(before.Watermark)
	x.expectNoFiles()
}

func statusHasFailures(e env) {
	x := e.plainTable().audited()
	expectStatus := func(failed bool) {
		status, err := x.admin().Status(e.Context())
		e.must(err)
		expect(e, "failed", status.Failed, failed)
		expect(e, "has the failure", status.LastFailure != nil && status.LastFailure.LoadID == "bad", true)
	}
	x.as("bad").load("many").failed()
	expectStatus(true)
	x.seed("1")
	expectStatus(false)
}
