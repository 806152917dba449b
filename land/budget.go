package land

import (
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func (a *attempt) estimate(ctx context.Context, statement merge.Statement) (int64, error) {
	estimator, ok := a.session.(driver.Estimator)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	bytes, err := estimator.Estimate(ctx, statement)
	if err != nil {
		return 0, fmt.Errorf("estimate the %s statement: %w", statement.Step, err)
	}
	return bytes, nil
}

// afford charges statements to the budget before they run.
func (a *attempt) afford(ctx context.Context, statements ...merge.Statement) error {
	if a.opts.Budget == (audit.Budget{}) {
		return nil
	}
	spent := a.spent
	for _, statement := range statements {
		bytes, err := a.estimate(ctx, statement)
		if errors.Is(err, errors.ErrUnsupported) {
			return nil
		}
		if err == nil {
			err = checkBudget(a.opts.Budget, statement.Step, bytes, spent)
		}
		if err != nil {
			return err
		}
		spent += bytes
	}
	a.spent = spent
	return nil
}

func checkBudget(b audit.Budget, step string, bytes, spent int64) error {
	switch {
	case b.StatementBytes > 0 && bytes > b.StatementBytes:
		return &audit.BudgetError{Step: step, Bytes: bytes, Limit: b.StatementBytes}
	case b.LoadBytes > 0 && spent+bytes > b.LoadBytes:
		return &audit.BudgetError{Step: step, Bytes: spent + bytes, Limit: b.LoadBytes, WholeLoad: true}
	}
	return nil
}

// scan runs a query that the budget covers.
func (a *attempt) scan(ctx context.Context, q merge.Query) ([]typemap.Row, error) {
	if err := a.afford(ctx, q.Statement()); err != nil {
		return nil, err
	}
	return a.query(ctx, q)
}
