package land_test

import (
	"errors"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

const datedColumns = "id:int64,v:int64,day:date"

func TestAnOlderDumpLeavesNoPositionAhead(t *testing.T) {
	rows := []string{"1|1|2026-01-01", "2|2|2026-01-01", "3|3|2026-01-01"}
	each(t, map[string]edit{"snapshot": all(asSnapshot, cursor("")), "overwrite": asOverwrite}, func(t *testing.T, dump edit) {
		each(t, positionKinds(), func(t *testing.T, kind positionKind) {
			p := newPipeline(t, datedColumns, upsert(), byDay)
			kind.consume(p, 0, 3, rows...).inserted(3)
			p.must(kind.consume(p.with(dump), 0, 2, rows[0], rows[1]).err)
			equal(p, "reported position", kind.stored(p), 2)
			if unreported := p.with(dump); unreported.call.Snapshot != nil {
				p.wantMention(unreported.load(rows[0]).err, "does not report")
				return
			}
			p.must(p.with(dump).load(rows[0]).err)
			equal(p, "unreported position", kind.stored(p), 0)
		})
		t.Run("a cursor, and another feed", func(t *testing.T) {
			p := newPipeline(t, datedColumns, upsert(), cursor("v"), byDay)
			p.sync(rows...).inserted(3)
			p.must(p.extract(p.table().Feed("eu").Sync, rows).err)
			p.must(p.with(dump).load(rows[:2]...).err)
			p.wantWatermark("int:2")
			equal(p, "the feed's watermark", must(p.table().Feed("eu").Watermark(t.Context())).String(), "")
		})
	})
}

func TestAnEmptySnapshotTakesTheCursorToTheStart(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"))
	p.sync("1|1").inserted(1)
	p.must(p.with(asSnapshot).sync().err)
	p.wantWatermark("")
}

func TestAnOverwriteCannotCompareTokens(t *testing.T) {
	p := newPipeline(t, datedColumns, upsert(), byDay)
	p.sync("1|1|2026-01-01", "2|2|2026-01-01", "@"+watermark.Token("b").String()).inserted(2)
	p.must(p.with(asOverwrite).load("1|1|2026-01-01", "@"+watermark.Token("a").String()).err)
	p.wantWatermark("")
}

func TestAnOverwriteOfSyncedRowsWithNoIdentityMustEndAtTheirPosition(t *testing.T) {
	p := newPipeline(t, datedColumns, merge.Append{}, byDay)
	rows := []string{"1|1|2026-01-01", "2|2|2026-01-01"}
	p.sync(rows[0], rows[1], "@int:2").inserted(2)
	overwriting := p.with(asOverwrite)
	p.must(overwriting.sync(rows[0], rows[1], "@int:2").read("").err)
	p.must(overwriting.with(perLoad(merge.PerLoad{Backfill: true})).load(rows...).err)
	for _, dump := range [][]string{{rows[0]}, {rows[0], "@int:1"}, {rows[0], "@int:3"}} {
		p.wantMention(overwriting.load(dump...).err, "backfill", "reset")
	}
	p.sync("3|3|2026-01-01", "@int:3").read("int:2").inserted(1)
	p.wantRows("id", "1", "2", "3")
	p.applied(p.admin().Reset(t.Context()))
	p.must(overwriting.load(rows[0]).err)
}

func TestAnOverwriteFromBeforeADeleteHasItReadAgain(t *testing.T) {
	p := newPipeline(t, datedColumns+",gone:bool", upsert(hardDeletes), cursor("v"), byDay)
	const kept, deleted, deletion = "1|1|2026-01-01|false", "2|2|2026-01-01|false", "2|3|2026-01-01|true"
	p.sync(kept, deleted).inserted(2)
	p.sync(deletion).committed(merge.Counts{Deleted: 1})
	p.must(p.with(asOverwrite, columns(datedColumns)).load("1|1|2026-01-01", "2|2|2026-01-01").err)
	p.must(p.sync(deleted, deletion).read("int:2").err)
	p.wantRows("id", "1")
}

func TestANewPartitionHidesNoUndoneDelete(t *testing.T) {
	p := newPipeline(t, datedColumns+",gone:bool", upsert(hardDeletes), cursor("v"), byDay)
	p.sync("1|2|2026-01-01|false", "2|3|2026-01-01|false", "3|9|2026-01-03|false").inserted(3)
	p.must(p.sync("1|7|2026-01-01|true").err)
	p.must(p.with(asOverwrite, columns(datedColumns)).load("1|2|2026-01-01", "2|3|2026-01-01", "3|9|2026-01-03").err)
	p.wantWatermark("int:3")
}

func TestAFutureCursorHidesNoOldPartition(t *testing.T) {
	p := newPipeline(t, "id:int64,v:timestamp,day:date", upsert(), cursor("v"), byDay)
	const future, fresh = "1|2099-01-01T00:00:00Z|2020-01-01", "3|2020-01-09T00:00:00Z|2020-01-03"
	p.sync(future, "2|2020-01-05T00:00:00Z|2020-01-01", fresh).inserted(3)
	p.must(p.with(asOverwrite).load(future, "2|2020-01-02T00:00:00Z|2020-01-01", fresh).err)
	p.wantWatermark(watermark.Time(time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)).String())
}

