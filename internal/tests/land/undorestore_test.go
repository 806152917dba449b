package land_test

import (
	"testing"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func TestALostFileDoesNotBringBackAnUndoneLoadsWatermark(t *testing.T) {
	each(t, map[string]merge.Append{"no identity": {}, "a key": {Key: []string{"id"}}}, func(t *testing.T, mode merge.Append) {
		p := newPipeline(t, "id:int64", mode)
		first := watermark.Token("one").String()
		p.sync("1", "@"+first).inserted(1)
		p.backUp("backup")
		p.as("two").sync("2", "@"+watermark.Token("two").String()).inserted(1)
		p.as("three").sync("3", "@"+watermark.Token("three").String()).inserted(1)
		p.load("500").inserted(1)
		p.applied(p.admin().Undo(t.Context(), "three"))
		p.applied(p.admin().Undo(t.Context(), "two"))
		p.wantWatermark(first)
		p.applied(p.restore("backup"))
		p.wantWatermark(first)
	})
}

func TestARevivedFileDoesNotBringBackAnUndoneLoadsWatermark(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	p.sync("1", "@int:1").inserted(1)
	p.as("undone").sync("2", "@int:2").inserted(1)
	p.as("file").load("500").inserted(1)
	p.applied(p.admin().Undo(t.Context(), "undone"))
	p.backUp("backup")
	p.applied(p.admin().Undo(t.Context(), "file"))
	p.applied(p.restore("backup"))
	p.wantWatermark("int:1")
}

func TestALostPollDoesNotBringBackAnUndoneLoadsMark(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	poll := func(p pipeline, row string, first, second int64) {
		to := map[string]watermark.Mark{"a": watermark.Int(first), "b": watermark.Int(second)}
		p.consume(watermark.Moved{From: must(p.table().Marks(t.Context())), To: to}, row).inserted(1)
	}
	poll(p, "1", 1, 1)
	p.backUp("backup")
	poll(p.as("undone"), "2", 2, 1)
	poll(p, "500", 2, 2)
	p.applied(p.admin().Undo(t.Context(), "undone"))
	p.applied(p.restore("backup"))
	equal(p, "the marks", must(p.table().Marks(t.Context())), map[string]watermark.Mark{"a": watermark.Int(1), "b": watermark.Int(1)})
}

func TestAnUnrelatedUndoLeavesNoWatermarkPastALostBackfill(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	p.sync("1", "@int:1").inserted(1)
	p.backUp("backup")
	p.with(perLoad(merge.PerLoad{Backfill: true})).load("2", "3").inserted(2)
	p.applied(p.admin().SetWatermark(t.Context(), watermark.Int(3)))
	p.sync("4", "@int:4").inserted(1)
	p.as("file").load("500").inserted(1)
	p.applied(p.admin().Undo(t.Context(), "file"))
	p.applied(p.restore("backup"))
	p.wantWatermark("int:1")
}
