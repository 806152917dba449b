package land_test

import (
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

var (
	asReplace   = all(inMode(merge.Replace{AllowEmpty: true}), cursor(""))
	asOverwrite = all(inMode(merge.Overwrite{}), cursor(""), byDay)
	asSnapshot  = perLoad(merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 1}})
)

func TestAReplaceReadsFromTheStartAndLeavesWhatItReached(t *testing.T) {
	each(t, map[string]merge.Mode{"upsert": upsert(), "append": merge.Append{}}, func(t *testing.T, mode merge.Mode) {
		p := newPipeline(t, "id:int64,v:int64", mode)
		p.sync("1|1", "2|2", "3|3", "@int:3").inserted(3)
		p.must(p.with(asReplace).sync("1|1", "2|2", "@int:2").read("").err)
		p.sync("3|3", "@int:3").read("int:2").inserted(1)
	})
}

func TestAReplaceThatReportsNoPosition(t *testing.T) {
	t.Run("starts keyed rows again", func(t *testing.T) {
		p := newPipeline(t, "id:int64,v:int64", upsert())
		p.sync("1|1", "@int:1").inserted(1)
		p.consume(movedBy("p", 0, 2), "2|2").inserted(1)
		p.must(p.with(asReplace).load("1|1").err)
		p.wantWatermark("")
		p.wantMarks(nil)
	})
	t.Run("is refused where rows would be doubled", func(t *testing.T) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.sync("1", "2", "@int:2").inserted(2)
		p.wantMention(p.with(asReplace).load("1").err, "watermark.Reached", "reset")
		p.wantRows("id", "1", "2")
		p.applied(p.admin().Reset(t.Context()))
		p.must(p.with(asReplace).load("1").err)
	})
}

func TestAReplaceTakesACursorBackToItsRows(t *testing.T) {
	type dump struct {
		rows []string
		want string
	}
	each(t, map[string]dump{
		"older":                 {[]string{"1|2025-01-01"}, "time:2025-01-01T00:00:00Z"},
		"with a row dated 2206": {[]string{"1|2025-01-01", "9|2206-01-01"}, "time:2025-01-01T00:00:00Z"},
		"newer":                 {[]string{"1|2025-03-01"}, "time:2025-02-01T00:00:00Z"},
		"empty":                 {nil, ""},
	}, func(t *testing.T, d dump) {
		p := newPipeline(t, "id:int64,v:date", upsert(), cursor("v"))
		p.sync("1|2025-01-01", "2|2025-02-01").inserted(2)
		replacing := p.with(asReplace).as("dump")
		replacing.stage(d.rows...)
		p.must(replacing.loadStaged().err)
		p.sync().read(d.want)
	})
}

func TestAReplaceOrASnapshotSetsNamedMarks(t *testing.T) {
	each(t, map[string]edit{"replace": asReplace, "snapshot": asSnapshot}, func(t *testing.T, whole edit) {
		p := newPipeline(t, "id:int64,v:int64", upsert())
		p.consume(movedBy("p", 0, 3), "1|1", "2|1", "3|1").inserted(3)
		p.wantMention(p.with(whole).consume(movedBy("p", 3, 4), "4|1").err, "read from the start")
		p.wantRows("id", "1", "2", "3")
		p.must(p.with(whole).consume(movedBy("p", 0, 2), "1|1", "2|1").err)
		p.wantMarks(map[string]int64{"p": 2})
	})
}

func TestASnapshotOfAnOlderDumpTakesTheWatermarkBack(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"))
	p.sync("1|1", "2|2").inserted(2)
	p.must(p.with(asSnapshot).sync("1|1").err)
	p.sync("1|1", "2|2").read("int:1")
	p.wantRows("id", "1", "2")
}

func TestAReplaceStartsTheOtherFeedsAgain(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"))
	eu, us := p.table().Feed("eu").Where("id", "1"), p.table().Feed("us").Where("id", "2")
	must(eu.Load(t.Context(), lines("1|5"), nil))
	must(us.Load(t.Context(), lines("2|5"), nil))
	watermarks := func() []int64 {
		return []int64{must(eu.Watermark(t.Context())).Int(), must(us.Watermark(t.Context())).Int()}
	}
	must(p.with(asReplace).table().Feed("eu").Where("id", "1").Load(t.Context(), lines("1|3"), nil))
	equal(p, "watermarks", watermarks(), []int64{3, 5})
	p.must(p.with(asReplace).load("1|3", "2|4").err)
	equal(p, "watermarks", watermarks(), []int64{0, 0})
}

