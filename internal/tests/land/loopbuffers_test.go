package land_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// heldBack gives no row until its source has ended, as a loop that looks up many at once may.
func heldBack[T any](rows iter.Seq2[T, error], keep func(T) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var held []T
		for row, err := range rows {
			if err != nil {
				yield(row, err)
				return
			}
			held = append(held, keep(row))
		}
		land.Rows(held...)(yield)
	}
}

func TestALoopThatHoldsRowsHidesNoDeleteFlag(t *testing.T) {
	const file = "id,v,is_gone\n1,2,true\n"
	p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes), readingBy(land.IgnoreUndeclared()))
	p.load("1|1|false").inserted(1)
	rows := p.table()
	p.ended(rows.Load(t.Context(), heldBack(rows.Bind(fileNamed("a.csv", file, nil)), slices.Clone), nil)).failed(land.ErrMissingField)

	type change struct {
		ID, V int64
		Gone  *bool
	}
	p.opts.Schema = nil
	structs := must(land.NewTable[change](p.warehouse, "t", p.opts))
	held := heldBack(structs.Bind(fileNamed("a.csv", file, nil)), func(c change) change { return c })
	p.ended(structs.Load(t.Context(), held, nil)).failed(land.ErrMissingField)
}

func TestALoopCanFillAColumnOfARowByTheTablesName(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,SalesRegion:string", upsert(), readingBy(land.SnakeCase()))
	p.load("1|1|EU").inserted(1)
	table := p.table()
	rows := heldBack[typemap.Row](table.Bind(fileNamed("a.csv", "id,v\n1,2\n", nil), "sales_region"), slices.Clone)
	p.ended(table.Load(t.Context(), rows, nil)).committed(merge.Counts{Updated: 1})
}

func TestALoopHidesNoRenameInALastBadRow(t *testing.T) {
	const file = `{"id":1,"v":2}` + "\n" + `{"id":"bad","v":2,"remark":"z"}`
	p := newPipeline(t, "id:int64,v:int64,note:string", upsert(), readingBy(land.IgnoreUndeclared()), budget(land.RejectBudget{Rows: 5}))
	p.load("1|1|kept").inserted(1)
	table := p.table()
	p.ended(table.Load(t.Context(), rowByRow(table.Bind(fileNamed("a.jsonl", file, nil))), nil)).failed(land.ErrMissingField)
}

func TestAnotherLoadsFailureIsNoBadRow(t *testing.T) {
	failure := newPipeline(t, "id:int64", merge.Append{}).load("x").err
	p := newPipeline(t, "id:int64", merge.Replace{}, budget(land.RejectBudget{Rows: 5}))
	p.load("1", "2").inserted(2)
	p.ended(p.table().Load(t.Context(), func(yield func(typemap.Row, error) bool) {
		lines("1")(yield)
		yield(nil, failure)
	}, nil)).failed(failure)
	p.wantRows("id", "1", "2")
}

