package land

import (
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/merge"
)

// inspectTarget works out the DDL that the target needs, or why it cannot take the load.
func (a *attempt) inspectTarget(ctx context.Context) error {
	info, err := a.session.Describe(ctx, a.name)
	switch {
	case errors.Is(err, ErrNotFound) && a.head.Loads > 0:
		return fmt.Errorf("%w, but its ledger records %d loads: restore it, or drop %s and any tombstone table to start again",
			ErrTargetMissing, a.head.Loads, a.sql.Ledger().Name())
	case errors.Is(err, ErrNotFound):
		a.pending = a.sql.Create()
	case err != nil:
		return err
	case a.entry == nil:
		a.expiry = info.Expiry
		a.pending, err = a.sql.Reconcile(info.Columns)
		return err
	}
	return nil
}

// createTables runs the DDL for the target and its ledger. It all comes before
// the transaction, which DDL would commit on Snowflake and break on BigQuery.
func (a *attempt) createTables(ctx context.Context) error {
	// A rival may have created the target first, with other columns, so look again.
	for range 2 {
		if a.pending == nil {
			break
		}
		if err := a.exec(ctx, a.pending...); err != nil {
			return err
		}
		a.pending = nil
		if err := a.inspectTarget(ctx); err != nil {
			a.pending = a.sql.Create() // harmless to repeat, and it makes a retry look again
			return err
		}
	}
	if a.hasLedger {
		return nil
	}
	if err := a.exec(ctx, a.sql.Ledger().Create(a.opts.Now())...); err != nil {
		return err
	}
	a.hasLedger = true
	return a.readLedger(ctx)
}

func (a *attempt) exec(ctx context.Context, statements ...merge.Statement) error {
	for _, statement := range statements {
		if err := a.session.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
