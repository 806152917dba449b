// Package loadctx tells a source which load it reads for, so that its own statements carry that load's tags.
package loadctx

import (
	"context"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/rules"
)

type key struct{}

type load struct {
	tag   audit.Tag
	log   *audit.Log
	rules *rules.Set
}

// With returns the context for a load's source. One that queries a warehouse can then tag its
// statements with the load, and add their cost to its record.
func With(ctx context.Context, tag audit.Tag, log *audit.Log, set *rules.Set) context.Context {
	return context.WithValue(ctx, key{}, load{tag, log, set})
}

// From returns the load's tag and log. Outside a load they are empty.
func From(ctx context.Context) (audit.Tag, *audit.Log) {
	if l, ok := ctx.Value(key{}).(load); ok {
		return l.tag, l.log
	}
	return audit.Tag{}, new(audit.Log)
}

// Rules returns those of the load's table, which a loop before the load cannot hide here. Outside a load they are nil.
func Rules(ctx context.Context) *rules.Set {
	l, _ := ctx.Value(key{}).(load)
	return l.rules
}
