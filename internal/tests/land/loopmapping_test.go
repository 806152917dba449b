package land_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestTheTableJudgesAHeaderWhenAGoodOrBadRecordReachesIt(t *testing.T) {
	loops := map[string]func(typemap.Row) (typemap.Row, bool, error){
		"passes": nil,
		"sets": func(row typemap.Row) (typemap.Row, bool, error) {
			row, err := source.NewField[string]("city").Set(row, "Rome")
			return row, true, err
		},
	}
	for _, infer := range []*land.Inference{nil, {}} {
		table := must(land.NewTable[typemap.Row](inMemory(t), "t", land.Options{
			Mode: merge.Append{}, Schema: must(typemap.ParseSchema("name:string,city:string")), Infer: infer, Rejects: land.RejectBudget{Rows: 9},
		}))
		must(table.Load(t.Context(), csvOf("name,city\nBob,Rome\n"), nil))
		for name, edit := range loops {
			for _, text := range []string{"Access denied\n", "Ann,Bonn\n", "name,city\rAnn,Bonn\r\n", "Ann,Bonn\nEve\n", "Title\nname,city\nAnn,Bonn\n"} {
				if res, err := table.Load(t.Context(), editing(csvOf(text), edit), nil); err == nil {
					t.Errorf("a loop that %s took %q: %+v", name, text, res.Counts)
				}
			}
			_, err := table.Load(t.Context(), editing(csvOf("name,city\n"), edit), nil)
			wantErrorText(t, err, "straight to the load")
			must(table.Load(t.Context(), editing(csvOf("name,city\nAnn,Bonn\n"), edit), nil))
		}
		res := must(table.Load(t.Context(), editing(csvOf("name\nAnn\nBob\nSmith; Sons\nEve\n"), loops["sets"]), nil))
		if res.Inserted != 4 {
			t.Errorf("one column gave %+v", res.Counts)
		}
	}
}

func TestAStreamWithNoLoopFindsAHeaderByItsTable(t *testing.T) {
	table := inferring(t, inMemory(t), "t", func(o *land.Options) {
		o.Schema, o.Checkpoint = must(typemap.ParseSchema("id:int64")), land.Checkpoint{Every: time.Hour}
	})
	rows := source.Read(strings.NewReader("Report\nid;net, in EUR\n1;2\n"), nil, &source.Options{Format: source.CSV})
	if res := must(table.Load(t.Context(), rows, nil)); res.Inserted != 1 {
		t.Errorf("got %+v", res.Counts)
	}
}

func TestABadRowBehindALoopIsMappedAsItsGoodRowsAre(t *testing.T) {
	const columns, text = "id:int64,email:string,qty:int64", "1,a,1\n42,secret,x\n"
	wh := inMemory(t)
	for i, rules := range [][]land.Rule{nil, {hashedEmail()}} {
		table := keyedByID[typemap.Row](wh, fmt.Sprint("t", i), columns, rules...)
		file := func() rowSource { return csvWithSchema(text, "no:int64,mail:string,qty:int64", true) }
		got, want := rejectsOfLoad(t, table, rowByRow(file())), rejectsOfLoad(t, table, file())
		if got != want || !strings.Contains(got, `id="42"`) {
			t.Errorf("got %s, want %s", got, want)
		}
		if got := rejectsOfLoad(t, table, rowByRow(csvWithSchema(text, "no:int64,id:string,qty:int64", true))); got != "a.csv:2 row 2  qty " {
			t.Errorf("with a name in another place: %s", got)
		}
	}
	table := keyedByID[typemap.Row](wh, "swapped", "id:int64,email:string,name:string,qty:int64", hashedEmail())
	file := csvWithSchema("2,secret,secret,x\n", "id:int64,name:string,email:string,qty:int64", true)
	if got := rejectsOfLoad(t, table, rowByRow(file)); strings.Contains(got, "secret") || !strings.Contains(got, `id="2"`) {
		t.Errorf("in another order: %s", got)
	}
}

func TestAMaskedNameNeverGoesByPosition(t *testing.T) {
	const columns, text = "id:int64,name:string,ssn:string", "id,name,ssn\n1,Ann,secret\n"
	wh := inMemory(t)
	vault := keyedByID[typemap.Row](wh, "vault", columns)
	bound := func() []rowSource {
		return []rowSource{vault.Bind(csvOf(text)), vault.Bind(rowByRow(csvOf(text)))}
	}
	for _, rule := range []land.Rule{land.Drop("ssn"), land.IgnoreUndeclared()} {
		for _, other := range []string{"id:int64,name:string,note:string", "id:int64,name:string"} {
			for _, rows := range bound() {
				_, err := keyedByID[typemap.Row](wh, "t", other, rule).Load(t.Context(), rows, nil)
				wantErrorText(t, err, `column "ssn"`)
			}
			_, err := keyedByID[typemap.Row](wh, "t", other, rule).Load(t.Context(), vault.Bind(rowByRow(csvWithSchema(text, columns, false))), nil)
			wantErrorText(t, err, "a plain typemap.Row")
		}
	}
	for _, rows := range bound() {
		must(keyedByID[typemap.Row](wh, "t", "id:int64,ssn:string,name:string", land.Hash("ssn", []byte("k"))).Load(t.Context(), rows, nil))
		wantTableText(t, wh, "t", "id, name, length(ssn)", "1 Ann 64")
	}
}

func TestGetRefusesARecordWhoseStructureTheLoadWould(t *testing.T) {
	table := keyedByID[typemap.Row](inMemory(t), "t", "id:int64,name:string,country:string")
	german := func(row typemap.Row) (typemap.Row, bool, error) {
		country, err := source.NewField[*string]("country").Get(row)
		return row, country != nil && *country == "DE", err
	}
	for _, file := range []rowSource{
		csvOf("id,name,country,\n1,Ann,DE\n2,Smith, John,DE\n"),
		fileNamed("a.jsonl", `{"id":2,"country":null,"Country":"DE"}`, nil),
		fileNamed("a.jsonl", `{"id":2,"id":3,"country":"FR"}`, nil),
	} {
		if got, want := rejectsOfLoad(t, table, editing(file, german)), rejectsOfLoad(t, table, file); got != want || got == "" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	type twice struct {
		Lower string `parquet:"country"`
		Upper string `parquet:"Country"`
	}
	for _, file := range []rowSource{csvOf("country,Country\nFR,DE\n"), parquetOf(twice{"FR", "DE"})} {
		_, err := table.Load(t.Context(), editing(file, german), nil)
		wantErrorText(t, err, "fields 1 and 2 have the same name")
	}
}
