package land_test

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func TestAnEmptyInferringTableHoldsTheIDAndThePositionOfItsTx(t *testing.T) {
	for _, empty := range []string{"a", "z"} { // first and last by name
		for _, staged := range []bool{false, true} {
			wh := inMemory(t)
			full, none := appendOf(t, wh, "m", everyRows(0)), appendOf(t, wh, empty, infers)
			begin := func() *land.Tx {
				tx := must(land.Begin(t.Context(), &land.LoadOptions{LoadID: "one"}, full, none))
				must(0, full.In(tx).AddAll(lines("1|1")))
				none.In(tx).Reached(watermark.Int(5))
				return tx
			}
			if plan := must(begin().DryRun()); !strings.Contains(plan.String(), empty+"__ledger") || strings.Contains(plan.String(), "not_yet") {
				t.Errorf("the plan is %s", plan)
			}
			if staged {
				must(begin().Stage())
				must(land.LoadStaged(t.Context(), "one", full, none))
			} else {
				must(begin().Commit())
			}
			if results := must(begin().Commit()); !results[0].Replayed() || !results[1].Replayed() || results[1].Watermark != watermark.Int(5) {
				t.Errorf("the second try gave %+v", results)
			}
			wantText(t, wh, "SELECT count(*) FROM duckdb_tables() WHERE table_name = '"+empty+"'", "0")

			must(land.Undo(t.Context(), "one", full.Admin(), none.Admin()))
			if mark := must(none.Watermark(t.Context())); !mark.IsZero() || countRows(t, wh, "m") != "" {
				t.Errorf("the undo left the watermark %s, or rows", mark)
			}
			must(none.Load(t.Context(), mapRows(map[string]any{"page": 3}), nil))
			wantText(t, wh, "SELECT page FROM "+empty, "3")
		}
	}
}

func TestATableWithNoColumnsKeepsItsGuards(t *testing.T) {
	wh := inMemory(t)
	full := appendOf(t, wh, "full", everyRows(0))
	checked := appendOf(t, wh, "checked", func(o *land.Options) { infers(o); o.Checks = []merge.Check{merge.NotNull("page"), merge.MinRows(1)} })
	replaced := appendOf(t, wh, "replaced", func(o *land.Options) { infers(o); o.Mode = merge.Replace{} })
	if _, err := must(land.Begin(t.Context(), nil, full, checked)).Commit(); !errors.As(err, new(*land.CheckError)) {
		t.Errorf("in a Tx, MinRows gave %v", err)
	}
	if _, err := checked.Load(t.Context(), mapRows(), nil); !errors.As(err, new(*land.CheckError)) {
		t.Errorf("alone, MinRows gave %v", err)
	}
	if _, err := must(land.Begin(t.Context(), nil, full, replaced)).Commit(); !errors.Is(err, merge.ErrEmpty) {
		t.Errorf("an empty replace gave %v", err)
	}
}

func TestAFirstInferringLoadKeepsItsBookkeepingElsewhere(t *testing.T) {
	table := appendOf(t, inMemory(t), "a", func(o *land.Options) { infers(o); o.Cursor.Column, o.Bookkeeping = "page", "books" })
	if result := must(table.Load(t.Context(), mapRows(map[string]any{"page": 4}), nil)); result.Watermark != watermark.Int(4) {
		t.Errorf("the watermark is %s", result.Watermark)
	}
}

func TestThePositionOfATableWithNoColumnsKeepsItsMeaning(t *testing.T) {
	wh := inMemory(t)
	full, none := appendOf(t, wh, "full", everyRows(0)), appendOf(t, wh, "none", infers)
	for _, feed := range []func(rowTable) rowTable{
		func(table rowTable) rowTable { return table },
		func(table rowTable) rowTable { return table.Feed("eu").Where("page", "1") },
	} {
		tx := must(land.Begin(t.Context(), nil, feed(full), feed(none)))
		feed(none).In(tx).Reached(watermark.Int(500))
		must(tx.Commit())
	}
	for change, table := range map[string]rowTable{
		"cursor": appendOf(t, wh, "none", func(o *land.Options) { infers(o); o.Cursor.Column = "page" }),
		"scope":  none.Feed("eu").Where("page", "1", "2"),
	} {
		if _, err := table.Load(t.Context(), mapRows(map[string]any{"page": 1}), nil); !errors.As(err, new(*land.DefinitionError)) {
			t.Errorf("a new %s gave %v", change, err)
		}
	}
	if change := must(none.Admin().SetWatermark(t.Context(), watermark.Int(7))); change.Before != watermark.Int(500) {
		t.Errorf("the watermark was %s", change.Before)
	}
	must(none.Feed("eu").Where("page", "1").Load(t.Context(), mapRows(map[string]any{"page": 1}), nil))
}

