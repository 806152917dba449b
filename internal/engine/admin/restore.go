package admin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// doubtLoads is for a restored table whose rows do not name their loads, so that any load may be missing.
func (d *draft) doubtLoads() {
	d.head.RestoredAt = d.head.Seq
	d.bar()
	_ = d.eachFeed(func() error { // this step cannot fail
		if d.head.Seed.Open {
			d.head.Seed.Position = ""
		}
		d.startOverWithoutCursor()
		return nil
	})
	d.note("The table may lack any earlier load. One that is sent again lands again where order does not matter, and is otherwise refused.")
}

func (d *draft) startOverWithoutCursor() {
	if _, ordered := d.Opts.Upkeep.NewestCursor(time.Time{}); d.head.Feeds != nil && !d.head.Mark.IsZero() {
		d.head.SetWatermark(watermark.Mark{})
		d.note("Nothing shows how far each feed's rows reach, so their next syncs read from the start. If you know, set their watermarks.")
	} else if !ordered && !d.head.Mark.IsZero() {
		d.head.SetWatermark(watermark.Mark{})
		d.note("No column shows how far the table's rows reach, so the next sync reads from the start. If you know, set the watermark.")
	}
	d.clearMarks()
}

// findLostLoads frees the IDs of the loads that an append's table lacks, and goes back to where they began.
func (d *draft) findLostLoads(ctx context.Context, restored bool) error {
	all, err := d.Ledger.Select(ctx, d.Ledger.SQL.From(0))
	if err != nil {
		return err
	}
	counted, byFeed := []ledger.Entry(nil), map[string][]ledger.Entry{}
	for _, e := range all {
		byFeed[feedid.Of(e.LoadID)] = append(byFeed[feedid.Of(e.LoadID)], e)
	}
	_ = d.eachFeed(func() error { // this step cannot fail
		// A replace took away the rows before it, and its own do not name it.
		removal := d.head.LastRemoval()
		byFeed[d.head.Feed] = slices.DeleteFunc(byFeed[d.head.Feed], func(e ledger.Entry) bool {
			return e.Seq < max(d.head.Floor, d.head.RestoredAt, removal) || e.Seq == removal && !restored
		})
		counted = append(counted, byFeed[d.head.Feed]...)
		return nil
	})
	rows, err := d.rowsByLoad(ctx, counted)
	if err != nil {
		return err
	}
	whole, compared := comparison{restored: restored}, map[string]comparison{}
	for feed, entries := range byFeed {
		if _, known := d.head.Feeds[feed]; known || feed == "" {
			if compared[feed], err = compare(ledger.ByLoad(d.head, entries), rows, restored); err != nil {
				return err
			}
			whole.join(compared[feed])
		}
	}
	heldBySeedAlone := whole.lastHeld.Seq == 0 || feedid.IsSeed(whole.lastHeld.LoadID)
	if heldBySeedAlone && (restored || whole.lost != nil) && d.head.HasExpiredLoads(all) {
		if err := d.eachFeed(d.endsBeforeLedger); err != nil {
			return err
		}
	}
	return d.followBackup(ctx, compared, ledger.ByLoad(d.head, counted))
}

// followBackup makes each feed's marks and seed, and the entries and rejects of all, agree with the rows.
func (d *draft) followBackup(ctx context.Context, compared map[string]comparison, views map[string]ledger.View) error {
	var whole comparison
	err := d.eachFeed(func() error {
		c := compared[d.head.Feed]
		err := d.moveWatermarkToBackup(&c)
		whole.join(c)
		return cmp.Or(err, d.resumeSeed(c))
	})
	if err != nil {
		return err
	}
	d.amendLoads(whole)
	return d.removeRejectsOfLost(ctx, whole.lost, views)
}

func (d *draft) rowsByLoad(ctx context.Context, entries []ledger.Entry) (_ map[string]rowsOfLoad, err error) {
	var held map[string]int64
	if len(entries) > 0 && target.HasColumn(d.Info, sqltext.LoadIDColumn) {
		held, err = d.countByLoad(ctx, d.Opts.Upkeep.All(d.Name()))
	}
	rows := map[string]rowsOfLoad{}
	for id, n := range held {
		rows[id] = rowsOfLoad{held: n}
	}
	for _, e := range entries {
		for id, n := range e.Erased {
			rows[id] = rowsOfLoad{held: held[id], erased: rows[id].erased + n}
		}
	}
	return rows, err
}

// endsBeforeLedger is for a backup that may lack loads which retention has removed from the ledger.
func (d *draft) endsBeforeLedger() error {
	if !d.Opts.Layout.Idempotent && (!d.head.Mark.IsZero() || d.head.Marks != nil) {
		return fmt.Errorf("%w: the table holds none of the loads that retention, or a feed's reset, has left in the ledger, so nothing shows where it ends: "+
			"reset, and set the watermark to there", ErrPreflight)
	}
	d.startOverWithoutCursor()
	d.note("The table may also lack loads that retention has removed from the ledger.")
	return nil
}

