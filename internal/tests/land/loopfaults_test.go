package land_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestALoopThatGathersAFileLandsItAllOrFails(t *testing.T) {
	gathered := func(text string) rowSource {
		return func(yield func(typemap.Row, error) bool) {
			var page []typemap.Row
			for row, err := range csvOf(text) {
				if err != nil {
					yield(nil, err)
					return
				}
				page = append(page, row)
			}
			land.Rows(page...)(yield)
		}
	}
	for _, infer := range []*land.Inference{nil, {}} {
		opts := land.Options{Mode: merge.Append{}, Infer: infer, Schema: must(typemap.ParseSchema("id:int64,qty:int64"))}
		table := must(land.NewTable[typemap.Row](inMemory(t), "t", opts))
		if res := must(table.Load(t.Context(), gathered("id,qty\n1,1\n2,2\n"), nil)); res.Inserted != 2 {
			t.Errorf("got %+v", res.Counts)
		}
		for _, text := range []string{"id,qty\n", "1,1\n2,2\n"} {
			if res, err := table.Load(t.Context(), gathered(text), nil); err == nil {
				t.Errorf("%q gave %+v", text, res.Counts)
			}
		}
	}
}

func TestBoundRowsHaveTheKindsOfTheTablesSchema(t *testing.T) {
	type line struct {
		ID    int64   `parquet:"id"`
		Price float64 `parquet:"price"`
	}
	id, price := arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int64}, arrow.Field{Name: "price", Type: arrow.PrimitiveTypes.Float64}
	wh := inMemory(t)
	for i, file := range []rowSource{
		csvOf("id,price\n1,-1.125\n2,1e-40\n"),
		parquetOf(line{1, -1.125}, line{2, 1e-40}),
		arrowOfJSON(`[{"id":1,"price":-1.125},{"id":2,"price":1e-40}]`, id, price),
		land.Rows(
			typemap.Row{typemap.StringValue("1"), typemap.Float64Value(-1.125)},
			typemap.Row{typemap.StringValue("x"), typemap.Float64Value(1)},
		),
	} {
		name := fmt.Sprint("t", i)
		table := keyedByID[typemap.Row](wh, name, "id:int64,price:decimal(9,2)", land.Round("price", 2))
		res := must(table.Load(t.Context(), editing(table.Bind(file), func(row typemap.Row) (typemap.Row, bool, error) {
			return typemap.Row{typemap.Int64Value(row[0].Int64()), typemap.DecimalValue(row[1].Decimal().Abs())}, true, nil
		}), nil))
		if len(res.Rejects) != 1 {
			t.Errorf("source %d gave %+v", i, res.Counts)
		}
		wantTableText(t, wh, name, "id, price", "1 1.13")
	}
}

func TestABadRowThatALoopReordersInPlaceStaysSo(t *testing.T) {
	table := keyedByID[typemap.Row](inMemory(t), "t", "id:int64,shop:int64,qty:int64")
	res := must(table.Load(t.Context(), func(yield func(typemap.Row, error) bool) {
		for row, err := range csvWithSchema("7,42,x\n", "shop:int64,id:int64,qty:int64", true) {
			if bad, ok := errors.AsType[*typemap.RowError](err); ok {
				bad.Values[0], bad.Values[1] = bad.Values[1], bad.Values[0]
			}
			if !yield(row, err) {
				return
			}
		}
	}, nil))
	if len(res.Rejects) != 1 || res.Rejects[0].Key != `id="42"` {
		t.Errorf("got %+v", res.Rejects)
	}
}

func TestAStructNeitherLosesNorInventsANullMember(t *testing.T) {
	type change struct {
		ID  int64
		Set struct {
			Name *string `json:"name"`
		} `land:"set_to"`
	}
	table := keyedByID[change](inMemory(t), "t", "")
	const text = `[{"id":1,"set_to":{"name":null}}, {"id":2,"set_to":{"name":"Ann","fax":null}}, {"id":3,"set_to":{}}]`
	res := must(table.Load(t.Context(), table.Bind(fileNamed("a.json", text, nil)), nil))
	if res.Inserted != 1 || len(res.Rejects) != 2 {
		t.Fatalf("got %+v", res.Counts)
	}
	wantErrorText(t, res.Rejects[0].Err, "json.RawMessage")
}

func TestAStreamThatReadsByRecordsTakesAFileWithOnlyAHeader(t *testing.T) {
	table := appendOf(t, inMemory(t), "t", func(o *land.Options) {
		infers(o)
		o.Cursor.Column, o.Checkpoint = "page", land.Checkpoint{Rows: 1, Every: time.Hour}
	})
	must(table.Load(t.Context(), csvOf("page,n\n1,1\n"), nil))
	if res := must(table.Load(t.Context(), csvOf("page,n\n"), nil)); res.Read != 0 {
		t.Errorf("got %+v", res.Counts)
	}
}
