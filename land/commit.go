package land

import (
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// proposal is a transaction on the head as last read.
type proposal struct {
	head    merge.Head
	changes []merge.Statement
	entry   merge.Entry
}

// propose starts a transaction that changes nothing.
func (a *attempt) propose(kind merge.EntryKind) proposal {
	p := proposal{head: a.head, entry: merge.Entry{Kind: kind, LoadID: a.tag.LoadID, Attempt: a.partID(), Since: a.head.Watermark}}
	p.head.Seq++
	return p
}

// statements advances the head first, so that a rival is stopped before any costly work.
func (a *attempt) statements(p *proposal) []merge.Statement {
	p.entry.Seq, p.entry.Watermark, p.entry.Committed = p.head.Seq, p.head.Watermark, a.clock.Now()
	ledger := a.sql.Ledger()
	return append(append([]merge.Statement{ledger.Advance(p.head)}, p.changes...), ledger.Record(p.entry))
}

// commit is the one way to change a target or its ledger. It prepares a proposal
// afresh for each try. When it returns nil, a.entry is set.
func (a *attempt) commit(ctx context.Context, prepare func(context.Context) (proposal, error)) error {
	first := true
	err := a.retry(ctx, mayPass, func() (err error) {
		if !first {
			err = a.readLedger(ctx)
		}
		first = false
		if err == nil && a.entry == nil {
			err = a.tryCommit(ctx, prepare)
		}
		if errors.Is(err, ErrTransient) && !errors.Is(err, driver.ErrRolledBack) {
			a.rows.table, a.rejects.table = nil, nil // they may have gone with a connection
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

func (a *attempt) tryCommit(ctx context.Context, prepare func(context.Context) (proposal, error)) error {
	a.enter(ctx, PhaseLoad)
	if err := a.createTables(ctx); err != nil || a.entry != nil {
		return err
	}
	p, err := prepare(ctx)
	if err == nil {
		err = a.afford(ctx, p.changes...)
	}
	if err != nil {
		return err
	}
	a.enter(ctx, PhaseCommit)
	if err := ctx.Err(); err != nil {
		return err
	}
	a.proposed = p.head
	switch err := a.session.Commit(ctx, a.statements(&p)); {
	case err == nil:
		return a.observe(p.head, append(a.entries, p.entry))
	case errors.Is(err, driver.ErrRolledBack):
		return err
	default:
		return a.settle(ctx, err)
	}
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
