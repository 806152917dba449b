package call

import (
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Estimate returns the bytes that a statement would scan, or [errors.ErrUnsupported].
func (c *Conn) Estimate(ctx context.Context, statement merge.Statement) (int64, error) {
	estimator, ok := driver.As[driver.Estimator](c.Session)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	bytes, err := estimator.Estimate(ctx, statement)
	if err != nil {
		return 0, fmt.Errorf("estimate the %s statement: %w", statement.Step, err)
	}
	return bytes, nil
}

// Charge counts statements against the budget, before they run.
func (c *Conn) Charge(ctx context.Context, statements ...merge.Statement) error {
	if c.Budget == (audit.Budget{}) {
		return nil
	}
	spent := c.spent
	for _, statement := range statements {
		bytes, err := c.Estimate(ctx, statement)
		if errors.Is(err, errors.ErrUnsupported) {
			return nil
		}
		if err == nil {
			err = checkBudget(c.Budget, statement.Step, bytes, spent)
		}
		if err != nil {
			return err
		}
		spent += bytes
	}
	c.spent = spent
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

// Scan runs a query that the budget covers.
func (c *Conn) Scan(ctx context.Context, q merge.Query) ([]typemap.Row, error) {
	if err := c.Charge(ctx, q.Statement()); err != nil {
		return nil, err
	}
	return c.Query(ctx, q)
}
