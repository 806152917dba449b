package ledger

import (
	"slices"
	"time"

	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/watermark"
)

// Witness is what the latest loads left in the target. A restore by DELETE and INSERT keeps the table's
// identity, and shows only in that it takes these rows. People who delete old rows leave them.
type Witness struct {
	// Least is how many rows the table then had, at least. Loads have written no more than Most of them.
	Least int64 `json:"least,omitzero"`
	Most  int64 `json:"most,omitzero"`
	// Exact is true if it had just Least, and nothing but loads had changed its count.
	Exact bool `json:"exact,omitzero"`
	// Earlier has the counts that the table had before each of those loads, as a backup would.
	Earlier []int64 `json:"earlier,omitzero"`
	// LoadID is that of an append whose rows are there. InParts is true if some may be there without the last.
	LoadID  string `json:"load_id,omitzero"`
	InParts bool   `json:"in_parts,omitzero"`
	// Cursor is that of a row that is there.
	Cursor watermark.Mark `json:"cursor,omitzero"`
	// Written is zero except in an upsert.
	Written tabledef.Written `json:"written,omitzero"`
	// Removed is true if the last change to the rows was an erasure or an undo, which left exactly Least.
	Removed bool `json:"removed,omitzero"`
	// Backfilled is true if the last load that added rows was a backfill or a correction, which the fields above do not show.
	Backfilled bool `json:"backfilled,omitzero"`
	// FilledChildren names the child tables that may have had rows.
	FilledChildren []string `json:"filled_children,omitzero"`
	// HasTombstones is true if their table cannot be empty.
	HasTombstones bool `json:"has_tombstones,omitzero"`
}

// maxEarlierCounts bounds the head's size, and the chance that a person's DELETE matches a count.
const maxEarlierCounts = 16

// Change is what one commit does to the target's rows.
type Change struct {
	// Before is the table's count of rows. The commit adds Added, and takes away up to Taken.
	Before, Added, Taken int64
	// Inexact is true if it may leave more rows than those say.
	Inexact bool
	// Updates is true if it changes stored rows.
	Updates bool
	// Backfill is true if its rows may be the table's oldest.
	Backfill bool
	// These are as in [Witness], or zero if the commit has none.
	LoadID  string
	InParts bool
	Cursor  watermark.Mark
	// Written is the witness's after the commit, even if that changes no row.
	Written tabledef.Written
}

// After returns the witness once a change has committed.
func (w Witness) After(c Change) Witness {
	w.Exact = !c.Inexact && c.Before == w.Least
	w.Least = max(c.Before+c.Added-c.Taken, 0)
	w.Most = max(w.Most, c.Before) + c.Added
	w.Written = c.Written
	if c.Added == 0 && c.Taken == 0 && !c.Updates {
		if isAppend := c.LoadID != ""; isAppend && !c.Backfill && w.Earlier == nil { // its duplicates are the first rows that are known
			w.Cursor = w.Cursor.Advance(c.Cursor)
		}
		return w
	}
	w = w.WithEarlier(c.Before)
	w.Removed = false
	w.Backfilled = c.Backfill && (c.Added > 0 || w.Backfilled)
	switch {
	case c.Taken > 0 || c.Backfill && c.Updates:
		w.LoadID, w.InParts, w.Cursor = "", false, watermark.Mark{}
	case !c.Backfill:
		w.LoadID, w.InParts, w.Cursor = c.LoadID, c.InParts, c.Cursor
	}
	return w
}

// WithEarlier returns the witness with one more count that a backup could have.
func (w Witness) WithEarlier(rows int64) Witness {
	w.Earlier = append(slices.Clone(w.Earlier), rows)
	w.Earlier = w.Earlier[max(len(w.Earlier)-maxEarlierCounts, 0):]
	return w
}

// WrittenAmong returns what a table with so many rows must hold. Whoever has deleted some may have deleted that one.
func (w Witness) WrittenAmong(rows *int64) tabledef.Written {
	if rows == nil || *rows < w.Least {
		return tabledef.Written{}
	}
	return w.Written
}

// IsBeforeRemoval reports whether a count of rows is one that the table had before an erasure or an undo made it smaller.
func (w Witness) IsBeforeRemoval(rows int64) bool {
	return w.Removed && rows > w.Least && slices.Contains(w.Earlier, rows)
}

// IsBackupsCount reports whether a count of rows is one that the table had earlier, and that loads cannot have left.
func (w Witness) IsBackupsCount(rows int64) bool {
	return slices.Contains(w.Earlier, rows) && (rows < w.Least || rows > w.Least && w.Exact)
}

// IsBeforeBackfill reports whether a count of rows is one that the table had before a backfill or a correction made it larger.
func (w Witness) IsBeforeBackfill(rows int64) bool {
	return w.Backfilled && rows < w.Least && slices.Contains(w.Earlier, rows)
}

// HasRegrownTo reports whether loads may have brought the table back to a count that it had before it shrank, and have left a row to look for.
func (w Witness) HasRegrownTo(rows int64) bool {
	hasRow := w.LoadID != "" || !w.Cursor.IsZero()
	return hasRow && slices.Contains(w.Earlier, rows) && rows > w.Earlier[len(w.Earlier)-1]
}

// Vouches reports whether a table with so many rows must hold the latest load, as that made it larger than it had been.
func (w Witness) Vouches(rows int64) bool {
	return len(w.Earlier) > 0 && w.Least > slices.Max(w.Earlier) && rows >= w.Least
}

// PredatesWitness reports whether the table's last load was of a format that kept no witness.
func (h Head) PredatesWitness() bool { return h.Loads > 0 && h.Bound() && h.row.Format < 3 }

// IsSynced reports whether any feed has a position.
func (h Head) IsSynced() bool {
	return slices.ContainsFunc(append(h.FeedNames(), ""), func(feed string) bool { return !h.For(feed).Position().IsZero() })
}

// AsStored returns a cursor's mark as the table has it, where times are cut to microseconds.
func AsStored(mark watermark.Mark) watermark.Mark {
	if mark.Kind() != watermark.KindTime {
		return mark
	}
	return watermark.Time(mark.Time().Truncate(time.Microsecond))
}
