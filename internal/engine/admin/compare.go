package admin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/merge"
)

// comparison is of an append's ledger with the rows that its table holds under each load ID.
type comparison struct {
	// restored is true if the table is known to be a copy from an earlier time.
	restored bool
	// lost are the entries whose rows are missing, and found those that an earlier adoption gave up, and whose rows are back.
	lost, found []ledger.Entry
	// revived are the undos whose rows are back.
	revived []ledger.Entry
	// incomplete has all the parts of each load that may have lost some rows, and not whole parts.
	incomplete [][]ledger.Entry
	// empty are the entries that added no row, so that the table cannot show them.
	empty []ledger.Entry
	// held are the parts whose rows are there.
	held []ledger.Entry
	// lastHeld is the last entry that the table shows to have committed.
	lastHeld ledger.Entry
	// undone are the loads that were undone, and whose rows are not back.
	undone []ledger.UndoneLoad
	// seed has the parts of the seed, lost or not.
	seed []ledger.Entry
}

// rowsOfLoad counts what the table holds under a load ID, and what erasures took from it.
type rowsOfLoad struct {
	held, erased int64
	// forgotten counts the rows that the ID inserted before a reset freed it.
	forgotten int64
	// mayBeExpired is true if retention may have removed the entries of an earlier load with the ID.
	mayBeExpired bool
}

// compare refuses if the rows under an ID could be those of either of two loads. If neither was undone
// and rows have an identity, it takes the later load for lost, as to send that again is harmless.
func compare(views map[string]ledger.View, rows map[string]rowsOfLoad, restored, idempotent bool) (comparison, error) {
	c, reusedAt, harmless := comparison{restored: restored}, map[string]int64{}, map[string]bool{}
	for id, view := range views {
		seq, unclear := unclearReuse(view, rows[id].held)
		if !unclear {
			seq, unclear = reuseOfForgotten(view, rows[id])
			harmless[id] = idempotent
		}
		if unclear && restored {
			reusedAt[id] = seq
		} else {
			c.add(view, rows[id])
		}
	}
	var unclear []string
	for _, id := range slices.Sorted(maps.Keys(reusedAt)) {
		switch {
		case reusedAt[id] < c.lastHeld.Seq: // the backup has a later load
		case harmless[id]:
			rows[id] = rowsOfLoad{}
		default:
			unclear = append(unclear, id)
		}
	}
	if len(unclear) > 0 {
		return c, fmt.Errorf("%w: each of the load IDs %s was used twice, and nothing shows which time the table's rows are from: "+
			"delete the rows with that _load_id, adopt, and send the load again", ErrPreflight, listLoads(unclear))
	}
	for id := range reusedAt {
		c.add(views[id], rows[id])
	}
	slices.SortFunc(c.lost, bySeq)
	slices.SortFunc(c.held, bySeq)
	return c, nil
}

func bySeq(a, b ledger.Entry) int { return cmp.Compare(a.Seq, b.Seq) }

// join adds what another feed's comparison has found.
func (c *comparison) join(other comparison) {
	c.lost, c.found, c.revived = append(c.lost, other.lost...), append(c.found, other.found...), append(c.revived, other.revived...)
	c.incomplete = append(c.incomplete, other.incomplete...)
	if other.lastHeld.Seq > c.lastHeld.Seq {
		c.lastHeld = other.lastHeld
	}
}

// reuse returns the first commit under an ID after it was undone or lost, or nil.
func reuse(view ledger.View) *ledger.Entry {
	freedAt := view.UndoneAt()
	for _, e := range view.Entries {
		if e.IsLostPart() && e.Counts.Inserted > 0 {
			freedAt = max(freedAt, e.Seq)
		}
	}
	parts := view.Parts()
	if i := slices.IndexFunc(parts, func(e ledger.Entry) bool { return e.Seq > freedAt }); i >= 0 && freedAt > 0 {
		return &parts[i]
	}
	return nil
}

