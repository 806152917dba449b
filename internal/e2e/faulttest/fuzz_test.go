package faulttest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

const everyType = "a:bool,b:int64,c:float64,d:decimal(12,2),e:decimal(50,20),f:string(5),g:bytes,h:date,i:time,j:datetime,k:timestamp,l:json"

func FuzzSchema(f *testing.F) {
	f.Add(everyType)
	f.Fuzz(func(t *testing.T, text string) {
		schema, err := typemap.ParseSchema(text)
		var again typemap.Schema
		if err == nil && (json.Unmarshal(must(json.Marshal(schema)), &again) != nil || !slices.Equal(schema, again)) {
			t.Errorf("%v came back from a manifest as %v", schema, again)
		}
	})
}

func FuzzValue(f *testing.F) {
	for _, text := range []string{"true", "-62.0", "1e3", "0.10", "2024-02-29", "12:00:00.5", "2024-01-01 00:00:00+05:30", `{"a":[1]}`} {
		f.Add(text)
	}
	schema := must(typemap.ParseSchema(everyType))
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range schema {
			v, err := c.Type.Parse(text)
			if err != nil {
				continue
			}
			if again, err := c.Type.Parse(v.String()); err != nil || again.String() != v.String() {
				t.Errorf("%s: %q is %s, which reads back as %s: %v", c.Type, text, v, again, err)
			}
			// The decimal library reads any number that we do, and must agree.
			if v.Kind() == typemap.Decimal || v.Kind() == typemap.Int64 {
				if want := must(decimal.NewFromString(text)); want.IsZero() != v.Decimal().IsZero() || !want.IsZero() && !want.Equal(v.Decimal()) {
					t.Errorf("%s: %q became %s", c.Type, text, v)
				}
			}
		}
	})
}

func FuzzMark(f *testing.F) {
	f.Add("time:2026-01-02T15:04:05.000000007Z")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, _ := watermark.Parse(text) // zero if it is none
		for _, mark := range []watermark.Mark{parsed, watermark.Token(text)} {
			stored, err := mark.MarshalText()
			if again, _ := watermark.Parse(string(stored)); err == nil && again != mark {
				t.Errorf("%s came back as %s", mark, again)
			}
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(`{"format":1,"table":"t","load_id":"a","attempt":"b","schema":[{"name":"n","type":"int64"}],"rows":1,
		"parts":[{"name":"t/load_id=a/b/part-00000.parquet","rows":1}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		store := new(stage.Memory)
		for _, name := range []string{"t/load_id=a/b/manifest.json", "t/load_id=a/b/part-00000.parquet", "other"} {
			must(0, store.Put(t.Context(), name, data))
		}
		if m, err := stage.Find(t.Context(), store, "t", "a"); err == nil {
			must(0, m.Remove(t.Context(), store))
			if left := must(store.List(t.Context(), "")); left[0].Name != "other" {
				t.Errorf("the manifest reached outside its folder: %+v", m)
			}
		}
	})
}

func FuzzFiles(f *testing.F) {
	f.Add([]byte("b,f\n1,\"x\"\n"))
	f.Add([]byte(`{"b":1,"l":[]}` + "\n" + `{"f":"\u00e9"}`))
	schema := must(typemap.ParseSchema(everyType))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range []source.Format{source.CSV, source.JSON, source.Parquet} {
			for row, err := range source.Read(bytes.NewReader(data), schema, &source.Options{Format: format}) {
				for i := 0; err == nil && i < len(schema); i++ {
					if _, err := schema[i].Type.Fit(row[i]); err != nil {
						t.Errorf("%s gave a value that does not fit: %v", format, err)
					}
				}
			}
		}
	})
}

// DuckDB reads our quoting itself. The clouds share Go's backslash escapes, and Snowflake
// quotes names as DuckDB does.
func FuzzQuoting(f *testing.F) {
	f.Add("it's \\ \"a\" `b` \x00\n")
	wh := must(duckdb.Open(f.Context(), "", nil))
	f.Cleanup(func() { must(0, wh.Close()) })
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		duck, name := sqltext.Syntax{Dialect: typemap.DuckDB}, "n"+strings.ReplaceAll(text, "\x00", "")
		var value, column string
		query := "SELECT v, c FROM (SELECT " + duck.String(text) + " AS v), (SELECT column_name AS c FROM (DESCRIBE SELECT 1 AS " + duck.Ident(name) + "))"
		if err := wh.DB().QueryRow(query).Scan(&value, &column); err != nil || value != text || column != name {
			t.Errorf("DuckDB read %q and %q: %v", value, column, err)
		}
		cloud := sqltext.Syntax{Dialect: typemap.BigQuery}
		for _, quoted := range []string{cloud.String(text), cloud.Ident(text), sqltext.Syntax{Dialect: typemap.Snowflake}.String(text)} {
			if got := unescape(quoted); got != text {
				t.Errorf("%s reads as %q", quoted, got)
			}
		}
	})
}

// unescape reads up to the first closing quote.
func unescape(quoted string) (text string) {
	for rest := quoted[1:]; rest[0] != quoted[0]; {
		if rest[0] == '\\' && rest[1] == quoted[0] {
			text, rest = text+quoted[:1], rest[2:]
			continue
		}
		r, _, tail, err := strconv.UnquoteChar(rest, 0)
		text, rest = text+string(must(r, err)), tail
	}
	return text
}
