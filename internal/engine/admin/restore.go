package admin

import (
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

// startOverWithoutCursor takes back to the start each mark that the table's rows cannot show.
func (d *draft) startOverWithoutCursor() {
	start := d.head.Position().Start()
	if _, ordered := d.Opts.Upkeep.NewestCursor(time.Time{}); ordered && d.head.Feeds == nil {
		delete(start, ledger.Watermark)
	}
	d.moveTo(start)
	switch {
	case start.IsZero():
	case d.head.Feeds != nil:
		d.note("Nothing shows how far each feed's rows reach, so their next syncs read from the start. If you know, set their watermarks.")
	default:
		d.note("No column shows how far the table's rows reach, so the next sync reads from the start. If you know, set the watermark.")
	}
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
	rows, err := d.rowsByLoad(ctx, counted, all)
	if err != nil {
		return err
	}
	whole, compared := comparison{restored: restored}, map[string]comparison{}
	for feed, entries := range byFeed {
		if _, known := d.head.Feeds[feed]; known || feed == "" {
			if compared[feed], err = compare(ledger.ByLoad(d.head, entries), rows, restored, d.Opts.Layout.Idempotent); err != nil {
				return err
			}
			whole.join(compared[feed])
		}
	}
	heldBySeedAlone := whole.lastHeld.Seq == 0 || feedid.IsSeed(whole.lastHeld.LoadID) || ledger.OnlyLastingUpTo(whole.lastHeld.Seq, all)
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
		d.moveToBackup(&c)
		whole.join(c)
		return d.resumeSeed(c)
	})
	if err != nil {
		return err
	}
	d.amendLoads(whole)
	if slices.ContainsFunc(whole.lost, func(e ledger.Entry) bool { return e.Rebuilt }) { // which has no position to go back to
		d.doubtSyncs()
	}
	return d.removeRejectsOfLost(ctx, whole.lost, views)
}

func (d *draft) rowsByLoad(ctx context.Context, entries, all []ledger.Entry) (_ map[string]rowsOfLoad, err error) {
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
	for _, e := range all {
		if e.Seq < d.head.Floor {
			of := rows[e.LoadID]
			of.forgotten += e.Counts.Inserted
			rows[e.LoadID] = of
		}
	}
	mayBeExpired := d.head.HasExpiredLoads(all)
	for id, of := range rows {
		of.mayBeExpired = mayBeExpired && !feedid.IsSeed(id)
		rows[id] = of
	}
	return rows, err
}

// endsBeforeLedger is for a backup that may lack loads which retention has removed from the ledger.
func (d *draft) endsBeforeLedger() error {
	if !d.Opts.Layout.Idempotent && !d.head.Position().IsZero() {
		return fmt.Errorf("%w: the table holds none of the loads that retention, or a feed's reset, has left in the ledger, so nothing shows where it ends: "+
			"reset, and set the watermark to there", ErrPreflight)
	}
	d.startOverWithoutCursor()
	d.note("The table may also lack loads that retention has removed from the ledger.")
	return nil
}

// moveToBackup puts each mark where the table's rows end. It also adds to the lost entries the empty ones after that.
func (d *draft) moveToBackup(c *comparison) {
	// A backup ends at one point in the ledger. Loads that are missing before it were removed in some other way.
	end, idempotent := c.lastHeld.Seq, d.Opts.Layout.Idempotent
	if c.restored && idempotent { // a load may have landed in the backup, and reading again is harmless
		end = 0
	}
	missing := entriesAfter(c.lost, end)
	if first, lacksAny := d.firstDoubted(*c, missing); lacksAny {
		empty := entriesAfter(c.empty, first-1)
		c.lost = append(c.lost, empty...)
		missing = append(missing, empty...)
	}
	switch {
	case idempotent:
		for _, parts := range c.incomplete {
			if parts[len(parts)-1].Seq >= end {
				missing = append(missing, parts...)
			}
		}
		d.moveTo(d.earliestStartOf(d.head.WithoutUndone(missing, c.undone)))
	case c.found == nil && c.revived == nil:
		d.moveTo(d.startOf(d.head.WithoutUndone(missing, c.undone)))
	default:
		d.moveTo(d.endOfOtherBranch(*c))
	}
}

// firstDoubted returns the Seq from which the table may lack what entries have read. A backup with no row from after a
// reset may be older than that, and lack the rows that later loads skipped as duplicates.
func (d *draft) firstDoubted(c comparison, missing []ledger.Entry) (seq int64, found bool) {
	doubted := slices.Clone(missing)
	mayPredateReset := c.lastHeld.Seq == 0 && max(d.head.Floor, d.head.RestoredAt) > 0
	if mayPredateReset && (c.restored || len(missing) > 0) {
		for _, e := range c.empty {
			if e.Counts.Duplicate > 0 {
				doubted = append(doubted, e)
			}
		}
	}
	if len(doubted) == 0 {
		return 0, false
	}
	return slices.MinFunc(doubted, bySeq).Seq, true
}

func entriesAfter(entries []ledger.Entry, seq int64) []ledger.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e ledger.Entry) bool { return e.Seq <= seq })
}

func (d *draft) spansOf(entries ...[]ledger.Entry) map[string]ledger.Span {
	return d.head.SpansOf(slices.SortedFunc(slices.Values(slices.Concat(entries...)), bySeq))
}

// startOf returns where some entries found the marks that they moved.
func (d *draft) startOf(entries ...[]ledger.Entry) ledger.Position {
	start := ledger.Position{}
	for name, span := range d.spansOf(entries...) {
		start[name] = span.From
	}
	return start
}

// earliestStartOf is startOf for rows that have an identity, where the earlier of two marks is the safe one.
func (d *draft) earliestStartOf(entries []ledger.Entry) ledger.Position {
	start, now := ledger.Position{}, d.head.Position()
	for name, span := range d.spansOf(entries) {
		if !now[name].Before(span.Earliest) {
			start[name] = span.Earliest
		}
	}
	return start
}

// endOfOtherBranch is for a backup with rows that an undo or an adoption had given up. The
// loads since then went on from an earlier position, so only those that it holds show where it ends.
func (d *draft) endOfOtherBranch(c comparison) ledger.Position {
	revived := countLoads(c.revived)
	held := slices.DeleteFunc(slices.Clone(c.held), func(e ledger.Entry) bool { return e.Seq > c.lastHeld.Seq })
	back := slices.DeleteFunc(slices.Clone(held), func(e ledger.Entry) bool { return revived[e.LoadID] == 0 })
	end := d.startOf(d.head.WithoutUndone(slices.Concat(c.lost, c.found, back), c.undone))
	for name, span := range d.spansOf(d.head.WithoutUndone(held, c.undone)) {
		if _, changes := end[name]; changes {
			end[name] = span.To
		}
	}
	return end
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
