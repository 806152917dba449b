package land_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func inferring(t *testing.T, wh *duckdb.Warehouse, name string, edit func(*land.Options)) *land.Table[typemap.Row] {
	t.Helper()
	opts := land.Options{Mode: merge.Append{}, Infer: new(land.Inference), Contract: typemap.Contract{AddColumns: true, Widen: true}}
	if edit != nil {
		edit(&opts)
	}
	return must(land.NewTable[typemap.Row](wh, name, opts))
}

func fileNamed(name, content string, opts *source.Options) iter.Seq2[typemap.Row, error] {
	return source.File(fstest.MapFS{name: {Data: []byte(content), ModTime: time.Unix(1, 0)}}, name, nil, opts)
}

// generatedValue is JSON text. The kinds are those that inference could confuse.
func generatedValue(random *rand.Rand, kind int) string {
	digits := func(n int) string {
		text := fmt.Sprint(1 + random.IntN(9))
		for range random.IntN(n) {
			text += fmt.Sprint(random.IntN(10))
		}
		return text
	}
	return []string{
		digits(18), "-" + digits(45), digits(3) + "." + digits(6), digits(24) + ".0" + digits(24), fmt.Sprint(random.NormFloat64() * 1e-25),
		`"0` + digits(5) + `"`, `"+` + digits(9) + `"`, `"` + digits(3) + `E3"`, "true", "false", `"2026-02-28"`, `"2026-02-30"`, `"03/04/2026"`,
		`"2026-01-02T03:04:05.123456+05:30"`, `"2026-01-02 03:04:05"`, `"23:59:58"`, `"a, \"b\"\né"`, `{"a":[1,2.50]}`, `"NaN"`,
	}[kind]
}

// readsBackEqual compares a source's text with the warehouse's, as the column's type has them.
func readsBackEqual(kind typemap.Kind, given, stored string) bool {
	switch t := (typemap.Type{Kind: kind}); kind {
	case typemap.Int64, typemap.Decimal, typemap.Float64:
		isCode := strings.HasPrefix(given, "+") || len(given) > 1 && given[0] == '0' && given[1] != '.' || strings.Contains(given, "E")
		return !isCode && decimal.RequireFromString(given).Equal(decimal.RequireFromString(stored))
	case typemap.Timestamp:
		return must(t.Parse(given)) == must(t.Parse(stored))
	}
	return given == stored
}

func TestEveryInferredValueReadsBackEqual(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const columns, kinds, rowsPerFile = 12, 19, 6
	wh := inMemory(t)
	must(wh.DB().Exec("SET GLOBAL TimeZone = 'UTC'"))
	for seed := range uint64(24) {
		random, name, asCSV := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("t", seed), seed%2 == 0
		table := inferring(t, wh, name, func(o *land.Options) { o.Rejects.Fraction = 1 })
		var given [][]string
		var last land.Result
		var landed int64
		usual := random.Perm(kinds)
		for file := range 2 {
			var lines, cells bytes.Buffer
			w := csv.NewWriter(&cells)
			must(0, w.Write(strings.Fields("id c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11")))
			for range rowsPerFile {
				record := []string{fmt.Sprint(len(given))}
				fmt.Fprintf(&lines, `{"id":%d`, len(given))
				for c := range columns {
					raw := generatedValue(random, usual[c])
					if n := random.IntN(20); n == 0 {
						raw = generatedValue(random, random.IntN(kinds))
					} else if n < 3 {
						raw = "null"
					}
					fmt.Fprintf(&lines, `,"c%d":%s`, c, raw)
					if record = append(record, raw); raw[0] == '"' || raw == "null" {
						record[c+1] = ""
						must(0, json.Unmarshal([]byte(raw), &record[c+1]))
					}
				}
				lines.WriteString("}\n")
				given = append(given, record)
				must(0, w.Write(record))
			}
			w.Flush()
			last = must(table.Load(t.Context(), map[bool]iter.Seq2[typemap.Row, error]{
				true: fileNamed("a.csv", cells.String(), nil), false: fileNamed("a.jsonl", lines.String(), nil),
			}[asCSV], nil))
			if landed += last.Inserted; last.Inserted+last.Rejected != rowsPerFile || file == 0 && last.Rejected > 0 {
				t.Fatalf("seed %d, file %d: %+v, %v", seed, file, last.Counts, last.Rejects)
			}
		}
		for _, c := range last.Schema[1:] {
			var at int
			must(fmt.Sscanf(c.Name, "c%d", &at))
			value := c.Name + "::VARCHAR"
			if c.Type.Kind == typemap.JSON {
				value = fmt.Sprintf("if(json_type(%s) = 'VARCHAR', %[1]s->>'$', %[1]s::VARCHAR)", c.Name)
			}
			var stored map[int]*string
			must(0, json.Unmarshal([]byte(queryText(t, wh, fmt.Sprintf("SELECT json_group_object(id, %s)::VARCHAR FROM %s", value, name))), &stored))
			for id, text := range stored {
				if want := given[id][at+1]; int64(len(stored)) != landed || (text == nil) != (want == "") || text != nil && !readsBackEqual(c.Type.Kind, want, *text) {
					t.Fatalf("seed %d: %q in %s %s reads back as %v", seed, want, c.Name, c.Type, queryText(t, wh, fmt.Sprintf("SELECT %s FROM %s WHERE id = %d", value, name, id)))
				}
			}
		}
	}
}

