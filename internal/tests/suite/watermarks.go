package suite

import (
	"math"
	"time"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func watermarkTests() topic {
	return topic{
		"rows that tie with the watermark land once":      tiesLandOnce,
		"a lookback catches a row committed late":         lookbackCatchesLateRow,
		"a time keeps its nanoseconds":                    nanosecondsAreKept,
		"an integer starts at Start and never goes back":  integerNeverGoesBack,
		"a token is the last row's":                       tokenIsLastRows,
		"a source can move the watermark with no rows":    reachedWithoutRows,
		"a mark of another kind is refused":               markOfAnotherKind,
		"dates and wall-clock times are read as UTC":      civilCursors,
		"stale rows and deletes still move the watermark": unwrittenRowsAdvance,
		"older rows in the place of newer take it back":   olderRowsTakeItBack,
	}
}

func clock(hour, minute, nanosecond int) watermark.Mark {
	return watermark.Time(time.Date(2024, time.March, 10, hour, minute, 0, nanosecond, time.UTC))
}

// inEachMode gives a test a table of "id|at" for each way of telling a re-read row from a new one.
func inEachMode(e env, test func(target)) {
	for name, mode := range sorted(map[string]merge.Mode{
		"append by hash": merge.Append{},
		"append by key":  merge.Append{Key: []string{"id"}},
		"upsert":         merge.Upsert{Key: []string{"id"}, Version: []string{"at"}},
	}) {
		e.run(name, func(e env) {
			test(e.table("id:string,at:timestamp", mode).following("at").partitioned(merge.ByDay("at")))
		})
	}
}

func tiesLandOnce(e env) {
	const a, b, c = "a|2024-03-10T08:00:00Z", "b|2024-03-10T08:00:00Z", "c|2024-03-10T08:00:00Z"
	inEachMode(e, func(x target) {
		x.sync(x.readFrom(watermark.Mark{}, sourceOf(a, b))).committed(counts{Inserted: 2})
		x.sync(x.readFrom(clock(8, 0, 0), sourceOf(a, b, c))).committed(counts{Inserted: 1, Duplicate: 2})
		x.expectRows(a, b, c)
	})
}

func lookbackCatchesLateRow(e env) {
	const seen, late = "a|2024-03-10T12:10:00Z", "b|2024-03-10T12:07:00Z"
	inEachMode(e, func(x target) {
		x.opts.Cursor.Lookback = 5 * time.Minute
		x.seed(seen)
		x.sync(x.readFrom(clock(12, 5, 0), sourceOf(seen, late))).committed(counts{Inserted: 1, Duplicate: 1})
		x.sync(x.readFrom(clock(12, 5, 0), sourceOf(late))).committed(counts{Duplicate: 1})
		x.expectRows(seen, late)
		x.expectWatermark(clock(12, 10, 0))
	})
}

func nanosecondsAreKept(e env) {
	const row = "a|2024-03-10T09:00:00.000000700Z"
	inEachMode(e, func(x target) {
		x.seed(row)
		for range 2 {
			x.sync(x.readFrom(clock(9, 0, 700), sourceOf(row))).committed(counts{Duplicate: 1})
		}
		x.expectRows("a|2024-03-10T09:00:00Z")
		x.expectWatermark(clock(9, 0, 700))
	})
}

func integerNeverGoesBack(e env) {
	x := e.plainTable()
	x.opts.Cursor = watermark.Cursor{Column: "id", Start: watermark.Int(100), LookbackInt: 10}
	x.sync(e.readFrom(watermark.Int(100), sourceOf("105", "101"))).committed(counts{Inserted: 2})
	x.sync(e.readFrom(watermark.Int(100), sourceOf("120"))).committed(counts{Inserted: 1})
	result := x.sync(e.readFrom(watermark.Int(110), sourceOf("111"))).committed(counts{Inserted: 1})
	expect(e, "watermark of the result", result.Watermark, watermark.Int(120))
	x.sync(sourceReaching(watermark.Int(7))).committed(counts{})
	x.load().committed(counts{})
	x.expectWatermark(watermark.Int(120))

	x.seed("9223372036854775807")
	x.expectWatermark(watermark.Int(math.MaxInt64))
	x.expectRows("101", "105", "111", "120", "9223372036854775807")
}

func tokenIsLastRows(e env) {
	x := e.versionedTable()
	x.opts.Cursor = watermark.Cursor{Column: "note", Start: watermark.Token("start")}
	x.sync(e.readFrom(watermark.Token("start"), sourceOf("1|1|z", "2|1|m"))).committed(counts{Inserted: 2})
	x.sync(e.readFrom(watermark.Token("m"), sourceOf("3|1|a"))).committed(counts{Inserted: 1})
	x.load().committed(counts{})
	x.expectWatermark(watermark.Token("a"))
}

func reachedWithoutRows(e env) {
	x := e.plainTable()
	x.sync(sourceReaching(clock(1, 0, 0))).committed(counts{})
	x.sync(e.readFrom(clock(1, 0, 0), sourceReaching(clock(2, 0, 1)))).committed(counts{})
	x.expectWatermark(clock(2, 0, 1))
	x.expectRows()
}

func markOfAnotherKind(e env) {
	x := e.plainTable()
	x.sync(twoRows()).committed(counts{Inserted: 2})
	x.sync(sourceReaching(clock(1, 0, 0), "3")).failed()
	x.expectTwoRows()
}

func civilCursors(e env) {
	x := e.table("d:date,dt:datetime", merge.Append{})
	x.following("d").seed("2024-03-10|2024-03-10T01:00:00")
	x.expectWatermark(clock(0, 0, 0))
	x = e.table("d:date,dt:datetime", merge.Append{})
	x.following("dt").seed("2024-03-10|2024-03-10T02:30:00") // an hour that some zones skip
	x.expectWatermark(clock(2, 30, 0))
}

func unwrittenRowsAdvance(e env) {
	mode := byVersion()
	mode.HardDelete = "gone"
	x := e.table("id:int64,v:int64,seq:int64,gone:bool", mode).following("seq")
	x.seed("1|5|10|false")
	x.load("1|4|11|false").committed(counts{Stale: 1})
	x.expectWatermark(watermark.Int(11))
	x.load("1|6|12|true").committed(counts{Deleted: 1})
	x.expectWatermark(watermark.Int(12))
}

func olderRowsTakeItBack(e env) {
	const (
		schema              = "id:string,at:timestamp"
		eight, nine, eleven = "a|2024-03-10T08:00:00Z", "b|2024-03-10T09:00:00Z", "c|2024-03-10T11:00:00Z"
	)
	x := e.table(schema, merge.Upsert{Key: []string{"id"}, Version: []string{"at"}}).partitioned(merge.ByDay("at"))
	x.following("at").seed(eight, nine, eleven)
	x.reshaped(schema, merge.Overwrite{}).load(eight, nine).committed(counts{Inserted: 2, Removed: 3})
	x.expectWatermark(clock(9, 0, 0))
	x.reshaped(schema, merge.Replace{}).load(eight, "z|2206-01-01T00:00:00Z").committed(counts{Inserted: 2, Removed: 2})
	x.expectWatermark(clock(8, 0, 0))
}
