package source_test

import (
	"bytes"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

// Only Snowflake keeps a string's length, so this asks inference itself.
func TestALateLongParquetStringWidensASizedColumn(t *testing.T) {
	type line struct {
		Code string `parquet:"code"`
	}
	for last, want := range map[string]string{"abc": "string(3)", "abcd": "string"} {
		var file bytes.Buffer
		must(0, parquet.Write(&file, []line{{"a"}, {"ab"}, {last}}))
		batch := infer.NewBatch(infer.Table{
			Dialect: typemap.Snowflake, Contract: typemap.Contract{Widen: true}, Stored: must(typemap.ParseSchema("code:string(3)")),
		})
		t.Cleanup(batch.Close)
		first := rowfeed.Surveyor[typemap.Row]{Batch: func() *infer.Batch { return batch }}
		must(0, first.ReadAll(t.Context(), source.Read(&file, nil, &source.Options{Format: source.Parquet})))
		if got := must(batch.Resolve()).Schema[0].Type.String(); got != want {
			t.Errorf("with %q the column is %s, want %s", last, got, want)
		}
	}
}
