package land

import (
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// land takes the manifest's rows into the target. When it returns nil, a.entry is set.
func (a *attempt) land(ctx context.Context) error {
	first := true
	err := a.retry(ctx, mayPass, func() error {
		if !first {
			if err := a.readLedger(ctx); err != nil || a.entry != nil {
				return err
			}
		}
		first = false
		err := a.tryCommit(ctx)
		if errors.Is(err, ErrTransient) && !errors.Is(err, ErrRolledBack) {
			a.staging = nil // it may have gone with a connection
		}
		return err
	})
	return a.unlessCommitted(ctx, err)
}

// unlessCommitted drops an error if a twin has committed the load meanwhile,
// which can itself be the cause: the twin removes the files that it loaded.
func (a *attempt) unlessCommitted(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil && a.readLedger(ctx) == nil && a.entry != nil {
		return nil
	}
	return err
}

func (a *attempt) tryCommit(ctx context.Context) error {
	a.enter(ctx, PhaseLoad)
	if err := a.createTables(ctx); err != nil || a.entry != nil {
		return err
	}
	next, err := a.nextHead()
	if err != nil {
		return err
	}
	survey, err := a.prepare(ctx, next)
	if err != nil {
		return err
	}

	a.enter(ctx, PhaseClassify)
	changes, counts, err := a.complete(ctx, survey)
	if err != nil {
		return err
	}

	a.enter(ctx, PhaseCommit)
	if err := ctx.Err(); err != nil {
		return err
	}
	entry := merge.Entry{
		Seq: next.Seq, LoadID: a.tag.LoadID, Attempt: a.tag.Attempt,
		Committed: a.opts.Now(), Watermark: next.Watermark, Counts: counts,
	}
	switch err := a.session.Commit(ctx, a.transaction(next, changes, entry)); {
	case err == nil:
		a.entry = &entry
		return nil
	case errors.Is(err, ErrRolledBack):
		return err
	default:
		return a.settle(ctx, err)
	}
}

// transaction advances the head first, so that a rival is stopped before any costly work.
func (t *target) transaction(next merge.Head, changes []merge.Statement, entry merge.Entry) []merge.Statement {
	ledger := t.sql.Ledger()
	return append(append([]merge.Statement{ledger.Advance(next)}, changes...), ledger.Record(entry))
}

// prepare makes the tables that the survey reads.
func (a *attempt) prepare(ctx context.Context, next merge.Head) (*merge.Survey, error) {
	if next.Tombstones && !a.head.Tombstones {
		if err := a.exec(ctx, a.sql.CreateTombstones()...); err != nil {
			return nil, err
		}
	}
	if err := a.loadStaging(ctx); err != nil {
		return nil, err
	}
	return a.sql.Survey(merge.Batch{
		Staging: a.staging.Name, LoadID: a.tag.LoadID, Now: a.opts.Now(),
		Summary: a.notes.Summary, Tombstones: next.Tombstones, Expiry: a.expiry,
	})
}

func (a *attempt) complete(ctx context.Context, survey *merge.Survey) ([]merge.Statement, merge.Counts, error) {
	for query, ok := survey.Next(); ok; query, ok = survey.Next() {
		rows, err := a.query(ctx, query)
		if err == nil {
			err = survey.Answer(rows)
		}
		if err != nil {
			return nil, merge.Counts{}, err
		}
	}
	return survey.Result()
}

// nextHead returns the head after this load, or why the load cannot follow
// those that committed while it was being extracted.
func (a *attempt) nextHead() (merge.Head, error) {
	from, reached := a.notes.From, a.notes.Watermark
	switch {
	case a.head.Loads < a.notes.AfterLoads || a.mark.Before(from):
		return merge.Head{}, fmt.Errorf("%w: the ledger was reset since the extraction began, so rows before it could be missing: extract again", ErrConflict)
	case a.head.Loads != a.notes.AfterLoads && !a.sql.Commutes():
		return merge.Head{}, fmt.Errorf("%w, and these rows could overwrite newer ones: extract again", ErrConflict)
	case a.mark != from && !reached.IsZero() && !a.sql.Idempotent():
		return merge.Head{}, fmt.Errorf("%w from the same watermark, and these rows could be doubled: extract again", ErrConflict)
	case !a.mark.IsZero() && !reached.IsZero() && a.mark.Kind() != reached.Kind():
		return merge.Head{}, fmt.Errorf("the stored watermark is %s, but this load's cursor gives %s marks", a.mark, reached.Kind())
	}
	next := a.head
	next.Seq++
	next.Loads++
	next.Tombstones = next.Tombstones || a.sql.Buries(a.notes.Summary)
	// Two tokens cannot be compared, but a rival's is as true as ours.
	if a.mark == from || reached.Kind() != watermark.KindToken {
		next.Watermark = a.mark.Advance(reached).String()
	}
	return next, nil
}

// settle learns the fate of a commit whose reply was lost. Absence from the
// ledger proves nothing while the transaction may still be running, so settle
// fences it out by taking its sequence number. It returns nil if the load has
// committed, and the cause if this try never will.
func (a *attempt) settle(ctx context.Context, cause error) error {
	fence := a.head
	fence.Seq++
	ctx, cancel := detached(ctx)
	defer cancel()
	err := a.retry(ctx, func(error) bool { return true }, func() error {
		if err := a.readLedger(ctx); err != nil || a.entry != nil || a.head.Seq >= fence.Seq {
			return err
		}
		return a.session.Commit(ctx, []merge.Statement{a.sql.Ledger().Advance(fence)})
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w; while checking: %w", ErrOutcomeUnknown, cause, err)
	case a.entry != nil:
		return nil
	default:
		return cause
	}
}
