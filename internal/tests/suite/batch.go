package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func batchTests() topic {
	return topic{
		"pushed rows commit once with their mark":   pushedRowsCommitOnce,
		"a row can be reused once it is added":      addedRowIsCopied,
		"an aborted batch leaves nothing":           abortLeavesNothing,
		"a batch with a bad row can only then fail": ignoredBadRowStillFails,
	}
}

// begin starts a batch, and adds the lines to it.
func (x target) begin(lines ...string) *land.Batch[typemap.Row] {
	x.Helper()
	batch, err := x.open().Begin(x.ctx, x.loadOptions())
	x.must(err)
	x.Cleanup(batch.Abort)
	for _, text := range lines {
		x.must(batch.Add(parseRow(text)))
	}
	return batch
}

func pushedRowsCommitOnce(e env) {
	x := e.plainTable().as("pushed")
	batch := x.begin("1", "2")
	batch.Reached(watermark.Int(2))
	expect(e, "replayed", batch.Replayed(), false)
	x.expectRows()
	e.outcome(batch.Commit()).committed(counts{Inserted: 2})
	expect(e, "a row is refused after the commit", batch.Add(parseRow("3")) != nil, true)
	batch.Abort()
	e.outcome(batch.Commit()).committed(counts{Inserted: 2})

	again := x.begin("4")
	expect(e, "replayed", again.Replayed(), true)
	expect(e, "start of the next read", again.Since(), watermark.Int(2))
	e.outcome(again.Commit()).replayed(counts{Inserted: 2})
	x.expectTwoRows()
	x.expectNoFiles()
}

func addedRowIsCopied(e env) {
	x := e.plainTable()
	batch, row := x.begin(), make(typemap.Row, 1)
	for id := range int64(3) {
		row[0] = typemap.Int64Value(id)
		e.must(batch.Add(row))
	}
	e.outcome(batch.Commit()).committed(counts{Inserted: 3})
	x.expectRows("0", "1", "2")
}

func abortLeavesNothing(e env) {
	x := e.plainTable().inSmallParts().as("aborted")
	batch := x.begin(numbered(400, "%d")...)
	batch.Abort()
	e.outcome(batch.Commit()).failed()
	x.expectNothingWritten()
	x.seed("1")
	x.expectRows("1")
}

func ignoredBadRowStillFails(e env) {
	x := e.plainTable()
	batch := x.begin("1")
	expect(e, "the bad row is refused", batch.Add(parseRow("many")) != nil, true)
	expect(e, "the next row is refused", batch.Add(parseRow("3")) != nil, true)
	expect(e, "bad row", causeOf[*typemap.RowError](e.outcome(batch.Commit()).failed()).Row, 2)
	x.expectNothingWritten()
}
