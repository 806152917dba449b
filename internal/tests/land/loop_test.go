package land_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/civil"
	"github.com/parquet-go/parquet-go"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

type rowSource = iter.Seq2[typemap.Row, error]

// sale is a row of the files. Its quantity is text, so that one can be bad.
type sale struct {
	ID    int64   `parquet:"id" json:"id"`
	Email string  `parquet:"email" json:"email"`
	Price float64 `parquet:"Unit Price" json:"Unit Price"`
	Qty   string  `parquet:"qty" json:"qty"`
	Ship  struct {
		City string `parquet:"city" json:"city"`
	} `parquet:"ship" json:"ship"`
}

type saleWithZone struct {
	sale
	Zone string `parquet:"zone" json:"zone"`
}

func sales() (all []sale) {
	for i, qty := range []string{"1", "x", "3", "4"} {
		s := sale{ID: int64(i + 1), Email: fmt.Sprint("secret", i, "@example.com"), Price: 1.125 * float64(i+1), Qty: qty}
		s.Ship.City = fmt.Sprint("City, ", i)
		all = append(all, s)
	}
	return all
}

func zoneOf(id int64) string { return fmt.Sprintf("the %q", fmt.Sprint("r", id)) }

// editedSales is what the loops of these tests make of the sales.
func editedSales() (all []saleWithZone) {
	for _, s := range sales()[:3] {
		all = append(all, saleWithZone{s, zoneOf(s.ID)})
	}
	return all
}

func salesAs[S any](format string, rows []S) rowSource {
	var text bytes.Buffer
	var maps []map[string]any
	must(0, json.Unmarshal(must(json.Marshal(rows)), &maps))
	switch format {
	case "maps":
		return source.Maps(land.Rows(maps...), nil)
	case "parquet":
		must(0, parquet.Write(&text, rows))
	case "jsonl":
		for _, row := range rows {
			text.Write(append(must(json.Marshal(row)), '\n'))
		}
	case "csv":
		names := []string{"id", "email", "Unit Price", "qty", "ship", "zone"}[:len(maps[0])]
		text.WriteString(strings.Join(names, ",") + "\n")
		for _, row := range maps {
			row["ship"] = string(must(json.Marshal(row["ship"])))
			var cells []string
			for _, name := range names {
				cell := fmt.Sprint(row[name])
				if strings.Contains(cell, `"`) {
					cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
				}
				cells = append(cells, cell)
			}
			text.WriteString(strings.Join(cells, ",") + "\n")
		}
	}
	return fileNamed("sales."+format, text.String(), nil)
}

// editing passes errors on, and leaves out a row for which edit returns false.
func editing[T any](rows iter.Seq2[T, error], edit func(T) (T, bool, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for row, err := range rows {
			keep := true
			if err == nil && edit != nil {
				row, keep, err = edit(row)
			}
			if (keep || err != nil) && !yield(row, err) {
				return
			}
		}
	}
}

func editByName(row typemap.Row) (typemap.Row, bool, error) {
	id, err := source.NewField[int64]("ID").Get(row)
	if err == nil {
		row, err = source.NewField[string]("zone").Set(row, zoneOf(id))
	}
	return row, id != 4, err
}

// landed is all that a load has left.
type landed struct{ lacking, table, rejects, rejectText, warnings string }

// unwarnedOfLacking is for a comparison with a load whose lacking columns are named to Bind.
func (l landed) unwarnedOfLacking() landed {
	l.lacking = ""
	return l
}

// landAll loads twice if there are no rules, which gives the upsert something to warn of.
func landAll[T any](t *testing.T, wh *duckdb.Warehouse, name string, opts land.Options, rows func(*land.Table[T]) iter.Seq2[T, error]) landed {
	t.Helper()
	table := must(land.NewTable[T](wh, name, opts))
	var l landed
	loads := 1
	if opts.Columns == nil && opts.Infer == nil {
		loads = 2
	}
	for range loads {
		res, err := table.Load(t.Context(), rows(table), nil)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		l.warnings += fmt.Sprint(res.Counts, res.Schema)
		for _, warning := range res.Warnings {
			if strings.Contains(warning, "lacks the column") {
				l.lacking += warning
			} else {
				l.warnings += warning
			}
		}
		for _, bad := range res.Rejects {
			l.rejects += fmt.Sprintln(bad)
			l.rejectText += fmt.Sprintln(bad.Source, bad.Values)
		}
	}
	l.table = queryText(t, wh, "SELECT string_agg(to_json(t)::VARCHAR, '' ORDER BY id) FROM "+name+" AS t")
	return l
}

