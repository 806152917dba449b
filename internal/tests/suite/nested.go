package suite

import (
	"context"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/reconcile"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func nestedTests() topic {
	return topic{
		"every type keeps its extremes as a member":              memberExtremesSurvive,
		"each mode stores arrays and structs":                    modesStoreNested,
		"an upsert sees each difference inside":                  upsertComparesMembers,
		"a partial one that is not set is kept":                  partialNestedIsKept,
		"a history tracks them":                                  historyTracksMembers,
		"a table with another order and case of fields is right": fieldsMatchByName,
		"a struct gains a field only under the contract":         structGainsField,
		"a new field doubles no row that is read again":          addedFieldDoublesNothing,
		"what a warehouse would alter is refused":                alteredArraysAreRefused,
		"the test kit and a reconciliation compare them":         toolsCompareNested,
	}
}

// extremeMembers returns a struct with an array of each type's extremes, and one with a single extreme of each.
func (e env) extremeMembers() (typemap.Schema, typemap.Row) {
	var lists, singles typemap.Schema
	var listValues, singleValues typemap.Row
	for typeName, texts := range sorted(extremes(e.warehouse.Dialect())) {
		t, err := typemap.ParseType(typeName)
		e.must(err)
		if t.Kind == typemap.Float64 { // some warehouses print 16 digits of a float
			texts = append(texts, "1.2345678901234567e+06", "1.2345678901234567e-40", "1e+300")
		}
		values := make([]typemap.Value, len(texts))
		for i, text := range texts {
			values[i], err = t.Parse(text)
			e.must(err)
		}
		name := fmt.Sprint("F", len(lists))
		lists, listValues = append(lists, typemap.Column{Name: name, Type: typemap.ArrayOf(t)}), append(listValues, typemap.ArrayValue(values...))
		singles, singleValues = append(singles, typemap.Column{Name: name, Type: t}), append(singleValues, values[1])
	}
	return typemap.Schema{{Name: "lists", Type: typemap.StructOf(lists...)}, {Name: "singles", Type: typemap.ArrayOf(typemap.StructOf(singles...))}},
		typemap.Row{typemap.StructValue(lists.Names(), listValues...), typemap.ArrayValue(typemap.StructValue(singles.Names(), singleValues...), typemap.StructValue(nil))}
}

// memberExtremesSurvive compares values, as their text does not tell a NULL member from JSON's null.
func memberExtremesSurvive(e env) {
	columns, want := e.extremeMembers()
	x := e.table("id:int64", merge.Upsert{Key: []string{"id"}})
	x.opts.Schema = append(x.opts.Schema, columns...)
	x.outcome(x.open().Load(x.ctx, land.Rows(append(parseRow("1"), want...)), nil)).committed(counts{Inserted: 1})
	e.must(e.directly(func(ctx context.Context, s driver.Session) error {
		rows, err := rowset.Collect(s.Query(ctx, upkeep.SelectAll(e.warehouse.Dialect(), x.name, merge.Partition{}, columns)))
		e.must(err)
		expect(e, "rows", len(rows), 1)
		for i, c := range columns {
			fitted, err := c.Type.Fit(want[i])
			e.must(err)
			got, fitted := e.form().Of(c.Type, rows[0][i]), e.form().Of(c.Type, fitted)
			expect(e, c.Name, got.String(), fitted.String())
			expect(e, c.Name+" has the same values", got.Equal(fitted), true)
		}
		return nil
	}))
}

func modesStoreNested(e env) {
	const schema = "id:int64,day:date,tags:array<string>,at:struct<select:string,n:array<int64>>"
	rows := []string{`1|2024-01-01|["b","a"]|{"select":"x","n":[2,1]}`, `2|2024-01-01|[]|{}`, `3|2024-01-01|NULL|NULL`}
	for _, mode := range []merge.Mode{merge.Append{}, merge.Raw{}, merge.Replace{}, merge.Overwrite{}} {
		x := e.table(schema, mode)
		if _, byPartition := mode.(merge.Overwrite); byPartition {
			x = x.partitioned(merge.ByDay("day"))
		}
		x.seed(rows...)
		x.expectRows(rows...)
	}
}

func upsertComparesMembers(e env) {
	x := e.table("id:int64,a:array<string>,s:struct<n:decimal(5,2),f:float64,j:json>", merge.Upsert{Key: []string{"id"}})
	same := []string{`1|["a"]|{"n":1.5,"f":"NaN","j":{"k":[1]}}`, `2|NULL|NULL`, `3|[]|{}`}
	x.seed(append(same, `4|["a","b"]|NULL`, `5|["a"]|NULL`, `6|[]|NULL`, `7|[]|{}`, `8|[]|{"j":1}`, `9|["a, b"]|NULL`)...)
	after := append(slices.Clone(same), `4|["b","a"]|NULL`, `5|["A"]|NULL`, `6|[]|{}`, `7|[]|NULL`, `8|[]|{"j":"1"}`, `9|["a","b"]|NULL`)
	x.load(after...).committed(counts{Updated: 6, Duplicate: 3})
	x.expectRows(after...)
}

func partialNestedIsKept(e env) {
	x := e.table("id:int64,v:int64,a:array<int64>,s:struct<n:int64>", byVersion())
	x.opts.Schema[2].Partial, x.opts.Schema[3].Partial = true, true
	x.seed(`1|1|[1]|{"n":1}`, `2|1|[2]|{"n":2}`)
	x.load(`1|2|[3]|UNCHANGED`, `1|3|UNCHANGED|UNCHANGED`, `2|2|UNCHANGED|NULL`, `3|1|UNCHANGED|UNCHANGED`).
		committed(counts{Inserted: 1, Updated: 2, Duplicate: 1})
	x.expectRows(`1|3|[3]|{"n":1}`, `2|2|[2]|NULL`, `3|1|NULL|NULL`)
}

