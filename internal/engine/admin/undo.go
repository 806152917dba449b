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

// Undo removes the rows and rejects of the call's load ID.
func Undo() Change {
	return Change{Kind: merge.KindUndo, draft: func(ctx context.Context, d *draft) error {
		loadID, parts := d.Conn.Tag.LoadID, d.Ledger.Parts()
		if !d.Opts.Layout.Appends {
			return errors.New("only an append or a raw load can be undone, as the other modes overwrite rows: " + wayout.SendRepair)
		}
		switch err := cmp.Or(d.CheckSet(), d.checkDefinition(ctx)); {
		case err != nil:
			return err
		case d.head.Definition != nil && len(d.head.Definition.Identity) > 0 && !d.head.Definition.Appends():
			return errors.New("upserts have changed the table's rows, so those of an append no longer hold only its values: " + wayout.SendRepair)
		case parts == nil && d.Ledger.UndoneAt() > 0:
			d.note("The load was already undone.")
			return nil
		case parts == nil:
			return fmt.Errorf("%w: the ledger has no load %q", driver.ErrNotFound, loadID)
		}
		if d.Opts.Columnless { // the table was empty in a Tx, and has only its position to take back
			d.rewindMarks(parts)
			return d.rewindTo(parts)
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
			return fmt.Errorf("the table has %d rows under this load ID, and only %d are of the load in the ledger: the others are of an earlier one, which retention or a reset "+
				"has forgotten, so delete the right ones by hand", d.entry.Counts.Removed, own)
		}
		if feedid.IsSeed(loadID) {
			d.head.Seed = ledger.SeedState{}
		}
		if d.entry.Counts.Removed > 0 || ledger.Total(parts).Rejected > 0 {
			d.reopenOverlapping(loadID, later)
		}
		d.rewindMarks(parts)
		return cmp.Or(d.rewindTo(parts), d.editRejects(ctx, d.Opts.Upkeep.RejectsOfLoads(loadID)))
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

// rewindMarks is rewindTo for the named marks that a load moved.
func (d *draft) rewindMarks(parts []ledger.Entry) {
	moved, gapped := ledger.MovesOf(parts)
	for _, name := range slices.Sorted(maps.Keys(moved.From)) {
		from, now := moved.From[name], d.head.Marks[name]
		if last := now == moved.To[name] && !gapped[name]; !last && (!d.Opts.Layout.Idempotent || now.Before(from)) {
			delete(moved.From, name)
			d.note("Other loads have moved the mark %q, so it stays: backfill the corrected rows.", name)
		}
	}
	d.setMarks(moved.From)
}

// rewindTo sets the watermark back to where a load began, unless rows of later loads would then be doubled.
func (d *draft) rewindTo(parts []ledger.Entry) error {
	mark := d.head.Mark
	since, err := watermark.Parse(parts[0].Since)
	last := parts[len(parts)-1].Watermark == mark.String()
	for i := 1; i < len(parts); i++ {
		last = last && parts[i].Since == parts[i-1].Watermark
		// A load that was sent again after another's undo began from an earlier mark.
		if again, err := watermark.Parse(parts[i].Since); err == nil && again.Before(since) && d.Opts.Layout.Idempotent {
			since = again
		}
	}
	switch otherCursor := parts[0].Seq < d.head.CursorChangedAt; {
	case err != nil:
	case otherCursor && d.Opts.Layout.Idempotent && parts[len(parts)-1].Watermark != parts[0].Since:
		d.head.SetWatermark(watermark.Mark{})
		d.note("The cursor has changed since, so the next sync reads from the start. If you know better, set the watermark.")
	case otherCursor:
		d.note("The cursor has changed since, so the watermark stays: backfill the corrected rows.")
	case since == mark:
	case d.Opts.Layout.Idempotent && since.Before(mark), last && !mark.Before(since):
		d.head.SetWatermark(since)
	case !mark.Before(since):
		d.note("Later loads have moved the watermark, so it stays: backfill the corrected rows.")
	}
	return err
}