type saleRow struct {
	ID    int64           `land:"id"`
	Email *string         `land:"email"`
	Price decimal.Decimal `land:"Unit Price,decimal(9,3)"`
	Qty   int32           `land:"qty"`
	Ship  json.RawMessage `land:"ship"`
	Zone  *string         `land:"zone"`
	Note  *string         `land:"note"`
}

// floatSaleRow is for Parquet, whose floats are no decimals.
type floatSaleRow struct {
	ID    int64   `land:"id"`
	Email *string `land:"email"`
	Price float64 `land:"Unit Price"`
	Qty   int32   `land:"qty"`
	Ship  *struct {
		City string `land:"city"`
	} `land:"ship,struct"`
	Zone *string `land:"zone"`
	Note *string `land:"note"`
}

func TestALoopChangesOnlyTheSpeed(t *testing.T) {
	parseQty := land.Parse("qty", typemap.Type{Kind: typemap.Int64}, func(text string) (typemap.Value, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		return typemap.Int64Value(10 * n), err
	})
	for rule, c := range map[string]struct {
		rules      []land.Rule
		has, lacks string
	}{
		"none":    {has: `"Unit Price":3.375`},
		"names":   {rules: []land.Rule{land.Rename("email", "contact"), land.SnakeCase()}, has: `"unit_price":3.375`, lacks: `"email":"secret2`},
		"masks":   {rules: []land.Rule{land.Drop("ship"), land.Hash("email", []byte("k")), land.IgnoreUndeclared()}, has: `"email":"`, lacks: "secret"},
		"values":  {rules: []land.Rule{parseQty, land.Round("Unit Price", 2), land.Drop("email")}, has: `"Unit Price":3.38`, lacks: "secret"},
		"flatten": {has: "City, 2"},
	} {
		for _, format := range []string{"csv", "jsonl", "parquet", "maps"} {
			t.Run(rule+"/"+format, func(t *testing.T) {
				if testing.Short() && rule != "values" {
					t.Skip("NOT RUN: -short takes one kind of rule")
				}
				wh := inMemory(t)
				count := 0
				next := func() string { count++; return fmt.Sprint(rule, "_", format, count) }
				plain, edited := salesAs(format, sales()), salesAs(format, editedSales())
				compare := func(what string, want landed, others ...landed) {
					t.Helper()
					if all := fmt.Sprint(want); !strings.Contains(want.table, c.has) || c.lacks != "" && strings.Contains(all, c.lacks) {
						t.Errorf("%s: the load left %v", what, want)
					}
					for i, got := range others {
						if got != want {
							t.Errorf("%s, way %d:\n got %v\nwant %v", what, i, got, want)
						}
					}
				}
				opts := land.Options{Mode: merge.Upsert{Key: []string{"id"}}, Columns: c.rules, Rejects: land.RejectBudget{Rows: 9}}
				rows := func(rows rowSource) landed {
					return landAll(t, wh, next(), opts, func(*land.Table[typemap.Row]) rowSource { return rows })
				}
				bound := func(loop func(rowSource) rowSource, filled ...string) landed {
					return landAll(t, wh, next(), opts, func(table *land.Table[typemap.Row]) rowSource { return loop(table.Bind(plain, filled...)) })
				}

				opts.Infer = &land.Inference{Flatten: rule == "flatten"}
				compare("inferred", rows(plain), rows(rowByRow(plain)))
				compare("inferred and edited", rows(edited), bound(func(rows rowSource) rowSource { return editing(rows, editByName) }))
				opts.Infer = nil
				if rule == "flatten" {
					return
				}

				schema := must(typemap.NewEncoder[saleRow](nil)).Schema()
				if format == "parquet" {
					schema = must(typemap.NewEncoder[floatSaleRow](nil)).Schema()
				}
				opts.Schema = schema
				direct := rows(plain)
				if rule == "none" && !strings.Contains(direct.lacking, `lacks the column "note"`) || !strings.Contains(direct.rejects, "row 2") {
					t.Errorf("declared: %v", direct)
				}
				compare("declared", direct, rows(rowByRow(plain)), bound(func(rows rowSource) rowSource { return rows }))
				compare("declared and bound", direct.unwarnedOfLacking(), bound(rowByRow, "zone", "note").unwarnedOfLacking())
				want := rows(edited)
				got := rows(editing(plain, editByName))
				byPlace := bound(func(rows rowSource) rowSource {
					return editing(rows, func(row typemap.Row) (typemap.Row, bool, error) {
						row[schema.Index("zone")] = typemap.StringValue(zoneOf(row[0].Int64()))
						return row, row[0].Int64() != 4, nil
					})
				}, "zone", "note")
				want.rejectText, got.rejectText, byPlace.rejectText = "", "", "" // a loop never sees a row that could not be read
				compare("declared and edited", want, got)
				compare("declared, bound and edited", want.unwarnedOfLacking(), byPlace.unwarnedOfLacking())

				opts.Schema = nil
				var structs []landed
				if format == "parquet" {
					structs = landStructs(t, wh, next, opts, plain, func(s *floatSaleRow) (int64, **string) { return s.ID, &s.Zone })
				} else {
					structs = landStructs(t, wh, next, opts, plain, func(s *saleRow) (int64, **string) { return s.ID, &s.Zone })
				}
				compare("structs", structs[0], structs[1])
				if structs[0].table != direct.table || structs[2].table != want.table || strings.Count(structs[0].rejects, `"qty"`) == 0 {
					t.Errorf("structs: %v\nrows: %v\n%v", structs, direct, want)
				}
			})
		}
	}
}

