package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func rereadTests() topic {
	return topic{
		"a quiet source whose newest row is bad still syncs": quietSourceWithBadRow,
		"only new bad rows are stored and charged":           onlyNewBadRowsCount,
		"identical bad rows are counted one by one":          identicalBadRows,
		"a source's own position also makes a read again":    rereadFromReportedPosition,
		"a read of the whole source keeps each bad row":      wholeReadsRejectAgain,
	}
}

func quietSourceWithBadRow(e env) {
	x := e.quantities(land.RejectBudget{Fraction: 0.01}).following("id")
	x.as("first").load(append(numbered(1000, "%d|1"), "1001|bad")...).committed(counts{Inserted: 1000, Rejected: 1})
	result := x.sync(e.readFrom(watermark.Int(1000), sourceOf("1000|1", "1001|bad"))).committed(counts{Duplicate: 2})
	expect(e, "rejects in the result", len(result.Rejects), 0)
	x.load("1000|1", "1001|bad", "1002|worse").failed(land.ErrTooManyRejects)
	x.expectRejects("load_id|position", "first|1001")
	x.expectNoFiles()
}

func onlyNewBadRowsCount(e env) {
	x := e.quantities(land.RejectBudget{Rows: 1}).following("id")
	x.as("first").load("1|1", "2|bad").committed(counts{Inserted: 1, Rejected: 1})
	x.as("second").load("1|1", "2|bad", "3|bad").committed(counts{Duplicate: 2, Rejected: 1})
	x.load("2|bad", "3|bad", "4|bad", "5|bad").failed(land.ErrTooManyRejects)
	x.as("third").load("2|2", "3|bad").committed(counts{Inserted: 1, Duplicate: 1})
	x.expectRejects("load_id|position", "first|2", "second|3")
	x.expectRows("1|1", "2|2")
}

func identicalBadRows(e env) {
	x := e.table("id:int64,qty:int64", merge.Append{}).following("id").rejecting(land.RejectBudget{Rows: 2})
	x.as("first").load("1|bad", "1|bad").committed(counts{Rejected: 2})
	x.as("second").load("1|bad", "1|bad", "1|bad").committed(counts{Duplicate: 2, Rejected: 1})
	x.load("1|bad", "1|bad", "1|bad").committed(counts{Duplicate: 3})
	x.expectRejects("load_id", "first", "first", "second")
}

func rereadFromReportedPosition(e env) {
	x, rows := e.quantities(land.RejectBudget{Rows: 1}), sourceReaching(watermark.Token("page 1"), "1|1", "2|bad")
	x.as("first").sync(rows).committed(counts{Inserted: 1, Rejected: 1})
	x.sync(rows).committed(counts{Duplicate: 2})
	x.expectRejects("load_id", "first")
}

func wholeReadsRejectAgain(e env) {
	for name, c := range sorted(map[string]struct {
		mode   merge.Mode
		second counts
	}{
		"append":  {merge.Append{}, counts{Inserted: 1, Rejected: 1}},
		"upsert":  {merge.Upsert{Key: []string{"id"}}, counts{Duplicate: 1, Rejected: 1}},
		"replace": {merge.Replace{}, counts{Inserted: 1, Rejected: 1, Removed: 1}},
	}) {
		e.run(name, func(e env) {
			x := e.table("id:int64", c.mode).rejecting(land.RejectBudget{Rows: 1})
			x.as("first").load("1", "bad").committed(counts{Inserted: 1, Rejected: 1})
			x.as("second").load("1", "bad").committed(c.second)
			x.expectRejects("load_id", "first", "second")
		})
	}
}
