package land

import (
	"context"
	"errors"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/loadctx"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Result is the record of a call. It is filled in even when the call fails.
type Result struct {
	audit.Load
	// Rejects holds the first 100 bad rows that this call set aside. Of one over 1 MiB it has the start of Source, and no Values.
	Rejects []*typemap.RowError `json:"-"`
	// SchemaChanges says which columns the load added to the table, and which it widened.
	SchemaChanges []string `json:"schema_changes,omitzero"`
	// Schema has the table's columns, if this call inferred them.
	Schema typemap.Schema `json:"-"`
	// Warnings say what was odd about the source, such as a column that a file lacks.
	Warnings []string `json:"warnings,omitzero"`
	// Cleanup is any failure to remove staged data or to write the audit record. It does not undo a commit.
	Cleanup error `json:"-"`
}

// Replayed reports whether the load had committed before, so that this call
// changed nothing. The counts are then the original ones.
func (r Result) Replayed() bool { return r.Outcome == audit.Replayed }

// end closes the session, and returns the record of the call without its counts. The outcome is
// that of a call that has committed, unless there is an error.
func (r *run) end(ctx context.Context, kind merge.EntryKind, cause error) Result {
	cleanup := r.conn.Close(ctx)
	result := r.record(kind)
	if result.Cleanup = cleanup; cause != nil {
		result.Outcome, result.Error = audit.Failed, publicCause(cause).Error()
	}
	if other := r.conn.Blamed(cause); other != r.conn {
		result.Error = "table " + other.Tag.Table + ": " + result.Error
	}
	if errors.Is(cause, ErrOutcomeUnknown) && r.conn.Phase == call.PhaseCommit {
		result.Outcome = audit.Unknown
	}
	return result
}

// record takes the statements so far.
func (r *run) record(kind merge.EntryKind) (result Result) {
	result.Tag, result.Started, result.Duration = r.conn.Tag, r.conn.Started.UTC(), r.conn.Clock.Now().Sub(r.conn.Started)
	result.Kind, result.Dialect, result.Freshness = kind, r.warehouse.Dialect(), r.opts.Freshness
	result.Statements, result.Outcome = r.conn.Log.Take(), audit.Committed
	result.Lag = lag(r.target.Ledger.Head, result.Started.Add(result.Duration))
	return result
}

func lag(head ledger.Head, now time.Time) time.Duration {
	if asOf := head.Marks[watermark.AsOf]; asOf.Kind() == watermark.KindTime {
		return max(now.Sub(asOf.Time()), time.Nanosecond) // clocks differ, and zero means that there is none
	}
	return 0
}

// publish gives the record to the audit tables, the log and the observer.
func (r *run) publish(ctx context.Context, result *Result) {
	if wanted := r.opts.Audit || result.Error != "" && loadctx.KeepsFailures(ctx); wanted && r.invalid == nil {
		result.Cleanup = errors.Join(result.Cleanup, r.writeAudit(ctx, result.Load))
		result.Statements = append(result.Statements, r.conn.Log.Take()...)
	}
	r.logResult(ctx, *result)
	if r.opts.Observe != nil {
		r.opts.Observe(ctx, result.Load)
	}
}

func (r *run) logResult(ctx context.Context, result Result) {
	if result.Cleanup != nil {
		r.conn.Logger.WarnContext(ctx, "cleanup failed", "error", result.Cleanup)
	}
	for _, change := range result.SchemaChanges {
		r.conn.Logger.InfoContext(ctx, "schema changed", "change", change)
	}
	for _, warning := range result.Warnings {
		r.conn.Logger.WarnContext(ctx, warning)
	}
	for _, v := range result.Violations {
		r.conn.Logger.WarnContext(ctx, "check failed", "check", v.Check, "count", v.Count)
	}
	if result.Error != "" {
		r.conn.Logger.ErrorContext(ctx, "load failed", "outcome", result.Outcome, "phase", r.conn.Phase, "error", result.Error)
		return
	}
	what := "load "
	if result.Kind == merge.KindCheckpoint {
		what = "checkpoint "
	}
	r.conn.Logger.InfoContext(ctx, what+string(result.Outcome), "duration", result.Duration,
		"read", result.Read, "inserted", result.Inserted, "updated", result.Updated, "deleted", result.Deleted,
		"duplicate", result.Duplicate, "stale", result.Stale, "rejected", result.Rejected)
}
