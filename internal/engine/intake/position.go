package intake

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// position is how far the source has been read. A cursor column shows that in each row, and a signal for all the rows before it.
type position struct {
	// cursor is the place of the cursor column, or -1.
	cursor int
	// start is the stored watermark when the read began.
	start watermark.Mark
	// highest is that of the cursor column, and believed the highest that is not too far in
	// the future. Reported comes from the source itself, and is preferred.
	highest, believed, reported watermark.Mark
	future                      futureCursors
	// checkpointed is how far the cursor column has taken this call's checkpoints.
	checkpointed watermark.Mark
	// signalledAt is Read at the last signal that covered its rows, and stalledAt at the last that did not.
	signalledAt, stalledAt int64
	// reports is true once a signal has been a [watermark.Reached], and movesMarks a [watermark.Moved].
	reports, movesMarks bool
}

// move returns how far the part takes the stored position.
func (in *Intake) move(kind merge.EntryKind) (ledger.Move, error) {
	move := ledger.Move{Moved: in.part.moved}
	switch {
	case in.Seed != nil:
		if err := in.moveSeed(kind, &move); err != nil {
			return move, err
		}
	case !in.Opts.Spec.PerLoad.Backfill && in.Shard == nil:
		reported := in.reported
		if kind == merge.KindCheckpoint && in.cursor >= 0 && in.signalledAt < in.Read && in.highest.Before(reported) {
			reported = watermark.Mark{} // later rows were below it, and more of those may come
		}
		move.Reached = reported
		if !isRepairAlone(in.Opts.Spec.PerLoad, in.goesOnFromPosition()) {
			move.Reached = cmp.Or(reported, in.reachedByCursor())
		}
		if reported.IsZero() && in.start.Advance(move.Reached) != in.start {
			in.checkpointed = move.Reached
		}
	}
	if highest := in.believed.Advance(in.future.coming); move.Reached.Before(highest) {
		move.Highest = highest
	}
	return move, nil
}

// isRepairAlone reports whether a load has only some rows to mend. Their cursors say nothing of the rows that syncs have yet to read.
func isRepairAlone(load merge.PerLoad, fromPosition bool) bool {
	return load.Repair && load.Snapshot == nil && !fromPosition
}

// moveSeed keeps the source's position apart, as that is not in the watermark's terms.
func (in *Intake) moveSeed(kind merge.EntryKind, move *ledger.Move) error {
	handOver := in.Seed.HandOver
	believed := in.Opts.BelievesHandOver(handOver, in.Head.Mark, in.Now())
	move.Seed = new(ledger.SeedState)
	switch {
	case !believed && (kind == merge.KindLoad || !in.Opts.Layout.Idempotent):
		return in.passOver(handOver)
	case kind == merge.KindCheckpoint:
		position := in.Opts.RuleSet().Seal(in.reported.String())
		move.Seed = &ledger.SeedState{Open: true, Position: position, HandOver: handOver.String(), First: in.Seed.First}
	default:
		move.Reached = handOver
	}
	return nil
}

// followCursor takes the cursor of a good row, which is zero if it has none.
func (in *Intake) followCursor(mark watermark.Mark) {
	if mark.IsZero() {
		return
	}
	in.highest = in.highest.Advance(mark)
	if in.isPresent(mark) {
		in.believed = in.believed.Advance(mark)
		in.part.newest = in.part.newest.Advance(mark)
	} else {
		in.noteFutureCursor(mark)
	}
}

