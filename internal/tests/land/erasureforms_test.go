package land_test

import (
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func emailUnder(key string) edit {
	return func(p *pipeline) { p.opts.Columns = []land.Rule{land.Hash("email", []byte(key))} }
}

func TestAnErasedKeyKeepsItsRule(t *testing.T) {
	each(t, map[string]edit{"rotated": emailUnder("old"), "gained": lenient}, func(t *testing.T, first edit) {
		p := erasedAnn(t, inMode(upsert(keyedBy("email"))), first)
		id := must(p.admin().Entries(t.Context(), 1))[0].LoadID
		p.exec("DELETE FROM t")
		p = p.with(emailUnder("new"))
		_, err := p.admin().Redefine(t.Context(), nil)
		p.wantMention(err, "email", "undo the erasures", id)

		p.applied(p.admin().Undo(t.Context(), id))
		p.applied(p.admin().Redefine(t.Context(), nil))
		p.load(annAndBob()...).inserted(2)
		p.eraseBy("email", "ann@x")
		p.load(annAndBob()...).committed(merge.Counts{Stale: 1, Duplicate: 1})
	})
}

func TestAnErasedRowHashOutlastsAResetAndNewRules(t *testing.T) {
	p := newPipeline(t, people, merge.Append{}, cursor("v"))
	p.sync("bob|1|bob@x|1").inserted(1)
	p.with(perLoad(merge.PerLoad{Backfill: true})).load("ann|2|ann@x|1").inserted(1)
	p.eraseBy("email", "ann@x")
	p.exec("DROP TABLE t")
	p.applied(p.admin().Reset(t.Context()))
	p.wantMention(p.with(emailUnder("new")).sync("ann|2|ann@x|1").err, "undo the erasures")
	p.opts.Columns = []land.Rule{land.Hash("id", []byte("key"))}
	p.sync("bob|1|bob@x|1", "ann|2|ann@x|1").committed(merge.Counts{Inserted: 1, Stale: 1})
}

func TestASearchedColumnTakesANewRuleWhileTheErasedKeysAreKnown(t *testing.T) {
	p := erasedAnn(t).with(emailUnder("new"))
	change := p.applied(p.admin().Redefine(t.Context(), nil))
	wantNote(p, change, "repeat those erasures")
	equal(p, "incomplete", change.Incomplete, true)
	p.load(annAndBob()[0]).committed(merge.Counts{Stale: 1})
	equal(p, "incomplete again", p.applied(p.admin().Redefine(t.Context(), nil)).Incomplete, false)
}

func TestAnErasedRejectStaysOutOnceItFits(t *testing.T) {
	each(t, map[string]func(pipeline) ending{
		"values": func(p pipeline) ending { return p.load("ann|4|ann@x|1.5", "new|5|ann@x|1.5") },
		"csv":    func(p pipeline) ending { return p.loadCSV("v,n,id,email\n4,1.5,ann,ann@x\n5,1.5,new,ann@x\n") },
	}, func(t *testing.T, load func(pipeline) ending) {
		p := newPipeline(t, people, upsert(), cursor("v"), budget(land.RejectBudget{Rows: 9}))
		p.sync("ann|1|ann@x|1").inserted(1)
		load(p).committed(merge.Counts{Rejected: 2})
		p.eraseBy("email", "ann@x")
		p.loadJSON(`{"id":"ann","v":4,"n":"bad in another way"}`).committed(merge.Counts{Stale: 1})
		p = p.with(columns("id:string,v:int64,email:string,n:decimal(38,2)"))
		p.opts.Contract.Widen = true
		load(p).committed(merge.Counts{Stale: 2})
		p.wantNowhere("ann")
		p.load("ann|6|ann@x|1").inserted(1)
	})
}

func TestABrokenLineOfAnErasedPersonIsNotStored(t *testing.T) {
	each(t, map[string]func(pipeline){
		"by value": func(p pipeline) { p.eraseBy("email", "ann@x") },
		"by key":   func(p pipeline) { p.erase(1) },
	}, func(t *testing.T, erase func(pipeline)) {
		p := newPipeline(t, "id:int64,v:int64,email:string,n:int64", upsert(), budget(land.RejectBudget{Rows: 9}))
		p.load("1|2|ann@x|1").inserted(1)
		erase(p)
		p.loadCSV("id,v,email,n\n1,1,ann@x\n1,1,ann@x,1,more\n2,1,bob@x\n").committed(merge.Counts{Stale: 2, Rejected: 1})
		p.loadJSON(`{"id":1,"email":"ann@x",` + "\n").committed(merge.Counts{Stale: 1})
		p.wantNowhere("ann@")
	})
}

func TestAnErasedValueOfAChildTableStaysOut(t *testing.T) {
	const schema = "id:int64,v:int64,contacts:table<struct<mail:string,tags:table<string>>>,n:int64"
	p := newPipeline(t, schema, upsert(), cursor("v"))
	p.sync(`1|5|[{"mail":"ann@x"}]|0`).inserted(1)
	p.eraseBy("mail", "ann@x")
	p.eraseBy("contacts.tags", "dee")
	p.loadJSON(`{"id":2,"v":1,"contacts":[{"mail":"bob@x"},{"mail":"ann@x"}]}
		{"id":3,"v":1,"contacts":[{"tags":["dee"]}]}
		{"id":4,"v":1,"contacts":[{"mail":"ann@x"}],"n":"bad"}
		{"id":5,"v":1,"contacts":[{"mail":"dee"}]}`).committed(merge.Counts{Stale: 3, Inserted: 1})
	p.load(`6|1|[{"mail":"ann@x"}]|0`, `7|1|[{"mail":"ann@x"}]|bad`).committed(merge.Counts{Stale: 2})
	p.wantNowhere("ann@")
	p.load(`8|6|[{"mail":"ann@x"}]|0`).inserted(1)
}

func TestAnErasureNamesFlattenedMembersAndAChildsJSON(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,email:string,spouse__email:string,contacts:table<struct<info:json,work__email:string>>", upsert())
	p.load("1|1|bob@x|ann@x|NULL", `2|1|cy@x|NULL|[{"work__email":"ann@x"}]`).inserted(2)
	change := p.eraseBy("email", "ann@x")
	equal(p, "incomplete", change.Incomplete, true)
	for _, place := range []string{"spouse__email was not", "contacts.work__email was not", "inside the column contacts.info"} {
		wantNote(p, change, place)
	}
	erasure := land.Erasure{Columns: []string{"spouse__email", "contacts.work__email"}, Values: typemap.Row{typemap.StringValue("ann@x")}}
	must(land.Erase(t.Context(), erasure, p.admin()))
	p.wantNowhere("ann@")
}

func TestAnErasureNamesAKeyThatIsAPosition(t *testing.T) {
	p := newPipeline(t, "id:string", merge.Upsert{Key: []string{"id"}}, cursor("id"))
	p.sync("ann", "bob").inserted(2)
	p.sync("cy").inserted(1)
	for id, isPosition := range map[string]bool{"ann": false, "bob": true, "cy": true} {
		equal(p, "incomplete for "+id, p.eraseBy("id", id).Incomplete, isPosition)
	}
}

func TestARestoreErasesAValueOfAChildTableAgain(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,mails:table<string>", upsert(), cursor("v"))
	p.sync(`1|1|["ann@x"]`, `2|2|["bob@x"]`).inserted(2)
	p.exec("CREATE TABLE backup AS FROM t; CREATE TABLE backup_mails AS FROM t__mails")
	p.must(p.sync(`1|3|[]`).err) // so the erasure finds no key
	p.eraseBy("mails", "ann@x")
	p.exec("CREATE OR REPLACE TABLE t AS FROM backup; CREATE OR REPLACE TABLE t__mails AS FROM backup_mails")
	p.applied(p.admin().Adopt(t.Context()))
	p.wantRows("id", "2")
	p.wantNowhere("ann@")
}
