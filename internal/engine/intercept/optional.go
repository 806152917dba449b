package intercept

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Unwrap lets [driver.As] find just those optional interfaces that the inner session has.
func (s *session) Unwrap() driver.Session { return s.inner }

// optional passes a call of the optional interface I through the hook.
func optional[I, T any](ctx context.Context, s *session, call *Call, act func(context.Context, I) (T, error)) (T, error) {
	inner, ok := driver.As[I](s.inner)
	if !ok {
		var none T
		return none, errors.ErrUnsupported
	}
	return reply(ctx, s.hook, call, func(ctx context.Context) (T, error) { return act(ctx, inner) })
}

// perform is optional for a call that has no result.
func perform[I any](ctx context.Context, s *session, call *Call, act func(context.Context, I) error) error {
	_, err := optional(ctx, s, call, func(ctx context.Context, inner I) (struct{}, error) { return struct{}{}, act(ctx, inner) })
	return err
}

func (s *session) Estimate(ctx context.Context, statement merge.Statement) (int64, error) {
	return optional(ctx, s, &Call{Op: Estimate}, func(ctx context.Context, inner driver.Estimator) (int64, error) {
		return inner.Estimate(ctx, statement)
	})
}

// ExecScript is an Exec to the hook, so that a hook which watches for DDL sees all of it.
func (s *session) ExecScript(ctx context.Context, statements []merge.Statement) error {
	call := &Call{Op: Exec, Statements: slices.Clone(statements)}
	return perform(ctx, s, call, func(ctx context.Context, inner driver.ScriptRunner) error {
		return inner.ExecScript(ctx, call.Statements)
	})
}

func (s *session) Costs(ctx context.Context, ids []string, since time.Time) (map[string]audit.Cost, error) {
	return optional(ctx, s, &Call{Op: Costs}, func(ctx context.Context, inner driver.CostHistory) (map[string]audit.Cost, error) {
		return inner.Costs(ctx, ids, since)
	})
}

func (s *session) Missing(ctx context.Context, name merge.Name) (bool, error) {
	return optional(ctx, s, &Call{Op: Missing, Table: name}, func(ctx context.Context, inner driver.Finder) (bool, error) {
		return inner.Missing(ctx, name)
	})
}

func (s *session) AddFields(ctx context.Context, table merge.Name, columns typemap.Schema) error {
	return perform(ctx, s, &Call{Op: AddFields, Table: table}, func(ctx context.Context, inner driver.FieldAdder) error {
		return inner.AddFields(ctx, table, columns)
	})
}

func (s *session) Settle(ctx context.Context) {
	// Settle has no way to report a failure.
	_ = perform(ctx, s, &Call{Op: Settle}, func(ctx context.Context, inner driver.Settler) error {
		inner.Settle(ctx)
		return nil
	})
}
