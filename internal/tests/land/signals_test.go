package land_test

import (
	"context"
	"iter"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// movedBy takes one named mark between two offsets, of which 0 is the start.
func movedBy(name string, from, to int64) watermark.Moved {
	moved := watermark.Moved{From: map[string]watermark.Mark{}, To: map[string]watermark.Mark{name: watermark.Int(to)}}
	if from > 0 {
		moved.From[name] = watermark.Int(from)
	}
	return moved
}

// consume lands some rows, and then moves named marks.
func (p pipeline) consume(moved watermark.Moved, texts ...string) ending {
	p.Helper()
	batch, err := p.table().Begin(p.Context(), &p.call)
	if err != nil {
		return p.ended(land.Result{}, err)
	}
	_ = batch.AddAll(lines(texts...)) // any error comes again
	batch.Moved(moved)
	return p.ended(batch.Commit())
}

func (p pipeline) wantMarks(want map[string]int64) {
	p.Helper()
	got := map[string]int64{}
	for name, mark := range must(p.table().Marks(p.Context())) {
		got[name] = mark.Int()
	}
	equal(p, "marks", got, want)
}

func TestRowsWithNoIdentityNeedAPositionAfterThem(t *testing.T) {
	each(t, map[string][]string{
		"after the last signal": {"2", "@int:2", "3"},
		"after the only signal": {"@int:3", "2", "3"},
		"with no signal":        {"2", "3"},
		"with the same mark":    {"2", "3", "@int:1"},
	}, func(t *testing.T, source []string) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.sync("1", "@int:1").inserted(1)
		p.wantNoWrite(func() { p.wantMention(p.sync(source...).err, "watermark.Reached", "double") })
		p.sync("2", "3", "@int:3").inserted(2).read("int:1")

		keyed := newPipeline(t, "id:int64", keyedAppend("id"))
		keyed.sync("1", "@int:1").inserted(1)
		keyed.sync(source...).inserted(2)
	})
}

func TestRowsThatNoPositionSpeaksOfNeedNoSignal(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	p.sync("1").inserted(1)
	p.sync("2", "@int:2").inserted(1)
	p.load("3").inserted(1)
	p.with(perLoad(merge.PerLoad{Backfill: true})).sync("4", "@int:1", "5").inserted(2)
	batch := must(p.table().Begin(t.Context(), nil))
	p.add(batch, "6")
	p.ended(batch.Commit()).inserted(1)
}

func TestRowsWithNoIdentityNeedTheirNamedMarks(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	batch := must(p.table().Begin(t.Context(), nil))
	p.add(batch, "1")
	batch.Moved(movedBy("p", 0, 1))
	p.add(batch, "2")
	p.wantMention(p.ended(batch.Commit()).err, "watermark.Moved")

	p.consume(movedBy("p", 0, 2), "1", "2").inserted(2)
	p.wantMention(p.sync("3").err, "watermark.Moved")
	p.wantRows("id", "1", "2")
}

func TestAShardWithNoIdentityStopsAtUntil(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}).as("all")
	source := func(texts ...string) land.ShardSource[typemap.Row] {
		return land.ShardSource[typemap.Row]{
			HandOver: func(context.Context) (watermark.Mark, error) { return watermark.Int(2), nil },
			Read:     func(context.Context, land.Shard) iter.Seq2[typemap.Row, error] { return lines(texts...) },
		}
	}
	must(p.table().Split(t.Context(), 1, source(), &p.call))
	_, err := p.table().StageShard(t.Context(), "all", 0, source("1", "2", "@int:2", "3", "@int:3"))
	p.wantMention(err, "Shard.Until", "int:3")
	_, err = p.table().StageShard(t.Context(), "all", 0, source("1", "2", "@int:2", "3"))
	p.wantMention(err, "Shard.Until")
	must(p.table().StageShard(t.Context(), "all", 0, source("1", "2", "@int:2")))
	p.loadStaged().inserted(2)
}

// stageShards splits a load, and stages one row in each shard. It returns the first error.
func (p pipeline) stageShards(handOver func(context.Context) (watermark.Mark, error), rows ...string) error {
	source := land.ShardSource[typemap.Row]{HandOver: handOver, Read: func(_ context.Context, shard land.Shard) rowSource {
		return lines(rows[shard.Index])
	}}
	_, err := p.table().Split(p.Context(), len(rows), source, &p.call)
	for i := 0; err == nil && i < len(rows); i++ {
		_, err = p.table().StageShard(p.Context(), p.call.LoadID, i, source)
	}
	return err
}

func TestShardsWithNoIdentityMoveTheWatermark(t *testing.T) {
	each(t, map[string]watermark.Mark{"the zero mark": {}, "the stored mark": watermark.Int(2)}, func(t *testing.T, mark watermark.Mark) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.sync("1", "@int:2").inserted(1)
		p.wantMention(p.as("all").stageShards(func(context.Context) (watermark.Mark, error) { return mark, nil }, "2"), "HandOver", "Backfill")
	})
}

func TestRowsWithNoIdentityNeedASignalPastTheCursorsStart(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	p.opts.Cursor.Start = watermark.Int(5)
	p.wantMention(p.sync("5", "@int:5").err, "no watermark.Reached past that")
	p.sync("5", "@int:6").inserted(1)
}

func TestASeedCommitsOnlyAtASignalThatMoves(t *testing.T) {
	each(t, map[string]edit{"no identity": nil, "hashed": cursor("id")}, func(t *testing.T, identity edit) {
		p := newPipeline(t, "id:int64", merge.Append{}, identity, checkpoint(1))
		p.seed(9, "1", "@int:2", "2", "@int:2", "down").failed(errSourceDown)
		p.must(p.seed(9, "1", "@int:2", "2", "3", "@int:3").err)
		p.wantRows("id", "1", "2", "3")
	})
}

func TestACheckpointTakesNoPositionThatLaterRowsAreBelow(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"), checkpoint(2))
	p.sync("@int:8", "1|1", "2|2", "3|3", "down").failed(errSourceDown)
	p.wantWatermark("int:2")
}
