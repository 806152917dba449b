package land_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const (
	wrongGuess = `{"id":1,"zip":501,"gone":true,"items":[{"sku":7}],"notes":["a"]}`
	rightGuess = `{"id":"a","zip":"00501","items":[{"sku":"007"}]}`
	// rightTables has each column of each table, but the ledger, once only rightGuess has landed.
	rightTables = "t: id VARCHAR, zip VARCHAR, _hash_items VARCHAR; t__items: id VARCHAR, _position BIGINT, sku VARCHAR, _hash_items VARCHAR"
)

var errDied = errors.New("the process died")

// guessing infers child tables, and by default may change no column.
func guessing(wh land.Warehouse, edits ...func(*land.Options)) *land.Table[typemap.Row] {
	opts := land.Options{Mode: merge.Upsert{Key: []string{"id"}}, Infer: &land.Inference{Lists: typemap.Table}}
	for _, edit := range edits {
		edit(&opts)
	}
	return must(land.NewTable[typemap.Row](wh, "t", opts))
}

func needingTwoRows(o *land.Options) { o.Checks = []merge.Check{merge.MinRows(2)} }

func loadLine(t *testing.T, table *land.Table[typemap.Row], line string) error {
	t.Helper()
	_, err := table.Load(t.Context(), fileNamed("a.jsonl", line, nil), nil)
	return err
}

func failCheck(t *testing.T, wh land.Warehouse, line string, edits ...func(*land.Options)) {
	t.Helper()
	err := loadLine(t, guessing(wh, append(edits, needingTwoRows)...), line)
	if _, failed := errors.AsType[*land.CheckError](err); !failed {
		t.Fatalf("got %v, want a failed check", err)
	}
}

func wantTablesOfT(t *testing.T, wh *duckdb.Warehouse, want string) {
	t.Helper()
	got := queryText(t, wh, `SELECT string_agg(table_name || ': ' || list, '; ' ORDER BY table_name) FROM (
		SELECT table_name, string_agg(column_name || ' ' || data_type, ', ' ORDER BY column_index) AS list FROM duckdb_columns()
		WHERE database_name <> 'temp' AND (table_name = 't' OR starts_with(table_name, 't__')) AND table_name <> 't__ledger' GROUP BY ALL)`)
	if got != want {
		t.Errorf("the tables are %s, want %s", got, want)
	}
}

// dyingAt lets one call act, and then loses its reply and fails all later ones.
func dyingAt(wh land.Warehouse, call int64) (_ land.Warehouse, died func() bool) {
	var calls atomic.Int64
	hook := func(ctx context.Context, c *intercept.Call, act intercept.Action) error {
		if c.Op == intercept.Close {
			return act(ctx)
		}
		if c.Op != intercept.Exec && c.Op != intercept.Commit && calls.Load() < call {
			return act(ctx)
		}
		switch n := calls.Add(1); {
		case n < call:
			return act(ctx)
		case n == call && c.Op == intercept.Exec:
			return errors.Join(errDied, act(ctx))
		}
		return errDied
	}
	return intercept.Wrap(wh, hook), func() bool { return calls.Load() >= call }
}

func tryingOnce(o *land.Options) { o.Retry.Tries = 1 }

func TestAFirstLoadThatDiesLeavesNoGuess(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for call := int64(1); ; call++ {
		wh := inMemory(t)
		dying, died := dyingAt(wh, call)
		if err := loadLine(t, guessing(dying, tryingOnce), wrongGuess); !died() {
			must(0, err)
			return
		}
		if err := loadLine(t, guessing(wh), rightGuess); err != nil {
			t.Fatalf("after a death at call %d: %v", call, err)
		}
		wantTablesOfT(t, wh, rightTables)
	}
}

