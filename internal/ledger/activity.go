package ledger

import "github.com/landfall/landfall/merge"

// Activity is what a feed's last loads say of its health. Each entry is a load or a part of one, and nil if there is none.
type Activity struct {
	Last *Entry
	// Regular is the last that is no backfill or correction, which say nothing of whether the pipeline runs.
	Regular *Entry
	// Progress is the last regular one that changed a row or moved the position.
	Progress *Entry
	// Rejected had new rows that were all bad. No load has changed a row since, but for backfills after a regular one.
	Rejected *Entry
	// Undone is true if Regular has been taken back, or may have been by a restore.
	Undone bool
}

// ActivityOf takes a feed's entries, oldest first. It needs only those that ledgersql.Table.LastOfFeed selects.
func (h Head) ActivityOf(entries []Entry) (a Activity) {
	for _, e := range entries {
		switch {
		case e.Seq <= h.Floor:
		case e.IsPart():
			a.add(&e)
		case e.Kind == merge.KindUndo:
			a.Undone = a.Undone || a.Regular != nil && a.Regular.LoadID == e.LoadID
			if a.Rejected != nil && a.Rejected.LoadID == e.LoadID {
				a.Rejected = nil
			}
		}
	}
	a.Undone = a.Undone || a.Regular != nil && a.Regular.Seq < h.RestoredAt
	return a
}

func (a *Activity) add(e *Entry) {
	isCorrection := e.Corrects != nil
	isRegular := !e.Backfill && !isCorrection
	changedRows := e.Counts.Inserted+e.Counts.Updated+e.Counts.Deleted+e.Counts.Removed > 0
	// The last part of a load can be a few bad rows by chance.
	endsGoodLoad := e.Kind == merge.KindLoad && a.Progress != nil && a.Progress.LoadID == e.LoadID && a.Rejected == nil &&
		a.Progress.Kind == merge.KindCheckpoint
	switch {
	case changedRows && a.Rejected != nil && (isRegular || isCorrection || a.Rejected.Backfill):
		a.Rejected = nil
	case !changedRows && e.Counts.Rejected > 0 && !endsGoodLoad:
		a.Rejected = e
	}

	a.Last = e
	if isRegular {
		a.Regular, a.Undone = e, false
	}
	if isRegular && (changedRows || e.Since != e.Watermark || len(e.Moved.To) > 0 && !e.Stands) {
		a.Progress = e
	}
}
