package land

import (
	"context"
	"log/slog"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Options describes a table. Only Mode is required.
type Options struct {
	// Schema lists the columns when rows are [typemap.Row]. A struct brings its own.
	Schema    typemap.Schema
	Mode      merge.Mode
	Partition merge.Partition
	// Cluster, StampLoadID, Contract and Bookkeeping are as in [merge.Spec].
	Cluster     []string
	StampLoadID bool
	Contract    typemap.Contract
	Bookkeeping string
	// Cursor makes each load advance the table's watermark.
	Cursor     watermark.Cursor
	Checkpoint Checkpoint

	// Rejects lets a load commit without its bad rows. By default one fails it.
	Rejects RejectBudget
	// Redact edits each bad row before it is stored or reported. Its Source and
	// Values hold the row, and its Err may quote the value at fault.
	Redact func(*typemap.RowError)
	// Checks run before each commit.
	Checks []merge.Check

	// Pipeline, Env and Labels tag every statement in the warehouse's history.
	Pipeline, Env string
	Labels        map[string]string

	// Audit records each call whose options are valid, however it ends, in the tables
	// landfall_runs and landfall_statements beside the ledger: see [ReadAudit].
	Audit bool
	// Freshness is how long the table may go without a load before it is reported.
	Freshness time.Duration
	// Budget stops a load before a statement that would scan too much. It does
	// nothing on DuckDB, which counts no bytes.
	Budget audit.Budget
	// Observe is given the record of each call as it ends: see package land/telemetry.
	Observe func(context.Context, audit.Load)

	Staging stage.Limits
	Retry   Retry
	// Logger is told of each phase, retry and result, but never of SQL or rows,
	// except as an error quotes them. By default nothing is logged.
	Logger *slog.Logger
	// Progress is called at each phase and every few thousand rows, on the
	// goroutine of the load.
	Progress func(Progress)
}

// LoadOptions are the options of one call. Nil gives the defaults.
type LoadOptions struct {
	// LoadID names the load, which commits at most once. To make a retry safe,
	// derive it from the work: a file's hash, a scheduler's run ID. The default is
	// a new one, found in the result.
	LoadID string
	// Labels are added to the table's.
	Labels map[string]string
	// Rejects replaces the table's budget.
	Rejects *RejectBudget
	// Resume makes [Table.Load] and [Table.Sync] commit the files that an earlier
	// attempt staged under this ID, if they are still good, and read no source.
	Resume bool
	merge.PerLoad
}

// Phase is a stretch of a load.
type Phase string

// The phases, in order.
const (
	PhaseBegin    Phase = "begin"    // reading the ledger and the target's schema
	PhaseStage    Phase = "stage"    // reading rows and writing Parquet
	PhaseLoad     Phase = "load"     // creating tables and filling the staging table
	PhaseClassify Phase = "classify" // finding what becomes of each row
	PhaseCommit   Phase = "commit"
	PhaseDone     Phase = "done" // ended, well or not
)

// Progress is how far a load has come.
type Progress struct {
	Table, LoadID string
	Phase         Phase
	// Rows have been read, and Bytes put in the store.
	Rows, Bytes int64
}

// Result is the record of a call. It is filled in even when the call fails.
type Result struct {
	audit.Load
	// Rejects holds the first 100 bad rows that this call set aside.
	Rejects []*typemap.RowError `json:"-"`
	// Cleanup is any failure to remove staged data or to write the audit record. It does not undo a commit.
	Cleanup error `json:"-"`
}

// Replayed reports whether the load had committed before, so that this call
// changed nothing. The counts are then the original ones.
func (r Result) Replayed() bool { return r.Outcome == audit.Replayed }
