package suite

import (
	"io/fs"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/watermark"
)

func stagedTests() topic {
	return topic{
		"one table stages and another loads":                  stageThenLoad,
		"a failed load resumes with no extraction":            resumeFailedLoad,
		"a shorter rerun loads none of the old parts":         shorterRerun,
		"a twin may load and remove the same files":           twinLoadsSameFiles,
		"a missing part fails the load":                       missingPart,
		"a short staging table fails the load":                shortStagingTable,
		"files staged for another layout are refused":         stagedForAnotherLayout,
		"rows staged before the ledger was reset are refused": stagedBeforeReset,
	}
}

func stageThenLoad(e env) {
	x := e.plainTable().as("split")
	x.loadStaged().failed(fs.ErrNotExist)
	x.stage(twoRows()).staged(2)
	expect(e, "staged files", len(x.files()), 2)
	x.expectNoTable(x.name)
	x.expectWatermark(watermark.Mark{})

	x.loadStaged().committed(counts{Inserted: 2})
	x.loadStaged().replayed(counts{Inserted: 2})
	x.stage(e.unread()).replayed(counts{Inserted: 2})
	x.expectTwoRows()
	x.expectNoFiles()
}

func resumeFailedLoad(e env) {
	x := e.plainTable()
	failure := x.hooked(intercept.On(intercept.Is(intercept.Load), intercept.Fail(errInjected))).sync(twoRows()).failed(errInjected)
	x = x.as(failure.LoadID)
	for _, op := range []intercept.Op{intercept.List, intercept.Get} {
		x.hooked(intercept.On(intercept.Is(op), intercept.Fail(errInjected))).loadStaged().failed(errInjected)
	}
	x.expectRows()
	x.loadStaged().committed(counts{Inserted: 2})
	x.expectTwoRows()
	x.expectNoFiles()
}

func shorterRerun(e env) {
	x := e.plainTable().inSmallParts().as("rerun")
	x.stage(sourceOf(numbered(400, "%d")...)).staged(400)
	x.sync(twoRows()).committed(counts{Inserted: 2})
	x.loadStaged().replayed(counts{Inserted: 2})
	x.expectTwoRows()
}

func twinLoadsSameFiles(e env) {
	for _, op := range []intercept.Op{intercept.List, intercept.Get, intercept.Load, intercept.Commit} {
		e.run("before "+string(op), func(e env) {
			x := e.plainTable().as("shared")
			x.stage(twoRows()).staged(2)
			twin := intercept.Before(func(*intercept.Call) { x.loadStaged().committed(counts{Inserted: 2}) })
			x.hooked(intercept.On(intercept.First(op), twin)).loadStaged().replayed(counts{Inserted: 2})
			x.expectTwoRows()
		})
	}
}

func missingPart(e env) {
	x := e.plainTable().inSmallParts().as("holed")
	rows := sourceReaching(watermark.Int(400), numbered(400, "%d")...)
	x.stage(rows).staged(400)
	vanish := intercept.Before(func(c *intercept.Call) { e.deleteFiles(c.Staging.Manifest.Parts[1].Name) })
	x.trying(2).hooked(intercept.On(intercept.First(intercept.Load), vanish)).loadStaged().failed()
	x.loadStaged().failed(stage.ErrCorrupt)
	x.expectRows()
	x.expectWatermark(watermark.Mark{})

	x.sync(rows).committed(counts{Inserted: 400})
	x.expectRows(numbered(400, "%d")...)
}

func shortStagingTable(e env) {
	x := e.plainTable().inSmallParts()
	skipPart := intercept.Before(func(c *intercept.Call) {
		short := *c.Staging.Manifest
		short.Rows, short.Parts = short.Rows-short.Parts[0].Rows, short.Parts[1:]
		c.Staging.Manifest = &short
	})
	x.hooked(intercept.On(intercept.Is(intercept.Load), skipPart)).load(numbered(400, "%d")...).failed(stage.ErrCorrupt)
	x.expectRows()
}

func stagedForAnotherLayout(e env) {
	const schema = "id:int64,v:int64,day:date"
	x := e.table(schema, byVersion()).as("moved")
	x.stage(sourceOf("1|2|2024-01-01")).staged(1)
	x.reshaped("id:int64,v:int64,day:string", byVersion()).loadStaged().failed()
	x.partitioned(merge.ByDay("day")).loadStaged().failed()
	x.expectRows()
	x.loadStaged().committed(counts{Inserted: 1})
	x.expectRows("1|2|2024-01-01")
}

// Committing would put the watermark past rows that the new table never got.
func stagedBeforeReset(e env) {
	x := e.versionedTable().following("v")
	x.seed("1|10|a")
	x.as("stranded").stage(sourceOf("2|20|b")).staged(1)
	x.dropTables()
	x.as("stranded").loadStaged().failed(land.ErrConflict)
	x.expectRows()
	x.expectWatermark(watermark.Mark{})
}
