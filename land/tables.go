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
		pending, err := a.sql.Reconcile(info.Columns)
		if err != nil {
			return err
		}
		a.exists, a.expiry, a.pending = true, info.Expiry, pending
	}
	return nil
}

// createTables runs the DDL for the target and its ledger. It all comes before
// the transaction, which DDL would commit on Snowflake and break on BigQuery.
func (a *attempt) createTables(ctx context.Context) error {
	// The extraction may have taken hours, in which a rival may have widened a column
	// further, or created the target with other columns. So look before and after.
	for round := 0; a.pending != nil; round++ {
		if round > 0 || a.exists {
			if err := a.inspectTarget(ctx); err != nil {
				return err
			}
		}
		if round == 3 && a.pending != nil {
			return errors.New("the target still differs from the schema after it was altered")
		}
		if err := a.exec(ctx, a.pending...); err != nil {
			return err
		}
	}
	return a.createLedger(ctx)
}

func (a *attempt) createLedger(ctx context.Context) error {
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