// moveWatermarkToBackup also adds to the lost entries the empty ones after the backup's end.
func (d *draft) moveWatermarkToBackup(c *comparison) error {
	// A backup ends at one point in the ledger. Loads that are missing before it were removed in some other way.
	end := c.lastHeld.Seq
	if c.restored && d.Opts.Layout.Idempotent { // a load may have landed in the backup, and reading again is harmless
		end = 0
		for _, parts := range c.incomplete {
			if err := d.goBackTo(parts[0].Since, parts[0].Seq); err != nil {
				return err
			}
		}
	}
	defer d.moveMarksToBackup(c, end)
	if i := slices.IndexFunc(c.lost, func(e ledger.Entry) bool { return e.Seq > end }); i >= 0 {
		first := c.lost[i]
		c.lost = append(c.lost, slices.DeleteFunc(c.empty, func(e ledger.Entry) bool { return e.Seq < first.Seq })...)
		if err := d.goBackTo(first.Since, first.Seq); err != nil {
			return err
		}
	}
	if c.found == nil && c.revived == nil || d.Opts.Layout.Idempotent {
		return nil
	}
	return d.goBackTo(c.lastHeld.Watermark, c.lastHeld.Seq) // an undo or an adoption had set it back past rows that are here again
}

// moveMarksToBackup is for the named marks. It takes the Seq after which entries were lost with the backup's end.
func (d *draft) moveMarksToBackup(c *comparison, end int64) {
	lost := slices.DeleteFunc(slices.Clone(c.lost), func(e ledger.Entry) bool { return e.Seq <= end })
	marks := map[string]watermark.Mark{}
	if d.Opts.Layout.Idempotent {
		lost = append(lost, slices.Concat(c.incomplete...)...)
	} else if c.found != nil || c.revived != nil {
		held, _ := ledger.MovesOf(c.held)
		marks = held.To
	}
	missing, _ := ledger.MovesOf(slices.SortedFunc(slices.Values(lost), bySeq))
	maps.Copy(marks, missing.From)
	if d.Opts.Layout.Idempotent { // the earlier of two marks is the safe one
		maps.DeleteFunc(marks, func(name string, mark watermark.Mark) bool { return d.head.Marks[name].Before(mark) })
	}
	d.setMarks(marks)
}

// goBackTo takes a mark from the entry with a Seq.
func (d *draft) goBackTo(text string, seq int64) error {
	mark, err := watermark.Parse(text)
	if seq < d.head.CursorChangedAt {
		mark = watermark.Mark{}
	}
	// Where rows have an identity, the earlier of two marks is the safe one.
	if err == nil && (!d.Opts.Layout.Idempotent || !d.head.Mark.Before(mark)) {
		d.head.SetWatermark(mark)
	}
	return err
}

// amendLoads makes the entries say which loads the table holds.
func (d *draft) amendLoads(c comparison) {
	for _, parts := range c.incomplete {
		if last := parts[len(parts)-1]; d.Opts.Layout.Idempotent && last.Kind == merge.KindLoad {
			d.reopen([]ledger.Entry{last})
		}
	}
	byKind := map[merge.EntryKind][]ledger.Entry{}
	for _, e := range slices.Concat(c.lost, c.revived, c.found) {
		byKind[e.OtherKind()] = append(byKind[e.OtherKind()], e)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		d.amendEntries(func(seqs []int64) string { return d.Ledger.SQL.SetKind(string(kind), seqs) }, byKind[kind])
		d.bar()
	}
	noteLoads := func(entries []ledger.Entry, format string) {
		if entries != nil {
			d.note(format, listLoads(slices.Sorted(maps.Keys(countLoads(entries)))))
		}
	}
	noteLoads(c.revived, "The table holds the rows of %s, which had been undone: undo again.")
	noteLoads(c.found, "The table holds the rows of %s again. The earlier adoption removed their rejects.")
	noteLoads(c.lost, "The table lacks the rows of %s: sync, or send each again under its own ID.")
}

// resumeSeed makes a seed go on after the last part that the table holds.
func (d *draft) resumeSeed(c comparison) error {
	if countLoads(slices.Concat(c.lost, c.revived, c.found))[feedid.SeedOf(d.head.Feed)] == 0 {
		return nil
	}
	among := func(entries []ledger.Entry, e ledger.Entry) bool {
		return slices.ContainsFunc(entries, func(other ledger.Entry) bool { return other.Seq == e.Seq })
	}
	held := slices.DeleteFunc(c.seed, func(e ledger.Entry) bool { return among(c.lost, e) || e.IsLostPart() && !among(c.found, e) })
	d.head.Seed = ledger.SeedState{}
	if len(held) == 0 {
		return nil
	}
	switch last := held[len(held)-1]; {
	case last.Seed != nil:
		d.head.Seed = *last.Seed
	case last.Kind == merge.KindCheckpoint && !d.Opts.Layout.Idempotent:
		return fmt.Errorf("%w: the table holds a part of its seed, and the ledger does not say where that ended: empty the table, reset and seed again", ErrPreflight)
	}
	return nil
}

// removeRejectsOfLost is for the loads that are wholly lost, whose rejects are stored again when they are sent again.
func (d *draft) removeRejectsOfLost(ctx context.Context, entries []ledger.Entry, views map[string]ledger.View) error {
	lost := countLoads(entries)
	maps.DeleteFunc(lost, func(id string, n int) bool {
		parts := views[id].Parts()
		return n < len(parts) || ledger.Total(parts).Rejected == 0
	})
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(lost)), 1000) {
		if err := d.editRejects(ctx, d.Opts.Upkeep.RejectsOfLoads(ids...)); err != nil {
			return err
		}
	}
	return nil
}

// countLoads counts entries by their load ID.
func countLoads(entries []ledger.Entry) map[string]int {
	counts := map[string]int{}
	for _, e := range entries {
		counts[e.LoadID]++
	}
	return counts
}
