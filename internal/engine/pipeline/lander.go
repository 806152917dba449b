package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// lander takes each set of a load to a committer, removes the files that are then of no use, and tallies the receipts.
// It knows nothing of sources. In a stream it and the destinations belong to the commit that is on its way.
type lander struct {
	all     Destinations
	tallies []tally
	// checkpointsPerRecord bounds the memory of a long load, as a record holds all its statements.
	checkpointsPerRecord int
	// superseded is what an earlier attempt staged with another meaning. It stays until this call has
	// staged its own, as the source may not give those rows again.
	superseded Set
}

func newLander(all Destinations) *lander {
	return &lander{all: all, tallies: make([]tally, len(all)), checkpointsPerRecord: 1000}
}

// land finishes a cut's files, and gives them to a committer.
func (n *lander) land(ctx context.Context, rows cut, committer Committer) (Receipt, error) {
	set, err := rows.seal(n.all)
	if err != nil {
		n.tallies[0].failedCleanup(rows.abort(ctx))
		return Receipt{}, err
	}
	n.removeFiles(ctx, n.superseded)
	n.superseded = nil

	receipt, err := committer.Commit(ctx, set)
	n.settle(ctx, set, receipt, err)
	return receipt, err
}

// settle takes what a committer has said of a set. The files stay only if another call could still load them.
func (n *lander) settle(ctx context.Context, set Set, receipt Receipt, cause error) {
	refused := errors.Is(cause, ledger.ErrConflict) || errors.Is(cause, merge.ErrTooManyDeletes)
	if n.all.finished() || receipt.Spent || set.isCheckpoint() || refused {
		n.removeFiles(ctx, set)
	}
	for i, staged := range set {
		if receipt.Tables != nil {
			n.tallies[i].add(receipt.Tables[i])
		}
		if staged.Files != nil && !n.all[i].replayed() {
			n.tallies[i].erased = n.tallies[i].erased.Plus(staged.Files.Erased)
			n.tallies[i].future += staged.Files.Future
		}
	}
}

func (n *lander) removeFiles(ctx context.Context, set Set) {
	for i, staged := range set {
		n.tallies[i].failedCleanup(n.all[i].removeFiles(ctx, staged.Files))
	}
}

// landCheckpoint commits a part that is not the last. After every so many, it publishes their record.
func (n *lander) landCheckpoint(ctx context.Context, rows cut) (Receipt, error) {
	part := rows[0].Part
	endsRecord := (part+1)%n.checkpointsPerRecord == 0
	if endsRecord {
		for i := range rows {
			rows[i].RecordOf = n.checkpointsPerRecord
		}
	}
	receipt, err := n.land(ctx, rows, n.all.transaction())
	if err != nil {
		return receipt, err
	}
	if n.all.finished() {
		return receipt, errCommitted
	}
	for i, d := range n.all {
		entry := d.Target.Ledger.Written(attemptOf(d.Conn.Tag.Attempt, part))
		n.tallies[i].addCheckpoint(entry.Counts, receipt.Tables[i].Head.Mark)
		d.Target.AfterCheckpoint()
	}
	if endsRecord {
		if settler, ok := driver.As[driver.Settler](n.all[0].Conn.Session); ok {
			settler.Settle(ctx)
		}
		for i, d := range n.all {
			n.tallies[i].publishCheckpoints(ctx, d)
		}
	}
	for _, d := range n.all {
		d.Conn.Enter(ctx, call.PhaseStage)
	}
	return receipt, nil
}

// checkEmpty judges the checks of a table that has no columns and nothing to commit.
func (n *lander) checkEmpty() error {
	if n.all.areRecorded() {
		return nil
	}
	d := n.all[0]
	violations := d.Target.Opts.ViolatedByNoRows(d.Table.Checks)
	n.tallies[0].add(load.Receipt{Violations: violations})
	return load.FailureOf(violations)
}

// rewind takes back the positions of checkpoints that a source has shown to be false, by being out of order.
// It does so for all the tables, which may share that source. It returns the cause, with what is left to do.
func (n *lander) rewind(ctx context.Context, cause error, part int) error {
	for _, d := range n.all {
		back := d.Target.Ledger.Rewound()
		if back.IsZero() {
			continue
		}
		first := back.Names()[0]
		mark := back[first]
		watermark := ledger.SpellMark(first) + sqltext.When(len(n.all) > 1, " of "+d.Conn.Tag.Table)
		err := d.Target.Ledger.Head.CheckRewind(d.Target.Opts.Layout.Idempotent)
		if err == nil {
			err = n.all.transaction().writer.Rewind(ctx, d.Target, attemptOf(d.Conn.Tag.Attempt, part))
		}
		switch {
		case errors.Is(err, ledger.ErrWouldDouble):
			cause = fmt.Errorf("%w; %s was %q before the checkpoints, which may have passed over rows: land just those, as a backfill", cause, watermark, mark)
		case err != nil:
			cause = fmt.Errorf("%w; set %s back to %q, which failed: %w", cause, watermark, mark, err)
		}
	}
	return cause
}

// setOf returns the set of files that were found in the store. Any of them may be nil.
func (all Destinations) setOf(found []*intake.Staged) Set {
	set := make(Set, len(all))
	for i, files := range found {
		set[i] = Staged{Files: files, Since: all[i].startOfRead()}
		if files != nil && files.Meaning != nil && all[i].Target.Opts.Layout.Incremental && !files.PerLoad.Backfill {
			set[i].Since = files.Meaning.Since
		}
		if files != nil {
			set[i].Read = files.Rows.Rows + files.Rejected + files.KnownRejects + files.Erased.LeftOut
		}
	}
	return set
}
