package land

import (
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/engine/admin"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// add, reached and moved pass what a source gives to the intake, and commit a part whenever it says that one ends.
func (l *loader) add(row typemap.Row, rowErr error) error {
	if l.intake.EndsBefore(row, rowErr) {
		if err := l.checkpoint(); err != nil {
			return err
		}
	}
	return l.intake.Add(row, rowErr)
}

func (l *loader) reached(mark watermark.Mark) error {
	if l.survey != nil {
		return l.survey.Defer(watermark.Reached{Mark: mark})
	}
	if err := l.intake.Reach(mark); err != nil || !l.intake.EndsAtMark() {
		return err
	}
	return l.checkpoint()
}

func (l *loader) moved(moved watermark.Moved) error {
	if l.survey != nil {
		return l.survey.Defer(handover.Signal(moved))
	}
	if err := l.intake.Move(moved); err != nil || !l.intake.EndsAtMark() {
		return err
	}
	return l.checkpoint()
}

// checkpoint commits the rows so far, and starts the next part.
func (l *loader) checkpoint() error {
	if l.stream != nil {
		return l.stream.checkpoint()
	}
	if err := l.finishPart(merge.KindCheckpoint); err != nil {
		return err
	}
	from, err := l.commitCheckpoint()
	if err != nil {
		return err
	}
	if l.part.number++; l.part.number%checkpointsPerRecord == 0 {
		l.publishCheckpoints()
	}
	return l.startPart(from)
}

// commitCheckpoint ends a staged part, and returns the head that the next one begins from.
func (l *loader) commitCheckpoint() (ledger.Origin, error) {
	switch err := l.commit(); {
	case err != nil:
		return ledger.Origin{}, err
	case l.finished():
		return ledger.Origin{}, errFinished
	}
	from := l.part.commit.Head.Origin() // not the ledger's head, which may be later
	l.records.unpublished, l.records.mark = l.records.unpublished.Plus(l.committed().Counts), l.part.commit.Head.Mark
	l.endPart(nil)
	l.target.Ledger.FoldCheckpoints()
	l.target.DescribeAgain()
	return from, nil
}

// rewindIfUnordered takes back the watermarks of checkpoints that the source has shown to be false.
func (l *loader) rewindIfUnordered(cause error) error {
	if errors.Is(cause, errFinished) {
		return nil
	}
	if !errors.Is(cause, ErrUnordered) || l.intake == nil || l.intake.Seed != nil {
		return cause
	}
	mark, moved := l.target.Ledger.BeforeCheckpoints()
	switch {
	case !moved:
		return cause
	case !l.target.Opts.Layout.Idempotent:
		return fmt.Errorf("%w; the watermark was %q before the checkpoints, which may have passed over rows", cause, mark)
	}
	l.endPart(cause)
	l.part.number++
	if _, err := admin.Apply(l.ctx, l.target, admin.Rewind(), l.attempt()); err != nil {
		return fmt.Errorf("%w; set the watermark back to %q, which failed: %w", cause, mark, err)
	}
	return cause
}
