package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// stepCheckpoints is that of the statement which stands, in a result, for those in the records of checkpoints.
const stepCheckpoints = "checkpoints"

// tally sums one table's receipts, for the record of its call.
type tally struct {
	reach         merge.Reach
	schemaChanges []target.SchemaChange
	// foundRows counts the rows of files that another attempt staged, and passedOver warns of yet other attempts.
	foundRows  int64
	passedOver string

	erased intake.Erased

	// These are since the last record of checkpoints. Future counts the marks that were too far ahead.
	counts     merge.Counts
	mark       watermark.Mark
	violations []merge.Violation
	future     int64
	cleanup    error

	published published
	// earlier is what other tries of the load had committed, and earlierRecorded the share of it that has had records.
	earlier, earlierRecorded merge.Counts
}

// published is what a long load keeps of the checkpoints that have had records of their own.
type published struct {
	records int
	// until is when the last record ended.
	until      time.Time
	counts     merge.Counts
	cost       audit.Cost
	violations []merge.Violation
	cleanup    error
}

// startFrom leaves out of the call's records what those of earlier tries have. A replay's has the original counts.
func (t *tally) startFrom(earlier ledger.View) {
	if !earlier.Finished() {
		t.earlier, t.earlierRecorded = ledger.Total(earlier.Parts()), earlier.Recorded()
	}
}

func (t *tally) add(receipt load.Receipt) {
	t.violations = append(t.violations, receipt.Violations...)
	t.schemaChanges = append(t.schemaChanges, receipt.SchemaChanges...)
	if receipt.Reach != nil {
		t.reach = *receipt.Reach
	}
}

func (t *tally) addCheckpoint(counts merge.Counts, mark watermark.Mark) {
	t.counts = t.counts.Plus(counts)
	t.mark = mark
}

func (t *tally) failedCleanup(err error) { t.cleanup = errors.Join(t.cleanup, err) }

// publishCheckpoints writes one record for the checkpoints since the last record, and forgets their statements.
func (t *tally) publishCheckpoints(ctx context.Context, d *Destination) {
	kept := &t.published
	kept.records++
	r := d.record(merge.KindCheckpoint)
	r.Attempt += "_c" + strconv.Itoa(kept.records)
	r.Counts = t.counts
	r.Watermark = t.mark
	r.Reach = t.reach
	r.Cleanup = t.cleanup
	r.Violations = t.allViolations(d, t.mark)
	kept.startAfterLast(&r)
	d.Publish(ctx, &r)

	if kept.records == 1 {
		kept.cost.Known = true
	}
	kept.until = r.Started.Add(r.Duration)
	kept.cost = kept.cost.Plus(r.Cost())
	kept.cleanup = cmp.Or(kept.cleanup, r.Cleanup)
	kept.counts = kept.counts.Plus(t.counts)
	kept.violations = sumByCheck(kept.violations, r.Violations)
	t.counts, t.violations, t.future, t.cleanup = merge.Counts{}, nil, 0, nil
}

// publishEnd leaves out of a call's last record what the earlier records have, and gives its result all.
func (t *tally) publishEnd(ctx context.Context, d *Destination, r *Result) {
	kept := &t.published
	last := *r
	earlier := t.earlierRecorded
	if r.Error != "" || !d.finished() { // the record of the try that finishes will have the rest
		earlier = t.earlier
		earlier.Read = 0 // the result has only this call's
	}
	last.Counts = less(r.Counts, kept.counts.Plus(earlier))
	kept.startAfterLast(&last)
	d.Publish(ctx, &last)
	if kept.records == 0 {
		r.Statements, r.Cleanup = last.Statements, last.Cleanup
		return
	}

	checkpoints := audit.Statement{Step: stepCheckpoints, Started: r.Started, Duration: kept.until.Sub(r.Started), Cost: kept.cost}
	r.Statements = append([]audit.Statement{checkpoints}, last.Statements...)
	r.Cleanup = errors.Join(kept.cleanup, last.Cleanup)
	r.Violations = sumByCheck(kept.violations, r.Violations)
}

// startAfterLast starts a record where the last one ended.
func (kept *published) startAfterLast(r *Result) {
	if kept.until.After(r.Started) {
		r.Duration = r.Started.Add(r.Duration).Sub(kept.until)
		r.Started = kept.until
	}
}

// allViolations returns those of the checks, and the warnings of cursors in the future.
func (t *tally) allViolations(d *Destination, mark watermark.Mark) []merge.Violation {
	all := slices.Clone(t.violations)
	if t.future > 0 {
		all = append(all, merge.Violation{Check: "no cursor is further in the future than Cursor.MaxAhead", Count: t.future, Warn: true})
	}
	if d.Target.Opts.InFuture(mark, d.Conn.Clock.Now()) {
		check := "the watermark is not in the future: syncs read nothing until " + mark.String() + ", so set it back, or if the source runs ahead, set Cursor.MaxAhead"
		all = append(all, merge.Violation{Check: check, Count: 1, Warn: true})
	}
	return all
}

// less gives no negative count, though an undo may have taken checkpoints out of the totals.
func less(all, some merge.Counts) merge.Counts {
	return merge.Counts{
		Read: max(0, all.Read-some.Read), Inserted: max(0, all.Inserted-some.Inserted), Updated: max(0, all.Updated-some.Updated),
		Deleted: max(0, all.Deleted-some.Deleted), Duplicate: max(0, all.Duplicate-some.Duplicate), Stale: max(0, all.Stale-some.Stale),
		Rejected: max(0, all.Rejected-some.Rejected), Removed: max(0, all.Removed-some.Removed),
	}
}

func sumByCheck(sums, more []merge.Violation) []merge.Violation {
	const most = 100 // the text of a warning can hold a watermark
	for _, v := range more {
		if i := slices.IndexFunc(sums, func(sum merge.Violation) bool { return sum.Check == v.Check }); i >= 0 {
			sums[i].Count += v.Count
		} else if len(sums) < most || !v.Warn {
			sums = append(sums, v)
		}
	}
	return sums
}
