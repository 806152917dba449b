package land_test

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func mapRows(rows ...map[string]any) iter.Seq2[typemap.Row, error] {
	return source.Maps(land.Rows(rows...), nil)
}

func appendOf(t *testing.T, wh land.Warehouse, name string, edit func(*land.Options)) rowTable {
	t.Helper()
	opts := land.Options{Mode: merge.Append{}, Schema: must(typemap.ParseSchema("page:int64,n:int64")), Retry: land.Retry{FirstWait: time.Millisecond}}
	edit(&opts)
	return must(land.NewTable[typemap.Row](wh, name, opts))
}

func everyRows(rows int64) func(*land.Options) {
	return func(o *land.Options) { o.Checkpoint.Rows = rows }
}

func infers(o *land.Options) {
	o.Schema, o.Infer, o.Contract = nil, new(land.Inference), typemap.Contract{AddColumns: true, Widen: true}
}

func wantText(t *testing.T, wh *duckdb.Warehouse, query, want string) {
	t.Helper()
	if got := queryText(t, wh, query); got != want {
		t.Errorf("%s gave %s, want %s", query, got, want)
	}
}

// pagedTx is a program that gives two tables the rows of each page. Some rows of a page are identical.
type pagedTx struct {
	pages             [][2]int
	edits             [2]func(*land.Options)
	byCursor, inTurns bool
}

func randomPagedTx(random *rand.Rand) (p pagedTx) {
	for range 3 + random.IntN(4) {
		p.pages = append(p.pages, [2]int{random.IntN(4), random.IntN(4)})
	}
	p.byCursor, p.inTurns = random.IntN(2) == 0, random.IntN(3) > 0
	limits := land.Checkpoint{Rows: 1 + random.Int64N(4), Every: time.Duration(random.IntN(2)) * time.Hour}
	for i := range p.edits {
		inferred, ownLimits := random.IntN(3) == 0, i == 0 || random.IntN(2) == 0
		p.edits[i] = func(o *land.Options) {
			if inferred {
				infers(o)
			}
			if ownLimits {
				o.Checkpoint = limits
			}
			if p.byCursor {
				o.Cursor.Column = "page"
			}
		}
	}
	return p
}

func (p pagedTx) run(t *testing.T, wh land.Warehouse) error {
	tables := []rowTable{appendOf(t, wh, "a", p.edits[0]), appendOf(t, wh, "b", p.edits[1])}
	tx, err := land.Begin(t.Context(), &land.LoadOptions{LoadID: "pages"}, tables[0], tables[1])
	if err != nil {
		return err
	}
	defer tx.Abort()
	since := []int64{tables[0].In(tx).Since().Int(), tables[1].In(tx).Since().Int()}
	for step := range 2 * len(p.pages) {
		page, table := step/2, step%2
		if !p.inTurns {
			page, table = step%len(p.pages), step/len(p.pages)
		}
		if int64(page) < since[table] {
			continue
		}
		batch := tables[table].In(tx)
		for n := range p.pages[page][table] {
			_ = batch.AddAll(mapRows(map[string]any{"page": page, "n": n / 2})) // any error comes again
		}
		if !p.byCursor {
			batch.Reached(watermark.Int(int64(page) + 1))
		}
	}
	_, err = tx.Commit()
	return err
}

// held returns the rows of the pages before one, as countRows spells them.
func (p pagedTx) held(table int, before int64) string {
	var counts []string
	for page, rows := range p.pages[:before] {
		if rows[table] > 0 {
			counts = append(counts, fmt.Sprintf("%d:%d", page, rows[table]))
		}
	}
	return strings.Join(counts, " ")
}

func countRows(t *testing.T, wh *duckdb.Warehouse, table string) string {
	if queryText(t, wh, "SELECT count(*) FROM duckdb_tables() WHERE table_name = '"+table+"'") == "0" {
		return ""
	}
	return queryText(t, wh, "SELECT coalesce(string_agg(page || ':' || n, ' ' ORDER BY page), '') FROM (SELECT page, count(*) AS n FROM "+table+" GROUP BY page)")
}

