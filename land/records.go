package land

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// checkpointsPerRecord bounds the memory of a load that is no stream, and whose record has all its statements.
const checkpointsPerRecord = 1000

// stepEarlier is that of the statement which stands, in a result, for those in the records of checkpoints.
const stepEarlier = "checkpoints"

// records is what a long load keeps of the checkpoints that have had records of their own.
type records struct {
	count int
	// until is when the last record ended.
	until time.Time
	// The rows of the checkpoints before and after that, and the watermark after all.
	published, unpublished merge.Counts
	mark                   watermark.Mark

	cost       audit.Cost
	violations []merge.Violation
	cleanup    error
}

// publishCheckpoints gives the checkpoints since the last record one of their own, and forgets their statements.
func (l *loader) publishCheckpoints() {
	if settler, ok := driver.As[driver.Settler](l.conn.Session); ok {
		settler.Settle(l.ctx)
	}
	kept := &l.records
	r := l.record(merge.KindCheckpoint)
	kept.count++
	r.Attempt += "_c" + strconv.Itoa(kept.count)
	r.Counts, r.Watermark, r.Reach, r.Cleanup = kept.unpublished, kept.mark, l.reach, l.cleanup
	r.Violations = slices.Concat(l.warnings, l.futureWarnings(kept.mark))
	kept.narrow(&r)
	l.publish(l.ctx, &r)

	if kept.count == 1 {
		kept.cost.Known = true
	}
	kept.until, kept.cost, kept.cleanup = r.Started.Add(r.Duration), kept.cost.Plus(r.Cost()), cmp.Or(kept.cleanup, r.Cleanup)
	kept.published, kept.unpublished = kept.published.Plus(kept.unpublished), merge.Counts{}
	kept.violations = sumByCheck(kept.violations, r.Violations)
	l.warnings, l.future, l.cleanup = nil, 0, nil
}

// narrow starts a record where the last one ended.
func (kept *records) narrow(r *Result) {
	if kept.until.After(r.Started) {
		r.Started, r.Duration = kept.until, r.Started.Add(r.Duration).Sub(kept.until)
	}
}

// publishEnd leaves out of a call's last record what the earlier ones have, and gives its result all.
func (l *loader) publishEnd(r *Result) {
	kept := &l.records
	if kept.count == 0 {
		l.publish(l.ctx, r)
		return
	}
	last := *r
	last.Counts = less(r.Counts, kept.published)
	kept.narrow(&last)
	l.publish(l.ctx, &last)
	earlier := audit.Statement{Step: stepEarlier, Started: r.Started, Duration: kept.until.Sub(r.Started), Cost: kept.cost}
	r.Statements, r.Cleanup = append([]audit.Statement{earlier}, last.Statements...), errors.Join(kept.cleanup, last.Cleanup)
	r.Violations = sumByCheck(kept.violations, r.Violations)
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