func TestALoadThatDiesWhileItDiscardsAGuessLeavesNone(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for call := int64(1); ; call++ {
		wh := inMemory(t)
		failCheck(t, wh, `{"id":1,"items":[{"sku":7}]}`)
		dying, died := dyingAt(wh, call)
		if err := loadLine(t, guessing(dying, tryingOnce), `{"id":true,"items":[{"sku":true}]}`); !died() {
			must(0, err)
			return
		}
		if err := loadLine(t, guessing(wh), rightGuess); err != nil {
			t.Fatalf("after a death at call %d: %v", call, err)
		}
		if got := queryText(t, wh, "SELECT concat_ws(' ', id, zip, sku) FROM t JOIN t__items USING (id)"); got != "a 00501 007" {
			t.Errorf("after a death at call %d the row is %s", call, got)
		}
	}
}

func TestAFirstLoadThatFailsLeavesNoGuess(t *testing.T) {
	t.Parallel()
	each(t, map[string]func(*testing.T, *duckdb.Warehouse){
		"a check":       func(t *testing.T, wh *duckdb.Warehouse) { failCheck(t, wh, wrongGuess) },
		"the same rows": func(t *testing.T, wh *duckdb.Warehouse) { failCheck(t, wh, rightGuess) },
		"twice": func(t *testing.T, wh *duckdb.Warehouse) {
			failCheck(t, wh, wrongGuess)
			failCheck(t, wh, `{"id":true,"other":[1]}`)
		},
		"after a reset": func(t *testing.T, wh *duckdb.Warehouse) {
			must(0, loadLine(t, guessing(wh), `{"id":true}`))
			must(wh.DB().Exec("DROP TABLE t"))
			must(guessing(wh).Admin().Reset(t.Context()))
			failCheck(t, wh, wrongGuess)
		},
		"another table of its Tx": func(t *testing.T, wh *duckdb.Warehouse) {
			table, other := guessing(wh), inferring(t, wh, "other", needingTwoRows)
			tx := must(land.Begin(t.Context(), nil, table, other))
			must(0, table.In(tx).AddAll(fileNamed("a.jsonl", wrongGuess, nil)))
			must(0, other.In(tx).AddAll(fileNamed("a.jsonl", `{"n":1}`, nil)))
			if _, err := tx.Commit(); err == nil {
				t.Fatal("the check passed")
			}
		},
	}, func(t *testing.T, fail func(*testing.T, *duckdb.Warehouse)) {
		wh := inMemory(t)
		fail(t, wh)
		must(0, loadLine(t, guessing(wh), rightGuess))
		wantTablesOfT(t, wh, rightTables)
	})
}

func TestAGuessIsDiscardedWithBookkeepingElsewhere(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	elsewhere := func(o *land.Options) { o.Bookkeeping = "books" }
	failCheck(t, wh, wrongGuess, elsewhere)
	must(0, loadLine(t, guessing(wh, elsewhere), rightGuess))
	wantTablesOfT(t, wh, rightTables)
}

func TestColumnsCanBeDeclaredAfterAFailedGuess(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	failCheck(t, wh, wrongGuess)
	must(0, loadLine(t, guessing(wh, func(o *land.Options) {
		o.Infer, o.Schema = nil, must(typemap.ParseSchema("id:string,zip:string,items:table<struct<sku:string>>"))
	}), rightGuess))
	wantTablesOfT(t, wh, rightTables)
}

func TestALaterLoadThatFailsLeavesNoGuessInAChildTable(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	growing := func(o *land.Options) { o.Contract.AddColumns = true }
	must(0, loadLine(t, guessing(wh), `{"id":"b","zip":"x"}`))
	failCheck(t, wh, `{"id":"a","items":[{"sku":7,"gone":true}]}`, growing)
	must(0, loadLine(t, guessing(wh), `{"id":"c","zip":"x"}`))
	must(0, loadLine(t, guessing(wh, growing), rightGuess))
	wantTablesOfT(t, wh, rightTables)
}

func TestATableThatAPersonHasTouchedIsNoGuess(t *testing.T) {
	t.Parallel()
	each(t, map[string][2]string{
		"made anew": {"DROP TABLE t; CREATE TABLE t (id BIGINT, n DOUBLE)", "t: id BIGINT, n DOUBLE"},
		"altered":   {"ALTER TABLE t ALTER n TYPE DOUBLE", "t: id BIGINT, n DOUBLE"},
		"filled":    {"INSERT INTO t VALUES (9, 'x')", "t: id BIGINT, n VARCHAR"},
	}, func(t *testing.T, c [2]string) {
		wh := inMemory(t)
		failCheck(t, wh, `{"id":1,"n":"x"}`)
		must(wh.DB().Exec(c[0]))
		must(0, loadLine(t, guessing(wh), `{"id":1,"n":2}`))
		wantTablesOfT(t, wh, c[1])
	})
}

