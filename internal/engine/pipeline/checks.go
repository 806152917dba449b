package pipeline

import (
	"errors"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sealed"
)

// Checks of counts judge a whole load, and so come after its checkpoints. What is here keeps those from making a failed load stand.

func isFailedCheck(err error) bool {
	_, failed := errors.AsType[*load.CheckFailure](err)
	return failed
}

// lacksRows reports whether a table could still fail its MinRows, so that no part may commit yet.
func (t *tableStager) lacksRows() bool {
	good := t.surveyed() // the intake will tell which of these are bad
	if t.intake != nil {
		good += t.intake.GoodRows()
	}
	return good < t.job.MinRows
}

// uniqueAcrossParts returns the name of a Unique check that a load could break between two of its parts, or "".
// Rows that tie at the cursor share a part, unless a seed, a timer or another table ends it.
func uniqueAcrossParts(t *Table, keepsTies bool) string {
	isCursor := func(column string) bool { return keepsTies && strings.EqualFold(column, t.Settings.Cursor.Column) }
	for _, check := range t.Checks {
		if columns := sealed.Open[[]string](&check); columns != nil && !check.Warn && !slices.ContainsFunc(columns, isCursor) {
			return check.Name
		}
	}
	return ""
}

// checkStopped judges the counts of a stream that was stopped, and so has no last set to bring them before its checks.
func (l *Load) checkStopped() error {
	if l.all.areRecorded() {
		return nil
	}
	err := l.all.each(func(i int, d *Destination) error {
		counts, _ := d.totals()
		if counts.Read == 0 {
			return nil
		}
		violations := d.Target.Opts.ViolatedByCounts(d.Table.Checks, counts)
		l.lander.tallies[i].add(load.Receipt{Violations: violations})
		return load.FailureOf(violations)
	})
	return l.rewindUnchanged(Commit, err)
}

// rewindUnchanged takes the error of a load's last set. If a check has failed on a table that none of the load's parts
// has changed, as SomeRowChanges does, then those parts have only moved the position past the rows at fault.
func (l *Load) rewindUnchanged(ending Ending, cause error) error {
	if !isFailedCheck(cause) || ending != Commit || l.request.Way == WaySeed {
		return cause
	}
	blamed := l.all[0].Conn.Blamed(cause)
	unchanged := slices.ContainsFunc(l.all, func(d *Destination) bool {
		parts := d.Target.Ledger.Parts()
		total := ledger.Total(parts)
		return d.Conn == blamed && parts != nil && total.Inserted+total.Updated+total.Deleted == 0
	})
	if !unchanged {
		return cause
	}
	return l.lander.rewind(l.ctx, cause, l.stager.part+1)
}
