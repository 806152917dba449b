package land

import (
	"context"
	"errors"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/watermark"
)

// end cleans up and reports. Every attempt at a load passes through it once.
func (a *attempt) end(ctx context.Context, cause error) (Result, error) {
	var r Result
	r.Cleanup = errors.Join(a.removeFiles(ctx, cause), a.disconnect(ctx))
	r.Tag, r.Started, r.Duration = a.tag, a.started.UTC(), a.opts.Now().Sub(a.started)
	r.Statements, r.Read, r.Outcome = a.log.Statements(), a.rowsRead(), a.outcome(cause)
	if cause != nil {
		r.Error = cause.Error()
	} else if a.entry != nil {
		r.Counts = a.entry.Counts
		r.Watermark, _ = watermark.Parse(a.entry.Watermark) // written by Mark.String
	}
	a.logResult(ctx, r)
	a.report(PhaseDone)
	return r, a.wrap(cause)
}

func (a *attempt) outcome(cause error) audit.Outcome {
	switch {
	case errors.Is(cause, ErrOutcomeUnknown) && a.phase == PhaseCommit:
		return audit.Unknown
	case cause != nil:
		return audit.Failed
	case a.entry == nil:
		return audit.Staged
	case a.replayed():
		return audit.Replayed
	default:
		return audit.Committed
	}
}

// removeFiles keeps a finished manifest for as long as it could still be loaded.
func (a *attempt) removeFiles(ctx context.Context, cause error) error {
	ctx, cancel := detached(ctx)
	defer cancel()
	switch {
	case a.manifest != nil && (a.entry != nil || errors.Is(cause, ErrConflict)):
		return a.manifest.Remove(ctx, a.session.Store())
	case a.manifest == nil && a.writer != nil:
		return a.writer.Abort(ctx)
	}
	return nil
}

func (a *attempt) logResult(ctx context.Context, r Result) {
	if r.Cleanup != nil {
		a.logger.WarnContext(ctx, "staged data was left behind", "error", r.Cleanup)
	}
	if r.Error != "" {
		a.logger.ErrorContext(ctx, "load failed", "outcome", r.Outcome, "phase", a.phase, "error", r.Error)
		return
	}
	a.logger.InfoContext(ctx, "load "+string(r.Outcome), "duration", r.Duration,
		"read", r.Read, "inserted", r.Inserted, "updated", r.Updated, "deleted", r.Deleted,
		"duplicate", r.Duplicate, "stale", r.Stale, "rejected", r.Rejected)
}
