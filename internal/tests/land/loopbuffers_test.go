package land_test

import (
	"iter"
	"slices"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// heldBack gives no row until its source has ended, as a loop that looks up many at once may.
func heldBack[T any](t *testing.T, rows iter.Seq2[T, error], keep func(T) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var held []T
		for row, err := range rows {
			if err != nil {
				t.Error(err)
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
	p.ended(rows.Load(t.Context(), heldBack(t, rows.Bind(fileNamed("a.csv", file, nil)), slices.Clone), nil)).failed(land.ErrMissingField)

	type change struct {
		ID, V int64
		Gone  *bool
	}
	p.opts.Schema = nil
	structs := must(land.NewTable[change](p.warehouse, "t", p.opts))
	held := heldBack(t, structs.Bind(fileNamed("a.csv", file, nil)), func(c change) change { return c })
	p.ended(structs.Load(t.Context(), held, nil)).failed(land.ErrMissingField)
}

func TestALoopCanFillAColumnOfARowByTheTablesName(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,SalesRegion:string", upsert(), readingBy(land.SnakeCase()))
	p.load("1|1|EU").inserted(1)
	table := p.table()
	rows := heldBack[typemap.Row](t, table.Bind(fileNamed("a.csv", "id,v\n1,2\n", nil), "sales_region"), slices.Clone)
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
