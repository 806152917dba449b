// Package commit is the one way to change a target or its ledger. It takes one or more
// participants through a transaction, its retries and the fence after a lost reply. It
// knows nothing of rows or modes.
package commit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// ErrOutcomeUnknown is land.ErrOutcomeUnknown.
var ErrOutcomeUnknown = errors.New("outcome unknown")

// Participant is one ledger's share in a transaction.
type Participant interface {
	Ledger() *Ledger
	// Done reports whether the ledger shows the work as committed, by this call or another.
	Done() bool
	// Prepare works out a transaction on the head as last read. If that does not
	// leave the participant done, Prepare is called again after it has committed.
	Prepare(context.Context) (Proposal, error)
	// Refresh reads the ledger again, and whatever else Prepare relies on. It is called
	// before each retry, with the error that ended the last try.
	Refresh(ctx context.Context, cause error) error
}

// Proposal is what a participant puts in a transaction.
type Proposal struct {
	Head    ledger.Head
	Changes []merge.Statement
	// Entry may be nil. The engine fills in its Seq, Watermark and time.
	Entry *ledger.Entry
	// Preliminary is true if the participant's work is still to come. All entries then wait for it.
	Preliminary bool
	// BeforeSending may be nil. It is for what must not happen if another participant refuses.
	BeforeSending func(context.Context) error
}

// Run commits all the participants' proposals together, or none. The first participant's
// ledger decides whether that has happened: when Run returns nil, it is done.
func Run(ctx context.Context, conn *call.Conn, participants ...Participant) error {
	tx := transaction{conn: conn, participants: participants, first: participants[0]}
	var cause error
	err := conn.RetryIf(ctx, canRetry, func() error {
		cause = tx.try(ctx, cause)
		return cause
	})
	if isMismatch(err) && canRetry(err) {
		err = fmt.Errorf("%w: other writers came first in every try: %w", driver.ErrTransient, err)
	}
	// Another attempt may have done the work, and so caused the error by removing the files that it loaded.
	if err != nil && ctx.Err() == nil && tx.first.Ledger().Read(ctx) == nil && tx.first.Done() {
		return nil
	}
	return err
}

func canRetry(err error) bool {
	return !errors.Is(err, ErrOutcomeUnknown) && (call.IsTransient(err) || isMismatch(err))
}

// isMismatch reports whether another writer came between the queries and the commit.
func isMismatch(err error) bool {
	_, mismatch := errors.AsType[*driver.MismatchError](err)
	return mismatch
}

type transaction struct {
	conn         *call.Conn
	participants []Participant
	first        Participant
}

func (tx transaction) try(ctx context.Context, lastError error) (err error) {
	if lastError != nil {
		err = tx.refresh(ctx, lastError)
	}
	for err == nil && !tx.first.Done() {
		err = tx.send(ctx)
	}
	return err
}

func (tx transaction) refresh(ctx context.Context, cause error) error {
	for _, p := range tx.participants {
		if err := p.Refresh(ctx, cause); err != nil {
			return p.Ledger().conn.Blame(err)
		}
	}
	return nil
}

// Share is a proposal for a ledger.
type Share struct {
	Ledger *Ledger
	Proposal
}

func (tx transaction) send(ctx context.Context) error {
	shares, err := tx.prepare(ctx)
	if err != nil {
		return err
	}
	for i, p := range tx.participants {
		if conn := p.Ledger().conn; i == 0 || conn.Phase != call.PhaseCommit {
			conn.Enter(ctx, call.PhaseCommit)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	switch err := tx.conn.Session.Commit(ctx, Statements(shares...)); {
	case errors.Is(err, driver.ErrRolledBack):
		return err
	case err != nil:
		return tx.settle(ctx, shares, err)
	}
	return remember(shares)
}

// prepare returns the shares of the next transaction, in the order of the participants.
func (tx transaction) prepare(ctx context.Context) (shares []Share, _ error) {
	for _, p := range tx.participants {
		if p.Done() {
			continue
		}
		proposal, err := p.Prepare(ctx)
		if err == nil {
			err = proposal.Head.CheckSize()
		}
		if err != nil {
			return nil, p.Ledger().conn.Blame(err)
		}
		shares = append(shares, Share{Ledger: p.Ledger(), Proposal: proposal})
	}
	if slices.ContainsFunc(shares, func(s Share) bool { return s.Preliminary }) {
		shares = slices.DeleteFunc(shares, func(s Share) bool { return s.Entry != nil })
	}
	for _, s := range shares {
		if s.BeforeSending != nil {
			if err := s.BeforeSending(ctx); err != nil {
				return nil, s.Ledger.conn.Blame(err)
			}
		}
	}
	return shares, nil
}

func remember(shares []Share) error {
	for _, share := range shares {
		if err := share.Ledger.remember(share.Proposal); err != nil {
			return err
		}
	}
	return nil
}

// Statements completes the shares' entries, and returns their transaction. The heads come
// first, so that a load that has lost the race stops before any costly work, and in the order
// of their names, so that two transactions cannot each hold a lock that the other needs.
func Statements(shares ...Share) []merge.Statement {
	var heads, changes, entries []merge.Statement
	byName := func(a, b Share) int { return call.CompareNames(a.Ledger.Name.String(), b.Ledger.Name.String()) }
	for _, s := range slices.SortedFunc(slices.Values(shares), byName) {
		heads, changes = append(heads, s.Ledger.advance(s.Head)), append(changes, s.Changes...)
		if e := s.Entry; e != nil {
			e.Seq, e.Watermark, e.Committed = s.Head.Seq, s.Head.Mark.String(), s.Ledger.conn.Clock.Now()
			entries = append(entries, merge.Statement{Step: merge.StepEntry, SQL: s.Ledger.SQL.Insert(e.Encode()), Affects: 1})
		}
	}
	return slices.Concat(heads, changes, entries)
}

// settle learns the fate of a commit whose reply was lost. Absence from the ledger proves
// nothing while the transaction may still be running, so settle fences it out by taking its
// sequence number. It returns nil if the work is done, and the cause if this try never will be.
func (tx transaction) settle(ctx context.Context, shares []Share, cause error) error {
	witness := shares[0].Ledger
	sent := witness.Head.Seq
	ctx, cancel := call.Detached(ctx)
	defer cancel()
	err := tx.conn.RetryIf(ctx, func(error) bool { return true }, func() error {
		if err := witness.Read(ctx); err != nil || tx.first.Done() || witness.Head.Seq > sent {
			return err
		}
		return tx.conn.Session.Commit(ctx, Statements(Share{Ledger: witness, Proposal: Proposal{Head: witness.Head.Next()}}))
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w; while checking: %w", ErrOutcomeUnknown, cause, err)
	case shares[0].Entry != nil && witness.Written(shares[0].Entry.Attempt) != nil:
		return remember(shares[1:])
	case tx.first.Done():
		return nil
	default:
		return cause
	}
}