func TestAnEmptyInferringSeedHandsOverToItsCursorColumn(t *testing.T) {
	table := appendOf(t, inMemory(t), "a", func(o *land.Options) { infers(o); o.Cursor.Column = "page" })
	seeded := must(table.Seed(t.Context(), land.SeedSource[typemap.Row]{
		Ranges:   func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] { return mapRows() },
		HandOver: func(context.Context) (watermark.Mark, error) { return watermark.Int(5), nil },
	}))
	if seeded.Watermark != watermark.Int(5) {
		t.Errorf("the seed left the watermark %q", seeded.Watermark)
	}
	if _, err := table.Load(t.Context(), mapRows(map[string]any{"page": "2026-01-01"}), nil); !errors.As(err, new(*land.DefinitionError)) {
		t.Errorf("a cursor of another kind gave %v", err)
	}
	if result := must(table.Load(t.Context(), mapRows(map[string]any{"page": 6}), nil)); result.Watermark != watermark.Int(6) {
		t.Errorf("the first rows left the watermark %q", result.Watermark)
	}
}

func TestATableWithNoColumnsIsSetBackWithItsTx(t *testing.T) {
	each(t, map[string]merge.Mode{"a key": merge.Upsert{Key: []string{"page"}}, "no identity": merge.Append{}}, func(t *testing.T, mode merge.Mode) {
		wh := inMemory(t)
		full := appendOf(t, wh, "m", func(o *land.Options) { o.Cursor.Column, o.Checkpoint.Rows = "page", 1 })
		none := appendOf(t, wh, "none", func(o *land.Options) { infers(o); o.Mode = mode })
		tx := must(land.Begin(t.Context(), nil, full, none))
		full.In(tx).Since()
		for _, page := range []int64{5, 6, 7, 2} {
			_ = full.In(tx).Add(typemap.Row{typemap.Int64Value(page), {}})
			none.In(tx).Reached(watermark.Int(page))
		}
		if _, err := tx.Commit(); !errors.Is(err, land.ErrUnordered) || queryText(t, wh, "SELECT count(*) FROM m") == "0" {
			t.Fatalf("got %v, or no checkpoint", err)
		}
		if mark := must(none.Watermark(t.Context())); !mark.IsZero() {
			t.Errorf("the watermark stayed at %s", mark)
		}
	})
}

func TestATableWithNoColumnsFollowsItsMode(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}, inferringLists)
	p.wantNoWrite(func() {
		p.wantMention(p.with(asSnapshot).sync("@int:1").err, "a snapshot needs an upsert")
		p.call.Rejects = &land.RejectBudget{Rows: -1}
		p.wantMention(p.sync("@int:1").err, "negative")
	})
	p.call.Rejects = nil
	now := p.warehouse.Now()
	for _, at := range []time.Time{now, now.AddDate(1, 0, 0)} {
		p.with(inMode(upsert())).sync("@" + watermark.Time(at).String()).inserted(0)
		p.wantWatermark(watermark.Time(now).String())
	}
}

func TestAResetChangesTheCursorOfATableWithNoColumns(t *testing.T) {
	p := newPipeline(t, "id:int64", upsert(), inferringLists, cursor("misspelt"))
	p.sync("@int:1").inserted(0)
	p = p.with(cursor("v"))
	_, err := p.admin().Redefine(t.Context(), nil)
	p.wantMention(err, "reset it")
	p.applied(p.admin().Reset(t.Context()))
	p.must(loadLine(t, p.table(), `{"id":1,"v":1}`))
}

func TestATableThatARivalHasFilledIsNotSetBackWithItsTx(t *testing.T) {
	wh := inMemory(t)
	full := appendOf(t, wh, "m", func(o *land.Options) { o.Cursor.Column, o.Checkpoint.Rows = "page", 1 })
	none := appendOf(t, wh, "none", infers)
	tx := must(land.Begin(t.Context(), nil, full, none))
	full.In(tx).Since()
	for page := range int64(3) {
		must(0, full.In(tx).Add(typemap.Row{typemap.Int64Value(5 + page), {}}))
		none.In(tx).Reached(watermark.Int(5 + page))
	}
	rival := must(none.Begin(t.Context(), nil))
	must(0, rival.AddAll(mapRows(map[string]any{"page": 9})))
	rival.Reached(watermark.Int(9))
	must(rival.Commit())
	wantErrorText(t, full.In(tx).AddAll(lines("2|0")), "as a backfill")
	tx.Abort()
	if mark := must(none.Watermark(t.Context())); mark != watermark.Int(9) {
		t.Errorf("the watermark went to %q", mark)
	}
}

