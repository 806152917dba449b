package land_test

import (
	"context"
	"errors"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func handingOver(mark watermark.Mark) func(context.Context) (watermark.Mark, error) {
	return func(context.Context) (watermark.Mark, error) { return mark, nil }
}

func TestAReplaceMustReportEachStoredMark(t *testing.T) {
	t.Run("named marks", func(t *testing.T) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.consume(movedBy("a", 0, 1), "1").inserted(1)
		p.consume(movedBy("b", 0, 1), "2").inserted(1)
		p = p.with(inMode(merge.Replace{}))
		p.wantMention(p.load("1", "2", "@int:2").err, `the mark "a"`, "watermark.Moved")
		p.wantMention(p.consume(movedBy("a", 0, 1), "1", "2").err, `the mark "b"`)
		p.wantMention(p.as("shards").stageShards(handingOver(watermark.Int(2)), "1", "2"), "shards move no named mark")
	})
	t.Run("the watermark", func(t *testing.T) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.sync("1", "@int:1").inserted(1)
		p = p.with(inMode(merge.Replace{}))
		p.wantMention(p.consume(movedBy(watermark.AsOf, 0, 1), "1").err, "the watermark", "watermark.Reached")
		p.wantMention(p.as("no hand-over").stageShards(nil, "1"), "HandOver")
		p.wantMention(p.as("too far").stageShards(handingOver(watermark.Int(3)), "@int:5"), "Shard.Until")
	})
}

func TestAsOfCoversNoRowOfASourceWithAPosition(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	p.wantMention(p.consume(movedBy(watermark.AsOf, 0, 1), "1", "@int:1", "2").err, "1 rows after")
	p.consume(movedBy(watermark.AsOf, 0, 1), "1", "2", "@int:2").inserted(2)
}

func TestASeedDoesNotDoubleSyncedRows(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}, checkpoint(1))
	rows := []string{"1", "@int:1", "2", "@int:2"}
	raced := land.SeedSource[typemap.Row]{HandOver: handingOver(watermark.Int(2)), Ranges: func(context.Context, watermark.Mark) rowSource {
		p.sync(rows...).inserted(2)
		return lines(rows...)
	}}
	p.ended(p.table().Seed(t.Context(), raced)).failed(land.ErrConflict)
	p.wantMention(p.seed(2, rows...).failed(land.ErrConflict).err, "Backfill")
	p.wantRows("id", "1", "2")
}

func TestASeedsHandOverMustSuitItsCursor(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}, cursor("id"))
	p.wantNoWrite(func() {
		_, err := p.table().Seed(t.Context(), land.SeedSource[typemap.Row]{
			HandOver: handingOver(watermark.Token("x")), Ranges: func(context.Context, watermark.Mark) rowSource { return lines("1") },
		})
		p.wantMention(err, "HandOver", `"id"`)
	})
}

// addAll is a batch that never asks where to start.
func (p pipeline) addAll(texts ...string) ending {
	batch := must(p.table().Begin(p.Context(), &p.call))
	p.add(batch, texts...)
	return p.ended(batch.Commit())
}

func TestABatchThatAsksNoSinceIsALoad(t *testing.T) {
	t.Run("after retention", func(t *testing.T) {
		p := newPipeline(t, "id:int64,v:date,gone:bool", upsert(hardDeletes))
		p.must(p.load("1|2024-01-05|true").err)
		p.expireTombstones()
		p.addAll("1|2024-01-01|false").failed(merge.ErrMayUndoDelete)
	})
	t.Run("with redacted rejects", func(t *testing.T) {
		p := newPipeline(t, "day:date,n:int64", merge.Append{}, cursor("day"), budget(land.RejectBudget{Rows: 5}))
		p.opts.Redact = func(e *typemap.RowError) { e.Source, e.Err = "hidden", errors.New("bad") }
		p.addAll("2025-01-01|one").committed(merge.Counts{Rejected: 1})
		p.addAll("2025-01-01|another").committed(merge.Counts{Rejected: 1})
	})
	t.Run("when it is tried again", func(t *testing.T) {
		p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"), checkpoint(2), budget(land.RejectBudget{Fraction: 0.2})).as("file")
		for range 2 {
			p.addAll("1|1", "2|2", "3|3", "4|4", "5|5", "6|6", "7|7", "a|8", "b|9", "c|10").failed(land.ErrTooManyRejects)
		}
	})
}

func TestALogsBadMessageIsNewEachTime(t *testing.T) {
	p := newPipeline(t, "id:int64,n:int64", merge.Upsert{Key: []string{"id"}}, budget(land.RejectBudget{Rows: 9}))
	p.consume(movedBy("p", 0, 1), "1|n/a").committed(merge.Counts{Rejected: 1})
	p.consume(movedBy("p", 1, 2), "1|7").inserted(1)
	p.consume(movedBy("p", 2, 3), "1|n/a").committed(merge.Counts{Rejected: 1})
}

func TestABadMessageIsNewEachTimeUnderReached(t *testing.T) {
	p := newPipeline(t, "id:int64,n:int64", merge.Upsert{Key: []string{"id"}}, budget(land.RejectBudget{Rows: 9}))
	p.sync("1|n/a", "@int:1").committed(merge.Counts{Rejected: 1})
	p.sync("1|7", "@int:2").inserted(1)
	p.sync("1|n/a", "@int:3").committed(merge.Counts{Rejected: 1})
}

func TestASnapshotMustReportEachStoredMark(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	p.consume(movedBy("a", 0, 1), "1|1").inserted(1)
	p.consume(movedBy("b", 0, 1), "2|1").inserted(1)
	snapshot := p.with(perLoad(merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 1}}))
	p.wantMention(snapshot.consume(movedBy("a", 0, 1), "1|1").err, `the mark "b"`)
}

func TestASeedDoesNotDoubleAdoptedRows(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	p.exec("CREATE TABLE t AS SELECT 1::BIGINT AS id")
	p.applied(p.admin().Adopt(t.Context()))
	p.applied(p.admin().SetWatermark(t.Context(), watermark.Int(1)))
	p.seed(1, "1", "@int:1").failed(land.ErrConflict)
}

func TestAShardThatReportsAPositionNeedsAHandOver(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}).as("first")
	source := land.ShardSource[typemap.Row]{Read: func(context.Context, land.Shard) rowSource { return lines("1", "@int:1") }}
	must(p.table().Split(t.Context(), 1, source, &p.call))
	p.wantMention(p.ended(p.table().StageShard(t.Context(), "first", 0, source)).err, "HandOver")
}

func TestNoPartEndsWithinAMicrosecond(t *testing.T) {
	p := newPipeline(t, "id:int64,at:timestamp", keyedAppend("id"), cursor("at"), checkpoint(1))
	p.opts.Checks = []merge.Check{merge.Unique("at")}
	wantFailedCheck(t, p.sync("1|2025-01-01T00:00:00.000000100Z", "2|2025-01-01T00:00:00.000000900Z").err)
}

func TestALogThatIsReadAgainStoresNoRejectAgain(t *testing.T) {
	p := newPipeline(t, "id:int64,n:int64", merge.Upsert{Key: []string{"id"}}, budget(land.RejectBudget{Rows: 9}))
	p.sync("1|n/a", "@int:2").committed(merge.Counts{Rejected: 1})
	p.applied(p.admin().SetWatermark(t.Context(), watermark.Int(1)))
	p.sync("1|n/a", "@int:2").committed(merge.Counts{Duplicate: 1})
	p.sync("1|n/a", "@int:3").committed(merge.Counts{Rejected: 1})
}
