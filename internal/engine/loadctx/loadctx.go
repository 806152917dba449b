// Package loadctx passes what a load and the code around it tell each other through a context.
package loadctx

import (
	"context"

	"github.com/landfall/landfall/audit"
)

type key struct{}

type load struct {
	tag audit.Tag
	log *audit.Log
}

// With returns the context for a load's source. One that queries a warehouse can then tag its
// statements with the load, and add their cost to its record.
func With(ctx context.Context, tag audit.Tag, log *audit.Log) context.Context {
	return context.WithValue(ctx, key{}, load{tag, log})
}

// From returns the load's tag and log. Outside a load they are empty.
func From(ctx context.Context) (audit.Tag, *audit.Log) {
	if l, ok := ctx.Value(key{}).(load); ok {
		return l.tag, l.log
	}
	return audit.Tag{}, new(audit.Log)
}

type failuresKey struct{}

// KeepFailures makes the loads under a context write their audit records if they fail, whatever their tables' options say.
func KeepFailures(ctx context.Context) context.Context {
	return context.WithValue(ctx, failuresKey{}, true)
}

// KeepsFailures reports whether a context came from [KeepFailures].
func KeepsFailures(ctx context.Context) bool { return ctx.Value(failuresKey{}) != nil }
