package land_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/land/source/arrowsource"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// keyedByID takes an empty schema for a table of structs.
func keyedByID[T any](wh *duckdb.Warehouse, name, schema string, rules ...land.Rule) *land.Table[T] {
	opts := land.Options{Mode: merge.Upsert{Key: []string{"id"}}, Columns: rules, Rejects: land.RejectBudget{Rows: 9}}
	if schema != "" {
		opts.Schema = must(typemap.ParseSchema(schema))
	}
	return must(land.NewTable[T](wh, name, opts))
}

func hashedEmail() land.Rule { return land.Hash("email", []byte("k")) }

func csvOf(text string) rowSource { return fileNamed("a.csv", text, nil) }

func csvWithSchema(text, schema string, noHeader bool) rowSource {
	return source.Read(strings.NewReader(text), must(typemap.ParseSchema(schema)), &source.Options{Name: "a.csv", NoHeader: noHeader})
}

func parquetOf[S any](rows ...S) rowSource {
	var file bytes.Buffer
	must(0, parquet.Write(&file, rows))
	return fileNamed("a.parquet", file.String(), nil)
}

func arrowOfJSON(text string, fields ...arrow.Field) rowSource {
	schema := arrow.NewSchema(fields, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(text))
	return arrowsource.Read(must(array.NewRecordReader(schema, []arrow.RecordBatch{must(batch, err)})), must(arrowsource.Schema(schema)))
}

func getting[T any](rows rowSource, names ...string) rowSource {
	return editing(rows, func(row typemap.Row) (_ typemap.Row, _ bool, err error) {
		for _, name := range names {
			if _, err = source.NewField[T](name).Get(row); err != nil {
				break
			}
		}
		return row, true, err
	})
}

// rejectsOfLoad spells the place and the text of each bad row.
func rejectsOfLoad[T any](t *testing.T, table *land.Table[T], rows iter.Seq2[T, error]) string {
	t.Helper()
	var all []string
	for _, bad := range must(table.Load(t.Context(), rows, nil)).Rejects {
		all = append(all, fmt.Sprintf("%s:%d row %d %s %s %s", bad.File, bad.Line, bad.Row, bad.Key, bad.Column, bad.Source))
	}
	return strings.Join(all, "\n")
}

func wantTableText(t *testing.T, wh *duckdb.Warehouse, table, columns, want string) {
	t.Helper()
	if got := queryText(t, wh, "SELECT coalesce(string_agg(concat_ws(' ', "+columns+"), '|' ORDER BY id), '') FROM "+table); got != want {
		t.Errorf("%s holds %q, want %q", table, got, want)
	}
}

func TestABadRowsValuesGoToAnotherTableByName(t *testing.T) {
	const text, columns = "id,email,qty\n2,secret,x\n", "id:int64,email:string,qty:int64"
	wh := inMemory(t)
	masking, plain := keyedByID[typemap.Row](wh, "a", columns, hashedEmail()), keyedByID[typemap.Row](wh, "b", columns)
	reshaped := keyedByID[typemap.Row](wh, "c", "qty:string,id:int64,email:string", hashedEmail())
	for i, rows := range []rowSource{masking.Bind(csvOf(text)), plain.Bind(csvOf(text)), csvWithSchema(text, columns, false)} {
		got := rejectsOfLoad(t, reshaped, rowByRow(rows))
		if strings.Contains(got, "secret") || !strings.Contains(got, `id="2" qty {"qty":null,"id":"2","email":"`) {
			t.Errorf("source %d: %s", i, got)
		}
	}
	for _, rows := range []rowSource{masking.Bind(csvOf(text)), rowByRow(masking.Bind(csvOf(text)))} {
		if got := rejectsOfLoad(t, plain, rows); got != "a.csv:2 row 1  qty " {
			t.Errorf("in a table with no mask: %s", got)
		}
	}
	for _, rows := range []rowSource{masking.Bind(csvOf(text)), getting[int64](csvOf(text), "qty")} {
		for _, err := range rows {
			if shown := fmt.Sprintf("%#v %s", err, must(json.Marshal(err))); err == nil || strings.Contains(shown, "secret") {
				t.Errorf("the loop got %s", shown)
			}
		}
	}
}