func TestAnEmptiedPartitionIsReadAgain(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }
	const fresh = "3|9|2026-01-03"
	for _, dump := range [][]string{nil, {fresh}} {
		p := newPipeline(t, datedColumns, upsert(), cursor("v"), byDay)
		p.sync("1|2|2026-01-01", "2|3|2026-01-01", fresh).inserted(3)
		days := []time.Time{day(1), day(3)}[:1+len(dump)]
		p.must(p.with(inMode(merge.Overwrite{}), cursor(""), perLoad(merge.PerLoad{Partitions: days})).load(dump...).err)
		p.wantWatermark("int:2")
	}
}

func TestARecorderDoesNotGuessWhereAnOverwriteLeavesTheWatermark(t *testing.T) {
	recorder := landtest.NewRecorder(t, typemap.DuckDB)
	opts := land.Options{Schema: must(typemap.ParseSchema(datedColumns)), Mode: upsertByID(), Partition: merge.ByDay("day"), Cursor: watermark.Cursor{Column: "v"}}
	must(must(land.NewTable[typemap.Row](recorder, "t", opts)).Load(t.Context(), csvOf("id,v,day\n1,9,2026-01-01"), nil))
	opts.Mode, opts.Cursor = merge.Overwrite{}, watermark.Cursor{}
	_, err := must(land.NewTable[typemap.Row](recorder, "t", opts)).Load(t.Context(), csvOf("id,v,day\n1,3,2026-01-01"), nil)
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestAnOverwriteThatCannotCompareCursorsStartsAgain(t *testing.T) {
	p := newPipeline(t, "id:int64,v:string,day:date", upsertByID(), cursor("v"), byDay)
	p.sync("1|a|2026-01-01", "2|b|2026-01-01").inserted(2)
	p.must(p.with(asOverwrite).load("3|a|2026-01-02").err)
	p.wantWatermark(watermark.Token("b").String())
	p.must(p.with(asOverwrite).load("1|a|2026-01-01").err)
	p.wantWatermark("")

	p = newPipeline(t, datedColumns, upsertByID(), cursor("v"), byDay)
	p.sync("1|1|2026-01-01", "2|2|2026-01-01").inserted(2)
	lacking := p.with(asOverwrite, columns("id:int64,day:date"))
	lacking.opts.Contract.OtherColumns = true
	p.must(lacking.load("1|2026-01-01").err)
	p.wantWatermark("")
}

func TestAnOverwriteOfNothingLeavesTheWatermark(t *testing.T) {
	p := newPipeline(t, datedColumns+",gone:bool", upsert(hardDeletes), cursor("v"), byDay)
	p.sync("1|9|2026-01-01|false").inserted(1)
	p.must(p.with(asOverwrite, columns(datedColumns)).load().err)
	p.wantWatermark("int:9")
}
