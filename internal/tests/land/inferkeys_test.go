package land_test

import (
	"fmt"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
)

func TestInferredKeysKeepTheirSpelling(t *testing.T) {
	t.Parallel()
	const huge = "123456789012345678901234567890"
	wh := inMemory(t)
	for i, c := range []struct {
		file, header, first, second, declared string
		// These are the keys after both rows, in one batch and in two.
		together, apart string
	}{
		{file: "a.csv", header: "id,n\n", first: "0,1", second: "-0,1", together: "-0|0", apart: "0"},
		{file: "a.csv", header: "id,n\n", first: "7,1", second: " 7,1", together: " 7|7", apart: "7"},
		{file: "a.csv", header: "id,n\n", first: huge + ",1", second: huge + ".0,1", together: huge + "|" + huge + ".0", apart: huge},
		{file: "a.jsonl", first: `{"id":0}`, second: `{"id":-0}`, together: "-0|0", apart: "0"},
		{file: "a.csv", header: "id,n\n", first: "7,1", second: " 7,1", declared: "id:int64", together: "7", apart: "7"},
	} {
		load := func(table, rows string) land.Result {
			return must(inferring(t, wh, fmt.Sprint(table, i), func(o *land.Options) {
				o.Mode, o.Rejects.Rows = keyedAppend("id"), 1
				if c.declared != "" {
					o.Schema = must(typemap.ParseSchema(c.declared))
				}
			}).Load(t.Context(), fileNamed(c.file, c.header+rows, nil), nil))
		}
		load("together", c.first+"\n"+c.second)
		load("apart", c.first)
		if later := load("apart", c.second); (later.Rejected == 1) != (c.declared == "") {
			t.Errorf("%s after %s gave %+v", c.second, c.first, later.Counts)
		}
		for table, want := range map[string]string{"together": c.together, "apart": c.apart} {
			if got := queryText(t, wh, fmt.Sprint("SELECT string_agg(id::VARCHAR, '|' ORDER BY id) FROM ", table, i)); got != want {
				t.Errorf("%s and %s, %s: got the keys %q, want %q", c.first, c.second, table, got, want)
			}
		}
	}
}

func TestSpellingsOfANumberAreOneOutsideAKey(t *testing.T) {
	schema := must(land.InferSchema(t.Context(), fileNamed("a.csv", "id,n\n1,-0\n2, 7", nil), land.Options{Mode: keyedAppend("id")}))
	if got := must(schema.Text()); got != "id:int64,n:int64" {
		t.Errorf("got %s", got)
	}
}

func TestAListOfEmptyListsLands(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	for _, lists := range []typemap.Kind{typemap.Array, typemap.Table} {
		table := inferring(t, wh, "as_"+lists.String(), func(o *land.Options) { o.Mode, o.Infer.Lists = keyedAppend("id"), lists })
		res := must(table.Load(t.Context(), fileNamed("a.jsonl", `{"id":1,"x":[{"a":1,"b":[[]]}],"y":[[]]}`, nil), nil))
		if got, want := must(res.Schema.Text()), "id:int64,x:"+lists.String()+"<struct<a:int64,b:json>>,y:json"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if got := queryText(t, wh, "SELECT y::VARCHAR FROM as_"+lists.String()); got != "[[]]" {
			t.Errorf("got %s", got)
		}
	}
}

func TestAKeyIsNotCutToMicroseconds(t *testing.T) {
	t.Parallel()
	const file = "at,n\n2026-03-04T10:00:00.000001Z,1\n2026-03-04T10:00:00.000001100Z,2\n2026-03-04T10:00:00.000001200Z,3\n"
	wh := inMemory(t)
	for i, c := range []struct {
		declared           string
		inserted, rejected int64
	}{{"", 1, 2}, {"at:timestamp", 1, 2}, {"at:string", 3, 0}} {
		result := must(inferring(t, wh, fmt.Sprint("readings", i), func(o *land.Options) {
			o.Mode, o.Rejects.Rows = keyedAppend("at"), 2
			if c.declared != "" {
				o.Schema = must(typemap.ParseSchema(c.declared))
			}
		}).Load(t.Context(), fileNamed("a.csv", file, nil), nil))
		if result.Inserted != c.inserted || result.Rejected != c.rejected {
			t.Errorf("declared as %q: got %+v, want %d inserted and %d rejected", c.declared, result.Counts, c.inserted, c.rejected)
		}
	}
	p := newPipeline(t, "id:datetime,v:int64", upsert())
	p.wantMention(p.load("2026-03-04T10:00:00.000001100|1").err, "below a microsecond", "id")
}
