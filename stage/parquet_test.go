package stage_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// extremes stages the lowest, zero and highest value of each type, and NULL, over many rows.
func extremes(t *testing.T, store stage.Store) (*stage.Manifest, []typemap.Row) {
	t.Helper()
	nines := func(n int) string { return strings.Repeat("9", n) }
	columns := [][4]string{
		{"z:bool", "true", "false", "true"},
		{"y:int64", "-9223372036854775808", "0", "9223372036854775807"},
		{"x:float64", "-Inf", "-0", "NaN"},
		{"d9:decimal(9,2)", "-9999999.99", "0", "9999999.99"},
		{"d18:decimal(18,0)", "-" + nines(18), "0", nines(18)},
		{"d38:decimal(38,0)", "-1", "0", "1e37"},
		{"d76:decimal(76,38)", "-" + nines(38) + "." + nines(38), "0", nines(38) + "." + nines(38)},
		{"s:string", `\N`, "", "é\x00😀"},
		{"b:bytes", "AP8=", "", "/w=="},
		{"date:date", "0001-01-01", "1970-01-01", "9999-12-31"},
		{"time:time", "00:00:00.000001", "00:00:00", "23:59:59.999999"},
		{"wall:datetime", "0001-01-01T00:00:00", "1970-01-01T00:00:00", "9999-12-31T23:59:59.999999"},
		{"at:timestamp", "1969-12-31T23:59:59.999999Z", "1970-01-01T00:00:00Z", "2031-05-06T07:08:09.123456Z"},
		{"j:json", "null", "0", `{"a": [1.50]}`},
	}
	var schema typemap.Schema
	for _, c := range columns {
		schema = append(schema, must(typemap.ParseSchema(c[0]))...)
	}
	w := must(stage.NewWriter(t.Context(), store, stage.Options{Table: "t", Schema: schema}))
	var rows []typemap.Row
	for n := range 10_000 {
		row := make(typemap.Row, len(schema))
		for i, c := range columns {
			if pick := (n + i) % 4; pick > 0 {
				row[i] = must(schema[i].Type.Parse(c[pick]))
			}
		}
		if err := w.Write(row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return must(w.Finish(nil)), rows
}

func readAll(t *testing.T, store stage.Store, m *stage.Manifest) (rows []typemap.Row) {
	for _, part := range m.Parts {
		for row, err := range part.Read(must(store.Get(t.Context(), part.Name)), m.Schema) {
			rows = append(rows, must(row, err))
		}
	}
	return rows
}

func TestEveryTypeReadsBack(t *testing.T) {
	store := new(stage.Memory)
	m, want := extremes(t, store)
	if diff := cmp.Diff(want, readAll(t, store, m)); diff != "" {
		t.Error(diff)
	}
}

func TestLayoutIsTheOneBothCloudsRead(t *testing.T) {
	store := new(stage.Memory)
	m, _ := extremes(t, store)
	data := must(store.Get(t.Context(), m.Parts[0].Name))
	file := must(parquet.OpenFile(bytes.NewReader(data), int64(len(data))))
	const want = `message landfall {
	optional boolean z;
	optional int64 y;
	optional double x;
	optional int32 d9 (DECIMAL(9,2));
	optional int64 d18 (DECIMAL(18,0));
	optional fixed_len_byte_array(16) d38 (DECIMAL(38,0));
	optional fixed_len_byte_array(32) d76 (DECIMAL(76,38));
	optional binary s (STRING);
	optional binary b;
	optional int32 date (DATE);
	optional int64 time (TIME(isAdjustedToUTC=false,unit=MICROS));
	optional int64 wall (TIMESTAMP(isAdjustedToUTC=false,unit=MICROS));
	optional int64 at (TIMESTAMP(isAdjustedToUTC=true,unit=MICROS));
	optional binary j (STRING);
}`
	if diff := cmp.Diff(want, strings.Replace(file.Schema().String(), " (INT(64,true))", "", 1)); diff != "" {
		t.Error(diff)
	}
	for i, column := range file.Metadata().RowGroups[0].Columns {
		meta := column.MetaData
		for _, pages := range meta.EncodingStats {
			plain := pages.Encoding == format.Plain || pages.Encoding == format.RLEDictionary
			if !plain || pages.PageType == format.DataPageV2 || meta.Codec != format.Snappy {
				t.Errorf("%v has %v pages in %v and %v", meta.PathInSchema, pages.PageType, pages.Encoding, meta.Codec)
			}
		}
		// A reader that trusts the page index would skip rows if it held made-up bounds.
		if m.Schema[i].Name == "s" && column.ColumnIndexOffset != 0 {
			if high := file.ColumnIndexes()[i].MaxValues[0]; string(high) < "é" {
				t.Errorf("the page index says that no string is above %q", high)
			}
		}
	}
}

func TestBadRowIsLeftOutWhole(t *testing.T) {
	store := new(stage.Memory)
	w := must(stage.NewWriter(t.Context(), store, stage.Options{Table: "t", Schema: must(typemap.ParseSchema("a:int64,b:string(2)!"))}))
	row := func(a int64, b string) typemap.Row { return typemap.Row{typemap.Int64Value(a), typemap.StringValue(b)} }
	for _, bad := range []typemap.Row{row(1, "long"), {typemap.Int64Value(2), {}}, {}} {
		if _, ok := errors.AsType[*typemap.RowError](w.Write(bad)); !ok {
			t.Errorf("%v was taken", bad)
		}
	}
	if err := w.Write(row(3, "ok")); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]typemap.Row{row(3, "ok")}, readAll(t, store, must(w.Finish(nil)))); diff != "" {
		t.Error(diff)
	}
}
