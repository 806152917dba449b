package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func barrierTests() topic {
	return topic{
		"an upsert staged before a replace or overwrite does not undo it": replaceBarsStagedUpsert,
		"an overwrite takes the watermark back to its oldest partition":   overwriteOfSeveralAges,
	}
}

func replaceBarsStagedUpsert(e env) {
	const schema = "id:int64,v:int64,day:date"
	for _, mode := range []merge.Mode{merge.Replace{}, merge.Overwrite{}} {
		x := e.table(schema, byVersion()).partitioned(merge.ByDay("day"))
		x.seed("1|1|2024-01-01")
		x.as("slow").stage(sourceOf("1|2|2024-01-01")).staged(1)
		x.reshaped(schema, mode).load("2|1|2024-01-01").committed(counts{Inserted: 1, Removed: 1})
		x.as("slow").loadStaged().failed(land.ErrConflict)
		x.as("slow").resume(sourceOf("2|2|2024-01-01")).committed(counts{Updated: 1})
		x.expectRows("2|2|2024-01-01")
	}
}

func overwriteOfSeveralAges(e env) {
	const schema = "id:int64,v:int64,day:date"
	x := e.table(schema, byVersion()).partitioned(merge.ByDay("day")).following("v")
	e.must(x.sync(sourceOf("1|2|2024-01-01", "2|5|2024-01-02", "3|9|2024-01-03")).err)
	overwriting := x.reshaped(schema, merge.Overwrite{}).following("")
	e.must(overwriting.load("1|2|2024-01-01", "3|9|2024-01-03").err)
	x.expectWatermark(watermark.Int(9))
	e.must(overwriting.load("1|2|2024-01-01", "2|3|2024-01-02", "3|9|2024-01-03").err)
	x.expectWatermark(watermark.Int(3))
}
