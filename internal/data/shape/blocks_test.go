package shape_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Row hashes are stored, so the two ways must never differ.
func TestPlainRowsAreStagedAsSingleOnesAre(t *testing.T) {
	schema := must(typemap.ParseSchema("id:string,at:timestamp,seen:datetime,amount:decimal(9,2),wide:decimal(38,4),blob:bytes,doc:json,ratio:float64"))
	for _, spec := range []merge.Spec{
		{Mode: merge.Append{}, Cursor: "at", Partition: merge.Partition{Column: "seen", Unit: merge.Hour}},
		{Mode: merge.Upsert{Key: []string{"id"}}, Partition: merge.ByDay("seen")},
	} {
		spec.Dialect, spec.Target, spec.Schema = typemap.DuckDB, merge.Name{Table: "t"}, schema
		builder, random := must(loadsql.New(spec)), rand.New(rand.NewPCG(1, 2))
		single, plain := builder.NewStager(), builder.NewStager()
		want, got := block.New(builder.StagingSchema(), ""), block.New(builder.StagingSchema(), "")
		for position := int64(1); position <= 500; position++ {
			instant := func() time.Time { return time.Unix(0, random.Int64N(2e15)-1e15) }
			amount := typemap.DecimalValue(decimal.New(random.Int64N(2000)-1000, -random.Int32N(3)))
			row := typemap.Row{
				typemap.StringValue(fmt.Sprint(random.IntN(999))), typemap.TimestampValue(instant()), block.InstantValue(typemap.DateTime, instant()),
				amount, amount, typemap.BytesValue([]byte{0xff}), typemap.StringValue(`{"a": 1.0}`), typemap.Float64Value(random.NormFloat64()),
			}
			row[2+random.IntN(6)] = typemap.Value{}
			slot := got.Slot()
			for i, v := range row {
				must(0, got.Vectors[i].Set(slot, v))
			}
			if got.Len++; position%100 == 0 {
				must(0, plain.CountPlain(got, got.Len-100, position-99))
			}
			shaped := must(single.Shape(row, position))
			must(0, want.Add(shaped))
			must(0, single.Count(shaped))
		}
		if got.Complete != nil {
			got.Complete(got)
		}
		for i := range want.Len {
			if fmt.Sprint(got.Row(nil, i)) != fmt.Sprint(want.Row(nil, i)) {
				t.Fatalf("got %v, want %v", got.Row(nil, i), want.Row(nil, i))
			}
		}
		if got, want := string(must(json.Marshal(must(plain.Summary())))), string(must(json.Marshal(must(single.Summary())))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
