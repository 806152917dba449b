package intercept

import (
	"context"
	"sync/atomic"
)

// Match picks calls. Those that count calls serve for one run.
type Match func(*Call) bool

// Any matches every call.
func Any(*Call) bool { return true }

// Is matches the calls of one operation.
func Is(op Op) Match { return func(c *Call) bool { return c.Op == op } }

// Step matches the calls that send a statement of one step.
func Step(step string) Match { return func(c *Call) bool { return c.Statement(step) != nil } }

// Nth matches the nth call, counted from 1, of those that match.
func Nth(n int, match Match) Match {
	var seen atomic.Int64
	return func(c *Call) bool { return match(c) && seen.Add(1) == int64(n) }
}

// First matches the first call of an operation.
func First(op Op) Match { return Nth(1, Is(op)) }

// Following matches every call after the first that matches.
func Following(match Match) Match {
	var passed atomic.Bool
	return func(c *Call) bool { return passed.Load() || match(c) && passed.Swap(true) }
}

// On gives the matching calls to a hook, and lets the others act.
func On(match Match, hook Hook) Hook {
	return func(ctx context.Context, call *Call, act Action) error {
		if match(call) {
			return hook(ctx, call, act)
		}
		return act(ctx)
	}
}