func TestABadRowFromAFieldIsStoredAsTheLoadsOwn(t *testing.T) {
	type line struct {
		ID    int64  `parquet:"id"`
		Email string `parquet:"email"`
		Qty   string `parquet:"qty"`
	}
	wh := inMemory(t)
	files := []rowSource{csvOf("id,email,qty\n1,a,1\n42,b,x\n"), parquetOf(line{1, "a", "1"}, line{42, "b", "x"})}
	for i, opts := range []land.Options{{}, {Columns: []land.Rule{hashedEmail()}}, {Infer: new(land.Inference)}} {
		opts.Schema = must(typemap.ParseSchema("id:int64,email:string,qty:int64"))
		opts.Mode, opts.Rejects = merge.Upsert{Key: []string{"id"}}, land.RejectBudget{Rows: 9}
		for j, file := range files {
			table := must(land.NewTable[typemap.Row](wh, fmt.Sprintf("t%d_%d", i, j), opts))
			got := rejectsOfLoad(t, table, getting[int64](file, "qty"))
			must(table.Admin().Erase(t.Context(), typemap.Row{typemap.Int64Value(42)}))
			for left, err := range table.Admin().Rejects(t.Context(), "") {
				t.Errorf("table %d, file %d: the erasure left %v, %v", i, j, left, err)
			}
			withNoLoop := must(land.NewTable[typemap.Row](wh, fmt.Sprintf("u%d_%d", i, j), opts))
			if want := rejectsOfLoad(t, withNoLoop, file); got != want || !strings.Contains(got, `id="42"`) {
				t.Errorf("table %d, file %d:\n got %s\nwant %s", i, j, got, want)
			}
		}
	}
	got := rejectsOfLoad(t, keyedByID[typemap.Row](wh, "narrow", "id:int64"), getting[int64](csvOf("id,qty\n42,x\n"), "qty"))
	if got != `a.csv:2 row 1 id="42" qty 42,x` {
		t.Errorf("in a table with fewer columns: %s", got)
	}
}

func TestAFilterCannotLoseAFileToAWrongHeader(t *testing.T) {
	table := must(land.NewTable[typemap.Row](inMemory(t), "t", land.Options{Mode: merge.Append{}, Schema: must(typemap.ParseSchema("name:string"))}))
	named := func(rows rowSource) rowSource {
		return editing(rows, func(row typemap.Row) (typemap.Row, bool, error) {
			name, err := source.NewField[*string]("name").Get(row)
			return row, name != nil, err
		})
	}
	for _, text := range []string{"Sales\nname,n\nAnn,1\n", "Sales, March\nname,n\nAnn,1\n", "Ann,1\nBob,2\n", "Ann,Bonn\nBob,Rome\n"} {
		_, err := table.Load(t.Context(), named(csvOf(text)), nil)
		wantErrorText(t, err, `it has no field "name"`)
	}
	res := must(table.Load(t.Context(), named(fileNamed("a.csv", "name\na;b\nc;d\n", &source.Options{Separator: ','})), nil))
	optional := must(table.Load(t.Context(), getting[*string](csvOf("name\na\n"), "name", "other"), nil))
	if res.Inserted != 2 || optional.Inserted != 1 {
		t.Errorf("the ways out gave %+v and %+v", res.Counts, optional.Counts)
	}
}

func TestAnEmptyExportWithATitleLoadsByEachWayOut(t *testing.T) {
	wh, file := inMemory(t), fileNamed("a.csv", "Daily report\nid,a\n", &source.Options{SkipLines: 1})
	declared := keyedByID[typemap.Row](wh, "a", "id:int64,a:string")
	inferred := inferring(t, wh, "b", func(o *land.Options) { o.Schema = declared.Schema() })
	for _, table := range []*land.Table[typemap.Row]{declared, inferred} {
		ways := []rowSource{file, table.Bind(file)}
		if table == declared {
			ways = append(ways, rowByRow(table.Bind(file)))
		}
		for _, rows := range ways {
			if res, err := table.Load(t.Context(), rows, nil); err != nil || res.Read != 0 {
				t.Errorf("got %+v, %v", res.Counts, err)
			}
		}
	}
}

