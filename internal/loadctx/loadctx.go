// Package loadctx lets a source that queries a warehouse tag its statements with
// the load that it serves, and add their cost to that load's record.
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

// With returns the context for a load's source.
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
