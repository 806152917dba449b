package conformance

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
		view := x.name
		view.Table += "_latest"
		statements, err := merge.Latest{
			Dialect: e.warehouse.Dialect(), Text: text, Schema: e.schema(columns + ",gone:bool"), Paths: map[string]string{"amount": "total.net amount"},
			Key: []string{"id"}, Version: []string{"v"}, Deleted: "gone",
		}.CreateView(view, x.name)
		e.must(err)
		for _, s := range statements {
			e.must(e.exec(s.SQL))
		}
		e.Cleanup(func() { e.must(e.exec("DROP VIEW " + e.quote(view))) })
		x.other(view, e.schema(columns)).expectRows(`1|2|12.50|2024-01-01T00:00:00Z|NULL|["a"]`, "2|1|NULL|NULL|second|{}")
	}
}
