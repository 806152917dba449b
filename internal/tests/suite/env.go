package suite

import (
	"context"
	"iter"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/typemap"
)

// env is one test and its warehouse.
type env struct {
	*testing.T
	warehouse land.Warehouse
}

// run runs a subtest on the same warehouse.
func (e env) run(name string, test func(env)) {
	e.Run(name, func(t *testing.T) { test(env{T: t, warehouse: e.warehouse}) })
}

func (e env) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e env) syntax() sqltext.Syntax { return sqltext.Syntax{Dialect: e.warehouse.Dialect()} }

func (e env) schema(text string) typemap.Schema {
	e.Helper()
	schema, err := typemap.ParseSchema(text)
	e.must(err)
	return schema
}

// directly uses the warehouse outside any load. It works during cleanup too.
func (e env) directly(use func(context.Context, driver.Session) error) error {
	e.Helper()
	ctx := context.WithoutCancel(e.Context())
	return session.With(ctx, "landtest", e.warehouse.Connect, func(s driver.Session) error { return use(ctx, s) })
}

func expect[T any](e env, what string, got, want T) {
	e.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		e.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}