func TestAnOlderSnapshotSetsBackATableWithNoColumns(t *testing.T) {
	p := newPipeline(t, "id:int64", upsert(), inferringLists)
	p.sync("@int:5").inserted(0)
	p.with(asSnapshot).sync("@int:3").inserted(0)
	p.wantWatermark("int:3")

	p = newPipeline(t, "id:int64", upsert(), inferringLists, cursor("v"))
	p.applied(p.admin().SetWatermark(t.Context(), p.sync("@int:5").inserted(0).Watermark))
	p.with(asSnapshot).sync().inserted(0)
	p.wantWatermark("")
}

func TestTheChecksOfATableWithNoColumnsAreJudgedAtItsCommit(t *testing.T) {
	p := newPipeline(t, "id:int64", upsert(), inferringLists).as("empty")
	strict := p.with(func(p *pipeline) { p.opts.Checks = []merge.Check{merge.MinRows(1)} })
	p.wantMention(strict.sync("@int:5").err, "at least 1 rows")
	p.wantMention(strict.loadStaged().err, "at least 1 rows")
	p.opts.Checks = []merge.Check{merge.MinRows(1).Warning()}
	equal(p, "violations", len(p.loadStaged().inserted(0).Violations), 1)
	p.wantWatermark("int:5")
}

func TestAnEmptyFirstLoadPassesACheckOfAColumnThatIsStillToCome(t *testing.T) {
	table := appendOf(t, inMemory(t), "a", func(o *land.Options) {
		o.Infer, o.Checks = new(land.Inference), []merge.Check{merge.NotNull("note")}
	})
	must(table.Load(t.Context(), mapRows(), nil))
	must(table.Load(t.Context(), mapRows(map[string]any{"page": 1, "note": "a"}), nil))
}

func TestSyncsWithNoRowsCountAsThoseOfADeclaredTable(t *testing.T) {
	declared := func(p *pipeline) { p.opts.Infer = nil }
	for name, dump := range map[string]edit{"a replace": inMode(merge.Replace{AllowEmpty: true}), "an overwrite": asOverwrite} {
		t.Run(name+" needs a reset", func(t *testing.T) {
			p := newPipeline(t, "id:int64", upsert(), inferringLists, byDay)
			p.sync("@int:5").inserted(0)
			withRows := p.with(dump, columns(datedColumns), declared)
			p.wantMention(p.with(dump).sync("@int:9").err, "reset it")
			p.wantMention(withRows.load("1|1|2026-01-01").err, "reset it")
			p.wantWatermark("int:5")
			p.applied(p.admin().Reset(t.Context()))
			withRows.load("1|1|2026-01-01").inserted(1)
		})
	}
	t.Run("a seed would double rows with no identity", func(t *testing.T) {
		p := newPipeline(t, "id:int64", merge.Append{}, inferringLists)
		p.sync("@int:5").inserted(0)
		p.wantMention(p.with(columns("id:int64"), declared).seed(6, "1", "@int:1").err, "a seed would double")
	})
	t.Run("a feed needs a scope for a snapshot", func(t *testing.T) {
		p := newPipeline(t, "id:int64", upsert(), inferringLists, asSnapshot)
		p.wantMention(p.extract(p.table().Feed("eu").Sync, []string{"@int:1"}).err, "Table.Where")
	})
	t.Run("a snapshot stops a load that has begun", func(t *testing.T) {
		p := newPipeline(t, "id:int64", upsert(), inferringLists)
		batch := must(p.table().Begin(t.Context(), nil))
		p.must(batch.AddAll(mapRows(map[string]any{"id": 1, "v": 7})))
		p.with(asSnapshot).sync("@int:9").inserted(0)
		p.ended(batch.Commit()).failed(land.ErrConflict)
	})
	t.Run("a first overwrite keeps its position", func(t *testing.T) {
		p := newPipeline(t, "id:int64", merge.Overwrite{}, inferringLists, byDay)
		p.sync("@int:5").inserted(0)
		p.sync("@int:6").inserted(0).read("int:5")
	})
}

func TestAnInferringReplaceRefusesACursorAtOnce(t *testing.T) {
	opts := land.Options{Mode: merge.Replace{}, Infer: new(land.Inference), Cursor: watermark.Cursor{Column: "page"}}
	_, err := land.NewTable[typemap.Row](inMemory(t), "t", opts)
	wantErrorText(t, err, "cursor")
}

func TestAnEmptyReplaceWithNoColumnsStopsAnOlderOne(t *testing.T) {
	table := inferring(t, inMemory(t), "t", func(o *land.Options) { o.Mode = merge.Replace{AllowEmpty: true} })
	older := must(table.Begin(t.Context(), nil))
	must(0, older.AddAll(csvOf("id\n1\n")))
	must(table.Load(t.Context(), mapRows(), nil))
	if _, err := older.Commit(); !errors.Is(err, land.ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}
	must(table.Load(t.Context(), csvOf("id\n2\n"), nil))
}
