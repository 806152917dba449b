package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/merge"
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
	l := t.table.newLoader(ctx, &LoadOptions{LoadID: feedid.Seed, PerLoad: merge.PerLoad{Backfill: t.table.compiled.Layout.Incremental}})
	defer l.abort()
	l.step(l.begin)
	l.step(func() error { return l.checkSeed(source.Ranges != nil) })
	l.step(func() error { return l.startSeed(source.HandOver) })
	l.step(func() error { return readAll(l, t.encoder, source.Ranges) })
	l.step(l.inferColumns)
	l.step(l.finishStaging)
	l.step(l.commit)
	return l.end()
}

// checkSeed finds a seed that the table holds, and its ledger has forgotten.
func (l *loader) checkSeed(hasRanges bool) error {
	if !l.target.Opts.Layout.Incremental {
		return errors.New("a seed needs a mode that does not replace rows: load this table as usual")
	}
	if !hasRanges {
		return errors.New("a seed needs Ranges")
	}
	holds, err := load.HoldsSeed(l.ctx, l.target)
	view := &l.target.Ledger.View
	switch {
	case !holds || err != nil:
		return err
	case view.Head.Floor > 0 || view.Head.Loads == 0:
		return fmt.Errorf("the table holds the rows of an earlier seed, which have no identity and would be doubled: delete those whose _load_id is %q", l.conn.Tag.LoadID)
	}
	// Retention took its entry, and its counts with it.
	view.Entries = append(view.Entries, ledger.Entry{Entry: merge.Entry{Seq: view.Head.Seq, Kind: merge.KindLoad, LoadID: l.conn.Tag.LoadID}})
	return nil
}

func (l *loader) startSeed(handOver func(context.Context) (watermark.Mark, error)) error {
	var seed intake.Seed
	var positionErr, handOverErr error
	stored := l.target.Ledger.Head.Seed
	if stored.Open {
		seed.Position, positionErr = watermark.Parse(stored.Position)
		seed.HandOver, handOverErr = watermark.Parse(stored.HandOver)
		seed.First = stored.First && stored.Position != ""
	} else if handOver != nil {
		seed.HandOver, handOverErr = handOver(l.ctx)
	}
	if err := errors.Join(positionErr, handOverErr); err != nil {
		return err
	}
	l.since = seed.Position
	return l.whenColumnsAreKnown(func() error {
		if !stored.Open && l.target.Opts.Layout.Hashed {
			earlier, err := load.HasSeedRows(l.ctx, l.target)
			if seed.First = !earlier; err != nil {
				return err
			}
		}
		return l.startIntake(fromTheWatermark, cmp.Or(l.compiled.Checkpoint, call.Checkpoint{Rows: 1_000_000}), &seed)
	})
}
