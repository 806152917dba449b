package land_test

import (
	"testing"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestLatestListsWhatDuckDBWouldGuess(t *testing.T) {
	p := newPipeline(t, "payload:json", merge.Raw{Text: true})
	p.load(`{"id":1.1,"clock":"10:11:12 p.m.","day":"04/03/26","ratio":"1e400","amount":1.234567890123456789e15}`, `{"id":1.10}`).inserted(2)
	latest := merge.Latest{
		Dialect: typemap.DuckDB, Text: true, Key: []string{"id"},
		Schema: must(typemap.ParseSchema("id:string,clock:time,day:date,ratio:float64,amount:decimal(38,2)")),
	}
	equal(p, "rows", p.query("SELECT concat_ws('|', id, _unreadable) FROM ("+must(latest.Select("t"))+")"), []string{"1.10", "1.1|clock, day, ratio, amount"})
}

func TestLatestReadsNoNumberThroughAFloat(t *testing.T) {
	each(t, map[string]bool{"json": false, "text": true}, func(t *testing.T, text bool) {
		p := newPipeline(t, "payload:json", merge.Raw{Text: text})
		p.load(
			`{"id":1,"v":1767225600.12345672,"amount":1234567890123456.78,"note":"a \"5\" 6\\","doc":{"x":[-1.123456789012345678,2e3,true,"7"]},"last":"8"}`,
			`{"id":1,"v":1767225600.12345671}`, `{"id":2,"v":1,"amount":1234567890123456.789,"note":1.123456789012345678,"doc":1.123456789012345678}`).inserted(3)
		latest := merge.Latest{
			Dialect: typemap.DuckDB, Text: text, Key: []string{"id"}, Version: []string{"v"},
			Schema: must(typemap.ParseSchema("id:int64,v:decimal(38,9),amount:decimal(38,2),note:string,doc:json,last:string")),
		}
		equal(p, "rows", p.query("SELECT concat_ws('|', id, amount, note, doc, last, _unreadable) FROM ("+must(latest.Select("t"))+")"), []string{
			`1|1234567890123456.78|a "5" 6\|{"x":[-1.123456789012345678,2e3,true,"7"]}|8`,
			"2|1234567890123456.79|1.123456789012345678|1.123456789012345678|amount",
		})
	})
}

func TestLatestKeepsAStringThatLooksLikeItsOwnMark(t *testing.T) {
	p := newPipeline(t, "payload:json", merge.Raw{})
	const doc = `{"x":["_lf_number:5",6]}`
	p.load(`{"id":1,"note":"_lf_number:5 \"_lf_number:7\"","doc":` + doc + `}`).inserted(1)
	latest := merge.Latest{Dialect: typemap.DuckDB, Key: []string{"id"}, Schema: must(typemap.ParseSchema("id:int64,note:string,doc:json"))}
	equal(p, "rows", p.query("SELECT concat_ws('|', note, doc) FROM ("+must(latest.Select("t"))+")"), []string{`_lf_number:5 "_lf_number:7"|` + doc})
}
