package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Report is how a load has ended.
type Report struct {
	// Results has one for each table, in the order in which they were given.
	Results []Result
	// Plan is that of a preview.
	Plan load.DryRun
	Err  error

	ending Ending
}

// Result converts to land.Result.
type Result struct {
	audit.Load
	Rejects       []*typemap.RowError
	SchemaChanges []string
	Schema        typemap.Schema
	Blank         int64
	Warnings      []string
	Cleanup       error
}

// end tidies up for every table before the first closes the session, and then publishes their records.
func (l *Load) end(ending Ending, plan load.DryRun) Report {
	if l.stream != nil {
		defer l.stream.release()
	}
	if l.stager != nil {
		for i := range l.all {
			l.lander.tallies[i].failedCleanup(l.stager.close(i))
		}
	}
	l.report = &Report{Results: make([]Result, len(l.all)), Plan: plan, Err: l.Err(), ending: ending}
	previews := ending == Preview || l.request.Way == WayDryRun || l.request.Way == WayPlan
	for i, d := range l.all {
		result := l.resultOf(i)
		if !previews {
			l.lander.tallies[i].publishEnd(l.ctx, d, &result)
		}
		l.report.Results[d.given] = result
		l.reportProgressNow(i, call.PhaseDone)
	}
	return *l.report
}

// reportAgain refuses another ending than the load has had, so that a Commit after a DryRun cannot seem to have landed rows.
func (l *Load) reportAgain(ending Ending) Report {
	report := *l.report
	if ending != report.ending {
		by := map[Ending]string{Commit: "Commit", LeaveStaged: "Stage", Preview: "DryRun"}[report.ending]
		report.Err = cmp.Or(report.Err, l.all[0].Wrap(fmt.Errorf("%w, by %s: begin another", ErrEnded, by)))
	}
	return report
}

// resultOf closes a table's session.
func (l *Load) resultOf(table int) Result {
	d, tally := l.all[table], &l.lander.tallies[table]
	r := d.End(l.ctx, merge.KindLoad, l.err)
	r.Cleanup = errors.Join(tally.cleanup, r.Cleanup)
	r.Reach = tally.reach
	if l.err == nil || !d.replayed() { // or the counts are not this call's to report
		r.Counts, r.Watermark = d.totals()
	}
	if l.err != nil || !d.finished() {
		r.Read, _ = l.progressOf(table)
	}
	switch {
	case l.state == stopped:
		r.Outcome, r.Error = audit.Stopped, ""
	case l.err != nil:
	case l.state == empty:
		r.Outcome = audit.Empty
	case d.replayed(), l.state == committed && !d.finished(): // the second is a shard, which reads no ledger
		r.Outcome = audit.Replayed
	case !d.finished():
		r.Outcome = audit.Staged
	}
	for _, part := range d.Target.Ledger.Parts() {
		r.SchemaChanges = append(r.SchemaChanges, part.Altered...)
	}
	r.Violations = tally.allViolations(d, r.Watermark)
	if d.replayed() {
		return r
	}

	if tally.passedOver != "" {
		r.Warnings = []string{tally.passedOver}
	}
	if l.err == nil {
		r.Warnings = append(r.Warnings, warningsOfErased(tally.erased)...)
	}
	if l.stager != nil {
		l.stager.tables[table].describeRows(&r)
	}
	for _, change := range tally.schemaChanges {
		if slices.Contains(r.SchemaChanges, change.Text) && leavesOlderRowsUnfilled(d.Target.Opts, change) {
			r.Warnings = append(r.Warnings, "the load "+change.Text+", and the older rows that it did not rewrite lack its values: read them again to fill it")
		}
	}
	return r
}

// describeRows adds what the stager has learnt of the source.
func (t *tableStager) describeRows(r *Result) {
	r.Warnings = append(r.Warnings, t.warnings...)
	r.Blank = t.blankLines.Load()
	if r.Blank > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d lines of CSV held no value, and were passed over", r.Blank))
	}
	if t.intake == nil {
		return
	}
	r.Rejects = t.intake.FirstRejects
	r.Warnings = append(r.Warnings, warningsOfLacking(t.intake.LacksErasedColumns())...)
	if t.job.Opts.Infers {
		r.Schema = slices.Clone(t.job.Opts.Spec.Schema)
	}
}

// leavesOlderRowsUnfilled reports whether stored rows lack a new column, though the source may have values for them.
// An inferred column is one that no earlier row had.
func leavesOlderRowsUnfilled(opts *call.Options, change target.SchemaChange) bool {
	shape, perLoad := opts.Shape, opts.Spec.PerLoad
	rewritesAll := shape.Mode == "replace" || shape.Mode == "upsert" && perLoad.Snapshot != nil && shape.Update == nil &&
		(len(shape.Version) == 0 || shape.IncomingWinsTies || perLoad.Repair)
	return change.Adds && !opts.Infers && !rewritesAll
}

// totals returns what the load has committed, in all its parts and tries.
func (d *Destination) totals() (counts merge.Counts, mark watermark.Mark) {
	entries := d.Target.Ledger.Parts()
	own := d.Target.Ledger.WrittenLast(d.Conn.Tag.Attempt)
	if own != nil && own.Kind != merge.KindCheckpoint && !slices.ContainsFunc(entries, func(e ledger.Entry) bool { return e.Seq == own.Seq }) {
		entries = append(entries, *own) // a rewind, or a load that was undone at once
	}
	if len(entries) > 0 {
		mark, _ = watermark.Parse(entries[len(entries)-1].Watermark) // written by Mark.String
	}
	return ledger.Total(entries), mark
}

// progressOf returns the rows that a table has read so far, and the bytes that it has uploaded.
func (l *Load) progressOf(table int) (rows, bytes int64) {
	if l.stager == nil {
		return l.lander.tallies[table].foundRows, 0
	}
	t := l.stager.tables[table]
	return t.staged(), t.uploaded()
}

func (l *Load) reportProgressNow(table int, phase call.Phase) {
	rows, bytes := l.progressOf(table)
	l.all[table].ReportProgress(phase, rows, bytes)
}