func TestAStructHidesNothingFromARuleOrAKey(t *testing.T) {
	type line struct {
		ID  string `parquet:"id"`
		Zip string `parquet:"zip"`
		Ver string `parquet:"ver"`
		Sum string `parquet:"sum"`
	}
	type typed struct {
		ID       uuid.UUID
		Zip      int64
		Ver, Sum float64
	}
	asText := func(column string) land.Rule {
		return land.Parse(column, typemap.Type{Kind: typemap.String}, func(text string) (typemap.Value, error) { return typemap.StringValue(text), nil })
	}
	const id = "6f9619ff-8b86-d011-b42d-00c04fc964ff"
	wh := inMemory(t)
	table := keyedByID[typed](wh, "t", "", asText("zip"), asText("ver"), land.Round("sum", 2))
	res := must(table.Load(t.Context(), table.Bind(parquetOf(
		line{id, "501", "1.1", "1.005"}, line{strings.ToUpper(id), "1", "1", "1"}, line{id, "00501", "1", "1"},
		line{id, "1", "1.10", "1"}, line{id, "1", "1", "12345678901234567.89"}, line{id, "1", "1", "0.00499999999999999999999"},
	)), nil))
	var columns []string
	for _, bad := range res.Rejects {
		columns = append(columns, bad.Column)
	}
	if got := strings.Join(columns, " "); got != "ID Zip Ver Sum Sum" {
		t.Errorf("refused %s", got)
	}
	wantTableText(t, wh, "t", "zip, ver, sum", "501 1.1 1.01")
}

func TestASourcesOwnSchemaIsPlacedByName(t *testing.T) {
	type person struct {
		ID          int64
		Name, Email string
	}
	wh := inMemory(t)
	rows := keyedByID[typemap.Row](wh, "a", "id:int64,name:string,email:string", hashedEmail())
	structs := keyedByID[person](wh, "b", "", hashedEmail())
	id, email := arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int64}, arrow.Field{Name: "email", Type: arrow.BinaryTypes.String}
	const shuffled = "email:string,name:string,id:int64"
	for i, file := range []func() rowSource{
		func() rowSource { return csvWithSchema("name,id,email\nAnn,1,secret\nBob,x,secret\n", shuffled, false) },
		func() rowSource { return csvWithSchema("secret,Ann,1\nsecret,Bob,x\n", shuffled, true) },
		func() rowSource {
			return arrowOfJSON(`[{"id":1,"email":"secret","name":"Ann"}]`, id, email, arrow.Field{Name: "name", Type: arrow.BinaryTypes.String})
		},
	} {
		if got := rejectsOfLoad(t, rows, file()) + rejectsOfLoad(t, structs, structs.Bind(file())); strings.Contains(got, "secret") {
			t.Errorf("source %d: %s", i, got)
		}
		wantTableText(t, wh, "a", "id, name, length(email)", "1 Ann 64")
		wantTableText(t, wh, "b", "id, name, length(email)", "1 Ann 64")
	}
	_, err := rows.Load(t.Context(), csvWithSchema("id,name\n1,Ann\n", shuffled, false), nil)
	wantErrorText(t, err, `the stored values of "email"`)

	_, err = rows.Load(t.Context(), csvWithSchema("id,email,who\n1,secret,Ann\n", "id:int64,email:string,who:string", false), nil)
	wantErrorText(t, err, `the column "email" in another place`)
	_, err = structs.Load(t.Context(), structs.Bind(csvWithSchema("id,a,b\n1,secret,Ann\n", "id:int64,a:string,b:string", false)), nil)
	wantErrorText(t, err, "give the source Table.Schema()")
	binary := arrowOfJSON(`[{"id":2,"email":"e","name":"QW5u"}]`, id, email, arrow.Field{Name: "name", Type: arrow.BinaryTypes.Binary})
	if res := must(structs.Load(t.Context(), structs.Bind(binary), nil)); len(res.Rejects) != 1 {
		t.Errorf("bytes in a string gave %+v", res.Counts)
	}
}

func TestADroppedFieldIsNeverAZero(t *testing.T) {
	type plain struct{ ID, Salary int64 }
	type nullable struct {
		ID     int64
		Salary *int64
	}
	wh, file := inMemory(t), csvOf("id,salary\n1,900\n")
	_, err := keyedByID[plain](wh, "a", "").Load(t.Context(), keyedByID[plain](wh, "b", "", land.Drop("salary")).Bind(file), nil)
	wantErrorText(t, err, "use a pointer")
	must(keyedByID[nullable](wh, "a", "").Load(t.Context(), editing(keyedByID[nullable](wh, "b", "", land.Drop("salary")).Bind(file), nil), nil))
	wantTableText(t, wh, "a", "id, salary", "1")
}

