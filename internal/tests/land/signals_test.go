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