func TestAnotherLoadsRecordsVouchForNoRename(t *testing.T) {
	table := must(land.NewTable[memo](inMemory(t), "t", land.Options{Mode: upsertByID(), Columns: []land.Rule{land.IgnoreUndeclared()}}))
	must(table.Load(t.Context(), land.Rows(memo{1, new("keep")}), nil))
	other := must(table.Begin(t.Context(), nil))
	defer other.Abort()
	for range table.Bind(csvOrJSON(`{"id":9,"note":"a","remark":"b"}`)) {
		renamed := table.Bind(csvOrJSON(`{"id":2,"note":"a"}` + "\n" + `{"id":1,"remark":"keep"}`))
		if _, err := table.Load(t.Context(), passingOn(renamed), nil); !errors.Is(err, land.ErrMissingField) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAFilledPatchIsUnsetUntilItsLoopSetsIt(t *testing.T) {
	type patched struct {
		ID   int64
		Note typemap.Patch[*string]
	}
	wh := inMemory(t)
	table := must(land.NewTable[patched](wh, "t", land.Options{Mode: upsertByID()}))
	must(table.Load(t.Context(), land.Rows(patched{1, typemap.Set(new("a"))}, patched{2, typemap.Set(new("b"))}), nil))
	must(table.Load(t.Context(), editing(table.Bind(csvOf("id\n1\n2\n"), "note"), func(row patched) (patched, bool, error) {
		if row.ID == 1 {
			row.Note = typemap.Set[*string](nil)
		}
		return row, true, nil
	}), nil))
	wantText(t, wh, "SELECT string_agg(id || note) FROM t", "2b")
}

func TestALoopThatHoldsRowsIntoTheNextFileOfItsBindClearsNothing(t *testing.T) {
	table := must(land.NewTable[memo](inMemory(t), "t", land.Options{Mode: upsertByID()}))
	must(table.Load(t.Context(), land.Rows(memo{1, new("keep")}), nil))
	files := func(yield func(typemap.Row, error) bool) {
		csvOf("id\n1\n")(yield)
		csvOf("id,note\n2,b\n")(yield)
	}
	_, err := table.Load(t.Context(), heldBack(table.Bind(files), func(row memo) memo { return row }), nil)
	if !errors.Is(err, land.ErrMissingField) {
		t.Errorf("got %v", err)
	}
}

func TestADeleteFlagThatIsRenamedAmidASourceLosesNoDelete(t *testing.T) {
	p := newPipeline(t, "id:int64,gone:bool", merge.Upsert{Key: []string{"id"}, HardDelete: "gone"})
	p.opts.Columns = []land.Rule{land.IgnoreUndeclared()}
	table := p.table()
	file := func() rowSource { return csvOrJSON(`{"id":1,"gone":false}` + "\n" + `{"id":1,"is_gone":true}`) }
	for _, rows := range []rowSource{file(), rowByRow(table.Bind(file()))} {
		p.ended(table.Load(t.Context(), rows, nil)).failed(land.ErrMissingField)
	}
	p.ended(table.Load(t.Context(), csvOrJSON(`{"id":1,"colour":"red"}`+"\n"+`{"id":2,"gone":false}`), nil)).inserted(2)
}

func TestASignalBetweenPushedRowsEndsNoSource(t *testing.T) {
	p := newPipeline(t, "id:int64,note:string", upsertByID())
	p.load("2|old").inserted(1)
	table := p.table()
	batch := must(table.Begin(t.Context(), nil))
	for row, err := range table.Bind(mapRows(map[string]any{"id": 1}, map[string]any{"id": 2, "note": "new"})) {
		p.must(errors.Join(err, batch.Add(row)))
		batch.Reached(watermark.Int(row[0].Int64()))
	}
	equal(p, "warnings", must(batch.Commit()).Warnings, nil)
}

func TestWhatFollowsARenamedFieldInALoopDoesNotHideIt(t *testing.T) {
	p := newPipeline(t, "id:int64,note:string", upsertByID(), budget(land.RejectBudget{Rows: 1}))
	p.opts.Columns = []land.Rule{land.IgnoreUndeclared()}
	p.load("1|keep").inserted(1)
	table, renamed := p.table(), csvOrJSON(`{"id":2,"note":"a"}`+"\n"+`{"id":1,"remark":"keep"}`)
	chain := func(first, second rowSource) rowSource {
		return func(yield func(typemap.Row, error) bool) {
			first(yield)
			second(yield)
		}
	}
	thenCSV := rowByRow(table.Bind(chain(renamed, csvOf("id,note\n3,c\n"))))
	thenBadRow := chain(rowByRow(table.Bind(renamed)), rowByRow(table.Bind(csvOf("id,note\nbad,c\n"))))
	for _, rows := range []rowSource{thenCSV, thenBadRow} {
		p.ended(table.Load(t.Context(), rows, nil)).failed(land.ErrMissingField)
	}
}

func TestAnInferredDeleteFlagThatIsRenamedAmidASourceLosesNoDelete(t *testing.T) {
	table := inferring(t, inMemory(t), "t", func(o *land.Options) { o.Mode = merge.Upsert{Key: []string{"id"}, HardDelete: "gone"} })
	must(0, loadLine(t, table, `{"id":1,"gone":false}`))
	wantErrorText(t, loadLine(t, table, `{"id":2,"gone":false}`+"\n"+`{"id":1,"is_gone":true}`), "marks the deletes")
}

func TestAStoppedBatchCountsItsBlankLines(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	table := appendOf(t, inMemory(t), "a", func(o *land.Options) { o.Checkpoint.Every = time.Hour })
	batch := must(table.Begin(ctx, nil))
	for row, err := range csvOf("page,n\n1,1\n,\n2,2\n") {
		must(0, batch.Add(must(row, err)))
	}
	batch.Reached(watermark.Int(2))
	cancel()
	if result, _ := batch.Commit(); result.Inserted != 2 || result.Blank != 1 {
		t.Errorf("got %+v and %d blank lines", result.Counts, result.Blank)
	}
}
