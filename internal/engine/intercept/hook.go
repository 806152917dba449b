// Package intercept wraps a warehouse so that a test decides what becomes of
// each call to it or to its store. Faults and overlaps then happen at a chosen
// step, with no timing involved.
package intercept

import (
	"context"
	"slices"
	"strings"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// Op names a method of a warehouse, a session or a store.
type Op string

// The calls that a [Hook] sees.
const (
	Connect   Op = "connect"
	Describe  Op = "describe"
	Load      Op = "load"
	Query     Op = "query"
	Exec      Op = "exec"
	Commit    Op = "commit"
	Estimate  Op = "estimate"
	AddFields Op = "add fields"
	Costs     Op = "costs"
	Missing   Op = "missing"
	Settle    Op = "settle"
	Close     Op = "close"
	Put       Op = "put"
	Get       Op = "get"
	List      Op = "list"
	Delete    Op = "delete"
)

// Call is one call on its way to the warehouse. A hook may change its
// Statements or Staging before it lets the call act.
type Call struct {
	Op Op
	// Statements are those of a Query, Exec or Commit. An Exec of several is a script.
	Statements []merge.Statement
	// Table is that of a Describe, Missing or AddFields.
	Table merge.Name
	// Query is that of a Query.
	Query merge.Query
	// Staging is that of a Load.
	Staging driver.Staging
}

// Statement returns the call's statement of a step, or nil.
func (c *Call) Statement(step string) *merge.Statement {
	if i := slices.IndexFunc(c.Statements, func(s merge.Statement) bool { return s.Step == step }); i >= 0 {
		return &c.Statements[i]
	}
	return nil
}

// String returns the operation and its steps, such as "query ledger".
func (c *Call) String() string {
	words := []string{string(c.Op)}
	for _, s := range c.Statements {
		words = append(words, s.Step)
	}
	return strings.Join(words, " ")
}

// Action makes the real call.
type Action func(context.Context) error

// Hook stands in for a call, and gives its error. The call takes effect only if
// the hook runs act. Calls to a store reach a hook concurrently.
type Hook func(ctx context.Context, call *Call, act Action) error

// Chain passes each call through the hooks, from the first to the last.
func Chain(hooks ...Hook) Hook {
	return func(ctx context.Context, call *Call, act Action) error {
		if len(hooks) == 0 {
			return act(ctx)
		}
		return hooks[0](ctx, call, func(ctx context.Context) error { return Chain(hooks[1:]...)(ctx, call, act) })
	}
}

// Fail fails a call before it acts.
func Fail(err error) Hook {
	return func(context.Context, *Call, Action) error { return err }
}

// LoseReply lets a call act, and then gives err whatever happened.
func LoseReply(err error) Hook {
	return func(ctx context.Context, _ *Call, act Action) error {
		_ = act(ctx) // this is the reply that is lost
		return err
	}
}

// Before pauses a call while meanwhile runs.
func Before(meanwhile func(*Call)) Hook {
	return func(ctx context.Context, call *Call, act Action) error {
		meanwhile(call)
		return act(ctx)
	}
}

// After pauses a call's reply while meanwhile runs.
func After(meanwhile func(*Call)) Hook {
	return func(ctx context.Context, call *Call, act Action) error {
		err := act(ctx)
		meanwhile(call)
		return err
	}
}

// Held is a call that was sent, and has yet to reach the warehouse.
type Held struct {
	act Action
}

// Hold keeps a call back for [Held.Run], and gives its caller err.
func (h *Held) Hold(err error) Hook {
	return func(_ context.Context, _ *Call, act Action) error {
		h.act = act
		return err
	}
}

// Holding reports whether a call has been kept back.
func (h *Held) Holding() bool { return h.act != nil }

// Run lets the call act. Its session must be open, and in no other call.
func (h *Held) Run(ctx context.Context) error { return h.act(ctx) }