// landStructs loads straight, through a loop, and through one that edits.
func landStructs[T any](t *testing.T, wh *duckdb.Warehouse, name func() string, opts land.Options, rows rowSource, parts func(*T) (int64, **string)) []landed {
	t.Helper()
	edit := func(row T) (T, bool, error) {
		id, zone := parts(&row)
		*zone = new(zoneOf(id))
		return row, id != 4, nil
	}
	return []landed{
		landAll(t, wh, name(), opts, func(table *land.Table[T]) iter.Seq2[T, error] { return table.Bind(rows, "zone", "note") }),
		landAll(t, wh, name(), opts, func(table *land.Table[T]) iter.Seq2[T, error] { return editing(table.Bind(rows, "zone", "note"), nil) }),
		landAll(t, wh, name(), opts, func(table *land.Table[T]) iter.Seq2[T, error] { return editing(table.Bind(rows, "zone", "note"), edit) }),
	}
}

func TestALoopReadsAnOddFileAsTheLoadDoesOrSaysHow(t *testing.T) {
	wh := inMemory(t)
	for i, c := range []struct {
		name, text string
		opts       source.Options
		// refusal is in the loop's error, where the loop cannot do as the load does.
		refusal string
	}{
		{name: "a.csv", text: "Report\n\nid;name\n1;a\n", refusal: "Options.SkipLines to 2"},
		{name: "a.csv", text: "id;name,x\n1;a\n", refusal: "set Options.Separator"},
		{name: "a.csv", opts: source.Options{SkipLines: 1}, text: "Report\n\nid;name\n1;a\n;\n \n2;b;c\nid;name\n3;\"x\ny\"\n4;a\"b\n"},
		{name: "a.csv", text: "\uFEFFsep=|\r\nID|Name|\r\n1|a|\r\n2|b|stray\r\n"},
		{name: "a.csv", text: "id, name\r1, \"a\rb\"\r"},
		{name: "a.csv", text: "junk,junk\nid\n1\n \n2", opts: source.Options{SkipLines: 1}},
		{name: "a.csv", text: "id,name\n1,a\n2,\"open\n"},
		{name: "a.csv", text: "id,other\n1,a\n"},
		{name: "a.csv", text: "id,ID\n1,1\n"},
		{name: "a.csv", text: "1,a\n2,b\n"},
		{name: "a.csv", text: ""},
		{name: "a.csv", text: "name\nSmith; John\n"},
		{name: "a.csv", text: "name\nSmith; John\nJones; Ann\n"},
		{name: "a.csv", text: "1,a\n", refusal: "give the file a header"},
		{name: "a.csv", text: "1,a\n", opts: source.Options{NoHeader: true}, refusal: "Table.Read"},
		{name: "a.json", text: "[\n{\"id\":1},\n 7,\n{\"id\":\"x\",\n\"name\":null}, {\"new\":1}]"},
		{name: "a.jsonl", text: "{\"id\":1}\n \n{\"id\":\n{\"id\":2,\"ID\":3}\n\uFEFF{\"name\":\"\xff\"}"},
		{name: "a.json", text: "[{\"id\":1},"},
		{name: "a.parquet", text: "not Parquet"},
	} {
		for _, infer := range []*land.Inference{nil, {}} {
			var outcomes []string
			file := fileNamed(c.name, c.text, &c.opts)
			for way, rows := range []rowSource{file, rowByRow(file)} {
				opts := land.Options{Mode: merge.Append{}, Infer: infer, Schema: must(typemap.ParseSchema("id:int64,name:string")), Rejects: land.RejectBudget{Rows: 9}}
				name := fmt.Sprintf("t%d_%t_%d", i, infer != nil, way)
				res, err := must(land.NewTable[typemap.Row](wh, name, opts)).Load(t.Context(), rows, &land.LoadOptions{LoadID: "a"})
				if failure, ok := errors.AsType[*land.Error](err); ok {
					outcomes = append(outcomes, failure.Err.Error())
					continue
				}
				stored := queryText(t, wh, "SELECT coalesce(string_agg(t::VARCHAR, '' ORDER BY t), '') FROM "+name+" AS t")
				outcomes = append(outcomes, fmt.Sprint(res.Counts, res.Rejects, res.Warnings, stored))
			}
			if c.refusal == "" && outcomes[0] != outcomes[1] || !strings.Contains(outcomes[1], c.refusal) {
				t.Errorf("%q, inferring %t:\n%s", c.text, infer != nil, strings.Join(outcomes, "\n"))
			}
		}
	}
}

