package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// describeTarget returns nil if there is no target.
func (a *attempt) describeTarget(ctx context.Context) (*driver.TableInfo, error) {
	info, err := a.session.Describe(ctx, a.name)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	info.Identity = cmp.Or(info.Identity, "none")
	return &info, err
}

// checkBound makes sure that the ledger speaks of this table, and not of an earlier one.
func (a *attempt) checkBound(info *driver.TableInfo) error {
	switch {
	case a.head.Identity == "":
	case info == nil:
		return fmt.Errorf("%w, which was dropped: restore and adopt it, or reset", ErrTargetLost)
	case info.Identity != a.head.Identity:
		return fmt.Errorf("%w, which was created anew: adopt it if it holds the loaded rows, or reset", ErrTargetLost)
	}
	return nil
}

// inspectTarget works out the DDL that the target needs, or why it cannot take the load.
func (a *attempt) inspectTarget(ctx context.Context) error {
	info, err := a.describeTarget(ctx)
	if err == nil && a.kind != merge.KindAdopt {
		err = a.checkBound(info)
	}
	switch {
	case err != nil:
		return err
	case info == nil:
		a.pending = a.sql.Create()
	case a.entry == nil:
		pending, err := a.sql.Alter(a.managed(info.Columns))
		if err != nil {
			return err
		}
		a.exists, a.expiry, a.identity, a.pending = true, info.Expiry, info.Identity, slices.Concat(pending, info.Identify)
	}
	return nil
}

// managed leaves out the columns that were there at adoption, unless the schema now has them.
func (a *attempt) managed(columns []typemap.StoredColumn) []typemap.StoredColumn {
	others := a.upkeep.Unmanaged(columns)
	return slices.DeleteFunc(slices.Clone(columns), func(c typemap.StoredColumn) bool {
		return slices.Contains(others, c) && (a.kind == merge.KindAdopt || slices.Contains(a.head.Unmanaged, c.Name))
	})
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
		if round == 4 && a.pending != nil {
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
	if err := a.exec(ctx, a.sql.Ledger().Create(a.clock.Now())...); err != nil {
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
