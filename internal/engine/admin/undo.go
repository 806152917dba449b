package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Undo removes the rows and rejects of the call's load ID, or forgets the erasure that has it.
func Undo() Change {
	return Change{Kind: merge.KindUndo, draft: func(ctx context.Context, d *draft) error {
		if isErasure, err := d.undoErasure(ctx); isErasure || err != nil {
			return err
		}
		loadID, parts := d.Conn.Tag.LoadID, d.Ledger.Parts()
		if !d.Opts.Layout.Incremental {
			return errors.New("a replace or an overwrite cannot be undone, as the rows that it removed are gone: " + wayout.LoadAgain)
		}
		if !d.Opts.Layout.Appends {
			return errors.New("only an append or a raw load can be undone, as the other modes overwrite rows: " + wayout.SendRepair)
		}
		switch err := cmp.Or(d.CheckSet(), d.checkDefinition(ctx)); {
		case err != nil:
			return err
		case d.head.Definition != nil && len(d.head.Definition.Identity) > 0 && !d.head.Definition.Appends():
			return errors.New("upserts have changed the table's rows, so those of an append no longer hold only its values: " +
				"with the table's mode as an Upsert, " + wayout.SendRepair)
		case parts == nil && d.Ledger.UndoneAt() > 0:
			d.note("The load was already undone.")
			return nil
		case parts == nil:
			return fmt.Errorf("%w: the ledger has no load %q", driver.ErrNotFound, loadID)
		}
		if d.Opts.Columnless { // the table was empty in a Tx, and has only its position to take back
			d.rewind(parts)
			return nil
		}
		later, err := d.Ledger.Select(ctx, d.Ledger.SQL.From(parts[0].Seq))
		if err := cmp.Or(d.CheckBound(), err); err != nil {
			return err
		}
		if ids := ledger.CorrectionsFor(loadID, d.head, later); ids != nil {
			return fmt.Errorf("some of its rejects have been corrected, and would be doubled by a load in its place: first undo %s", listLoads(ids))
		}
		if err := d.editChildren(ctx, func(child target.Child) upkeep.Edit { return child.RowsOfLoad(loadID) }); err != nil {
			return err
		}
		if err := d.edit(ctx, d.Opts.Upkeep.RowsOfLoad(loadID)); err != nil {
			return err
		}
		// A row names its load ID, and not which use of that ID it came from.
		if own := ledger.Total(parts).Inserted - erasedFrom(loadID, later); d.entry.Counts.Removed > own {
			return d.refuseOtherRows(ctx, own)
		}
		if feedid.IsSeed(loadID) {
			d.head.Seed = ledger.SeedState{}
		}
		if d.entry.Counts.Removed > 0 || ledger.Total(parts).Rejected > 0 {
			d.reopenOverlapping(loadID, later)
		}
		d.rewind(parts)
		return cmp.Or(d.editRejects(ctx, d.Opts.Upkeep.RejectsOfLoads(loadID)))
	}}
}

func erasedFrom(loadID string, entries []ledger.Entry) (rows int64) {
	for _, e := range entries {
		rows += e.Erased[loadID]
	}
	return rows
}

// reopenOverlapping names the later loads whose duplicates may have been the undone rows, and lets them commit again.
func (d *draft) reopenOverlapping(undone string, later []ledger.Entry) {
	var ids []string
	var finished []ledger.Entry
	for id, view := range ledger.ByLoad(d.head, later) {
		parts := view.Parts()
		if id == undone || feedid.IsSeed(id) && !view.Finished() || ledger.Total(parts).Duplicate == 0 || !d.head.Overlaps(feedid.Of(id)) {
			continue
		}
		ids = append(ids, id)
		finished = append(finished, slices.DeleteFunc(parts, func(e ledger.Entry) bool { return e.Kind != merge.KindLoad || e.Reopened })...)
	}
	if slices.Sort(ids); ids != nil {
		d.reopen(finished)
		d.note("Later loads skipped duplicates, which may have been rows of this one. Resend %s: each can commit again under its own ID. "+
			"A sync needs no resending if the watermark has been set back.", listLoads(ids))
	}
	if slices.ContainsFunc(ids, func(id string) bool { return feedid.Of(id) != d.head.Feed }) {
		d.note("Some are of other feeds, whose watermarks stay: set those back, or backfill.")
	}
	if slices.ContainsFunc(finished, func(e ledger.Entry) bool { return e.Set != nil }) {
		d.note("One that committed with other tables is refused unless all of them have freed its ID: send this table's rows under a new one.")
	}
}

// rewind sets the position back to where a load began, unless rows of later loads would then be doubled.
func (d *draft) rewind(parts []ledger.Entry) {
	spans, now, to := d.head.SpansOf(parts), d.head.Position(), ledger.Position{}
	if parts[0].Seq < d.head.CursorChangedAt {
		delete(spans, ledger.Watermark)
		d.rewindUnderOtherCursor(parts)
	}
	for _, name := range slices.Sorted(maps.Keys(spans)) {
		span, mark := spans[name], now[name]
		from := span.From
		if d.Opts.Layout.Idempotent { // a load that was sent again after another's undo began from an earlier mark
			from = span.Earliest
		}
		switch isLast := span.To == mark && !span.Gapped; {
		case from == mark, mark.Before(from):
		case isLast, d.Opts.Layout.Idempotent && from.Before(mark):
			to[name] = from
		default:
			d.note("Later loads have moved %s, so it stays: backfill the corrected rows.", ledger.SpellMark(name))
		}
	}
	d.moveTo(to)
}

func (d *draft) rewindUnderOtherCursor(parts []ledger.Entry) {
	if !d.Opts.Layout.Idempotent || parts[len(parts)-1].Watermark == parts[0].Since {
		d.note("The cursor has changed since, so the watermark stays: backfill the corrected rows.")
		return
	}
	d.head.SetWatermark(watermark.Mark{})
	d.note("The cursor has changed since, so the next sync reads from the start. If you know better, set the watermark.")
}

// refuseOtherRows is for more rows under a load ID than its entries account for. If a part has committed meanwhile, the change is drafted again.
func (d *draft) refuseOtherRows(ctx context.Context, own int64) error {
	since, err := d.Ledger.Select(ctx, d.Ledger.SQL.From(d.Ledger.Head.Seq+1))
	switch {
	case err != nil:
		return err
	case len(since) > 0 && !d.trial:
		return &driver.MismatchError{Step: merge.StepHead, Want: 1}
	}
	return fmt.Errorf("the table has %d rows under this load ID, and only %d are of the load in the ledger: the others are of an earlier one, "+
		"which retention or a reset has forgotten, so delete the right ones by hand", d.entry.Counts.Removed, own)
}