func TestATxThatCrashesBetweenCheckpointsGoesOnWithEachRowOnce(t *testing.T) {
	skipIfShort(t)
	var resumed atomic.Int64
	t.Run("seeds", func(t *testing.T) {
		for seed := range uint64(24) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(seed, 23))
				program, wh := randomPagedTx(random), inMemory(t)
				crash := intercept.Fail(errSourceDown)
				if random.IntN(2) == 0 {
					crash = intercept.LoseReply(errSourceDown)
				}
				crashing := intercept.Wrap(wh, intercept.On(intercept.Nth(2+random.IntN(2), intercept.Is(intercept.Commit)), crash))
				err := program.run(t, crashing)
				if errors.Is(err, errSourceDown) {
					resumed.Add(1)
					marks := [2]watermark.Mark{}
					for i, name := range []string{"a", "b"} {
						marks[i] = must(appendOf(t, wh, name, program.edits[i]).Watermark(t.Context()))
						if got, want := countRows(t, wh, name), program.held(i, marks[i].Int()); !program.byCursor && got != want {
							t.Errorf("at %s, %s holds %q, want %q", marks[i], name, got, want)
						}
					}
					if program.inTurns && !program.byCursor && marks[0] != marks[1] {
						t.Errorf("a checkpoint parted a turn: the tables are at %s and %s", marks[0], marks[1])
					}
					err = program.run(t, wh)
				}
				must(0, err)
				for i, name := range []string{"a", "b"} {
					if got, want := countRows(t, wh, name), program.held(i, int64(len(program.pages))); got != want {
						t.Errorf("%s holds %q, want %q", name, got, want)
					}
				}
			})
		}
	})
	if resumed.Load() < 5 {
		t.Errorf("only %d runs were cut short after a checkpoint", resumed.Load())
	}
}

func TestATxCommitsWholeWhileATableHasNoPosition(t *testing.T) {
	wh := inMemory(t)
	orders, notes := appendOf(t, wh, "orders", everyRows(1)), appendOf(t, wh, "notes", everyRows(0))
	tx := must(land.Begin(t.Context(), nil, orders, notes))
	must(0, orders.In(tx).AddAll(lines("1|1", "@int:1", "2|1", "@int:2", "3|1", "@int:3")))
	must(0, notes.In(tx).AddAll(lines("1|1")))
	results := must(tx.Commit())
	wantText(t, wh, "SELECT string_agg(kind) FROM orders__ledger WHERE slot = 1", "load")
	if len(results[1].Warnings) != 1 || !strings.Contains(results[1].Warnings[0], "no Checkpoint") {
		t.Errorf("the warnings are %q", results[1].Warnings)
	}
}

func TestATxRefusesOneReadFromAWatermarkThatCheckpointsTookAhead(t *testing.T) {
	wh := inMemory(t)
	byPage := func(o *land.Options) { o.Checkpoint.Rows, o.Cursor.Column = 1, "page" }
	raw, typed := appendOf(t, wh, "raw", byPage), appendOf(t, wh, "typed", byPage)
	tx := must(land.Begin(t.Context(), nil, raw, typed))
	raw.In(tx).Since()
	typed.In(tx).Since()
	must(0, raw.In(tx).AddAll(lines("1|1", "2|1", "3|1")))
	tx.Abort()

	tx = must(land.Begin(t.Context(), &land.LoadOptions{Checkpoint: new(land.Checkpoint)}, raw, typed))
	defer tx.Abort()
	if since := raw.In(tx).Since(); since != watermark.Int(2) {
		t.Fatalf("the checkpoints left the watermark at %s", since)
	}
	err := typed.In(tx).AddAll(lines("2|1", "3|1"))
	if wantErrorText(t, err, "ask each batch for its Since"); !errors.Is(err, land.ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}

	tx = must(land.Begin(t.Context(), nil, raw, typed))
	raw.In(tx).Since()
	_, err = tx.Commit() // with no row for the table that is behind
	wantErrorText(t, err, "ask each batch for its Since")
}

