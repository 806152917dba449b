package load

import (
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// witness returns what the part leaves in the target, for later loads to look for.
func (p *Part) witness(counts merge.Counts) ledger.Witness {
	t := p.table
	if t.Info == nil || t.Info.Rows == nil {
		return ledger.Witness{}
	}
	change := ledger.Change{
		Before: *t.Info.Rows, Added: counts.Inserted, Taken: counts.Removed,
		Updates: counts.Updated+counts.Deleted > 0, Backfill: p.staged.PerLoad.Backfill, Written: p.surveyed.Written(),
	}
	if t.Opts.Shape.HardDelete != "" && !t.Opts.Layout.KeepsVersions {
		change.Taken += p.surveyed.DeletedRows()
	}
	// The counts do not say how many rows a history gains, or a soft delete leaves.
	change.Inexact = t.Opts.Layout.KeepsVersions && counts.Inserted+counts.Updated+counts.Deleted > 0 ||
		t.Opts.Shape.SoftDelete != "" && counts.Deleted+counts.Removed > 0
	if t.Opts.Layout.Appends {
		change.LoadID, change.InParts = t.Conn.Tag.LoadID, t.Ledger.Parts() != nil
	}
	// A delete or a stale row moves the watermark, and is not stored.
	if counts.Deleted+counts.Stale == 0 && t.Opts.Shape.Update == nil && p.staged.Newest.Kind() != watermark.KindToken {
		change.Cursor = p.staged.Newest
	}
	witness := t.Ledger.Head.Witness.After(change)
	witness.FilledChildren = t.FilledChildren(p.staged.ChildRows)
	if _, left, counted := p.surveyed.Tombstones(); counted {
		witness.HasTombstones = left > 0
	}
	return witness
}
