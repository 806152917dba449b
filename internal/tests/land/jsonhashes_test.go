package land_test

import (
	"strings"
	"testing"

	"github.com/landfall/landfall/merge"
)

func TestARowIsKnownHoweverItsJSONIsSpelled(t *testing.T) {
	each(t, map[string][2]string{
		"json":                    {`{"a":1,"b":"<"}`, `{ "b": "\u003c", "a": 1 }`},
		"struct<doc:json>":        {`{"doc":{"a":1,"b":2}}`, `{"doc":{"b":2,"a":1}}`},
		"table<struct<doc:json>>": {`[{"doc":{"a":1,"b":2}}]`, `[{"doc":{"b":2,"a":1}}]`},
	}, func(t *testing.T, spellings [2]string) {
		_, columnType, _ := strings.Cut(t.Name(), "/")
		p := newPipeline(t, "v:int64,body:"+columnType, merge.Append{}, cursor("v"))
		p.sync("1|" + spellings[0]).inserted(1)
		p.sync("1|" + spellings[1]).committed(merge.Counts{Duplicate: 1})
	})
}

func TestJSONNumbersThatDifferPastAFloatTellRowsApart(t *testing.T) {
	p := newPipeline(t, "v:int64,body:json", merge.Append{}, cursor("v"))
	p.sync(`1|[0.12345678901234567891]`).inserted(1)
	p.sync(`1|[0.12345678901234567892]`).inserted(1)
}

func TestJSONThatFormat2HashedAsSpelledIsStillFound(t *testing.T) {
	const row = `1|{"b": 2, "a": 1}`
	p := newPipeline(t, "v:int64,body:json", merge.Append{}, cursor("v"))
	p.sync(`0|{}`).inserted(1)
	p.exec("UPDATE t__ledger SET format = 2")
	p.sync(row).inserted(1)
	equal(p, "the hash, as that of the same text", p.query("SELECT _row_hash FROM t WHERE v = 1"), hashAsText(t, row))
	p.sync(row).committed(merge.Counts{Duplicate: 1})
}

func hashAsText(t *testing.T, row string) []string {
	p := newPipeline(t, "v:int64,body:string", merge.Append{}, cursor("v"))
	p.sync(row).inserted(1)
	return p.query("SELECT _row_hash FROM t")
}