func TestATxWithCheckpointsRefusesATableThatCommitsWhole(t *testing.T) {
	wh := inMemory(t)
	facts, names := appendOf(t, wh, "facts", everyRows(1)), appendOf(t, wh, "names", func(o *land.Options) { o.Mode = merge.Replace{} })
	_, err := land.Begin(t.Context(), nil, facts, names)
	wantErrorText(t, err, "empty LoadOptions.Checkpoint")

	tx := must(land.Begin(t.Context(), &land.LoadOptions{Checkpoint: new(land.Checkpoint)}, facts, names))
	must(0, names.In(tx).AddAll(lines("1|1")))
	must(tx.Commit())
	wantText(t, wh, "SELECT count(*) FROM names", "1")
}

func TestATxCannotCommitAfterItHasEndedAnotherWay(t *testing.T) {
	for name, end := range map[string]func(*land.Tx) error{
		"DryRun": func(tx *land.Tx) error { _, err := tx.DryRun(); return err },
		"Stage":  func(tx *land.Tx) error { _, err := tx.Stage(); return err },
	} {
		table := appendOf(t, inMemory(t), "a", everyRows(0))
		tx := must(land.Begin(t.Context(), nil, table))
		must(0, table.In(tx).AddAll(lines("1|1")))
		must(0, end(tx))
		_, err := tx.Commit()
		wantErrorText(t, err, "has ended, by "+name)
	}
}

func TestARecorderTakesCheckpointsAsAWarehouseDoes(t *testing.T) {
	recorder := landtest.NewRecorder(t, typemap.BigQuery)
	reported := appendOf(t, recorder, "reported", everyRows(1))
	result := must(reported.Load(t.Context(), lines("1|1", "@int:1", "2|1", "@int:2", "3|1", "@int:3"), nil))
	if result.Read != 3 || result.Watermark != watermark.Int(3) {
		t.Errorf("it read %d rows, up to %s", result.Read, result.Watermark)
	}

	ordered := appendOf(t, recorder, "ordered", func(o *land.Options) { o.Checkpoint.Rows, o.Cursor.Column = 1, "page" })
	_, err := ordered.Load(t.Context(), lines("5|1", "6|1", "1|1"), nil)
	if mark := must(ordered.Watermark(t.Context())); !errors.Is(err, land.ErrUnordered) || !mark.IsZero() {
		t.Errorf("a source out of order gave %v, and left the watermark at %s", err, mark)
	}
}

func TestATxMakesNoCheckpointAfterABatchHasFailed(t *testing.T) {
	wh := inMemory(t)
	a, b := appendOf(t, wh, "a", everyRows(1)), appendOf(t, wh, "b", everyRows(1))
	tx := must(land.Begin(t.Context(), nil, a, b))
	defer tx.Abort()
	b.In(tx).Since()
	err := a.In(tx).AddAll(func(yield func(typemap.Row, error) bool) {
		_ = b.In(tx).AddAll(lines("down")) // a careless program
		lines("1|1", "@int:1", "2|1", "@int:2", "3|1")(yield)
	})
	if rows := countRows(t, wh, "a"); !errors.Is(err, errSourceDown) || rows != "" {
		t.Errorf("got error %v, with the rows %q", err, rows)
	}
}

func TestALimitOfRowsNeverPartsRowsThatTie(t *testing.T) {
	versioned := func(o *land.Options) {
		o.Schema = must(typemap.ParseSchema("id:int64,page:int64,n:int64"))
		o.Mode, o.Cursor.Column = merge.Upsert{Key: []string{"id"}, Version: []string{"page"}}, "page"
		o.Checkpoint = land.Checkpoint{Rows: 2, Every: time.Hour}
	}
	for name, edit := range map[string]func(*land.Options){"declared": func(*land.Options) {}, "inferred": infers} {
		for _, tables := range []int{1, 2} {
			wh := inMemory(t)
			a := appendOf(t, wh, "a", func(o *land.Options) { versioned(o); edit(o) })
			b := appendOf(t, wh, "b", versioned)
			tx := must(land.Begin(t.Context(), nil, []land.AnyTable{a, b}[:tables]...))
			for _, table := range []rowTable{a, b}[:tables] {
				table.In(tx).Since()
			}
			for n, page := range []int{1, 2, 2, 3, 4} {
				must(0, a.In(tx).AddAll(mapRows(map[string]any{"id": page, "page": page, "n": n})))
			}
			must(tx.Commit())
			if got := queryText(t, wh, "SELECT n || ' after ' || (SELECT count(*) FROM a__ledger WHERE kind = 'checkpoint') FROM a WHERE page = 2"); got != "2 after 1" {
				t.Errorf("%s, in %d tables: the key holds the row %s checkpoints", name, tables, got)
			}
		}
	}
}

