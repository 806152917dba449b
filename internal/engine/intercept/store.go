package intercept

import (
	"context"

	"github.com/landfall/landfall/stage"
)

// store hooks the calls that a load makes. A driver's own reads bypass it.
type store struct {
	inner stage.Store
	hook  Hook
}

func (s store) Put(ctx context.Context, name string, data []byte) error {
	return s.hook(ctx, &Call{Op: Put}, func(ctx context.Context) error { return s.inner.Put(ctx, name, data) })
}

func (s store) Get(ctx context.Context, name string) ([]byte, error) {
	return reply(ctx, s.hook, &Call{Op: Get}, func(ctx context.Context) ([]byte, error) { return s.inner.Get(ctx, name) })
}

func (s store) List(ctx context.Context, prefix string) ([]stage.Object, error) {
	return reply(ctx, s.hook, &Call{Op: List}, func(ctx context.Context) ([]stage.Object, error) { return s.inner.List(ctx, prefix) })
}

func (s store) Delete(ctx context.Context, names []string) error {
	return s.hook(ctx, &Call{Op: Delete}, func(ctx context.Context) error { return s.inner.Delete(ctx, names) })
}