// unclearReuse reports whether a number of rows could be from before the load ID was used again.
// A lost load that was sent again, with as many rows, is taken to be the same. An undone one was wrong.
func unclearReuse(view ledger.View, held int64) (reusedAt int64, unclear bool) {
	again := reuse(view)
	if again == nil || held == 0 || view.UndoneAt() == 0 && held == ledger.Total(view.Parts()).Inserted {
		return 0, false
	}
	var rows int64
	for _, e := range view.Entries {
		if rows += e.Counts.Inserted; e.Kind == merge.KindUndo {
			rows = 0
		}
		if e.Seq < again.Seq && rows == held && e.Counts.Inserted > 0 && (e.IsLostPart() || e.Seq < view.UndoneAt()) {
			return again.Seq, true
		}
	}
	return 0, false
}

// reuseOfForgotten is unclearReuse for an ID that a reset or retention had freed. Where the
// earlier use has left no entry, it shows only in a count of rows that the entries do not account for.
func reuseOfForgotten(view ledger.View, rows rowsOfLoad) (reusedAt int64, unclear bool) {
	parts := view.Parts()
	first := slices.IndexFunc(parts, func(e ledger.Entry) bool { return e.Counts.Inserted > 0 && !e.Rebuilt })
	if first < 0 || rows.held == 0 {
		return 0, false
	}
	tooMany := rows.held > rows.forgotten+ledger.Total(view.Entries).Inserted
	tooFew := rows.mayBeExpired && endsAmidPart(parts, rows.held) && endsAmidPart(parts, rows.held+rows.erased)
	return parts[first].Seq, rows.held <= rows.forgotten || tooMany || tooFew
}

// endsAmidPart reports whether a count of rows is one that no commit of a load has left.
func endsAmidPart(parts []ledger.Entry, rows int64) bool {
	for _, part := range parts {
		if rows -= part.Counts.Inserted; rows <= 0 {
			break
		}
	}
	return rows < 0
}

func (c *comparison) add(view ledger.View, rows rowsOfLoad) {
	parts := view.Parts()
	if reuse(view) == nil {
		parts = view.PartsWithLost()
	}
	if parts == nil && rows.held > 0 && view.UndoneAt() > 0 {
		i := slices.IndexFunc(view.Entries, func(e ledger.Entry) bool { return e.Seq == view.UndoneAt() })
		c.revived, view.Entries = append(c.revived, view.Entries[i]), slices.Delete(slices.Clone(view.Entries), i, i+1)
		c.add(view, rows)
		return
	}
	c.undone = append(c.undone, view.UndoneLoads()...)
	if len(parts) > 0 && feedid.IsSeed(parts[0].LoadID) {
		c.seed = parts
	}
	// A backup may be from before an erasure, whose count would then stand in for missing rows.
	switch inserted := ledger.Total(parts).Inserted; {
	case rows.held+rows.erased < inserted && (c.restored || rows.held == 0):
		rows.erased = 0
	case c.restored && len(parts) > 1 && rows.held < inserted:
		c.incomplete = append(c.incomplete, parts)
	}
	c.addParts(parts, rows)
}

// addParts gives the rows to the parts in the order that they committed.
func (c *comparison) addParts(parts []ledger.Entry, rows rowsOfLoad) {
	unexplained := rows.held + rows.erased
	for i, part := range parts {
		switch inserted := part.Counts.Inserted; {
		case inserted == 0:
			if !part.IsLostPart() {
				c.empty = append(c.empty, part)
			}
			continue
		case unexplained == 0, part.IsLostPart() && (rows.held == 0 || unexplained < inserted):
			c.lost = append(c.lost, slices.DeleteFunc(slices.Clone(parts[i:]), ledger.Entry.IsLostPart)...)
			return
		case part.IsLostPart():
			c.found = append(c.found, part)
		}
		if c.held = append(c.held, part); rows.held > 0 && part.Seq > c.lastHeld.Seq {
			c.lastHeld = part
		}
		if unexplained -= part.Counts.Inserted; unexplained < 0 {
			c.incomplete = append(c.incomplete, parts)
			return
		}
	}
}
