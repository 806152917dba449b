package admin

import (
	"context"

	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Reset makes the ledger forget its load IDs, watermark, tombstones and definition. For a
// named feed it forgets only that feed.
func Reset() Change {
	return Change{Kind: merge.KindReset, draft: func(ctx context.Context, d *draft) error {
		// Of two ledgers that have both been used, either can be reset to leave the other.
		if err := d.CheckPlace(ctx); err != nil && (d.OtherPlace == "" || !d.head.Bound()) {
			return err
		}
		if d.head.Feed != "" {
			return d.resetFeed(ctx)
		}
		sql, err := d.sql()
		if err == nil {
			err = d.takeOverRejects(ctx)
		}
		if err != nil {
			return err
		}
		if d.CheckTargetBound() != nil {
			if err := d.forgetDefinition(ctx); err != nil {
				return err
			}
		}
		d.head.Floor, d.head.Identity, d.head.Seed = d.head.Seq, "", ledger.SeedState{}
		d.head.Tombstones, d.head.Verified, d.head.Children = false, false, nil
		d.head.ExpiredDeletes = ledger.ExpiredDeletes{}
		d.head.SetWatermark(watermark.Mark{})
		if d.head.Feeds != nil {
			d.note("The feeds %s are forgotten too.", listLoads(d.head.FeedNames()))
		}
		d.head.Feeds, d.head.Marks = nil, nil
		d.note("Every load ID can commit again. The target's own rows stay.")
		if !d.Opts.Layout.Idempotent {
			d.note("Empty the target first, or rows that are loaded again will be doubled.")
		}
		if err := d.resetRows(ctx); err != nil {
			return err
		}
		return d.resetTombstones(ctx, sql)
	}}
}

// forgetDefinition lets the next load bring any key, so the rejects must say which one they were stored under.
// The hash rules stay, as a backup's rows follow them.
func (d *draft) forgetDefinition(ctx context.Context) error {
	was := d.head.Definition
	d.head.Definition = nil
	if was == nil || was.Key == nil || !d.head.Rejects {
		return nil
	}
	return d.markFormerKey(ctx, tabledef.Names(was.Key))
}

// resetTombstones forgets the deletes. The marks of snapshots stay while their rows do: without
// its mark, a key that the source gives again at the same version would stay flagged as deleted.
func (d *draft) resetTombstones(ctx context.Context, sql upkeep.Target) error {
	info, err := d.OwnedTombstones(ctx, sql.Tombstones())
	if info == nil {
		return err
	}
	flag := d.Opts.Shape.SoftDelete
	mayHaveMarks := d.Ledger.Head.Tombstones && flag != "" && len(d.Opts.Shape.Version) > 0
	if mayHaveMarks && d.CanKeepTombstones(info) && target.HasColumn(d.Info, flag) {
		marks, err := d.Conn.Value(ctx, sql.StandingMarks().Count())
		if err != nil {
			return err
		}
		d.head.Tombstones = marks.Int64() > 0
	}
	if d.head.Tombstones {
		return d.edit(ctx, sql.Deletes())
	}
	return d.edit(ctx, sql.All(sql.Tombstones()))
}

// resetRows removes the rows of child tables that have no parent, and any rows that had been erased.
func (d *draft) resetRows(ctx context.Context) error {
	children, err := d.OwnedChildren(ctx)
	if err != nil {
		return err
	}
	d.keepFormerChildren(children)
	for i, child := range children {
		children[i].SkipsOrphans = true
		if child.Info == nil {
			continue
		}
		if err := d.edit(ctx, child.Orphans()); err != nil {
			return err
		}
	}
	return d.eraseAgain(ctx, children)
}

// resetFeed removes the feed's entries, as a floor of its own would keep its place among the feeds.
func (d *draft) resetFeed(ctx context.Context) error {
	d.note("The feed %q is forgotten, and its load IDs can commit again. Its rows, rejects and tombstones stay.", d.head.Feed)
	if !d.Opts.Layout.Idempotent {
		d.note("Delete its rows first, or those that are loaded again will be doubled.")
	}
	d.head = d.head.WithoutFeed()
	d.bar()
	return d.editExisting(ctx, upkeep.Removal(d.Ledger.Name, d.Ledger.SQL.EntriesOf(d.head.Feed)))
}
