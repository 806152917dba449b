package land_test

import (
	"errors"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

type memo struct {
	ID   int64   `land:"id"`
	Note *string `land:"note"`
}

func passingOn[T any](rows iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for row, err := range rows {
			if !yield(row, err) {
				return
			}
		}
	}
}

func TestALoopOverStructsClearsNoColumnThatItsFileLacks(t *testing.T) {
	t.Parallel()
	wh := landtest.New(t, duckdb.InMemory)
	table := must(land.NewTable[memo](wh, "t", land.Options{Mode: merge.Upsert{Key: []string{"id"}}}))
	kept := memo{1, new("keep")}
	must(table.Load(t.Context(), land.Rows(kept), nil))
	file := &source.Options{Name: "a.csv"}

	if _, err := table.Load(t.Context(), passingOn(table.Read(strings.NewReader("id\n1\n"), file)), nil); !errors.Is(err, land.ErrMissingField) {
		t.Errorf("got %v", err)
	}
	must(table.Load(t.Context(), passingOn(table.Read(strings.NewReader("id\n2\n"), file, "note")), nil))
	landtest.WantRows(t, wh, "t", kept, memo{ID: 2})

	must(table.Load(t.Context(), passingOn(table.Read(strings.NewReader("id\n1\n"), file, "note")), nil))
	landtest.WantRows(t, wh, "t", memo{ID: 1}, memo{ID: 2})
}

func TestAPartIsNotBlamedForTheFileBeforeIt(t *testing.T) {
	t.Parallel()
	wh := landtest.New(t, duckdb.InMemory)
	table := must(land.NewTable[memo](wh, "t", land.Options{Mode: merge.Upsert{Key: []string{"id"}}}))
	must(table.Load(t.Context(), land.Rows(memo{1, new("old")}), nil))
	batch := must(table.Begin(t.Context(), &land.LoadOptions{Checkpoint: &land.Checkpoint{Rows: 1, Every: time.Hour}}))
	for i, text := range []string{"id\n2\n", "id,note\n1,\n"} {
		must(0, batch.AddAll(table.Read(strings.NewReader(text), &source.Options{Name: "a.csv"})))
		batch.Reached(watermark.Int(int64(i + 1)))
	}
	must(batch.Commit())
	landtest.WantRows(t, wh, "t", memo{ID: 1}, memo{ID: 2})
}

func TestARenamedFieldIsRememberedUntilItComesAgain(t *testing.T) {
	t.Parallel()
	type object = map[string]any
	for name, limits := range map[string]land.Checkpoint{"in two loads": {}, "in a stream": {Rows: 1, Every: time.Hour}} {
		t.Run(name, func(t *testing.T) {
			wh := landtest.New(t, duckdb.InMemory)
			table := must(land.NewTable[typemap.Row](wh, "t", land.Options{
				Mode: merge.Upsert{Key: []string{"id"}, Version: []string{"v"}}, Cursor: watermark.Cursor{Column: "v"},
				Infer: &land.Inference{}, Contract: typemap.Contract{AddColumns: true}, Checkpoint: limits,
			}))
			load := func(rows ...object) error {
				_, err := table.Load(t.Context(), source.Maps(land.Rows(rows...), nil), nil)
				return err
			}
			must(0, load(object{"id": 1, "v": 1, "note": "keep"}))
			added, changed := object{"id": 2, "v": 2, "remark": "new"}, object{"id": 1, "v": 3, "remark": "x"}
			if limits.Every == 0 {
				must(0, load(added))
			}
			for range 2 {
				if err := load(added, changed); !errors.Is(err, land.ErrMissingField) {
					t.Fatalf("got %v", err)
				}
			}
			must(0, load(object{"id": 2, "v": 3, "note": nil}))
			must(0, load(changed))
			landtest.WantRows(t, wh, "t", memo{ID: 1}, memo{ID: 2})
		})
	}
}

func TestALookAtAFileHidesNothingFromALoadUnderRules(t *testing.T) {
	t.Parallel()
	type row struct {
		ID     int64   `land:"id"`
		Secret *string `land:"secret"`
		Note   *string `land:"note"`
	}
	table := must(land.NewTable[row](landtest.New(t, duckdb.InMemory), "t", land.Options{
		Mode: merge.Upsert{Key: []string{"id"}}, Columns: []land.Rule{land.Drop("secret")},
	}))
	must(table.Load(t.Context(), land.Rows(row{ID: 1, Note: new("keep")}), nil))
	read := func() iter.Seq2[row, error] {
		return table.Read(strings.NewReader("id\n1\n"), &source.Options{Name: "a.csv"})
	}
	_ = lastError(read())
	if _, err := table.Load(t.Context(), read(), nil); !errors.Is(err, land.ErrMissingField) {
		t.Errorf("got %v", err)
	}
}

