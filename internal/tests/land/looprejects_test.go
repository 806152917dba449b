package land_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestEachBadRowOfALoopIsStoredWithItsValue(t *testing.T) {
	number := source.NewField[int64]("n")
	for name, c := range map[string]struct {
		values [2]string
		judge  func(typemap.Row) error
	}{
		"that Get refuses": {[2]string{"A17", "B99"}, func(row typemap.Row) error { _, err := number.Get(row); return err }},
		"that the loop refuses": {[2]string{"-17", "-99"}, func(row typemap.Row) error {
			return &typemap.RowError{Values: row, Err: errors.New("it is negative")}
		}},
	} {
		for _, columns := range []func(*land.Options){func(*land.Options) {}, func(o *land.Options) { o.Infer = new(land.Inference) }} {
			wh := inMemory(t)
			table := appendOf(t, wh, "a", func(o *land.Options) {
				columns(o)
				o.Cursor.Column, o.Rejects.Rows, o.Columns = "page", 9, []land.Rule{land.Drop("ssn")}
			})
			for _, value := range c.values {
				must(table.Load(t.Context(), func(yield func(typemap.Row, error) bool) {
					for row := range csvRows("page,n,,,ssn\n7," + value + ",,,secret\n") { // too far for a shifted ssn
						yield(nil, c.judge(row))
					}
				}, nil))
			}
			stored := queryText(t, wh, "SELECT string_agg(concat(message, source_row)) FROM a__rejects")
			if !strings.Contains(stored, c.values[0]) || !strings.Contains(stored, c.values[1]) || strings.Contains(stored, "secret") {
				t.Errorf("a row %s: the rejects hold %s", name, stored)
			}
		}
	}
}

func TestAStructDoesNotTurnTheDocumentNullIntoNull(t *testing.T) {
	type row struct {
		ID  int64
		Doc map[string]any `land:"doc,json"`
	}
	table := must(land.NewTable[row](inMemory(t), "a", land.Options{Mode: merge.Append{}}))
	if _, err := table.Load(t.Context(), table.Bind(csvRows("id,doc\n1,null\n")), nil); !errors.As(err, new(*typemap.RowError)) {
		t.Errorf("got %v, want a bad row", err)
	}
}

func TestBadRowsThatDifferInAFieldWithNoColumnAreNoDuplicates(t *testing.T) {
	refund := source.NewField[*int64]("refund")
	table := appendOf(t, inMemory(t), "a", func(o *land.Options) {
		infers(o)
		o.Cursor.Column, o.Rejects.Rows, o.Columns = "page", 9, []land.Rule{land.Drop("ssn")}
	})
	for _, value := range []string{"A17", "B99"} {
		result := must(table.Load(t.Context(), func(yield func(typemap.Row, error) bool) {
			for row := range csvRows("page,refund\n7,\n7," + value + "\n") {
				_, err := refund.Get(row)
				yield(row, err)
			}
		}, nil))
		if result.Rejected != 1 {
			t.Errorf("the row with %s gave %+v", value, result.Counts)
		}
	}
}

func TestSetKeepsTheFieldsThatShowAShiftedMaskedValue(t *testing.T) {
	for ending, opts := range map[string]source.Options{"Bonn": {DropExtraFields: true}, "": {Ragged: true}} {
		wh := inMemory(t)
		table := keyedByID[typemap.Row](wh, "t", "id:int64,name:string,city:string,region:string", land.Drop("ssn"))
		file := fileNamed("a.csv", "id,name,ssn,city\n1,Ann,111,Rome\n2,Smith, Bob,078-05-1120,"+ending+"\n", &opts)
		got := rejectsOfLoad(t, table, editing(file, func(row typemap.Row) (typemap.Row, bool, error) {
			row, err := source.NewField[string]("region").Set(row, "EU")
			return row, true, err
		}))
		if got == "" || strings.Contains(got, "078") {
			t.Errorf("the reject is %q", got)
		}
		wantTableText(t, wh, "t", "id, city, region", "1 Rome EU")
	}
}

func TestAnObjectThatIsSetInAParquetRowIsNotLeftUnflattened(t *testing.T) {
	type order struct {
		ID int64 `parquet:"id"`
	}
	rows := editing(parquetOf(order{1}), func(row typemap.Row) (typemap.Row, bool, error) {
		row, err := source.NewField[map[string]string]("ship").Set(row, map[string]string{"city": "Rome"})
		return row, true, err
	})
	wh := inMemory(t)
	_, err := inferring(t, wh, "t", func(o *land.Options) { o.Infer.Flatten = true }).Load(t.Context(), rows, nil)
	wantErrorText(t, err, `declare "ship" as json`)

	declared := inferring(t, wh, "t", func(o *land.Options) { o.Infer.Flatten, o.Schema = true, must(typemap.ParseSchema("ship:json")) })
	must(declared.Load(t.Context(), rows, nil))
	wantTableText(t, wh, "t", "id, ship", `1 {"city":"Rome"}`)
}