func TestInferredSchemas(t *testing.T) {
	type line struct {
		N float64 `parquet:"n"`
	}
	var typed bytes.Buffer
	must(0, parquet.Write(&typed, []struct {
		ID    int32   `parquet:"id"`
		Zip   string  `parquet:"zip"`
		None  *string `parquet:"none"`
		Ship  line    `parquet:"ship"`
		Lines []line  `parquet:"lines,list"`
	}{{ID: 1, Zip: "501", Lines: []line{{1}}}}))
	late := "n,text\n" + strings.Repeat("1,2\n", 200_000) + "0.5,x\n"
	nested := land.Options{Infer: &land.Inference{Flatten: true, Lists: typemap.Table}}
	for name, c := range map[string]struct {
		rows iter.Seq2[typemap.Row, error]
		opts land.Options
		want string
	}{
		"the last row decides": {rows: fileNamed("a.csv", late, nil), want: "n:decimal(38,18),text:string"},
		"order first seen":     {rows: fileNamed("a.jsonl", "{\"b\":null}\n{\"c\":1,\"a\":1}\n{\"B\":[]}", nil), want: "b:json,c:int64,a:int64"},
		"marks and layouts":    {rows: fileNamed("a.csv", "n;d;s\n1.234,5;03/04/2026;1.5", &source.Options{DecimalMark: ',', GroupMark: '.', DateLayout: "02/01/2006"}), want: "n:decimal(38,18),d:date,s:string"},
		"declared beside":      {rows: fileNamed("a.csv", "Report\n\nid;zip\n1;501", nil), opts: land.Options{Schema: must(typemap.ParseSchema("zip:string(5)"))}, want: "id:int64,zip:string(5)"},
		"parquet":              {rows: fileNamed("a.parquet", typed.String(), nil), want: "id:int64,zip:string,ship:json,lines:json"},
		"parquet, nested":      {rows: fileNamed("a.parquet", typed.String(), nil), opts: nested, want: "id:int64,zip:string,ship__n:float64,lines:table<struct<n:float64>>"},
		"maps": {
			rows: source.Maps(land.Rows(map[string]any{"at": time.Now().Truncate(time.Microsecond), "m": json.Number("7"), "n": 2.0, "price": decimal.New(150, -2), "tags": []string{"a"}}), nil),
			opts: nested, want: "at:timestamp,m:int64,n:int64,price:decimal(38,18),tags:table<string>",
		},
		"a collision":        {rows: fileNamed("a.csv", "Unit Price,unitPrice\n1,2", nil), opts: land.Options{Columns: []land.Rule{land.SnakeCase()}}, want: `"Unit Price" and "unitPrice"`},
		"keyed by ID":        {rows: fileNamed("a.jsonl", `{"by":{"1":1,"2":2,"3":3}}`, nil), opts: land.Options{Infer: &land.Inference{Flatten: true, MaxColumns: 2}}, want: "limit of 2"},
		"a title or not":     {rows: fileNamed("a.csv", "name\nSmith; John\n", nil), want: "SkipLines"},
		"no header":          {rows: fileNamed("a.csv", "1,Ann\n2,Bob\n", nil), want: "looks like a row"},
		"a version as text":  {rows: fileNamed("a.csv", "id,v\n1,03/04/2026", nil), opts: land.Options{Mode: upsert()}, want: "orders the rows"},
		"a missed hash":      {rows: fileNamed("a.csv", "id,E-mail\n1,a", nil), opts: land.Options{Mode: keyedAppend("id"), Columns: []land.Rule{land.Hash("email", []byte("k"))}}, want: "would land in clear"},
		"a rule inside JSON": {rows: fileNamed("a.jsonl", `{"user":{"ssn":1}}`, nil), opts: land.Options{Columns: []land.Rule{land.Drop("user.ssn")}}, want: "no rule reaches"},
		"a loop between":     {rows: rowByRow(fileNamed("a.csv", "id\n1", nil)), want: "id:int64"},
	} {
		t.Run(name, func(t *testing.T) {
			schema, err := land.InferSchema(t.Context(), c.rows, c.opts)
			if err != nil {
				if !strings.Contains(err.Error(), c.want) || strings.Contains(c.want, ":") {
					t.Fatalf("got %v, want %s", err, c.want)
				}
				return
			}
			if got := must(schema.Text()); got != c.want {
				t.Fatalf("got %s, want %s", got, c.want)
			}
			table := inferring(t, inMemory(t), "t", func(o *land.Options) {
				if o.Schema = c.opts.Schema; c.opts.Infer != nil { // children need a key
					first, _, _ := strings.Cut(c.want, ":")
					o.Infer, o.Mode = c.opts.Infer, keyedAppend(first)
				}
			})
			if res := must(table.Load(t.Context(), c.rows, nil)); res.Inserted != res.Read || must(res.Schema.Text()) != c.want {
				t.Errorf("a load gave %+v, with %v", res.Counts, res.Schema)
			}
		})
	}
}

