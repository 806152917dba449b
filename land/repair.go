package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/upkeep"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// SetWatermark moves the watermark, in either direction. The zero mark makes the
// next sync a first one. Loads whose extraction has begun get [ErrConflict].
func (m Admin) SetWatermark(ctx context.Context, mark watermark.Mark) (Change, error) {
	return m.amend(ctx, merge.KindWatermark, "", func(d *amendment) error {
		if _, err := mark.MarshalText(); err != nil {
			return err
		}
		cursor := d.opts.Cursor
		if cursor.Start = mark; !mark.IsZero() {
			if err := cursor.Validate(d.opts.Schema); err != nil {
				return fmt.Errorf("%s does not suit the table: %w", mark, err)
			}
		}
		d.bar()
		switch d.After = mark; {
		case d.mark.Before(mark):
			d.Notes = []string{"Syncs will pass over the source's rows between the two marks."}
		case mark != d.mark && !d.layout.Idempotent:
			d.Notes = []string{"The table's rows have no identity, so those that are read again will be doubled."}
		}
		return nil
	})
}

// Undo removes the rows and rejects of an append or raw load, and frees its ID for
// a corrected one. It sets the watermark back to where that load began, unless rows
// of later loads would then be doubled. If the ledger has no such load, the error
// matches [ErrNotFound].
func (m Admin) Undo(ctx context.Context, loadID string) (Change, error) {
	return m.amend(ctx, merge.KindUndo, loadID, func(d *amendment) error {
		removals, err := d.upkeep.RowsOfLoad(loadID)
		if err != nil {
			return err
		}
		parts := slices.DeleteFunc(slices.Clone(d.entries), func(e merge.Entry) bool { return e.Kind != merge.KindLoad && e.Kind != merge.KindCheckpoint })
		switch {
		case len(parts) == 0 && d.undoneAt > 0:
			d.Notes = []string{"The load was already undone."}
			return nil
		case len(parts) == 0:
			return fmt.Errorf("%w: the ledger has no load %q", ErrNotFound, loadID)
		}
		info, err := d.describeTarget(ctx)
		if err != nil {
			return err
		}
		if loadID == seedLoadID {
			d.next.head.Seed = merge.SeedState{}
		}
		return cmp.Or(d.checkBound(info), d.rewindTo(parts), d.remove(ctx, removals...))
	})
}

func (d *amendment) rewindTo(parts []merge.Entry) error {
	since, err := watermark.Parse(parts[0].Since)
	last := parts[len(parts)-1].Watermark == d.head.Watermark
	for i := 1; i < len(parts); i++ {
		last = last && parts[i].Since == parts[i-1].Watermark
	}
	switch {
	case err != nil || since == d.mark:
	case d.layout.Idempotent && since.Before(d.mark), last && !d.mark.Before(since):
		d.After = since
		d.bar()
	case !d.mark.Before(since):
		d.Notes = []string{"Later loads have moved the watermark, so it stays: backfill the corrected rows."}
	}
	return err
}

// Reset makes the ledger forget its load IDs, watermark and tombstones, and which
// table it described. It leaves the target as it is, for the next load to create or fill.
func (m Admin) Reset(ctx context.Context) (Change, error) {
	return m.amend(ctx, merge.KindReset, "", func(d *amendment) error {
		head := &d.next.head
		head.Floor, head.Identity, head.Seed, d.After = head.Seq, "", merge.SeedState{}, watermark.Mark{}
		head.Tombstones = false // their table may have gone with the target
		d.bar()
		d.Notes = []string{"Every load ID can commit again. The target's own rows stay."}
		if !d.layout.Idempotent {
			d.Notes = append(d.Notes, "Empty the target first, or rows that are loaded again will be doubled.")
		}
		return d.remove(ctx, d.upkeep.AllTombstones())
	})
}

// Erase removes one key from the target, with all its history, and from the rejects
// and tombstones. The key has a value for each key column, which may be given as text.
// Loads whose extraction has begun get [ErrConflict].
func (m Admin) Erase(ctx context.Context, key typemap.Row) (Change, error) {
	return m.amend(ctx, merge.KindErase, "", func(d *amendment) error {
		removals, err := d.upkeep.RowsOfKey(key)
		if err != nil {
			return err
		}
		d.bar()
		d.Notes = []string{
			"Erase it in the source too, or a later load brings it back.",
			"It can remain in time travel, backups, query history, staged files, error messages, raw tables, and rejects whose key could not be read.",
		}
		return d.remove(ctx, removals...)
	})
}

// Retention is how long each kind of bookkeeping is kept. Zero is for ever.
type Retention struct {
	// Ledger is how long a load ID is known: an older one can commit again. It is at least a day.
	Ledger time.Duration
	// Tombstones is how long a delete holds: an old row that comes later can undo it.
	// A history keeps its tombstones, as its intervals end at them.
	Tombstones time.Duration
	// Rejects and Audit are how long bad rows and audit records can be looked up.
	Rejects, Audit time.Duration
	// Staging is how long a failed load can be finished from its files. It must exceed
	// the longest load.
	Staging time.Duration
}

// GC removes what is older than its retention.
func (m Admin) GC(ctx context.Context, keep Retention) (Change, error) {
	return m.amend(ctx, merge.KindGC, "", func(d *amendment) error {
		if min(keep.Ledger, keep.Tombstones, keep.Rejects, keep.Audit, keep.Staging) < 0 || 0 < keep.Ledger && keep.Ledger < 24*time.Hour {
			return errors.New("a retention cannot be negative, and the ledger's is at least a day")
		}
		var removals []upkeep.Removal
		add := func(kept time.Duration, before func(time.Time) upkeep.Removal) {
			if kept > 0 {
				removals = append(removals, before(d.started.Add(-kept)))
			}
		}
		tables, own := d.auditTables(), upkeep.Match{Column: "table_name", Text: d.tag.Table}
		add(keep.Ledger, d.upkeep.EntriesBefore)
		add(keep.Rejects, func(t time.Time) upkeep.Removal { return d.upkeep.Rejects().Before(t, upkeep.Match{}) })
		add(keep.Audit, func(t time.Time) upkeep.Removal { return tables.Runs.Before(t, own) })
		add(keep.Audit, func(t time.Time) upkeep.Removal { return tables.Statements.Before(t, own) })
		if old, expire := d.upkeep.TombstonesBefore(d.started.Add(-keep.Tombstones)); keep.Tombstones > 0 && expire {
			removals = append(removals, old)
		}
		if err := d.remove(ctx, removals...); err != nil || keep.Staging == 0 {
			return err
		}
		return d.removeOrphans(ctx, d.started.Add(-keep.Staging))
	})
}

// removeOrphans needs no transaction: a load whose files have gone fails, and changes nothing.
func (d *amendment) removeOrphans(ctx context.Context, before time.Time) error {
	for _, table := range []merge.Name{d.name, d.layout.Rejects} {
		names, err := stage.Expired(ctx, d.session.Store(), table.String(), before)
		if d.Files += len(names); err == nil && len(names) > 0 && !d.rehearsal {
			err = d.session.Store().Delete(ctx, names)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
