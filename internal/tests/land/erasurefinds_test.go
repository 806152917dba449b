package land_test

import (
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func (p pipeline) loadCSV(text string) ending {
	return p.ended(p.table().Load(p.Context(), csvOf(text), &p.call))
}

func (p pipeline) wantRejects(positions ...string) {
	p.Helper()
	equal(p, "rejects", p.query("SELECT position::VARCHAR FROM t__rejects"), positions)
}

func TestAnErasureFindsARejectThatIsNotUTF8(t *testing.T) {
	for name, load := range map[string]func(pipeline) ending{
		"csv": func(p pipeline) ending {
			return p.loadCSV("id,email,note\n1,ren\xe9e@x,a\n2,ann@x,caf\xe9\n3,bob@x,caf\xe9\n")
		},
		"json": func(p pipeline) ending {
			return p.loadJSON("{\"email\":\"ren\xe9e@x\"}\n{\"note\":\"caf\xe9\",\"email\":\"ann@x\"}\n{\"email\":\"bob@x\",\"note\":\"\xe9\"}")
		},
		"values": func(p pipeline) ending { return p.load("1|ren\xe9e@x|a", "2|ann@x|caf\xe9", "3|bob@x|caf\xe9") },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t, "id:int64,email:string,note:string", merge.Append{}, budget(land.RejectBudget{Rows: 9}))
			load(p).committed(merge.Counts{Rejected: 3})
			p.eraseBy("email", "ann@x")
			p.eraseBy("email", "renée@x")
			p.wantRejects("3")
			load(p).committed(merge.Counts{Rejected: 1, Stale: 2})
		})
	}
}

func TestAnErasureFindsARejectFromBeforeARenaming(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,phone:int64", upsert(), budget(land.RejectBudget{Rows: 9}))
	p.load("1|x|555", "2|x|556", "555|x|1").committed(merge.Counts{Rejected: 3})
	p.applied(p.admin().RenameColumn(t.Context(), "phone", "tel"))
	p = p.with(columns("id:int64,v:int64,tel:int64"))
	p.eraseBy("tel", "555")
	p.applied(p.admin().Redefine(t.Context(), nil))
	p.eraseBy("tel", "556")
	p.wantRejects("3")
}

func TestAnErasureFindsARejectFromBeforeANewKey(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,code:int64", upsert(), budget(land.RejectBudget{Rows: 9}))
	p.loadCSV("id,v,code\n1,1,2\n2,1,1\n1,x,2\n2,x,1\n8,x,9\n").committed(merge.Counts{Inserted: 2, Rejected: 3})
	p.loadJSON(`{"id":7,"v":"x","code":2}`).committed(merge.Counts{Rejected: 1})
	p = p.with(inMode(upsert(keyedBy("code"))))
	p.applied(p.admin().Redefine(t.Context(), nil))
	p.erase(2)
	p.wantRejects("4", "5")

	change := p.applied(p.admin().Erase(t.Context(), typemap.Row{typemap.Int64Value(9)}))
	wantNote(p, change, " at 5")
	equal(p, "incomplete", change.Incomplete, true)
}

func TestANewKeyOrVersionDropsNoTombstoneUnasked(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,seq:int64,gone:bool", upsert(hardDeletes))
	p.load("1|5|5|true").committed(merge.Counts{Deleted: 1})
	p = p.with(inMode(upsert(hardDeletes, versionedBy("seq"))))
	p.wantNoWrite(func() {
		_, err := p.admin().Redefine(t.Context(), nil)
		p.wantMention(err, "1 tombstones", "ForgetDeletes")
	})
	p.applied(p.admin().Redefine(t.Context(), &land.RedefineOptions{ForgetDeletes: true}))
	p.load("1|6|6|false").inserted(1)
}

func TestAnErasureSearchesUnderEarlierHashKeysOrNamesThem(t *testing.T) {
	p := newPipeline(t, people, upsert())
	p.load("clear|1|ann@x|1").inserted(1)
	for _, key := range []string{"first", "second", "third"} {
		p.opts.Columns = []land.Rule{land.Hash("email", []byte(key))}
		p.applied(p.admin().Redefine(t.Context(), nil))
		p.load(key+"|1|ann@x|1", key+"-bob|1|bob@x|1").inserted(2)
	}
	erasure := land.Erasure{Columns: []string{"email"}, Values: typemap.Row{typemap.StringValue("ann@x")}}
	for _, c := range []struct {
		key        string
		incomplete bool
		left       []string
	}{{"wrong", true, []string{"first", "second"}}, {"first", true, []string{"second"}}, {"second", false, nil}} {
		erasure.EarlierHashKeys = append(erasure.EarlierHashKeys, []byte(c.key))
		equal(p, "incomplete", must(land.Erase(t.Context(), erasure, p.admin()))[0].Incomplete, c.incomplete)
		p.wantRows("id", append(c.left, "first-bob", "second-bob", "third-bob")...)
	}
}

func TestAnErasureFindsAValueInAChildTable(t *testing.T) {
	const schema = "id:int64,v:int64,email:string,n:int64,contacts:table<struct<email:string,n:int64,tags:table<string>>>"
	each(t, map[string]edit{"keyed": lenient, "hashed": all(inMode(merge.Append{}), cursor("v"))}, func(t *testing.T, mode edit) {
		p := newPipeline(t, schema, upsert(), mode, budget(land.RejectBudget{Rows: 1}))
		rows := []string{
			`1|1|a@x|0|[{"email":"ann@x"}]`, `2|1|b@x|0|[{"email":"cy@x","n":7}]`, `3|1|c@x|0|[{"tags":["dee"]}]`,
			`4|1|d@x|0|[{"email":"bob@x"}]`, `5|1|e@x|x|[{"email":"ann@x"}]`,
		}
		p.load(rows...).committed(merge.Counts{Inserted: 4, Rejected: 1})
		p.eraseBy("email", "ann@x")
		p.wantNowhere("ann@")
		wantNote(p, p.eraseBy("n", "7"), "contacts.n was not searched")
		p.wantRows("id", "2", "3", "4")
		p.eraseBy("contacts.n", "7")
		p.eraseBy("contacts.tags", "dee")
		p.load(rows...).committed(merge.Counts{Stale: 4, Duplicate: 1})
		equal(p, "children", p.query("SELECT email FROM t__contacts UNION ALL SELECT value FROM t__contacts__tags"), []string{"bob@x"})
	})
}

func TestAnErasureNamesTheColumnsThatItCannotLookInto(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,email:string,payload:json,ship:struct<email:string>,tags:array<int64>", upsert())
	p.load("1|1|ann@x|NULL|NULL|NULL").inserted(1)
	change := p.eraseBy("email", "ann@x")
	wantNote(p, change, "inside the column payload")
	wantNote(p, change, "inside the column ship")
}

func TestAnErasureDoesNotTake007For7(t *testing.T) {
	p := newPipeline(t, "id:int64", keyedAppend("id"), inferringLists)
	p.loadJSON(`{"id":7}`).inserted(1)
	p.wantNoWrite(func() {
		_, err := p.admin().Erase(t.Context(), typemap.Row{typemap.StringValue("007")})
		p.wantMention(err, "007")
	})
	p.applied(p.admin().Erase(t.Context(), typemap.Row{typemap.StringValue("7")}))
	p.wantRows("id")
}
