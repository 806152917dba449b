package landtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/ledger/ledgersql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// trial is the life of one warehouse.
type trial struct {
	warehouse *Warehouse
	pipeline  func(context.Context, land.Warehouse) error

	mu     sync.Mutex
	calls  int
	crash  string // the call that was struck
	tables map[merge.Name]contents
	// ledgers has a query for each ledger's head, and watermarks what they gave in the end.
	ledgers    map[string]merge.Query
	watermarks map[string]string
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
	return session.With(ctx, "landtest", tr.warehouse.Connect, func(s driver.Session) error { return tr.readWatermarks(ctx, s) })
}

func (tr *trial) readWatermarks(ctx context.Context, s driver.Session) error {
	tr.watermarks = map[string]string{}
	for ledger, query := range tr.ledgers {
		var head ledgersql.Head
		rows, err := rowset.Collect(s.Query(ctx, query))
		if err == nil {
			head, _, err = ledgersql.Table{}.Decode(rows)
		}
		if err != nil && !errors.Is(err, land.ErrNotFound) {
			return err
		}
		if head.Watermark != "" {
			tr.watermarks[ledger] = head.Watermark
		}
	}
	return nil
}

// lasting leaves out the columns that say which try landed a row.
func lasting(columns typemap.Schema) (typemap.Schema, error) {
	passing := typemap.Schema{{Name: sqltext.LoadIDColumn}, {Name: sqltext.RowIDColumn}}
	if columns.Index(sqltext.IngestedColumn) >= 0 { // in a child table it is the place in a list
		passing = append(passing, typemap.Column{Name: sqltext.PositionColumn})
	}
	return slices.DeleteFunc(columns, func(c typemap.Column) bool { return passing.Index(c.Name) >= 0 }), nil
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
	if call.Op == intercept.Describe && !isBookkeeping(call.Table) { // so it is a target, or a child table
		tr.tables[call.Table] = contents{}
	}
	if ledger, reads := ledgersql.ReadBy(call.Query.SQL); reads && call.Query.Step == merge.StepLedger {
		tr.ledgers[ledger] = call.Query
	}
	if tr.calls++; tr.calls == crashAt {
		tr.crash = call.String()
	}
	return tr.calls
}

func isBookkeeping(table merge.Name) bool {
	return regexp.MustCompile(`__(ledger|rejects|tombstones(_\w+)?)$`).MatchString(table.Table)
}

func (tr *trial) diff(got *trial) (text string) {
	either := maps.Clone(tr.tables)
	maps.Copy(either, got.tables)
	for _, table := range slices.SortedFunc(maps.Keys(either), func(a, b merge.Name) int { return strings.Compare(a.String(), b.String()) }) {
		if diff := tr.tables[table].diff(got.tables[table]); diff != "" {
			text += fmt.Sprintf("table %s differs (-undisturbed +retried):\n%s", table, diff)
		}
	}
	if diff := cmp.Diff(tr.watermarks, got.watermarks); diff != "" {
		text += "the watermarks differ (-undisturbed +retried):\n" + diff
	}
	return text
}
