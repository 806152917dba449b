package ledger

import (
	"time"

	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/merge"
)

// Aftermath is what may have become of a bad row's key since it was rejected.
type Aftermath struct {
	// Rewritten is true if a later row may have been loaded for it.
	Rewritten bool
	// Deleted is true if a later row may have deleted it. Only a mode with no tombstones needs to know.
	Deleted bool
	// DeletedBeforeReset is true if a later row may have deleted it, and a reset has then forgotten the tombstones.
	DeletedBeforeReset bool
	// Removed is true if a replace or a snapshot has followed.
	Removed bool
}

// RejectedAt returns the Seq of the load's commit that stored a reject of some time, or 0 if retention has removed its entry.
// If in doubt it gives an earlier one.
func (v View) RejectedAt(at time.Time) (seq int64) {
	for _, e := range v.Entries {
		if !e.IsPart() && !e.IsLostPart() || e.Counts.Rejected == 0 {
			continue
		}
		seq = e.Seq
		if !e.Committed.Before(at) { // or else it is of an earlier use of the ID
			break
		}
	}
	return seq
}

// AftermathOf takes the result of [View.RejectedAt], and the entries from there on. For a seed it takes all of them.
func (h Head) AftermathOf(loadID string, rejectedAt int64, entries []Entry) Aftermath {
	// Retention takes the oldest entries first, but for a seed's.
	unknown := rejectedAt == 0 || feedid.IsSeed(loadID) && h.HasExpiredLoads(entries)
	after := Aftermath{Rewritten: unknown, Deleted: unknown, DeletedBeforeReset: unknown && h.Floor > 0, Removed: h.LastRemoval() > rejectedAt}
	var finished, lastWasErasure, removesRows bool
	for _, e := range entries {
		switch {
		case e.Seq < rejectedAt || IsCorrection(e.LoadID) || !h.Overlaps(feedid.Of(e.LoadID)):
		case e.Kind == merge.KindErase:
			lastWasErasure = lastWasErasure || e.Seq == h.LastRemoval()
		case !e.IsPart():
		case e.LoadID == loadID && !finished:
			finished = e.Kind == merge.KindLoad // any later entry is of another use of the ID
			after.Rewritten = after.Rewritten || e.Overtakes
			after.Deleted = after.Deleted || e.Overtakes && e.mayDelete()
		default:
			after.Rewritten = after.Rewritten || e.Counts.Read > e.Counts.Rejected
			after.Deleted = after.Deleted || e.mayDelete()
			after.DeletedBeforeReset = after.DeletedBeforeReset || e.Counts.Deleted > 0 && e.Seq < h.Floor
			removesRows = removesRows || e.Removes || e.Counts.Removed > 0 // format 2 has only the count
		}
	}
	if lastWasErasure && !unknown { // which takes the rejects of its own keys with it
		after.Removed = removesRows
	}
	return after
}

// mayDelete allows for duplicates, as which the delete of an absent key counts.
func (e Entry) mayDelete() bool { return e.Counts.Deleted+e.Counts.Duplicate > 0 }