func TestReadGivesStructsAndNeverAltersAValue(t *testing.T) {
	type payment struct {
		ID    int8
		Rate  float32
		Day   civil.Date
		Card  int64
		Notes *string
	}
	payments := must(land.NewTable[payment](inMemory(t), "t", land.Options{Mode: merge.Append{}, Columns: []land.Rule{land.Hash("card", []byte("k"))}}))
	text := "id,rate,day,card\n1,0.5,2026-03-04,77\n300,1,2026-03-04,77\n3,0.1,2026-03-04,77\n4,1,,77\n5,1,2026-03-04,4111x\n6,1,2026-03-04,4111,\n"
	var got []string
	for row, err := range payments.Read(strings.NewReader(text), &source.Options{Format: source.CSV}, "notes") {
		if bad, ok := errors.AsType[*typemap.RowError](err); ok {
			got = append(got, fmt.Sprint(bad.Row, " ", bad.Column, " ", bad.Code))
			if shown := bad.Error() + bad.Source; strings.Contains(shown, "4111") || strings.Contains(shown, "77") {
				t.Errorf("a masked value is in %q", shown)
			}
		} else {
			got = append(got, fmt.Sprint(row, err))
		}
	}
	want := []string{"{1 0.5 2026-03-04 77 <nil>} <nil>", "2 ID value", "3 Rate value", "4 Day null", "5 Card value", "6  malformed"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// Structs that hold a pointer cost an allocation each, and blocks next to none.
func TestStructsThatGoStraightToALoadPassAsBlocks(t *testing.T) {
	type event struct {
		ID int32
		At *time.Time
	}
	const rows = 50_000
	text := "id,at\n" + strings.Repeat("1,2026-03-04T05:06:07Z\n", rows) + "x,\n"
	events := must(land.NewTable[event](inMemory(t), "t", land.Options{Mode: merge.Append{}, Rejects: land.RejectBudget{Rows: 9}}))
	allocations := testing.AllocsPerRun(1, func() {
		batch := must(events.Begin(t.Context(), nil))
		defer batch.Abort()
		must(0, batch.AddAll(events.Read(strings.NewReader(text), &source.Options{Format: source.CSV})))
	})
	if allocations > rows/2 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestRowsWithoutNamesAreToldTheWay(t *testing.T) {
	wh, schema := inMemory(t), must(typemap.ParseSchema("id:int64"))
	looped := func(text string) rowSource {
		return rowByRow(source.Read(strings.NewReader(text), schema, &source.Options{Format: source.CSV}))
	}
	_, err := inferring(t, wh, "a", nil).Load(t.Context(), looped("id\n1"), nil)
	wantErrorText(t, err, "with a nil schema")
	renaming := land.Options{Mode: merge.Append{}, Schema: schema, Columns: []land.Rule{land.Rename("no", "id")}}
	_, err = must(land.NewTable[typemap.Row](wh, "b", renaming)).Load(t.Context(), looped("no\n1"), nil)
	wantErrorText(t, err, "rules need Table.Read")
}

func TestPushedRowsWarnOfAColumnThatTheirFileLacks(t *testing.T) {
	opts := land.Options{Mode: merge.Upsert{Key: []string{"id"}}, Schema: must(typemap.ParseSchema("id:int64,note:string"))}
	table := must(land.NewTable[typemap.Row](inMemory(t), "t", opts))
	file := fileNamed("a.csv", "id\n1", nil)
	must(table.Load(t.Context(), file, nil))
	for _, rows := range []rowSource{file, table.Bind(csvOrJSON(`{"id":1}`))} {
		batch := must(table.Begin(t.Context(), nil))
		for row, err := range rows {
			must(0, batch.Add(must(row, err)))
		}
		if res := must(batch.Commit()); len(res.Warnings) != 1 || !strings.Contains(res.Warnings[0], `lacks the column "note"`) {
			t.Errorf("got %q", res.Warnings)
		}
	}
}