// Reach takes the source's own word for how far the rows so far bring it.
func (in *Intake) Reach(mark watermark.Mark) error {
	if err := in.countPlain(); err != nil {
		return err
	}
	if in.commitsInParts() && in.movesMarks {
		return errMixedSignals
	}
	from := in.readFrom().Advance(in.reported)
	in.noteSignal(from.Advance(mark) != from)
	in.reports = in.reports || !mark.IsZero()
	if !mark.IsZero() && mark.Before(in.checkpointed) {
		return fmt.Errorf("%w: it reached only %s, after its cursor column had taken a checkpoint to %s: "+
			"to hold the watermark back, set Cursor.Lookback, or make no checkpoints", ErrUnordered, mark, in.checkpointed)
	}
	if in.Shard == nil && (in.commitsInParts() || in.mustGoOn()) && mark.Before(in.reported) {
		if in.Seed != nil && in.Opts.RuleSet().Seals() {
			return fmt.Errorf("%w: its position went back after row %d", ErrUnordered, in.Read)
		}
		return fmt.Errorf("%w: it reached %s after %s", ErrUnordered, cmp.Or(mark.String(), "the zero mark"), in.reported)
	}
	movesWatermark := in.Seed == nil && in.Shard == nil && !in.Opts.Spec.PerLoad.Backfill
	if movesWatermark && !in.Opts.BelievesReport(mark, cmp.Or(in.reported, in.Head.Mark), in.Now()) {
		return in.passOver(mark)
	}
	in.reported = in.reported.Advance(mark)
	return nil
}

// readFrom returns the stored watermark, or the cursor's Start, if the source has gone on from there, and otherwise zero.
func (in *Intake) readFrom() watermark.Mark {
	if in.FromWatermark && in.AskedWhereToStart && in.Seed == nil && in.Opts.Layout.Incremental {
		return watermark.Cursor{Start: in.Opts.Cursor.Start}.Since(in.start)
	}
	return watermark.Mark{}
}

// noteSignal lets a signal cover the rows before it, unless it moves no position and they would be doubled by the next read from there.
func (in *Intake) noteSignal(moves bool) {
	isReadAgain := in.Seed != nil || in.Shard == nil && !in.Opts.Spec.PerLoad.Backfill
	if moves || !isReadAgain || !in.DoublesRowsReadAgain() {
		in.signalledAt = in.Read
	} else {
		in.stalledAt = in.Read
	}
}

// IsStalled reports whether some rows have had only signals that moved no position.
func (in *Intake) IsStalled() bool { return in.cursor < 0 && in.stalledAt > in.signalledAt }

// DoublesRowsReadAgain is also true of a replace, if the table is otherwise kept by appends with no identity.
// A seed does not look for its rows' hashes among those of its earlier parts.
func (c *Config) DoublesRowsReadAgain() bool {
	layout := &c.Opts.Layout
	return !layout.Idempotent || c.Seed != nil && layout.Hashed || !layout.Incremental && !c.Head.RereadsSafely()
}

var errMixedSignals = errors.New("with checkpoints, a source that yields watermark.Moved has no cursor column and yields no watermark.Reached, " +
	"as a part could then end between its rows and their marks")

// Move takes the source's word for the named marks that the rows since its last signal have moved.
func (in *Intake) Move(moved watermark.Moved) error {
	switch {
	case in.Seed != nil || in.Shard != nil || in.Opts.Spec.PerLoad.Backfill:
		return errors.New("a seed, a shard or a backfill moves no named mark")
	case in.commitsInParts() && (in.cursor >= 0 || in.signalledAt+in.stalledAt > 0 && !in.movesMarks):
		return errMixedSignals
	}
	in.movesMarks = true
	moves := false
	for name, to := range moved.To {
		if err := in.moveMark(name, moved.From[name], to); err != nil {
			return err
		}
		moves = moves || to != moved.From[name] && (name != watermark.AsOf || !in.hasOtherPosition(moved))
	}
	in.noteSignal(moves)
	return nil
}

// hasOtherPosition reports whether the next read will start from anything but [watermark.AsOf].
func (in *Intake) hasOtherPosition(moved watermark.Moved) bool {
	return in.reports || !in.start.IsZero() || len(ledger.Offsets(in.Head.Marks))+len(ledger.Offsets(in.part.moved.To))+len(ledger.Offsets(moved.To)) > 0
}

// goesOnFromPosition reports whether the source is known to start where the table's last load ended.
func (in *Intake) goesOnFromPosition() bool {
	return in.FromWatermark && (in.AskedWhereToStart || in.movesMarks)
}

