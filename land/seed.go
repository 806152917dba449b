package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

const seedLoadID = "landfall.seed"

var errSeeding = fmt.Errorf("%w: the table's Seed is unfinished: call it again, or reset", ErrConflict)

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
	b := t.newBatch(ctx, &LoadOptions{LoadID: seedLoadID, PerLoad: merge.PerLoad{Backfill: t.target.layout.Incremental}})
	if b.err == nil && !b.Replayed() {
		b.attempt.opts.Checkpoint = cmp.Or(t.target.opts.Checkpoint, Checkpoint{Rows: 1_000_000})
		b.err = b.attempt.startSeeding(ctx, source.Ranges != nil, source.HandOver)
	}
	return b.start(true).run(source.Ranges, (*Batch[T]).Commit)
}

// seeding is where this call of Seed starts, and the watermark that the last will leave.
type seeding struct{ position, handOver watermark.Mark }

func (a *attempt) startSeeding(ctx context.Context, hasRanges bool, handOver func(context.Context) (watermark.Mark, error)) error {
	if !hasRanges || !a.layout.Incremental {
		return errors.New("a seed needs Ranges, and a mode that does not replace rows")
	}
	a.seeding = new(seeding)
	var positionErr, handOverErr error
	if stored := a.head.Seed; stored.Open {
		a.seeding.position, positionErr = watermark.Parse(stored.Position)
		a.seeding.handOver, handOverErr = watermark.Parse(stored.HandOver)
	} else if handOver != nil {
		a.seeding.handOver, handOverErr = handOver(ctx)
	}
	return errors.Join(positionErr, handOverErr)
}

// annotate keeps the source's position out of the watermark, which is in other terms.
func (s *seeding) annotate(n *notes) {
	if n.Kind == merge.KindLoad {
		n.Seed, n.Watermark = &merge.SeedState{}, s.handOver
		return
	}
	n.Seed, n.Watermark = &merge.SeedState{Open: true, Position: n.Watermark.String(), HandOver: s.handOver.String()}, watermark.Mark{}
}
