package intake

import (
	"errors"
	"fmt"
	"maps"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/watermark"
)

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
