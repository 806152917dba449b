package land

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Checkpoint makes a long load commit in parts, whenever either limit is passed.
// Each part moves the watermark, so after a failure the next [Table.Sync] starts
// from the last one. The source must be in cursor order: see [ErrUnordered].
//
// A part ends where a time or integer cursor column grows. With no cursor column
// it ends where the source reports [watermark.Reached].
type Checkpoint struct {
	Rows  int64
	Every time.Duration
}

func (t *target) checkCheckpoint() error {
	c, cursor := t.opts.Checkpoint, t.opts.Schema.Index(t.opts.Cursor.Column)
	switch {
	case c == Checkpoint{}:
		return nil
	case c.Rows < 0 || c.Every < 0:
		return errors.New("checkpoint: a limit cannot be negative")
	case !t.layout.Incremental:
		return errors.New("checkpoint: a replace or overwrite commits whole")
	case cursor >= 0 && t.opts.Schema[cursor].Type.Kind == typemap.String:
		return errors.New("checkpoint: the order of a string cursor cannot be checked: have the source report watermark.Reached instead")
	}
	return nil
}

// checkpoints says when a part is due.
type checkpoints struct {
	limits Checkpoint
	now    func() time.Time
	land   func() error
	// byPartitions also ends a part before it is too wide for one job.
	byPartitions bool

	// The rows read, and the time, at the last one.
	read int64
	time time.Time
}

func (c *checkpoints) due(read int64) bool {
	if c == nil || read == c.read {
		return false
	}
	return c.limits.Rows > 0 && read-c.read >= c.limits.Rows || c.limits.Every > 0 && c.now().Sub(c.time) >= c.limits.Every
}

func (c *checkpoints) commit(read int64) error {
	err := c.land()
	c.read, c.time = read, c.now()
	return err
}

func (a *attempt) useCheckpoints(ctx context.Context) {
	if a.opts.Checkpoint != (Checkpoint{}) {
		a.intake.checkpoints = &checkpoints{
			limits: a.opts.Checkpoint, now: a.clock.Now, time: a.clock.Now(), byPartitions: a.seeding != nil,
			land: func() error { return a.checkpoint(ctx) },
		}
	}
}

// errFinishedByTwin stops the extraction of a load that another attempt has committed.
var errFinishedByTwin = errors.New("the load has committed")

// checkpoint commits the rows so far, and starts the next part.
func (a *attempt) checkpoint(ctx context.Context) error {
	err := a.finishStaging(merge.KindCheckpoint)
	if err == nil {
		err = a.land(ctx)
	}
	if err != nil {
		return err
	}
	if a.replayed() {
		return errFinishedByTwin
	}
	a.origin = originOf(a.proposed)
	a.nextPart(ctx, nil)
	return a.startWriting(ctx)
}

func (a *attempt) nextPart(ctx context.Context, cause error) {
	a.cleanup = errors.Join(a.cleanup, a.removeFiles(ctx, cause))
	a.uploaded, a.warnings = a.bytesUploaded(), append(a.warnings, a.violations...)
	a.part = part{number: a.number + 1}
}

// rewind takes back the watermarks of this attempt's checkpoints, which the source
// has shown to be false: rows before them may not have been read.
func (a *attempt) rewind(ctx context.Context, cause error) error {
	if a.number == 0 || a.seeding != nil || !errors.Is(cause, ErrUnordered) {
		return cause
	}
	if !a.layout.Idempotent {
		return fmt.Errorf("%w; the watermark was %s before this load's checkpoints, which may have passed over rows", cause, a.firstMark)
	}
	a.nextPart(ctx, cause)
	if err := a.setWatermark(ctx, a.firstMark); err != nil {
		return fmt.Errorf("%w; set the watermark back to %q, which failed: %w", cause, a.firstMark, err)
	}
	return cause
}

func (a *attempt) setWatermark(ctx context.Context, mark watermark.Mark) error {
	return a.commit(ctx, func(context.Context) (proposal, error) {
		p := a.propose(merge.KindWatermark)
		p.head.Watermark = mark.String()
		return p, nil
	})
}