func TestAnOverwriteBetweenSyncs(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,day:date", upsert(), cursor("v"))
	p.sync("1|1|2025-01-01", "2|4|2025-01-01", "3|9|2025-01-02").inserted(3)
	p.must(p.with(asOverwrite).sync("1|1|2025-01-01", "2|4|2025-01-01").read("").err)
	p.wantWatermark("int:9")
	p.must(p.with(asOverwrite).load("1|1|2025-01-01").err)
	p.wantWatermark("int:1")

	reported := newPipeline(t, "id:int64,v:int64,day:date", upsert())
	reported.sync("1|1|2025-01-01", "@int:5").inserted(1)
	reported.must(reported.with(asOverwrite).sync("1|1|2025-01-01", "@int:9").read("").err)
	reported.wantWatermark("int:5")
}

func TestATableOfOverwritesGoesOnFromItsWatermark(t *testing.T) {
	p := newPipeline(t, "id:int64,day:date", merge.Overwrite{}, byDay)
	p.sync("1|2025-01-01", "@int:1").inserted(1)
	p.sync("2|2025-01-02", "@int:2").inserted(1).read("int:1")
	p.wantWatermark("int:2")
}

// positionKind gives one test both ways in which a source can report an offset.
type positionKind struct {
	consume func(p pipeline, from, to int64, texts ...string) ending
	stored  func(p pipeline) int64
}

func positionKinds() map[string]positionKind {
	return map[string]positionKind{
		"Reached": {
			func(p pipeline, _, to int64, texts ...string) ending {
				return p.sync(append(texts, "@"+watermark.Int(to).String())...)
			},
			func(p pipeline) int64 { return p.status().Watermark.Int() },
		},
		"Moved": {
			func(p pipeline, from, to int64, texts ...string) ending {
				return p.consume(movedBy("p", from, to), texts...)
			},
			func(p pipeline) int64 { return must(p.table().Marks(p.Context()))["p"].Int() },
		},
	}
}

func TestALaterBackupAfterAnEarlierOneBringsItsPositionBack(t *testing.T) {
	each(t, positionKinds(), func(t *testing.T, kind positionKind) {
		p := newPipeline(t, "id:int64", merge.Append{})
		kind.consume(p, 0, 1, "1").inserted(1)
		p.backUp("early")
		kind.consume(p, 1, 3, "2", "3").inserted(2)
		p.backUp("late")
		p.applied(p.restore("early"))
		equal(p, "position", kind.stored(p), 1)
		kind.consume(p, 1, 2, "2").inserted(1)
		p.applied(p.restore("late"))
		equal(p, "position", kind.stored(p), 3)
	})
}

func TestABackupOfAnotherBranchLacksAMarkThatOnlyThisOneMoved(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	p.consume(movedBy("a", 0, 1), "1").inserted(1)
	p.backUp("root")
	p.consume(movedBy("p", 0, 1), "2").inserted(1)
	p.backUp("first")
	p.applied(p.restore("root"))
	p.consume(movedBy("q", 0, 1), "3").inserted(1)
	p.backUp("second")
	p.applied(p.restore("first"))
	p.wantMarks(map[string]int64{"a": 1, "p": 1})
	p.applied(p.restore("second"))
	p.wantMarks(map[string]int64{"a": 1, "q": 1})
}

func TestAnUndoTakesEachKindOfPositionBackAlike(t *testing.T) {
	each(t, positionKinds(), func(t *testing.T, kind positionKind) {
		undo := func(mode merge.Mode, ids ...string) (position int64, last land.Change) {
			p := newPipeline(t, "id:int64", mode)
			kind.consume(p.as("a"), 0, 1, "1").inserted(1)
			kind.consume(p.as("b"), 1, 2, "2").inserted(1)
			kind.consume(p.as("c"), 2, 3, "3").inserted(1)
			for _, id := range ids {
				last = p.applied(p.admin().Undo(t.Context(), id))
			}
			return kind.stored(p), last
		}
		if position, _ := undo(keyedAppend("id"), "b", "c"); position != 1 {
			t.Errorf("keyed rows are read again from %d, want 1", position)
		}
		if position, change := undo(merge.Append{}, "c", "a"); position != 2 || len(change.Notes) != 1 {
			t.Errorf("rows with no identity are read again from %d, with the notes %q; want 2, and advice", position, change.Notes)
		}
	})
}
