package land_test

import (
	"context"
	"iter"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// restoredDuring returns a table whose second load is missing from a backup, and the third load, which began before the restore.
func restoredDuring(t *testing.T) (pipeline, *land.Batch[typemap.Row]) {
	p := newPipeline(t, "id:int64", keyedAppend("id"), cursor("id"))
	p.sync("1").inserted(1)
	p.exec("CREATE TABLE backup AS FROM t")
	p.sync("2").inserted(1)
	batch, err := p.table().Begin(t.Context(), nil)
	p.must(err)
	p.must(batch.Add(typemap.Row{typemap.Int64Value(3)}))
	p.exec("CREATE OR REPLACE TABLE t AS FROM backup")
	return p, batch
}

func TestALongExtractionNoticesARestore(t *testing.T) {
	p, batch := restoredDuring(t)
	p.warehouse.SetNow(p.warehouse.Now().Add(time.Minute))
	p.ended(batch.Commit()).failed(land.ErrTargetLost)
	p.wantRows("id", "1")
}

func TestRowsThatLandedInABackupDoNotHideTheGapBeforeThem(t *testing.T) {
	p, batch := restoredDuring(t)
	p.ended(batch.Commit()).inserted(1)
	p.applied(p.admin().Adopt(t.Context()))
	p.wantWatermark("int:1")
}

func (p pipeline) backUp(as string) { p.exec("CREATE OR REPLACE TABLE " + as + " AS FROM t") }

func (p pipeline) restore(from string) (land.Change, error) {
	p.exec("CREATE OR REPLACE TABLE t AS FROM " + from)
	return p.admin().Adopt(p.Context())
}

func (p pipeline) seed(handOver int64, texts ...string) ending {
	return p.ended(p.table().Seed(p.Context(), land.SeedSource[typemap.Row]{
		Ranges: func(_ context.Context, after watermark.Mark) iter.Seq2[typemap.Row, error] {
			return lines(texts[slices.Index(texts, "@"+after.String())+1:]...)
		},
		HandOver: func(context.Context) (watermark.Mark, error) { return watermark.Int(handOver), nil },
	}))
}

func (p pipeline) erase(id int64) {
	p.Helper()
	p.applied(p.admin().Erase(p.Context(), typemap.Row{typemap.Int64Value(id)}))
}

func TestARowAheadOfTheSyncsIsNoWatermarkForABackup(t *testing.T) {
	type history struct {
		// before leaves a row at 9 in the table.
		before func(pipeline)
		want   string
	}
	backfill := perLoad(merge.PerLoad{Backfill: true})
	each(t, map[string]history{
		"syncs alone":          {func(p pipeline) { p.sync("1|1", "3|9") }, "int:9"},
		"an old backfill":      {func(p pipeline) { p.sync("3|9"); p.with(backfill).load("1|1") }, "int:9"},
		"a backfill":           {func(p pipeline) { p.sync("1|1"); p.with(backfill).load("3|9") }, "int:1"},
		"a first backfill":     {func(p pipeline) { p.with(backfill).load("3|9") }, ""},
		"a load, no cursor":    {func(p pipeline) { p.sync("1|1"); p.with(cursor("")).load("3|9") }, "int:1"},
		"a seed":               {func(p pipeline) { p.seed(5, "1|1", "3|9") }, "int:5"},
		"half a seed":          {func(p pipeline) { p.with(checkpoint(1)).seed(5, "3|9", "@int:3", "down") }, ""},
		"a watermark set back": {func(p pipeline) { p.sync("3|9"); p.applied(p.admin().SetWatermark(p.Context(), watermark.Int(4))) }, "int:4"},
		"a sync since":         {func(p pipeline) { p.with(backfill).load("3|7"); p.sync("3|8"); p.sync("3|9") }, "int:9"},
	}, func(t *testing.T, h history) {
		p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"))
		h.before(p)
		p.backUp("backup")
		p.must(p.seed(10, "@int:3").err)
		p.must(p.sync("2|6", "3|9", "4|12").err)
		p.applied(p.restore("backup"))
		p.wantWatermark(h.want)
		p.applied(p.admin().Adopt(t.Context()))
		p.wantWatermark(h.want)
	})
}

func TestABackupThatHoldsWhatWasGivenUp(t *testing.T) {
	each(t, map[string]func(pipeline){
		"by an adoption": func(p pipeline) { p.applied(p.restore("older")) },
		"by an undo":     func(p pipeline) { p.applied(p.admin().Undo(p.Context(), "b")) },
	}, func(t *testing.T, giveUp func(pipeline)) {
		p := newPipeline(t, "id:int64", merge.Append{}, checkpoint(2))
		p.as("a").sync("1", "@int:1").inserted(1)
		p.backUp("older")
		p.as("b").sync("2", "3", "@int:3", "4", "@int:4").inserted(3)
		p.backUp("newer")
		giveUp(p)
		p.as("c").sync("2", "@int:2").inserted(1).read("int:1")
		p.applied(p.restore("newer"))
		p.wantWatermark("int:4")
		equal(p, "replayed", p.as("b").sync("2").Replayed(), true)
		p.wantRows("id", "1", "2", "3", "4")
	})
}

func TestAnErasureDoesNotHideALostLoad(t *testing.T) {
	p := newPipeline(t, "id:int64", keyedAppend("id"))
	p.sync("1", "@int:1").inserted(1)
	p.backUp("backup")
	p.sync("2", "3", "@int:3").inserted(2)
	p.erase(2)
	p.applied(p.restore("backup"))
	p.wantWatermark("int:1")
}

func TestABackupWithTheUndoneRowsOfAReusedIDIsRefused(t *testing.T) {
	p := newPipeline(t, "note:string", merge.Append{}).as("jan")
	p.load("wrong").inserted(1)
	p.backUp("backup")
	p.applied(p.admin().Undo(t.Context(), "jan"))
	p.load("right").inserted(1)
	_, err := p.restore("backup")
	p.wantMention(err, `"jan"`, "used twice")
	p.exec("DELETE FROM t WHERE _load_id = 'jan'")
	p.applied(p.admin().Adopt(t.Context()))
	p.load("right").inserted(1)

	p.as("feb").load("later").inserted(1)
	p.backUp("backup")
	p.applied(p.restore("backup"))
	equal(p, "replayed", p.load("right").Replayed(), true)
}

func TestABackupFromBeforeAllThatTheLedgerHolds(t *testing.T) {
	restore := func(mode merge.Mode) (pipeline, error) {
		p := newPipeline(t, "id:int64", mode)
		p.sync("1", "@int:1").inserted(1)
		p.backUp("backup")
		p.sync("2", "@int:2").inserted(1)
		p.warehouse.SetNow(p.warehouse.Now().AddDate(0, 0, 10))
		p.sync("3", "@int:3").inserted(1)
		p.applied(p.admin().GC(t.Context(), land.Retention{Ledger: 48 * time.Hour}))
		_, err := p.restore("backup")
		return p, err
	}
	p, err := restore(merge.Append{})
	p.wantMention(err, "retention", "set the watermark")
	p, err = restore(keyedAppend("id"))
	p.must(err)
	p.wantWatermark("")
}

func TestALoadFromBeforeARemovalDoesNotLandAgainAfterARestore(t *testing.T) {
	type removal struct {
		mode   merge.Mode
		remove func(pipeline)
	}
	replace := func(p pipeline) { p.must(p.with(inMode(merge.Replace{})).load("2|1").err) }
	each(t, map[string]removal{
		"erasure":           {upsert(), func(p pipeline) { p.erase(1) }},
		"replace":           {upsert(), replace},
		"append, a replace": {keyedAppend("id"), replace},
	}, func(t *testing.T, r removal) {
		p := newPipeline(t, "id:int64,v:int64", r.mode, lenient)
		p.as("a").load("1|1", "2|1").inserted(2)
		r.remove(p)
		p.applied(p.admin().Adopt(t.Context()))
		equal(p, "replayed", p.as("a").load("1|1", "2|1").Replayed(), true)
		p.backUp("backup")
		p.applied(p.restore("backup"))
		p.as("a").load("1|1", "2|1").failed(land.ErrTargetLost)
		p.wantRows("id", "2")
	})
}

func TestAnAdoptionKeepsTheMarksOfFlaggedRows(t *testing.T) {
	each(t, map[string]string{"after": "1|3|false", "before": "1|5|false"}, func(t *testing.T, want string) {
		p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(softDeletes))
		p.load("1|5|false", "2|1|false").inserted(2)
		p.backUp("before")
		p.must(p.with(perLoad(merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 1}})).load("2|1|false").err)
		p.backUp("after")
		p.applied(p.restore(path.Base(t.Name())))
		p.must(p.load("1|3|false").err)
		p.wantRows("id, v, gone", want, "2|1|false")
	})
}

func TestRowsHashedAfterANewColumnAreRecognisedAfterAReset(t *testing.T) {
	p := newPipeline(t, "at:int64", merge.Append{}, cursor("at"))
	p.sync("1").inserted(1)
	p = p.with(columns("at:int64,extra:int64"))
	p.opts.Contract.AddColumns = true
	p.sync("2|2").inserted(1)
	p.backUp("backup")

	p.exec("CREATE OR REPLACE TABLE t AS FROM backup")
	p.applied(p.admin().Reset(t.Context()))
	p.sync("1|1", "2|2").committed(merge.Counts{Duplicate: 2})

	p.exec("DROP TABLE t")
	p.applied(p.admin().Reset(t.Context()))
	p.sync("3|3").inserted(1)
	p.applied(p.restore("backup"))
	p.load("1|1", "2|2").committed(merge.Counts{Duplicate: 2})
}