// Whichever call of one load a whole rival comes before, each load that succeeds keeps its row, and the other can extract again.
func TestRivalsOverAGuessLoseNoRow(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, leftover := range []bool{false, true} {
		for call, raced := 1, true; raced; call++ {
			wh := inMemory(t)
			if leftover {
				failCheck(t, wh, `{"id":true}`)
			}
			growing := func(o *land.Options) { o.Contract.AddColumns = true }
			var rivalErr error
			raced = false
			writes := func(c *intercept.Call) bool {
				return c.Op == intercept.Exec || c.Op == intercept.Commit || c.Op == intercept.Load
			}
			slow := intercept.Wrap(wh, intercept.On(intercept.Nth(call, writes), intercept.Before(func(*intercept.Call) {
				raced = true
				rivalErr = loadLine(t, guessing(wh, growing), `{"id":2,"b":1}`)
			})))
			err := loadLine(t, guessing(slow, growing), `{"id":1,"a":1}`)
			if !raced {
				must(0, err)
				continue
			}
			if errors.Is(err, land.ErrConflict) {
				err = loadLine(t, guessing(wh, growing), `{"id":1,"a":1}`)
			}
			got := queryText(t, wh, "SELECT string_agg(id::VARCHAR, ' ' ORDER BY id) FROM t")
			if err != nil || rivalErr != nil || got != "1 2" {
				t.Errorf("leftover %t, call %d: the keys are %s, after %v and the rival's %v", leftover, call, got, err, rivalErr)
			}
		}
	}
}

func TestASourceFieldCanBeCalledRowID(t *testing.T) {
	t.Parallel()
	for _, cursor := range []string{"", "seq"} {
		wh := inMemory(t)
		table := inferring(t, wh, "t", func(o *land.Options) { o.Cursor.Column, o.Contract = cursor, typemap.Contract{} })
		for _, n := range strings.Fields("1 2") {
			must(0, loadLine(t, table, fmt.Sprintf(`{"seq":%s,"_row_id":"r%[1]s"}`, n)))
		}
		if got := queryText(t, wh, "SELECT string_agg(_row_id, ' ' ORDER BY seq) FROM t"); got != "r1 r2" {
			t.Errorf("with the cursor %q, got %s", cursor, got)
		}
	}
}

func TestAFailedFirstLoadFixesNoTypeUnderOtherBookkeeping(t *testing.T) {
	wh := inMemory(t)
	elsewhere := func(o *land.Options) { o.Bookkeeping = "ops" }
	failCheck(t, wh, `{"id":1,"zip":501}`)
	if err := loadLine(t, guessing(wh, elsewhere), `{"id":1,"zip":"K1A"}`); err == nil || !strings.Contains(err.Error(), "drop the table") {
		t.Fatalf("got %v, want advice to drop the table", err)
	}
	must(wh.DB().ExecContext(t.Context(), "DROP TABLE t"))
	if err := loadLine(t, guessing(wh, elsewhere), `{"id":1,"zip":"K1A"}`); err != nil {
		t.Fatal(err)
	}
}

func TestACancelledLoadWithNoColumnsIsNotEmpty(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := guessing(inMemory(t)).Load(ctx, func(func(typemap.Row, error) bool) { cancel() }, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestEmptyListsAloneShowNoColumn(t *testing.T) {
	table := guessing(inMemory(t), func(o *land.Options) { o.Mode, o.Infer.Lists = merge.Append{}, typemap.Array })
	if err := loadLine(t, table, `{"a":[]}`); err == nil || !strings.Contains(err.Error(), "no row has a value") {
		t.Errorf("got %v, want that no row has a value", err)
	}
}