func TestAPatchThatARecordLacksStaysUnset(t *testing.T) {
	type change struct {
		ID   int64
		A, B typemap.Patch[*string]
	}
	type onlyA struct {
		ID int64   `parquet:"id"`
		A  *string `parquet:"a"`
	}
	wh := inMemory(t)
	table := keyedByID[change](wh, "t", "")
	for _, file := range []rowSource{
		csvOf("id,a\n1,z\n2,\n"), parquetOf(onlyA{1, new("z")}, onlyA{2, nil}),
		fileNamed("a.jsonl", `{"id":1,"a":"z","b":"y"}`+"\n"+`{"id":2,"a":null}`, nil),
	} {
		for _, rows := range []rowSource{file, rowByRow(file)} {
			must(table.Load(t.Context(), table.Bind(csvOf("id,a,b\n1,x,y\n2,x,y\n")), nil))
			must(table.Load(t.Context(), table.Bind(rows), nil))
			wantTableText(t, wh, "t", "id, a, b", "1 z y|2 y")
		}
	}
}

func TestAStructsRefusalHasItsPlaceAndText(t *testing.T) {
	type line struct {
		ID  int64
		Qty int8
	}
	type wide struct {
		ID  int64 `parquet:"id"`
		Qty int64 `parquet:"qty"`
	}
	table := keyedByID[line](inMemory(t), "t", "")
	for want, file := range map[string]rowSource{
		`a.csv:6 row 2 ID="2" Qty 2,300`:                      csvOf("id,qty\n,\n1,1\n\n,\n2,300\n"),
		`a.jsonl:3 row 2 ID="2" Qty {"id":2}`:                 fileNamed("a.jsonl", `{"id":1,"qty":1}`+"\n \n"+`{"id":2}`, nil),
		`a.parquet:0 row 2 ID="2" Qty {"ID":"2","Qty":"300"}`: parquetOf(wide{1, 1}, wide{2, 300}),
	} {
		for _, rows := range []rowSource{file, rowByRow(file)} {
			if got := rejectsOfLoad(t, table, table.Bind(rows)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func TestAColumnThatALoopSetsInSomeRowsIsNotLacking(t *testing.T) {
	table := keyedByID[typemap.Row](inMemory(t), "t", "id:int64,zone:string,note:string")
	file := csvOf("id\n1\n2\n")
	must(table.Load(t.Context(), file, nil))
	res := must(table.Load(t.Context(), editing(file, func(row typemap.Row) (typemap.Row, bool, error) {
		if must(source.NewField[int64]("id").Get(row)) == 1 {
			return row, true, nil
		}
		return editByName(row)
	}), nil))
	if len(res.Warnings) != 1 || !strings.Contains(res.Warnings[0], `"note"`) {
		t.Errorf("got %q", res.Warnings)
	}
}

func TestBoundPayloadsKeepTheirText(t *testing.T) {
	table := must(land.NewTable[typemap.Row](inMemory(t), "t", land.Options{Mode: merge.Append{}, Schema: must(typemap.ParseSchema("payload:json"))}))
	var got []string
	for row, err := range table.Bind(source.Payloads(strings.NewReader(`{"a":1}`), &source.Options{Format: source.JSON})) {
		got = append(got, must(row, err)[0].Text())
	}
	if len(got) != 1 || got[0] != `{"a":1}` {
		t.Errorf("got %q", got)
	}
}

type wrappedCode struct {
	StringVal string
	Valid     bool
}

func (c wrappedCode) MarshalJSON() ([]byte, error) { return json.Marshal(c.StringVal) }

func TestAWrapperThatIsReadIntoAStoredJSONColumnLandsAlikeWithNoLoop(t *testing.T) {
	type coded struct {
		ID   int64       `land:"id"`
		Code wrappedCode `land:"code"`
	}
	wh := inMemory(t)
	must(keyedByID[typemap.Row](wh, "t", "id:int64,code:json").Load(t.Context(), land.Rows[typemap.Row](), nil))
	table := must(land.NewTable[coded](wh, "t", land.Options{Mode: merge.Upsert{Key: []string{"id"}}}))
	for row, err := range table.Bind(csvOf("id,code\n1,123\n")) {
		must(table.Load(t.Context(), land.Rows(must(row, err)), nil))
	}
	must(table.Load(t.Context(), table.Bind(csvOf("id,code\n2,123\n")), nil))
	wantTableText(t, wh, "t", "id, code", `1 "123"|2 "123"`)
}
