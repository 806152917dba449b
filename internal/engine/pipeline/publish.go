package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/sql/audittable"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// End closes the session, and returns the record of the call without its counts. The outcome is
// that of a call that has committed, unless there is an error.
func (d *Destination) End(ctx context.Context, kind merge.EntryKind, cause error) Result {
	cleanup := d.Conn.Close(ctx)
	result := d.record(kind)
	result.Cleanup = cleanup
	if cause == nil {
		return result
	}
	result.Outcome = audit.Failed
	result.Error = cause.Error()
	if failedCheck, ok := errors.AsType[*load.CheckFailure](cause); ok {
		result.Error = failedCheck.Error()
	}
	if other := d.Conn.Blamed(cause); other != d.Conn {
		result.Error = "table " + other.Tag.Table + ": " + result.Error
	}
	if errors.Is(cause, commit.ErrOutcomeUnknown) && d.Conn.Phase == call.PhaseCommit {
		result.Outcome = audit.Unknown
	}
	return result
}

// isBackfill also asks the load's last entry, as a repair that leaves the watermark alone is recorded as one.
func (d *Destination) isBackfill(kind merge.EntryKind) bool {
	parts, isLoad := d.Target.Ledger.Parts(), kind == merge.KindLoad || kind == merge.KindCheckpoint
	return isLoad && parts != nil && parts[len(parts)-1].Backfill ||
		d.Target.Opts.Spec.PerLoad.Backfill && !feedid.IsSeed(d.Conn.Tag.LoadID)
}

// record takes the statements so far.
func (d *Destination) record(kind merge.EntryKind) (result Result) {
	result.Tag = d.Conn.Tag
	result.Kind = kind
	result.Backfill = d.isBackfill(kind)
	result.Outcome = audit.Committed
	result.Dialect = d.Table.Warehouse.Dialect()
	result.Freshness = d.Table.Freshness
	result.Started = d.Conn.Started.UTC()
	result.Duration = d.Conn.Clock.Now().Sub(d.Conn.Started)
	result.Lag = Lag(d.Target.Ledger.Head, result.Started.Add(result.Duration))
	result.Statements = d.Conn.Log.Take()
	return result
}

// Lag returns how long ago the mark [watermark.AsOf] lies, or zero if there is none.
func Lag(head ledger.Head, now time.Time) time.Duration {
	if asOf := head.Marks[watermark.AsOf]; asOf.Kind() == watermark.KindTime {
		return max(now.Sub(asOf.Time()), time.Nanosecond) // clocks differ
	}
	return 0
}

// Publish gives a record to the audit tables, the log and the observer.
func (d *Destination) Publish(ctx context.Context, result *Result) {
	audited := d.Table.Audit || d.Table.AuditFailures && result.Error != ""
	// A shard's worker may have only the store.
	if audited && d.invalid == nil && d.request.Way != WayStageShard {
		result.Cleanup = errors.Join(result.Cleanup, d.writeAudit(ctx, result.Load))
		result.Statements = append(result.Statements, d.Conn.Log.Take()...)
	}
	d.logResult(ctx, *result)
	if d.Table.Observe != nil {
		d.Table.Observe(ctx, result.Load)
	}
}

// AuditTables returns those beside the ledger.
func (d *Destination) AuditTables() audittable.Tables {
	home := d.Target.Ledger.Name
	return audittable.In(d.Table.Warehouse.Dialect(), home.Catalog, home.Schema)
}

// writeAudit takes a new session, as a load's costs are whole only when its own has closed.
func (d *Destination) writeAudit(ctx context.Context, record audit.Load) error {
	ctx, cancel := call.Detached(ctx)
	defer cancel()
	conn := *d.Conn
	conn.Tag.Attempt = record.Attempt + "_audit"
	if err := conn.Open(ctx, d.Table.Warehouse); err != nil {
		return fmt.Errorf("audit: %w", err)
	}
	tables := d.AuditTables()
	left := tables.Insert(0, record)
	err := conn.Retry(ctx, func() error {
		missing, err := conn.Missing(ctx, tables.Runs.Name)
		if err == nil && !missing {
			left, err = call.CommitEach(ctx, conn.Session, left)
		}
		if missing || errors.Is(err, driver.ErrRolledBack) && !call.IsTransient(err) { // most likely for want of the tables
			if err = conn.Exec(ctx, tables.Create()...); err == nil {
				left, err = call.CommitEach(ctx, conn.Session, left)
			}
		}
		return err
	})
	if err = errors.Join(err, conn.Close(ctx)); err != nil {
		return fmt.Errorf("audit: %w", err)
	}
	return nil
}

func (d *Destination) logResult(ctx context.Context, result Result) {
	logger := d.Conn.Logger
	if result.Cleanup != nil {
		logger.WarnContext(ctx, "cleanup failed", "error", result.Cleanup)
	}
	for _, change := range result.SchemaChanges {
		logger.InfoContext(ctx, "schema changed", "change", change)
	}
	for _, warning := range result.Warnings {
		logger.WarnContext(ctx, warning)
	}
	for _, v := range result.Violations {
		logger.WarnContext(ctx, "check failed", "check", v.Check, "count", v.Count)
	}
	if result.Error != "" {
		logger.ErrorContext(ctx, "load failed", "outcome", result.Outcome, "phase", d.Conn.Phase, "error", result.Error)
		return
	}
	what := "load "
	if result.Kind == merge.KindCheckpoint {
		what = "checkpoint "
	}
	logger.InfoContext(ctx, what+string(result.Outcome), "duration", result.Duration,
		"read", result.Read, "inserted", result.Inserted, "updated", result.Updated, "deleted", result.Deleted,
		"duplicate", result.Duplicate, "stale", result.Stale, "rejected", result.Rejected)
}
