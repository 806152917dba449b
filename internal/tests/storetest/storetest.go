// Package storetest checks a stage.Store against its contract.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"testing"

	"github.com/landfall/landfall/stage"
)

// Run checks an empty store, and leaves it empty.
func Run(t *testing.T, store stage.Store) {
	t.Helper()
	c := checker{store: store}
	t.Run("create only", c.createOnly)
	t.Run("list a folder", c.list)
	t.Run("cancelled put", c.cancelled)
	t.Run("concurrent loads", c.concurrent)
	c.wantNames(t, "")
}

type checker struct{ store stage.Store }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c checker) wantNames(t *testing.T, prefix string, want ...string) {
	t.Helper()
	objects, err := c.store.List(t.Context(), prefix)
	must(t, err)
	var got []string
	for _, object := range objects {
		got = append(got, object.Name)
		if object.Size == 0 || object.Modified.IsZero() {
			t.Errorf("%+v lacks a size or time", object)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("List(%q) = %q, want %q", prefix, got, want)
	}
}

func (c checker) createOnly(t *testing.T) {
	const name = "db.t/load_id=a~20b/x/part"
	ctx := t.Context()
	if _, err := c.store.Get(ctx, name); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Get before Put: %v", err)
	}
	data := []byte("first")
	must(t, c.store.Put(ctx, name, data))
	must(t, c.store.Put(ctx, name, data))
	copy(data, "other")
	if err := c.store.Put(ctx, name, data); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Put of other bytes: %v", err)
	}
	if got, err := c.store.Get(ctx, name); err != nil || string(got) != "first" {
		t.Errorf("Get = %q, %v", got, err)
	}
	must(t, c.store.Delete(ctx, []string{name, "never/there"}))
}

func (c checker) list(t *testing.T) {
	names := []string{"t/load_id=1/a.x/2", "t/load_id=1/a/1", "t/load_id=10/a/1"}
	for _, name := range slices.Backward(names) {
		must(t, c.store.Put(t.Context(), name, []byte(name)))
	}
	c.wantNames(t, "t/load_id=1/", names[:2]...)
	c.wantNames(t, "", names...)
	c.wantNames(t, "other/")
	must(t, c.store.Delete(t.Context(), names[:1]))
	c.wantNames(t, "t/", names[1:]...)
	must(t, c.store.Delete(t.Context(), names))
}

func (c checker) cancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := c.store.Put(ctx, "t/cancelled", []byte("x")); !errors.Is(err, context.Canceled) {
		t.Errorf("Put = %v", err)
	}
	c.wantNames(t, "t/")
}

func (c checker) concurrent(t *testing.T) {
	var loads sync.WaitGroup
	for load := range 4 {
		loads.Go(func() {
			for attempt := range 10 {
				name := fmt.Sprintf("t/load_id=%d/%d/part", load, attempt)
				if err := errors.Join(c.store.Put(t.Context(), name, []byte("x")), c.store.Delete(t.Context(), []string{name})); err != nil {
					t.Error(err)
				}
			}
		})
	}
	loads.Wait()
}
