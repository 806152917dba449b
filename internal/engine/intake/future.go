package intake

import (
	"fmt"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/watermark"
)

// A row that is dated in the future lands, and leaves the watermark, as syncs would otherwise pass over all rows until then.

// maxFarCursors bounds the memory for a source whose cursors are all in the future.
const maxFarCursors = 16

// futureCursors are the values of the cursor column that were past the horizon when they were read.
type futureCursors struct {
	// horizon is the last time that was known not to be in the future.
	horizon time.Time
	// waiting is the first since one was last believed, or zero.
	waiting watermark.Mark
	// coming is the highest that may yet be the present when a backup is adopted.
	coming watermark.Mark
	// far has the highest few that are far ahead, in order. HasNear is true once there was one that was only a little.
	far     []watermark.Mark
	hasNear bool
}

// isPresent reports whether a value of the cursor column may become the watermark.
func (in *Intake) isPresent(mark watermark.Mark) bool {
	if mark.Time().After(in.future.horizon) {
		in.future.horizon = in.Opts.Horizon(in.Now())
	}
	return !mark.Time().After(in.future.horizon)
}

func (in *Intake) noteFutureCursor(mark watermark.Mark) {
	f := &in.future
	in.part.future++
	if f.waiting.IsZero() {
		f.waiting = mark
	}
	if !call.IsLeap(f.horizon, mark.Time()) {
		f.coming = f.coming.Advance(mark)
	}
	if !in.Opts.InFuture(mark, in.Now()) {
		f.hasNear = true
		return
	}
	f.far = withTime(f.far, mark)
}

// withTime adds a mark to some that are in order, and keeps the highest.
func withTime(marks []watermark.Mark, mark watermark.Mark) []watermark.Mark {
	i, known := slices.BinarySearchFunc(marks, mark, func(a, b watermark.Mark) int { return a.Time().Compare(b.Time()) })
	if known {
		return marks
	}
	marks = slices.Insert(marks, i, mark)
	return marks[max(len(marks)-maxFarCursors, 0):]
}

// reachedByCursor returns the watermark that the cursor column gives, or zero.
func (in *Intake) reachedByCursor() watermark.Mark {
	f := &in.future
	// A stream from a source with a fast clock reads each row too early. Its rows are in order, so it can believe them later.
	if in.commitsInParts() && !f.waiting.IsZero() && in.isPresent(f.waiting) {
		in.believed = in.believed.Advance(f.waiting)
		f.waiting = watermark.Mark{}
	}
	if !in.believed.IsZero() || f.hasNear || !in.Opts.MayRunAhead(in.Head.Mark, in.Now()) {
		return in.believed
	}
	mark := highestOfRun(f.far, in.Head.Mark)
	if mark == in.highest {
		in.part.future = 0
	}
	return mark
}

// highestOfRun is for a source that has shown only cursors in the future. It returns the highest that another
// bears out, or zero: one by itself may be a mistake, or stand for "never".
func highestOfRun(far []watermark.Mark, stored watermark.Mark) watermark.Mark {
	if !stored.IsZero() {
		far = withTime(slices.Clone(far), stored)
	}
	for i := len(far) - 1; i > 0; i-- {
		if !call.IsLeap(far[i-1].Time(), far[i].Time()) {
			return far[i]
		}
	}
	return watermark.Mark{}
}

// passOver is for a position in the future that the source has reported. The stored one stays, if rows can be read again.
func (in *Intake) passOver(mark watermark.Mark) error {
	if !in.Opts.Layout.Idempotent {
		return FuturePositionError(mark)
	}
	in.part.future++
	return nil
}

// FuturePositionError refuses a position that can be neither stored nor left out.
func FuturePositionError(mark watermark.Mark) error {
	return fmt.Errorf("the source's position %s is in the future, so later reads would pass over all rows until then: "+
		"correct the source, or if its times do run ahead, say how far in Cursor.MaxAhead", mark)
}
