package admin

import (
	"context"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// witness returns what a drafted change leaves in the tables, so that loads still notice a restore in place.
func (d *draft) witness(ctx context.Context) (ledger.Witness, error) {
	w, err := d.witnessOfRows(ctx)
	if err == nil {
		w.HasTombstones, err = d.leavesTombstones(ctx)
	}
	return w, err
}

// leavesTombstones counts them only for a change that takes charge of them, as a count would hide that someone has emptied their table.
func (d *draft) leavesTombstones(ctx context.Context) (bool, error) {
	sql, err := d.sql()
	if err != nil || !d.head.Tombstones || d.head.TombstoneSuffix != d.Ledger.Head.TombstoneSuffix {
		return false, err
	}
	removed := d.Removed[sql.Tombstones().String()]
	if removed == 0 && d.Kind != merge.KindAdopt {
		return d.head.Witness.HasTombstones, nil
	}
	stored, err := d.Conn.Value(ctx, sql.All(sql.Tombstones()).Count())
	return stored.Int64() > removed, call.UnlessNotFound(err)
}

func (d *draft) witnessOfRows(ctx context.Context) (ledger.Witness, error) {
	w, removed := d.head.Witness, d.entry.Counts.Removed
	if d.Kind == merge.KindGC {
		return w, nil
	}
	if d.Kind == merge.KindReset || d.Info == nil || d.Info.Rows == nil {
		return ledger.Witness{}, nil
	}
	if d.head.CursorChangedAt != d.Ledger.Head.CursorChangedAt {
		w.Cursor = watermark.Mark{}
	}
	if d.Kind == merge.KindAdopt { // the table is taken as it is
		w.Written = tabledef.Written{}
	}
	switch rows := *d.Info.Rows; {
	case d.Kind == merge.KindAdopt && (removed > 0 || !w.Vouches(rows) || rows > w.Most || d.CheckTargetBound() != nil):
		return ledger.Witness{Least: max(rows-removed, 0), Earlier: w.Earlier}, nil
	case rows < w.Least && d.Kind != merge.KindErase:
		return ledger.Witness{}, nil // the operator has taken rows away, and now takes charge of the position or the options
	case removed > 0:
		return d.witnessOfRemoval(ctx, w, removed)
	}
	return w, nil
}

func (d *draft) witnessOfRemoval(ctx context.Context, w ledger.Witness, removed int64) (ledger.Witness, error) {
	counted, err := d.Conn.Value(ctx, d.Opts.Upkeep.All(d.Name()).Count()) // the description's count can lag
	if err != nil {
		return w, err
	}
	if restored, err := d.LacksLatestRows(ctx); restored || err != nil { // which the next load must still see
		return w.WithEarlier(counted.Int64() - removed), err
	}
	after := w.After(ledger.Change{Before: counted.Int64(), Taken: removed})
	after.Removed = true
	if d.Kind == merge.KindErase && d.entry.Erased[w.LoadID] == 0 {
		after.LoadID, after.InParts = w.LoadID, w.InParts
	}
	return after, nil
}
