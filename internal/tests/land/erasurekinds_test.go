package land_test

import (
	"errors"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const (
	idAsText   = "id:string,v:int64"
	idAsNumber = "id:int64,v:int64"
	paddedID   = "id,v\n00501,1\n"
)

func hashing(column string) edit {
	return func(p *pipeline) { p.opts.Columns = ruleList(hashRule(column)) }
}

func TestAnErasedHashKeepsItsKind(t *testing.T) {
	p := newPipeline(t, idAsText, upsert(), hashing("id"))
	p.loadCSV(paddedID).inserted(1)
	p.eraseBy("id", "00501")
	id := must(p.admin().Entries(t.Context(), 1))[0].LoadID
	p = p.with(columns(idAsNumber))
	_, err := p.admin().Redefine(t.Context(), nil)
	p.wantMention(err, `"id"`, "undo the erasures", id)

	p.applied(p.admin().Undo(t.Context(), id))
	p.applied(p.admin().Redefine(t.Context(), nil))
	p.loadCSV(paddedID).inserted(1)
	p.eraseBy("id", "00501")
	p.with(columns("id:decimal(20,0),v:int64")).loadCSV(paddedID).committed(merge.Counts{Stale: 1})
}

func TestAnErasedKeyKeepsItsKindInANewTable(t *testing.T) {
	each(t, map[string]edit{"hashed": hashing("id"), "clear": lenient}, func(t *testing.T, rule edit) {
		for _, schemas := range [][2]string{{idAsText, idAsNumber}, {idAsNumber, idAsText}} {
			p := newPipeline(t, schemas[0], upsert(), rule)
			p.loadCSV(paddedID).inserted(1)
			p.eraseBy("id", "00501")
			p.exec("DROP TABLE t; DROP TABLE t__ledger")
			p.wantMention(p.with(columns(schemas[1])).loadCSV(paddedID).err, "undo the erasures")
			p.loadCSV(paddedID).committed(merge.Counts{Stale: 1})
		}
	})
}

func TestAnErasedKeyOutlastsANewInferredKind(t *testing.T) {
	p := newPipeline(t, idAsNumber, upsert(), inferringLists)
	p.loadCSV("id,v\n501,1\n").inserted(1)
	p.erase(501)
	p.exec("DROP TABLE t")
	p.applied(p.admin().Reset(t.Context()))
	p.loadCSV("id,v\n501,1\nA7,1\n").committed(merge.Counts{Inserted: 1, Stale: 1})
}

func TestASearchedHashTakesANewKindWhileTheErasedKeysAreKnown(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,tax:string", upsert(), hashing("tax"))
	p.loadCSV("id,v,tax\n1,1,00501\n").inserted(1)
	p.eraseBy("tax", "00501")
	p = p.with(columns("id:int64,v:int64,tax:int64"))
	wantNote(p, p.applied(p.admin().Redefine(t.Context(), nil)), "repeat those erasures")
	p.loadCSV("id,v,tax\n1,1,00501\n").committed(merge.Counts{Stale: 1})
}

func TestAnErasureByAHashOfAnotherKindIsRefused(t *testing.T) {
	p := newPipeline(t, idAsText, upsert(), hashing("id"))
	p.loadCSV(paddedID).inserted(1)
	_, err := p.with(columns(idAsNumber)).admin().Erase(t.Context(), typemap.Row{typemap.StringValue("00501")})
	if !errors.As(err, new(*land.DefinitionError)) {
		t.Errorf("got %v", err)
	}
}

func TestATombstoneKeepsItsHash(t *testing.T) {
	each(t, map[string]edit{"key": emailUnder("new"), "kind": columns("email:int64,v:int64,gone:bool")}, func(t *testing.T, change edit) {
		p := newPipeline(t, "email:string,v:int64,gone:bool", upsert(keyedBy("email"), hardDeletes), emailUnder("old"))
		p.must(p.loadCSV("email,v,gone\n00501,2,true\n").err)
		p = p.with(change)
		_, err := p.admin().Redefine(t.Context(), nil)
		p.wantMention(err, "ForgetDeletes")
		p.applied(p.admin().Redefine(t.Context(), &land.RedefineOptions{ForgetDeletes: true}))
		p.loadCSV("email,v,gone\n00501,3,false\n").inserted(1)
	})
}
