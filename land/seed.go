package land

import (
	"context"
	"errors"

	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/watermark"
)

// SeedSource is a large source, for a first load.
type SeedSource[T any] struct {
	// Ranges reads all rows after a position, which is zero at first. After each range
	// it yields [watermark.Reached] with the next position: a key or a page token.
	Ranges Extract[T]
	// HandOver returns the mark from which [Table.Sync] will see every later change,
	// such as the source's highest cursor. It is asked before the first row is read.
	// Without it, the watermark stays as it is.
	HandOver func(context.Context) (watermark.Mark, error)
}

// Seed makes a table's first load, under the load ID "landfall.seed". It commits in parts:
// at [Options.Checkpoint] or every million rows, and before a part is too wide for BigQuery.
// After a failure, call it again: it goes on from the last part. Until it has finished,
// other loads but backfills are refused. Once it has, calling it again does nothing.
func (t *Table[T]) Seed(ctx context.Context, source SeedSource[T]) (Result, error) {
	request := pipeline.Request{Way: pipeline.WaySeed, LoadID: feedid.Seed, HandOver: source.HandOver}
	request.PerLoad.Backfill = true
	if source.Ranges == nil {
		request.Invalid = errors.New("a seed needs Ranges")
	}
	return resultOf(t.run(ctx, request, source.Ranges.source(), pipeline.Commit))
}
