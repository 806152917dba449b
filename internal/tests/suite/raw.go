package suite

import (
	"encoding/json"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func rawTests() topic {
	return topic{
		"payloads land with their time, load and position": payloadsAreStamped,
		"text keeps every byte and digit":                  textIsExact,
		"a payload read twice at the cursor lands once":    rawWithCursor,
		"the latest view types each key's newest payload":  latestView,
		"the latest view indexes arrays":                   latestIndexesArrays,
		"the latest view has NULL for what does not cast":  latestOutlivesBadValues,
		"the latest view lists what it has rounded or cut": latestListsCutValues,
		"the latest view hides no payload":                 latestHidesNoPayload,
		"the latest view lists words and huge integers":    latestListsWordsAndHugeIntegers,
		"the latest view fails if it cannot choose a row":  latestFailsOnBadKeys,
	}
}

func payloadsAreStamped(e env) {
	x := e.table("payload:json", merge.Raw{})
	now := time.Now().UTC().Truncate(time.Second)
	table, err := land.NewTable[json.RawMessage](x.at(now).warehouse, x.name.String(), land.Options{Mode: merge.Raw{}})
	e.must(err)
	payloads := land.Rows(json.RawMessage(`{"a":1}`), json.RawMessage(`{"a":1}`), json.RawMessage(`[]`))
	e.outcome(table.Load(e.Context(), payloads, &land.LoadOptions{LoadID: "one"})).committed(counts{Inserted: 3})
	stamp := now.Format(time.RFC3339) + "|one"
	x.expectNamed("payload|_position|_ingested_at|_load_id", `{"a":1}|1|`+stamp, `{"a":1}|2|`+stamp, `[]|3|`+stamp)
}

func textIsExact(e env) {
	const payload = `{"x":0.12345678901234567890123,  "id":18446744073709551617, "id":"\u00e9"}`
	x := e.table("payload:json", merge.Raw{Text: true})
	e.outcome(x.open().Load(e.Context(), land.Rows(typemap.Row{typemap.JSONValue(payload)}), nil)).committed(counts{Inserted: 1})
	x.expectRows(payload)

	// The JSON type either holds the digits or is refused.
	const digits = `{"id":18446744073709551617}`
	if typed := e.table("payload:json", merge.Raw{}); e.warehouse.Dialect() == typemap.BigQuery {
		expect(e, "code", causeOf[*typemap.RowError](typed.load(digits).failed()).Code, typemap.CodeValue)
	} else {
		typed.seed(digits)
		typed.expectRows(digits)
	}
}

func rawWithCursor(e env) {
	x := e.table("seq:int64,payload:json", merge.Raw{}).following("seq")
	x.seed(`8|"a"`, `8|"b"`)
	x.load(`8|"a"`, `8|"b"`, `8|"c"`).committed(counts{Inserted: 1, Duplicate: 2})
	x.expectNamed("payload|_position", `"a"|1`, `"b"|2`, `"c"|3`)
}

func latestView(e env) {
	for _, text := range []bool{false, true} {
		x := e.table("payload:json", merge.Raw{Text: text})
		x.seed(
			`{"id":1,"v":2,"total":{"net amount":"12.50"},"at":"2024-01-01T05:30:00+05:30","tags":["a"]}`,
			`{"id":2,"v":1,"note":"first"}`, `{"id":3,"v":1}`)
		x.seed(`{"id":1,"v":1,"note":"late"}`, `{"id":2,"v":1,"note":"second","tags":{}}`, `{"id":3,"v":2,"gone":true}`)

		const columns = "id:int64,v:int64,amount:decimal(12,2),at:timestamp,note:string,tags:json"
		view := createLatest(e, x.name, merge.Latest{
			Text: text, Schema: e.schema(columns + ",gone:bool"), Paths: map[string]string{"amount": "total.net amount"},
			Key: []string{"id"}, Version: []string{"v"}, Deleted: "gone",
		})
		x.other(view, e.schema(columns)).expectRows(`1|2|12.50|2024-01-01T00:00:00Z|NULL|["a"]`, "2|1|NULL|NULL|second|{}")
	}
}

func createLatest(e env, raw merge.Name, latest merge.Latest) merge.Name {
	view := raw
	view.Table += "_latest"
	latest.Dialect = e.warehouse.Dialect()
	statements, err := latest.CreateView(view, raw)
	e.must(err)
	for _, s := range statements {
		e.must(e.exec(s.SQL))
	}
	e.Cleanup(func() { e.must(e.exec("DROP VIEW " + e.quote(view))) })
	return view
}

func latestIndexesArrays(e env) {
	for _, text := range []bool{false, true} {
		x := e.table("payload:json", merge.Raw{Text: text})
		x.seed(
			`{"id":1,"items":[{"sku":"a"},{"sku":"b"}],"grid":[[1,2],[3,4]],"007":"member"}`,
			`{"id":2,"items":{"0":{"sku":"c"},"1":{"sku":"d"}},"grid":{"1":[5]}}`,
			`{"id":3,"items":[],"grid":[0,{"0":"N/A"}]}`, `{"id":4,"items":"text","grid":7}`)
		const columns = "id:int64,indexed:string,either:string,item:json,cell:int64,padded:string"
		view := createLatest(e, x.name, merge.Latest{
			Text: text, Schema: e.schema(columns), Key: []string{"id"}, Unreadable: "lost",
			Paths: map[string]string{"indexed": "items[1].sku", "either": "items.0.sku", "item": "items.1", "cell": "grid.1.0", "padded": "007"},
		})
		x.other(view, e.schema(columns+",lost:string")).expectRows(
			`1|b|a|{"sku":"b"}|3|member|NULL`, `2|NULL|c|{"sku":"d"}|5|NULL|NULL`, "3|NULL|NULL|NULL|NULL|NULL|cell", "4|NULL|NULL|NULL|NULL|NULL|NULL")
	}

	x := e.table("payload:json", merge.Raw{})
	x.seed(`[1,["a","b"]]`)
	columns := e.schema("id:int64,second:string")
	view := createLatest(e, x.name, merge.Latest{Schema: columns, Key: []string{"id"}, Paths: map[string]string{"id": "0", "second": "[1][1]"}})
	x.other(view, columns).expectRows("1|b")

	x = e.table("payload:json", merge.Raw{})
	x.seed(`{"id":1,"a":"root"}`, `{"id":2,"a":"root","$":{"a":"member"}}`)
	view = createLatest(e, x.name, merge.Latest{Schema: columns, Key: []string{"id"}, Paths: map[string]string{"second": "$.a"}})
	x.other(view, columns).expectRows("1|root", "2|member")
}

func latestOutlivesBadValues(e env) {
	const (
		columns = "id:int64,n:int64,amount:decimal(20,2),ratio:float64,ok:bool,day:date,clock:time,wall:datetime,at:timestamp"
		nothing = "|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|"
	)
	for _, text := range []bool{false, true} {
		x := e.table("payload:json", merge.Raw{Text: text})
		x.seed(`{"id":1,"n":"superseded"}`)
		x.seed(
			`{"id":1,"n":9007199254740993,"amount":"123456789012345678.91","ratio":0.5,"ok":true,"day":"2024-02-29",`+
				`"clock":"01:02:03.000004","wall":"2024-01-01T05:30:00","at":"2024-01-01T05:30:00.000001+05:30"}`,
			`{"id":2,"n":"N/A","amount":"N/A","ratio":"N/A","ok":"N/A","day":"N/A","clock":"N/A","wall":"N/A","at":"N/A"}`,
			`{"id":3,"n":null,"at":null}`,
			`{"id":4,"n":{"a":1},"amount":[1],"ratio":"","day":"2023-02-29","at":"2024-01-01 00:00:00 Mars/Olympus"}`,
			`{"id":5,"n":"62.0","amount":"1e80"}`)
		view := createLatest(e, x.name, merge.Latest{Text: text, Schema: e.schema(columns), Key: []string{"id"}, Unreadable: "lost"})
		x.other(view, e.schema(columns+",lost:string")).expectRows(
			"1|9007199254740993|123456789012345678.91|0.5|true|2024-02-29|01:02:03.000004|2024-01-01T05:30:00|2024-01-01T00:00:00.000001Z|NULL",
			"2"+nothing+"n, amount, ratio, ok, day, clock, wall, at", "3"+nothing+"NULL", "4"+nothing+"n, amount, ratio, day, at",
			"5|62|NULL|NULL|NULL|NULL|NULL|NULL|NULL|amount")
	}
}

func latestListsCutValues(e env) {
	x := e.table("payload:json", merge.Raw{})
	x.seed(
		`{"id":1,"n":1.5,"amount":1.239,"day":"2024-01-10T10:00:00","wall":"2024-01-01T05:30:00+05:30","clock":"01:00:00-03:00"}`,
		`{"id":2,"n":"12345678901234567.25","amount":"1.5e-2","wall":"2024-01-01T05:30:00-10:00"}`,
		`{"id":3,"n":100.0,"amount":"1.2300","day":"2024-01-10","wall":"2024-01-01T05:30:00.5","clock":"10:00:00"}`,
		`{"id":4,"n":1e3,"amount":"1.1e-1"}`)
	columns := e.schema("id:int64,n:int64,amount:decimal(12,2),day:date,wall:datetime,clock:time")
	view := createLatest(e, x.name, merge.Latest{Schema: columns, Key: []string{"id"}})
	second := "2|n, amount, wall"
	if e.warehouse.Dialect() == typemap.BigQuery { // its casts take no scale, so 0.015 is kept
		second = "2|n, wall"
	}
	x.other(view, e.schema("id:int64,_unreadable:string")).expectRows("1|n, amount, day, wall, clock", second, "3|NULL", "4|NULL")
}

func latestHidesNoPayload(e env) {
	x := e.table("payload:json", merge.Raw{})
	x.seed(`{"order_id":1,"note":"a"}`, `{"order_id":2,"note":"b"}`, `{"id":3,"v":1,"note":"c"}`, `{"id":4,"note":"first"}`)
	x.seed(`{"id":3,"version":2,"note":"newer"}`, `{"id":4,"v":1,"note":"d"}`)
	view := createLatest(e, x.name, merge.Latest{Schema: e.schema("id:int64,v:int64,note:string"), Key: []string{"id"}, Version: []string{"v"}})
	x.other(view, e.schema("note:string,_unreadable:string")).expectRows("a|id", "b|id", "c|v", "d|NULL")

	x = e.table("payload:json", merge.Raw{})
	x.seed(`{"order_id":1,"v":1,"gone":true,"note":"a"}`, `{"id":2,"v":1,"gone":true,"note":"b"}`, `{"id":3,"v":1,"gone":true}`)
	x.seed(`{"id":2,"version":2}`)
	view = createLatest(e, x.name, merge.Latest{
		Schema: e.schema("id:int64,v:int64,gone:bool,note:string"), Key: []string{"id"}, Version: []string{"v"}, Deleted: "gone",
	})
	x.other(view, e.schema("note:string,_unreadable:string")).expectRows("a|id", "b|v")
}

func latestListsWordsAndHugeIntegers(e env) {
	x := e.table("payload:json", merge.Raw{})
	x.seed(
		`{"id":1,"ratio":9007199254740993,"clock":"10:11:12 PM","wall":"2026-03-04 10:00:00 EST"}`,
		`{"id":2,"ratio":9007199254740991,"clock":"2026-03-04T10:11:12"}`)
	view := createLatest(e, x.name, merge.Latest{Schema: e.schema("id:int64,ratio:float64,clock:time,wall:datetime"), Key: []string{"id"}})
	x.other(view, e.schema("id:int64,_unreadable:string")).expectRows("1|ratio, clock, wall", "2|clock")
}

func latestFailsOnBadKeys(e env) {
	for payload, fails := range sorted(map[string]bool{
		`{"id":"N/A"}`: true, `{"id":1,"v":"N/A"}`: true, `{"id":1,"gone":"N/A"}`: true, `{"id":1,"n":"N/A"}`: false,
		`{"id":1.5}`: true, `{"id":1,"v":"2.5"}`: true, `{"id":1.0,"n":1.5}`: false,
	}) {
		x := e.table("payload:json", merge.Raw{})
		x.seed(payload)
		view := createLatest(e, x.name, merge.Latest{
			Schema: e.schema("id:int64,v:int64,gone:bool,n:int64"), Key: []string{"id"}, Version: []string{"v"}, Deleted: "gone",
		})
		expect(e, "fails on "+payload, e.exec("SELECT * FROM "+e.quote(view)) != nil, fails)
	}
}
