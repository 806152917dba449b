package land

import (
	"context"
	"errors"
	"slices"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/watermark"
)

// end cleans up and reports. Every attempt at a load passes through it once.
func (a *attempt) end(ctx context.Context, cause error) (Result, error) {
	var r Result
	r.Cleanup = errors.Join(a.cleanup, a.removeFiles(ctx, cause), a.disconnect(ctx))
	r.Tag, r.Started, r.Duration = a.tag, a.started.UTC(), a.clock.Now().Sub(a.started)
	if cause != nil && a.replayed() {
		a.entries = nil // they are not this call's to report
	}
	r.Statements, r.Outcome, r.Counts = a.log.Statements(), a.outcome(cause), a.committed()
	r.Violations = slices.Concat(a.warnings, a.violations)
	if len(a.entries) > 0 {
		r.Watermark, _ = watermark.Parse(a.entries[len(a.entries)-1].Watermark) // written by Mark.String
	}
	if cause != nil || a.entry == nil {
		r.Read = a.rowsRead()
	}
	if cause != nil {
		r.Error = cause.Error()
	}
	if a.intake != nil && !a.replayed() {
		r.Rejects = a.intake.firstRejects
	}
	r.Kind, r.Dialect, r.Freshness = a.kind, a.warehouse.Dialect(), a.opts.Freshness
	if a.surveyed != nil {
		r.Reach = a.surveyed.Reach()
	}
	if !a.dryRun {
		a.publish(ctx, &r)
	}
	a.report(PhaseDone)
	return r, a.wrap(cause)
}

func (a *attempt) publish(ctx context.Context, r *Result) {
	if a.opts.Audit {
		r.Cleanup = errors.Join(r.Cleanup, a.writeAudit(ctx, r.Load))
		r.Statements = a.log.Statements()
	}
	a.logResult(ctx, *r)
	if a.opts.Observe != nil {
		a.opts.Observe(ctx, r.Load)
	}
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

func (a *attempt) logResult(ctx context.Context, r Result) {
	if r.Cleanup != nil {
		a.logger.WarnContext(ctx, "cleanup failed", "error", r.Cleanup)
	}
	for _, v := range r.Violations {
		a.logger.WarnContext(ctx, "check failed", "check", v.Check, "count", v.Count)
	}
	if r.Error != "" {
		a.logger.ErrorContext(ctx, "load failed", "outcome", r.Outcome, "phase", a.phase, "error", r.Error)
		return
	}
	a.logger.InfoContext(ctx, "load "+string(r.Outcome), "duration", r.Duration,
		"read", r.Read, "inserted", r.Inserted, "updated", r.Updated, "deleted", r.Deleted,
		"duplicate", r.Duplicate, "stale", r.Stale, "rejected", r.Rejected)
}