func TestALoopThatHoldsItsRowsBackClearsNoColumn(t *testing.T) {
	t.Parallel()
	table := must(land.NewTable[memo](landtest.New(t, duckdb.InMemory), "t", land.Options{Mode: merge.Upsert{Key: []string{"id"}}}))
	must(table.Load(t.Context(), land.Rows(memo{1, new("keep")}), nil))
	rows := table.Read(strings.NewReader("id\n1\n"), &source.Options{Name: "a.csv"})
	_, err := table.Load(t.Context(), heldBack(rows, func(row memo) memo { return row }), nil)
	if !errors.Is(err, land.ErrMissingField) {
		t.Errorf("got %v", err)
	}
}

func TestALoopOverObjectsJudgesThemTogether(t *testing.T) {
	t.Parallel()
	wh := landtest.New(t, duckdb.InMemory)
	table := must(land.NewTable[memo](wh, "t", land.Options{Mode: merge.Upsert{Key: []string{"id"}}, Columns: []land.Rule{land.IgnoreUndeclared()}}))
	must(table.Load(t.Context(), land.Rows(memo{1, new("old")}), nil))
	load := func(objects ...map[string]any) error {
		_, err := table.Load(t.Context(), passingOn(table.Bind(source.Maps(land.Rows(objects...), nil))), nil)
		return err
	}
	if err := load(map[string]any{"id": 1, "other": 1}); !errors.Is(err, land.ErrMissingField) {
		t.Errorf("got %v", err)
	}
	must(0, load(map[string]any{"id": 2, "note": "new", "other": 1}, map[string]any{"id": 1, "other": 1}))
	landtest.WantRows(t, wh, "t", memo{ID: 1}, memo{2, new("new")})
}

func TestLeavingOutFlattenClearsNothing(t *testing.T) {
	wh := inMemory(t)
	growing := func(o *land.Options) { o.Contract.AddColumns = true }
	if err := loadLine(t, guessing(wh, growing, func(o *land.Options) { o.Infer.Flatten = true }), `{"id":1,"ship":{"city":"Paris"}}`); err != nil {
		t.Fatal(err)
	}
	if err := loadLine(t, guessing(wh, growing), `{"id":1,"ship":{"city":"Paris"}}`); !errors.Is(err, land.ErrMissingField) {
		t.Errorf("got %v, want a missing field", err)
	}
}

func TestACorrectionClearsNoValueThatItsFileHadUnderAnotherName(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,amount:int64!,note:string", upsert(), budget(land.RejectBudget{Rows: 9}), readingBy(land.IgnoreUndeclared()))
	p.load("1|1|5|call back").inserted(1)
	p.must(p.syncFile("a.csv", "id,v,amount,remark\n1,2,,call back\n2,2,5,new\n").err)
	rejects := storedRejects(t, p.admin())
	rejects[0].Source = strings.Replace(rejects[0].Source, `"amount":null`, `"amount":"6"`, 1)
	p.wantMention(p.ended(p.admin().Correct(t.Context(), rejects, fileNamed("a.jsonl", rejects[0].Source, nil))).err, "note", "null")
}

func TestAFlattenedStructThatLacksAMemberClearsNothing(t *testing.T) {
	type ship struct{ City, Zip *string }
	type order[S any] struct {
		ID   int64
		Ship S
	}
	table := guessing(inMemory(t), func(o *land.Options) { o.Infer.Flatten = true })
	must(table.Load(t.Context(), parquetOf(order[ship]{1, ship{new("Oslo"), new("K1A")}}), nil))
	if _, err := table.Load(t.Context(), parquetOf(order[struct{ City string }]{ID: 1}), nil); !errors.Is(err, land.ErrMissingField) {
		t.Errorf("got %v, want a missing field", err)
	}
	must(table.Load(t.Context(), parquetOf(order[ship]{1, ship{City: new("Oslo")}}), nil))
}
