package landtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/landfall/landfall/internal/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/landtest/internal/intercept"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// CrashAndRetry checks that a pipeline survives the death of its process at any moment.
//
// It first runs the pipeline undisturbed. Then, for each call that the pipeline makes to
// the warehouse or its store, it runs it again from the start: that call takes effect, its
// reply is lost, the context ends and all later calls fail. One retry must then succeed, and
// leave every table as the undisturbed run did, but for _load_id and _position.
//
// Each trial calls open once, and needs an empty warehouse from it. If the pipeline changes
// its source, as by acknowledging messages, reset the source in open.
func CrashAndRetry[W land.Warehouse](t testing.TB, open func(context.Context) (W, error), pipeline func(context.Context, land.Warehouse) error) {
	t.Helper()
	run := func(crashAt int) (*trial, error) {
		w, err := start(t.Context(), open)
		if err != nil {
			return nil, err
		}
		tr := &trial{warehouse: w, pipeline: pipeline, tables: map[merge.Name]contents{}}
		return tr, errors.Join(tr.run(t.Context(), crashAt), w.Close())
	}
	want, err := run(0)
	if err != nil {
		t.Fatalf("landtest: with no crash: %v", err)
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(want.tables)), func(c contents) bool { return len(c.rows) > 0 }) {
		t.Fatalf("landtest: the pipeline landed no row in the warehouse that it was given")
	}
	for call := 1; ; call++ {
		got, err := run(call)
		switch {
		case got == nil || err != nil && got.crash == "":
			t.Fatalf("landtest: %v", err)
		case err != nil:
			t.Fatalf("after a crash at call %d (%s), the retry failed: %v", call, got.crash, err)
		case got.crash == "":
			t.Logf("the pipeline survived a crash at each of its %d calls", call-1)
			return
		}
		if diff := want.diff(got); diff != "" {
			t.Fatalf("after a crash at call %d (%s) and a retry, %s", call, got.crash, diff)
		}
	}
}

// trial is the life of one warehouse.
type trial struct {
	warehouse *Warehouse
	pipeline  func(context.Context, land.Warehouse) error

	mu     sync.Mutex
	calls  int
	crash  string // the call that was struck
	tables map[merge.Name]contents
}

// run crashes at a call, counted from 1, retries if it did, and reads the tables.
func (tr *trial) run(ctx context.Context, crashAt int) error {
	err := tr.process(ctx, crashAt)
	if tr.crash != "" {
		err = tr.process(ctx, 0)
	}
	if err != nil {
		return err
	}
	for table := range tr.tables {
		if tr.tables[table], err = read(ctx, tr.warehouse, table, lasting); err != nil && !errors.Is(err, land.ErrNotFound) {
			return err
		}
	}
	return nil
}

// lasting leaves out the columns that say which try landed a row.
func lasting(columns typemap.Schema) (typemap.Schema, error) {
	return slices.DeleteFunc(columns, func(c typemap.Column) bool {
		return strings.EqualFold(c.Name, sqltext.LoadIDColumn) || strings.EqualFold(c.Name, sqltext.PositionColumn)
	}), nil
}

// process runs the pipeline once.
func (tr *trial) process(ctx context.Context, crashAt int) error {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	// As a rollback, it spares the dying load its attempts to learn what became of a commit.
	dead := fmt.Errorf("landtest: the process has crashed (%w)", driver.ErrRolledBack)
	hooked := intercept.Wrap(tr.warehouse, func(ctx context.Context, call *intercept.Call, act intercept.Action) error {
		switch n := tr.note(call, crashAt); {
		case crashAt == 0 || n < crashAt:
			return act(ctx)
		case n == crashAt:
			_ = act(ctx) // this is the reply that is lost
			kill()
		}
		return dead
	})
	return errors.Join(tr.pipeline(ctx, hooked), hooked.Close())
}

func (tr *trial) note(call *intercept.Call, crashAt int) int {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if call.Op == intercept.Describe {
		tr.tables[call.Table] = contents{}
	}
	if tr.calls++; tr.calls == crashAt {
		tr.crash = call.String()
	}
	return tr.calls
}

func (tr *trial) diff(got *trial) (text string) {
	either := maps.Clone(tr.tables)
	maps.Copy(either, got.tables)
	for _, table := range slices.SortedFunc(maps.Keys(either), func(a, b merge.Name) int { return strings.Compare(a.String(), b.String()) }) {
		if diff := tr.tables[table].diff(got.tables[table]); diff != "" {
			text += fmt.Sprintf("table %s differs (-undisturbed +retried):\n%s", table, diff)
		}
	}
	return text
}