func historyTracksMembers(e env) {
	x := e.table("id:int64,v:int64,a:array<struct<n:int64>>,s:struct<n:int64>", merge.History{Key: []string{"id"}, Version: "v", Track: []string{"a", "s"}})
	x.seed(`1|1|[{"n":1}]|NULL`, "2|1|NULL|NULL")
	x.load(`1|2|[{"n":1}]|NULL`, `1|3|[{"n":1}]|{}`, `1|4|[{"n":2}]|{}`, "2|2|NULL|NULL").committed(counts{Inserted: 2, Duplicate: 2})
	x.expectRows(`1|1|[{"n":1}]|NULL`, `1|3|[{"n":1}]|{}`, `1|4|[{"n":2}]|{}`, "2|1|NULL|NULL")
}

func fieldsMatchByName(e env) {
	theirs := e.table("id:int64,s:struct<B:string,A:string,L:array<struct<Y:int64,X:int64>>>", merge.Upsert{Key: []string{"id"}})
	theirs.createDirectly()
	x := theirs.withColumns("id:int64,s:struct<l:array<struct<x:int64,y:int64>>,a:string,b:string>")
	const row = `1|{"a":"a","b":"b","l":[{"x":1,"y":2}]}`
	x.seed(row)
	x.load(row).committed(counts{Duplicate: 1})
	theirs.expectRows(row)
}

func structGainsField(e env) {
	old := e.table("id:int64,s:struct<a:int64,l:array<struct<x:int64>>>", merge.Upsert{Key: []string{"id"}})
	rows := []string{`1|{"a":1,"l":[{"x":1}]}`, "2|NULL"}
	old.seed(rows...)
	x := old.withColumns("id:int64,s:struct<d:struct<n:decimal(5,2)>,a:int64,l:array<struct<y:array<string(3)>,x:int64>>>")
	rows = append(rows, `3|{"d":{"n":0.25},"a":3,"l":[{"y":["new"],"x":3}]}`)
	expect(e, "without the contract", differingColumns(x.load(rows...)), []string{"s"})

	contract := typemap.Contract{AddColumns: true, OtherColumns: true}
	x.allowing(contract).load(rows...).committed(counts{Inserted: 1, Duplicate: 2})
	x.expectRows(rows...)
	expect(e, "without the field", differingColumns(old.allowing(contract).load(rows[0])), []string{"s"})
}

func addedFieldDoublesNothing(e env) {
	x := e.hashed(merge.Append{}).withColumns("seq:int64,s:struct<a:string>,items:table<struct<sku:string>>")
	x.seed(`1|{"a":"x"}|[{"sku":"k"}]`)
	x = x.withColumns("seq:int64,s:struct<b:string,a:string>,items:table<struct<n:int64,sku:string>>")
	rows := []string{`1|{"a":"x","b":"p"}|[{"sku":"k","n":1}]`, `2|{"a":"y","b":"q"}|[{"sku":"m","n":2}]`}
	x.load(rows...).committed(counts{Inserted: 1, Duplicate: 1})
	x.load(rows...).committed(counts{Duplicate: 2})
	x.expectRows(`1|{"a":"x"}`, `2|{"a":"y","b":"q"}`)
	x.expectChild("items", "sku|n", "k|NULL", "m|2")
}

func alteredArraysAreRefused(e env) {
	x := e.table("id:int64,a:array<int64>", merge.Upsert{Key: []string{"id"}}).rejecting(land.RejectBudget{Rows: 1})
	if e.warehouse.Dialect() != typemap.BigQuery {
		x = x.withColumns("id:int64,a:array<array<int64>>")
		x.seed("1|NULL", "2|[[1,null],null,[]]")
		x.load("1|[]").committed(counts{Updated: 1})
		x.expectRows("1|[]", "2|[[1,null],null,[]]")
		return
	}
	x.withColumns("id:int64,a:array<array<int64>>").expectInvalid("no array of arrays")
	x.load("1|NULL", "2|[1,null]").committed(counts{Inserted: 1, Rejected: 1})
	x.load("1|[]").committed(counts{Duplicate: 1})
	expect(e, "a NULL array is stored as", x.read(x.storedColumns()), []string{"1|[]"})
}

func toolsCompareNested(e env) {
	type item struct {
		SKU string `land:"sku"`
	}
	type order struct {
		ID    int64    `land:"id"`
		Tags  []string `land:"tags,array"`
		First *item    `land:"first,struct"`
		Items []item   `land:"items,table"`
	}
	const schema = "id:int64,tags:array<string>,first:struct<sku:string>"
	x, other := e.table(schema+",items:table<struct<sku:string>>", merge.Append{Key: []string{"id"}}), e.table(schema, merge.Append{})
	x.seed(`1|["a"]|{"sku":"k"}|[{"sku":"k"},{"sku":"m"}]`, "2|NULL|NULL|NULL")
	landtest.WantRows(e.T, e.warehouse, x.name.String(), order{1, []string{"a"}, &item{"k"}, []item{{"k"}, {"m"}}}, order{ID: 2})
	landtest.WantRows(e.T, e.warehouse, x.childName("items").String(), item{"k"}, item{"m"})

	other.seed(`1|["a"]|{"sku":"K"}`, "2|NULL|NULL")
	report, err := reconcile.Tables(e.Context(), reconcile.Side{Warehouse: e.warehouse, Table: x.name.String()},
		reconcile.Side{Warehouse: e.warehouse, Table: other.name.String()}, reconcile.Options{Schema: other.opts.Schema, Key: []string{"id"}})
	e.must(err)
	expect(e, "different columns", report.DifferentColumns, map[string]int64{"first": 1})
}