func TestMapsKeepTheirMarksAndBadRowsThroughInference(t *testing.T) {
	table := inferring(t, inMemory(t), "t", func(o *land.Options) { o.Rejects.Rows, o.Checkpoint.Rows = 1, 1 })
	res := must(table.Sync(t.Context(), func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
		return source.Maps(func(yield func(map[string]any, error) bool) {
			_ = yield(map[string]any{"n": 1}, nil) && yield(nil, watermark.Reached{Mark: watermark.Int(1)}) &&
				yield(nil, &typemap.RowError{Source: "x", Err: errors.New("unreadable")}) &&
				yield(map[string]any{"n": 0.5}, nil) && yield(nil, watermark.Reached{Mark: watermark.Int(2)})
		}, nil)
	}, nil))
	if res.Inserted != 2 || res.Watermark != watermark.Int(2) || len(res.Rejects) != 1 || res.Rejects[0].Source != "x" {
		t.Errorf("got %+v up to %s, and %v", res.Counts, res.Watermark, res.Rejects)
	}
	if _, err := inferring(t, inMemory(t), "t", nil).Load(t.Context(), fileNamed("a.jsonl", "{broken\n", nil), nil); err == nil {
		t.Error("a file of only bad rows passed for an empty one")
	}
}

func TestInferenceTellsRowsApart(t *testing.T) {
	wh := inMemory(t)
	seeded := inferring(t, wh, "seeded", func(o *land.Options) { o.Cursor.Column, o.Checkpoint.Rows = "seq", 1 })
	res := must(seeded.Seed(t.Context(), land.SeedSource[typemap.Row]{Ranges: func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
		return func(yield func(typemap.Row, error) bool) {
			for i := range int64(3) {
				fileNamed("a.csv", "seq,note\n1,x", nil)(yield)
				yield(nil, watermark.Reached{Mark: watermark.Int(i + 1)})
			}
		}
	}}))
	if res.Inserted != 3 {
		t.Errorf("identical rows of a seed gave %+v", res.Counts)
	}
	for name, c := range map[string]struct {
		edit  func(*land.Options)
		files []string
	}{
		"waited":    {func(o *land.Options) { o.Cursor.Column = "day" }, []string{"day,coupon\n2026-01-01,", "day,coupon\n2026-01-01,SAVE10\n2026-01-01,"}},
		"fractions": {func(o *land.Options) { o.Mode = keyedAppend("id") }, []string{"id\n1.1", "id\n1.10"}},
	} {
		for _, file := range c.files {
			must(inferring(t, wh, name, c.edit).Load(t.Context(), fileNamed("a.csv", file, nil), nil))
		}
		if got := queryText(t, wh, "SELECT count(*)::VARCHAR FROM "+name); got != "2" {
			t.Errorf("%s has %s rows, want 2", name, got)
		}
	}
}

func TestOptionsCanNameAColumnThatTheBatchBrings(t *testing.T) {
	wh := inMemory(t)
	for i, file := range []string{"id,a\n1,1", "id,a,b\n1,2,3"} {
		table := inferring(t, wh, "t", func(o *land.Options) { o.Mode = merge.Upsert{Key: []string{"id"}, Update: []string{"a", "b"}[:i+1]} })
		must(table.Load(t.Context(), fileNamed("a.csv", file, nil), nil))
	}
	if got := queryText(t, wh, "SELECT concat_ws(' ', a, b) FROM t"); got != "2 3" {
		t.Errorf("got %s", got)
	}
}
