package intercept

import (
	"context"
	"slices"
	"sync"
)

// Trace records calls. Its zero value is ready.
type Trace struct {
	mu    sync.Mutex
	calls []*Call
}

// Record is the [Hook] that adds to the trace.
func (t *Trace) Record(ctx context.Context, call *Call, act Action) error {
	t.mu.Lock()
	t.calls = append(t.calls, call)
	t.mu.Unlock()
	return act(ctx)
}

// Calls returns the matching calls so far, in order.
func (t *Trace) Calls(match Match) []*Call {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.calls), func(c *Call) bool { return !match(c) })
}