func TestACheckpointOfAnEmptyShareDoesNotHideARival(t *testing.T) {
	for name, edit := range map[string]func(*land.Options){
		"an append":           func(*land.Options) {},
		"an inferring upsert": func(o *land.Options) { infers(o); o.Mode = merge.Upsert{Key: []string{"page"}} },
	} {
		wh := inMemory(t)
		a, b := appendOf(t, wh, "a", everyRows(1)), appendOf(t, wh, "b", edit)
		send := func(batch *land.Batch[typemap.Row]) {
			_ = batch.AddAll(mapRows(map[string]any{"page": 1, "n": 1})) // any error comes again
			batch.Reached(watermark.Int(2))
		}
		tx := must(land.Begin(t.Context(), nil, a, b))
		b.In(tx).Since()
		rival := must(b.Begin(t.Context(), nil))
		send(rival)
		must(rival.Commit())

		_ = a.In(tx).AddAll(lines("1|1", "@int:1", "2|1", "@int:2", "3|1", "@int:3"))
		send(b.In(tx))
		if _, err := tx.Commit(); !errors.Is(err, land.ErrConflict) || countRows(t, wh, "b") != "1:1" {
			t.Errorf("%s: got %v, with the rows %s", name, err, countRows(t, wh, "b"))
		}
	}
}

func TestASourceOutOfOrderSetsBackEachTableOfItsTx(t *testing.T) {
	wh := inMemory(t)
	byPage := func(o *land.Options) { o.Checkpoint.Rows, o.Cursor.Column = 1, "page" }
	a, b := appendOf(t, wh, "a", byPage), appendOf(t, wh, "b", byPage)
	tx := must(land.Begin(t.Context(), nil, a, b))
	for _, row := range []string{"5|1", "6|1", "7|1", "1|1"} {
		_, _ = a.In(tx).AddAll(lines(row)), b.In(tx).AddAll(lines(row)) // any error comes again
	}
	_, err := tx.Commit()
	if marks := fmt.Sprint(must(a.Watermark(t.Context())), must(b.Watermark(t.Context()))); !errors.Is(err, land.ErrUnordered) || marks != " " {
		t.Errorf("got %v, with the watermarks %s", err, marks)
	}
}

func TestATxRefusesOneReadFromAWatermarkThatCheckpointsLeftBehind(t *testing.T) {
	wh := inMemory(t)
	ids := func(name string) rowTable {
		return must(land.NewTable[typemap.Row](wh, name, land.Options{
			Schema: must(typemap.ParseSchema("id:int64")), Mode: merge.Append{}, Checkpoint: land.Checkpoint{Rows: 2},
		}))
	}
	orders, payments := ids("orders"), ids("payments")
	addPage := func(batch *land.Batch[typemap.Row], page int64) error {
		err := errors.Join(batch.Add(typemap.Row{typemap.Int64Value(page * 10)}), batch.Add(typemap.Row{typemap.Int64Value(page*10 + 1)}))
		batch.Reached(watermark.Int(page))
		return err
	}
	crashed := must(land.Begin(t.Context(), nil, orders, payments))
	orders.In(crashed).Reached(orders.In(crashed).Since())
	must(0, addPage(payments.In(crashed), 1))
	must(0, payments.In(crashed).Add(typemap.Row{typemap.Int64Value(20)}))
	crashed.Abort()

	retry := must(land.Begin(t.Context(), nil, orders, payments))
	defer retry.Abort()
	wantErrorText(t, addPage(payments.In(retry), orders.In(retry).Since().Int()+1), "or double them")
	wantText(t, wh, "SELECT string_agg(id, ' ' ORDER BY id) FROM payments", "10 11")
}