func (in *Intake) moveMark(name string, from, to watermark.Mark) error {
	if err := errors.Join(ledger.CheckMark(name, from), ledger.CheckMark(name, to)); err != nil {
		return err
	}
	all := &in.part.moved
	switch last, seen := all.To[name]; {
	case to.Before(from):
		return fmt.Errorf("the mark %q would go back from %s to %s: only Admin.SetMark does that", name, from, to)
	case !in.Opts.BelievesReport(to, from, in.Now()): // its next move must start there, so it cannot be left out
		return fmt.Errorf("the mark %q: %w", name, FuturePositionError(to))
	case seen && last != from:
		return ledger.Conflict(fmt.Sprintf("rows were read up to %s of the mark %q, and the next from %s: read again from the stored marks", last, name, from))
	case all.To == nil:
		all.From, all.To = map[string]watermark.Mark{name: from}, map[string]watermark.Mark{}
	case !seen:
		all.From[name] = from
	}
	all.To[name] = to
	return nil
}

// hasMovedMarks reports whether the part is worth a commit even with no rows, as a source may drop what its marks have passed.
func (in *Intake) hasMovedMarks() bool { return !maps.Equal(in.part.moved.From, in.part.moved.To) }

// checkLastRows refuses a load whose last rows its position would not cover, where reading them again would do harm.
func (in *Intake) checkLastRows() error {
	if in.cursor >= 0 || in.Seed != nil || in.Opts.Spec.PerLoad.Backfill {
		return nil
	}
	unsignalled, doubles := in.Read-in.signalledAt, in.DoublesRowsReadAgain()
	if in.Shard != nil {
		return in.checkShardEnd()
	}
	goesOn := in.FromWatermark && (in.AskedWhereToStart || in.commitsInParts())
	consumes := in.movesMarks || in.Head.Marks != nil && goesOn && !in.reports
	from := in.readFrom()
	stays := !from.IsZero() && from.Advance(in.reported) == from
	switch {
	case consumes && unsignalled > 0 && doubles && len(ledger.Offsets(in.part.moved.To)) == 0 && (in.reports || !in.start.IsZero()):
		return fmt.Errorf("the source ended with %d rows after its last watermark.Reached, if it had one, and the watermark is where the next sync "+
			"starts: yield one after them, as watermark.AsOf does not cover them", unsignalled)
	case consumes && unsignalled > 0 && (doubles || in.commitsInParts()):
		return fmt.Errorf("the source ended with %d rows after its last watermark.Moved, if it had one: yield one after them that moves a mark", unsignalled)
	case consumes || !doubles:
		return nil
	case stays && in.Read > 0:
		return fmt.Errorf("the source gave %d rows from %s, and no watermark.Reached past that. They have no identity, so the next sync "+
			"would double them: yield one after them, or if no sync reads them, use Load", in.Read, from)
	case in.reports && unsignalled > 0:
		return fmt.Errorf("the source ended with %d rows after its last watermark.Reached that moved. They have no identity, so the next sync "+
			"would double them: yield a later one after them, or give the Append a Key", unsignalled)
	}
	return nil
}

// checkShardEnd refuses a shard that has rows past the watermark that the split has fixed.
func (in *Intake) checkShardEnd() error {
	since := in.Shard.Since
	passed := in.Until.Before(in.reported) || in.reported == in.Until && in.signalledAt < in.Read
	switch {
	case !in.DoublesRowsReadAgain():
	case in.Read > 0 && !since.IsZero() && since.Advance(in.Until) == since:
		return fmt.Errorf("the shard has rows, and HandOver has left the watermark at %s. They have no identity, so the next sync would double them: "+
			"under a new ID, have HandOver give a later one, or make it a Backfill", since)
	case in.Until.IsZero() && in.reports && in.Read > 0:
		return errors.New("the shard reports a position, and the split leaves no watermark. Its rows have no identity, so a sync would double them: " +
			"under a new ID, give a HandOver, or make it a Backfill")
	case passed && !in.Until.IsZero():
		return fmt.Errorf("the shard has rows past %s, and reached %s. They have no identity, so the next sync would double them: "+
			"stop the source at Shard.Until, or give the Append a Key", in.Until, in.reported)
	}
	return nil
}
