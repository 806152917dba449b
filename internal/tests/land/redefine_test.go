package land_test

import (
	"errors"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func TestRedefineTakesAWatermarkForTheNewCursor(t *testing.T) {
	old := newPipeline(t, wideSchema, upsert(), cursor("v"))
	old.sync(wideRow1).inserted(1)
	p := old.with(cursor("seq"))
	p.wantNoWrite(func() {
		_, err := p.admin().Redefine(t.Context(), &land.RedefineOptions{Watermark: watermark.Token("page 2")})
		p.wantMention(err, "token")
		preview, err := p.admin().DryRun().Redefine(t.Context(), &land.RedefineOptions{Watermark: watermark.Int(100)})
		p.must(err)
		equal(p, "watermark to come", preview.After, watermark.Int(100))
	})
	change := p.applied(p.admin().Redefine(t.Context(), &land.RedefineOptions{Watermark: watermark.Int(100)}))
	equal(p, "kind", change.Kind, merge.KindRedefine)
	p.sync(wideRow2).inserted(1).read("int:100")
}

func TestRedefineNeedsAWatermarkWhereRowsWouldBeDoubled(t *testing.T) {
	old := newPipeline(t, wideSchema, keyedAppend("id"), cursor("v"))
	old.sync(wideRow1).inserted(1)
	p := old.with(inMode(merge.Append{}), cursor(""))
	p.wantNoWrite(func() {
		_, err := p.admin().Redefine(t.Context(), nil)
		p.wantMention(err, "watermark")
	})
	p.applied(p.admin().Redefine(t.Context(), &land.RedefineOptions{Watermark: watermark.Token("b")}))
	p.sync(wideRow2, `@token:"c"`).inserted(1).read(`token:"b"`)
}

func TestRedefineKeepsTheWatermarkOfTheSameCursor(t *testing.T) {
	old := newPipeline(t, wideSchema, upsert(), cursor("v"))
	old.sync(wideRow1).inserted(1)
	p := old.with(inMode(upsert(keyedBy("seq"))))
	p.applied(p.admin().Redefine(t.Context(), nil))
	p.sync(wideRow2).inserted(1).read("int:10")
}

func TestRedefineToFewerHashedColumnsNeedsAnEmptyTable(t *testing.T) {
	old := newPipeline(t, "id:int64,note:string", merge.Append{}, cursor("id"), lenient)
	old.sync("1|a").inserted(1)
	p := old.with(columns("id:int64"))
	p.wantNoWrite(func() {
		if _, err := p.admin().Redefine(t.Context(), nil); !errors.Is(err, land.ErrPreflight) {
			t.Fatalf("got error %v, want %q", err, land.ErrPreflight)
		}
	})
	p.exec("DELETE FROM t")
	p.applied(p.admin().Redefine(t.Context(), nil))
	p.sync("1").inserted(1)
	p.sync("1").committed(merge.Counts{Duplicate: 1})
}

func TestBookkeepingMovesThereAndBack(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes), cursor("v"))
	p.as("first").sync("1|5|true").committed(merge.Counts{Deleted: 1})
	for _, home := range []string{"books", "ledgers", "", "books"} {
		old := p
		p = p.with(bookkeeping(home))
		p.applied(p.admin().Redefine(t.Context(), &land.RedefineOptions{FromBookkeeping: old.opts.Bookkeeping}))
		equal(p, "replayed", p.as("first").sync().read().Replayed(), true)
		p.sync("1|4|false").committed(merge.Counts{Stale: 1}).read("int:5")
		p.wantChanged("Bookkeeping", old.sync().err)
	}
}

func TestALoadThatBeganBeforeItsLedgerMovedDoesNotCommit(t *testing.T) {
	old := newPipeline(t, "id:int64", merge.Append{})
	old.sync("1").inserted(1)
	batch, err := old.table().Begin(t.Context(), nil)
	old.must(err)
	defer batch.Abort()
	old.add(batch, "2")
	old.applied(old.with(bookkeeping("books")).admin().Redefine(t.Context(), nil))
	old.ended(batch.Commit()).failed(land.ErrConflict)
	old.wantChanged("Bookkeeping", old.sync("2").err)
	old.wantRows("id", "1")
}
