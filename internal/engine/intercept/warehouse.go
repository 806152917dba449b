package intercept

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/engine/clock"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// Wrap returns a warehouse whose calls pass through a hook. Closing it closes
// the sessions that a hook kept open, but not the inner warehouse.
func Wrap(inner land.Warehouse, hook Hook) land.Warehouse {
	return &warehouse{Warehouse: inner, Clock: clock.Of(inner), hook: hook}
}

type warehouse struct {
	land.Warehouse
	driver.Clock
	hook Hook

	mu       sync.Mutex
	sessions []*session
}

func (w *warehouse) Connect(ctx context.Context, tag audit.Tag, log *audit.Log) (driver.Session, error) {
	s := &session{hook: w.hook}
	err := w.hook(ctx, &Call{Op: Connect}, func(ctx context.Context) (err error) {
		if s.inner, err = w.Warehouse.Connect(ctx, tag, log); err == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.sessions = append(w.sessions, s)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (w *warehouse) Close() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.sessions {
		err = errors.Join(err, s.closeInner(context.Background()))
	}
	return err
}

type session struct {
	inner  driver.Session
	hook   Hook
	closed bool
}

// reply passes a call that has a result through a hook. A lost reply has none.
func reply[T any](ctx context.Context, hook Hook, call *Call, act func(context.Context) (T, error)) (T, error) {
	var result, none T
	err := hook(ctx, call, func(ctx context.Context) (err error) {
		result, err = act(ctx)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

func (s *session) Store() stage.Store { return store{inner: s.inner.Store(), hook: s.hook} }

func (s *session) Describe(ctx context.Context, name merge.Name) (driver.TableInfo, error) {
	return reply(ctx, s.hook, &Call{Op: Describe, Table: name}, func(ctx context.Context) (driver.TableInfo, error) {
		return s.inner.Describe(ctx, name)
	})
}

func (s *session) Load(ctx context.Context, staging driver.Staging) (driver.Loaded, error) {
	call := &Call{Op: Load, Staging: staging}
	return reply(ctx, s.hook, call, func(ctx context.Context) (driver.Loaded, error) { return s.inner.Load(ctx, call.Staging) })
}

func (s *session) Query(ctx context.Context, query merge.Query) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		call := &Call{Op: Query, Query: query, Statements: []merge.Statement{{Step: query.Step, SQL: query.SQL}}}
		rows, err := reply(ctx, s.hook, call, func(ctx context.Context) ([]typemap.Row, error) {
			return rowset.Collect(s.inner.Query(ctx, merge.Query{Step: query.Step, SQL: call.Statements[0].SQL, Columns: query.Columns}))
		})
		if err != nil {
			yield(nil, err)
			return
		}
		land.Rows(rows...)(yield)
	}
}

func (s *session) Exec(ctx context.Context, statement merge.Statement) error {
	call := &Call{Op: Exec, Statements: []merge.Statement{statement}}
	return s.hook(ctx, call, func(ctx context.Context) error { return s.inner.Exec(ctx, call.Statements[0]) })
}

func (s *session) Commit(ctx context.Context, statements []merge.Statement) error {
	call := &Call{Op: Commit, Statements: slices.Clone(statements)}
	return s.hook(ctx, call, func(ctx context.Context) error { return s.inner.Commit(ctx, call.Statements) })
}

func (s *session) Close(ctx context.Context) error {
	return s.hook(ctx, &Call{Op: Close}, s.closeInner)
}

func (s *session) closeInner(ctx context.Context) error {
	if s.closed {
		return nil
	}
	s.closed = true
	return s.inner.Close(ctx)
}
