package intake

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// position is how far the source has been read. A cursor column shows that in each row, and a signal for all the rows before it.
type position struct {
	// cursor is the place of the cursor column, or -1.
	cursor int
	// highest is that of the cursor column, and believed the highest that is not too far in
	// the future. Reported comes from the source itself, and is preferred.
	highest, believed, reported watermark.Mark
	// horizon is the last time that was known not to be too far in the future.
	horizon time.Time
	// signalledAt is Read at the last signal, and movesMarks is true once one has been a [watermark.Moved].
	signalledAt int64
	movesMarks  bool
}

// move returns how far the part takes the stored position.
func (in *Intake) move(kind merge.EntryKind) ledger.Move {
	move := ledger.Move{Moved: in.part.moved}
	switch {
	case in.Seed != nil && kind == merge.KindCheckpoint: // the source's position is not in the watermark's terms
		move.Seed = &ledger.SeedState{Open: true, Position: in.reported.String(), HandOver: in.Seed.HandOver.String(), First: in.Seed.First}
	case in.Seed != nil:
		move.Seed = new(ledger.SeedState)
		if in.believes(in.Seed.HandOver) {
			move.Reached = in.Seed.HandOver
		}
	case !in.Opts.Spec.PerLoad.Backfill && in.Shard == nil:
		move.Reached = cmp.Or(in.reported, in.believed)
	}
	if move.Reached.Before(in.highest) {
		move.Highest = in.highest
	}
	return move
}

// followCursor takes the cursor of a good row, which is zero if it has none.
func (in *Intake) followCursor(mark watermark.Mark) {
	if mark.IsZero() {
		return
	}
	in.highest = in.highest.Advance(mark)
	if in.believes(mark) {
		in.believed = in.believed.Advance(mark)
	}
}

// believes reports whether a mark may become the watermark, and counts those that may not.
func (in *Intake) believes(mark watermark.Mark) bool {
	if in.Opts.Cursor.MaxAhead == 0 || !mark.Time().After(in.horizon) {
		return true
	}
	if in.horizon = in.Now().Add(in.Opts.Cursor.MaxAhead); mark.Time().After(in.horizon) {
		in.part.future++
		return false
	}
	return true
}

// Reach takes the source's own word for how far the rows so far bring it.
func (in *Intake) Reach(mark watermark.Mark) error {
	if err := in.countPlain(); err != nil {
		return err
	}
	if in.commitsInParts() && in.movesMarks {
		return errMixedSignals
	}
	if in.signalledAt = in.Read; in.Shard != nil { // the split has fixed the watermark
		return nil
	}
	if (in.commitsInParts() || in.mustGoOn()) && mark.Before(in.reported) {
		return fmt.Errorf("%w: it reached %s after %s", ErrUnordered, mark, in.reported)
	}
	if in.Seed != nil || in.believes(mark) {
		in.reported = in.reported.Advance(mark)
	}
	return nil
}

var errMixedSignals = errors.New("with checkpoints, a source that yields watermark.Moved has no cursor column and yields no watermark.Reached, " +
	"as a part could then end between its rows and their marks")

// Move takes the source's word for the named marks that the rows since its last signal have moved.
func (in *Intake) Move(moved watermark.Moved) error {
	switch {
	case in.Seed != nil || in.Shard != nil || in.Opts.Spec.PerLoad.Backfill:
		return errors.New("a seed, a shard or a backfill moves no named mark")
	case in.commitsInParts() && (in.cursor >= 0 || in.signalledAt > 0 && !in.movesMarks):
		return errMixedSignals
	}
	in.signalledAt, in.movesMarks = in.Read, true
	for name, to := range moved.To {
		if err := in.moveMark(name, moved.From[name], to); err != nil {
			return err
		}
	}
	return nil
}

func (in *Intake) moveMark(name string, from, to watermark.Mark) error {
	if err := errors.Join(ledger.CheckMark(name, from), ledger.CheckMark(name, to)); err != nil {
		return err
	}
	all := &in.part.moved
	switch last, seen := all.To[name]; {
	case to.Before(from):
		return fmt.Errorf("the mark %q would go back from %s to %s: only Admin.SetMark does that", name, from, to)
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

// checkLastRowsMoved refuses rows that would commit without their marks, and so be read again.
func (in *Intake) checkLastRowsMoved() error {
	consumes := in.movesMarks || in.Head.Marks != nil && in.FromWatermark && in.cursor < 0 && in.Seed == nil
	if in.commitsInParts() && consumes && in.signalledAt < in.Read {
		return fmt.Errorf("the source ended with %d rows after its last watermark.Moved, if it had one: yield one after them", in.Read-in.signalledAt)
	}
	return nil
}
