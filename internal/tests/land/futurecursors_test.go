package land_test

import (
	"context"
	"iter"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// In these tests the clock stands at noon UTC on 1 January 2026.

func TestByDefaultARowInTheFutureLeavesTheWatermark(t *testing.T) {
	type cursors struct{ kind, present, future, want string }
	each(t, map[string]cursors{
		"timestamp":        {"timestamp", "2026-01-01T12:01:00Z", "2206-01-01T00:00:00Z", "time:2026-01-01T12:01:00Z"},
		"timestamp, soon":  {"timestamp", "2026-01-01T11:00:00Z", "2026-01-01T12:05:00Z", "time:2026-01-01T11:00:00Z"},
		"datetime at +14h": {"datetime", "2026-01-02T02:00:00", "2026-01-02T03:00:00", "time:2026-01-02T02:00:00Z"},
		"date":             {"date", "2026-01-02", "2026-01-03", "time:2026-01-02T00:00:00Z"},
	}, func(t *testing.T, c cursors) {
		p := newPipeline(t, "id:int64,at:"+c.kind, merge.Append{}, cursor("at"))
		p.sync("2|" + c.future).inserted(1).warnedOfFuture(true)
		p.wantWatermark("")
		p.sync("2|"+c.future, "1|"+c.present).committed(merge.Counts{Inserted: 1, Duplicate: 1}).warnedOfFuture(true)
		p.wantWatermark(c.want)
		p.sync("2|"+c.future, "3|"+c.future).committed(merge.Counts{Inserted: 1, Duplicate: 1})
		p.wantWatermark(c.want)
	})
}

func TestRowsInBlocksLeaveTheWatermarkToo(t *testing.T) {
	type event struct{ At time.Time }
	p := newPipeline(t, "at:timestamp", merge.Append{}, cursor("at"))
	now := p.warehouse.Now()
	table := must(land.NewTable[event](p.warehouse, "t", land.Options{Mode: merge.Append{}, Cursor: p.opts.Cursor}))
	p.ended(table.Load(t.Context(), land.Rows(event{now.AddDate(180, 0, 0)}, event{now}, event{now.Add(-time.Hour)}), nil)).warnedOfFuture(true)
	p.wantWatermark("time:2026-01-01T12:00:00Z")
	p.applied(p.admin().Adopt(t.Context()))
	p.wantWatermark("time:2026-01-01T12:00:00Z")
}

func TestATableWhoseCursorsAreAllAheadGoesOn(t *testing.T) {
	p := newPipeline(t, "id:int64,at:date", merge.Append{}, cursor("at"))
	p.sync("1|2569-01-01", "2|2569-01-02").inserted(2)
	p.sync("3|2569-03-01", "4|9999-12-31").inserted(2).read("time:2569-01-02T00:00:00Z")
	p.wantWatermark("time:2569-03-01T00:00:00Z")
	p.applied(p.admin().Adopt(t.Context()))
	p.wantWatermark("time:2569-03-01T00:00:00Z")
}

func TestCheckpointsFollowAClockThatIsFast(t *testing.T) {
	p := newPipeline(t, "id:int64,at:timestamp", keyedAppend("id"), cursor("at"), checkpoint(1))
	batch := must(p.table().Begin(t.Context(), nil))
	defer batch.Abort()
	p.add(batch, "1|2026-01-01T12:10:00Z")
	p.warehouse.SetNow(p.warehouse.Now().Add(15 * time.Minute))
	p.add(batch, "2|2026-01-01T12:25:00Z")
	p.wantWatermark("time:2026-01-01T12:10:00Z")
}

func TestAReportedPositionInTheFuture(t *testing.T) {
	const tomorrow, wrong = "time:2026-01-03T00:00:00Z", "@time:2206-01-01T00:00:00Z"
	t.Run("stays out where rows have an identity", func(t *testing.T) {
		p := newPipeline(t, "id:int64", keyedAppend("id"))
		p.sync("1", "@"+tomorrow, "2", wrong).inserted(2)
		p.wantWatermark(tomorrow)
	})
	t.Run("is refused where they would be doubled", func(t *testing.T) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.wantNoWrite(func() { p.wantMention(p.sync("1", wrong).err, "2206", "MaxAhead") })
		p.with(maxAhead(200*365*24*time.Hour)).sync("1", wrong).inserted(1)
	})
	t.Run("is followed if all are ahead", func(t *testing.T) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.sync("1", "@time:2030-01-01T00:00:00Z").inserted(1)
		p.sync("2", "@time:2030-06-01T00:00:00Z").inserted(1).read("time:2030-01-01T00:00:00Z")
		p.wantMention(p.sync("3", wrong).err, "2206")
		p.wantWatermark("time:2030-06-01T00:00:00Z")
	})
	t.Run("is refused in a named mark", func(t *testing.T) {
		p := newPipeline(t, "id:int64", keyedAppend("id"))
		batch := must(p.table().Begin(t.Context(), nil))
		batch.Moved(watermark.Moved{To: map[string]watermark.Mark{"p": must(watermark.Parse(wrong[1:]))}})
		p.wantMention(p.ended(batch.Commit()).err, `"p"`, "MaxAhead")
	})
}

func TestAHandOverInTheFuture(t *testing.T) {
	wrong := func(context.Context) (watermark.Mark, error) { return watermark.Parse("time:2206-01-01T00:00:00Z") }
	rows := func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
		return lines("1|2206-01-01T00:00:00Z")
	}
	seed := land.SeedSource[typemap.Row]{Ranges: rows, HandOver: wrong}
	shards := land.ShardSource[typemap.Row]{HandOver: wrong}

	p := newPipeline(t, "id:int64,at:timestamp", merge.Append{})
	p.wantMention(p.ended(p.table().Seed(t.Context(), seed)).err, "MaxAhead")
	_, err := p.table().Split(t.Context(), 1, shards, nil)
	p.wantMention(err, "MaxAhead")

	p = p.with(cursor("at"))
	equal(p, "the watermark that shards leave", must(p.table().Split(t.Context(), 1, shards, nil)).Shards[0].Until, watermark.Mark{})
	p.ended(p.table().Seed(t.Context(), seed)).inserted(1).warnedOfFuture(true)
	p.wantWatermark("")
}
