package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/typemap"
)

// Committer is what becomes of a set: a transaction, a preview of one, or a stay in the store.
type Committer interface {
	// Commit returns a receipt even with an error, for what it found before it failed.
	Commit(context.Context, Set) (Receipt, error)
}

// Receipt is what a committer has to say of a set.
type Receipt struct {
	// Tables has each table's new head, and what its commit found. It is nil if no commit was tried.
	Tables []load.Receipt
	// Plan is that of a preview.
	Plan load.DryRun
	// Spent is true if no later call will load the set's files, whatever the ledger says.
	Spent bool
	// Unneeded is true for a shard whose load has committed without it.
	Unneeded bool
}

// transaction returns the committer that commits for good, in the warehouse that the call has reached.
func (all Destinations) transaction() transaction {
	if recorder, ok := driver.As[call.Recorder](all[0].Conn.Session); ok {
		return transaction{all, load.Recorded{In: recorder}}
	}
	return transaction{all, load.SQL{}}
}

// areRecorded reports whether the warehouse is a Recorder, which classifies no row and judges no check.
func (all Destinations) areRecorded() bool {
	_, recorded := all.transaction().writer.(load.Recorded)
	return recorded
}

// transaction commits a set, by SQL or into the Recorder of package landtest.
type transaction struct {
	all    Destinations
	writer load.Writer
}

func (t transaction) Commit(ctx context.Context, set Set) (Receipt, error) {
	// Staged files come here with no reading, and so with no admission.
	if err := t.all.each(func(_ int, d *Destination) error { return d.checkCorrectedIdentity() }); err != nil {
		return Receipt{}, err
	}
	parts := t.all.parts(set)
	err := t.writer.Commit(ctx, parts...)

	var receipt Receipt
	for _, part := range parts {
		receipt.Tables = append(receipt.Tables, part.Receipt())
	}
	_, columnsDiffer := errors.AsType[*typemap.SchemaError](err)
	switch {
	case columnsDiffer && slices.ContainsFunc(t.all, func(d *Destination) bool { return d.Table.Settings.Infers }):
		return receipt, fmt.Errorf("%w, or the table was altered, since these columns were inferred: extract again: %w", ledger.ErrConflict, err)
	case err != nil:
		return receipt, err
	}
	return receipt, t.all.agree(ctx)
}

func (all Destinations) parts(set Set) (parts []*load.Part) {
	for i, d := range all {
		part := load.NewPart(d.Target, set[i].Files, attemptOf(d.Conn.Tag.Attempt, set[i].Part))
		part.Since = set[i].Since
		part.Checks = d.Table.Checks
		part.RecordOf = set[i].RecordOf
		part.RowsRead = set[i].Read
		parts = append(parts, part)
	}
	return parts
}

// preview works out a set's transaction, and does not send it.
type preview struct{ all Destinations }

func (p preview) Commit(ctx context.Context, set Set) (Receipt, error) {
	for _, d := range p.all {
		d.Conn.Budget = audit.Budget{} // a dry run is how one learns what budget a load needs
	}
	plan, err := load.Try(ctx, p.all.parts(set)...)
	return Receipt{Plan: plan, Spent: true}, err
}

// leaveInStore leaves a set for LoadStaged.
type leaveInStore struct{}

func (leaveInStore) Commit(context.Context, Set) (Receipt, error) { return Receipt{}, nil }
