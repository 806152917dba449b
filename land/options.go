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
	Schema typemap.Schema
	// Infer, if it is not nil, finds the columns that Schema does not list.
	Infer *Inference
	// Columns are rules that rename, drop, hash, parse or round. Those for one column apply in order.
	Columns []Rule

	Mode      merge.Mode
	Partition merge.Partition
	// Cluster, StampLoadID, Contract and Bookkeeping are as in [merge.Spec].
	Cluster     []string
	StampLoadID bool
	Contract    typemap.Contract
	Bookkeeping string
	// Table holds descriptions, labels, encryption and the like, which are set when the table is created.
	Table merge.TableOptions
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
	// Observe is given the record of each call, and of each checkpoint of a stream, as it ends: see package land/telemetry.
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

// Checkpoint makes a long load commit in parts, whenever either limit is passed.
// Each part moves the watermark, so after a failure the next [Table.Sync] starts
// from the last one. The source must be in cursor order: see [ErrUnordered].
//
// A part ends where a time or integer cursor column grows. With no cursor column
// it ends where the source reports [watermark.Reached] or [watermark.Moved].
// A backfill, a snapshot and a load that is staged or split commit whole.
type Checkpoint struct {
	Rows int64
	// Every makes the load a stream. A part then commits while the next is read, and also while the source is quiet.
	// Each has a record of its own, which Observe is given on another goroutine. When the context ends, the rows that
	// were read are committed. The error then matches the context's, and [ErrNotLanded] too if some were not.
	Every time.Duration
}

// RejectBudget is how many bad rows a load may set aside. Within it, they go to
// the table <target>__rejects in the load's own commit. Over it, nothing commits.
// The zero budget allows none; if both limits are set, both hold. They are for
// the whole load ID, in all its parts and tries. A bad row that an incremental read
// gives again counts as a duplicate, and is neither stored nor charged again.
type RejectBudget struct {
	Rows int64
	// Fraction is a share of the rows read, from 0 to 1.
	Fraction float64
}

// Retry bounds the retries after transient errors and lost races. Waits grow
// exponentially, with jitter.
type Retry struct {
	// Tries is the most times that a step is run. The default is 10.
	Tries int
	// FirstWait defaults to 100 ms, and MaxWait to 30 s.
	FirstWait, MaxWait time.Duration
}

// LoadOptions are the options of one call. Nil gives the defaults.
type LoadOptions struct {
	// LoadID names the load, which commits at most once. To make a retry safe,
	// derive it from the work: a file's hash, a scheduler's run ID. The default is
	// a new one, found in the result.
	LoadID string
	// Labels are added to the table's for this call. [Table.LoadStaged] and [Table.StageShard] have only the table's.
	Labels map[string]string
	// Note is up to 1,000 bytes of text to keep in the load's ledger entry, such as
	// where its rows came from. [Admin.Entries] returns it.
	Note string
	// Rejects replaces the table's budget.
	Rejects *RejectBudget
	// Checkpoint replaces the table's. An empty one makes the load commit whole.
	Checkpoint *Checkpoint
	// Resume commits the files that an earlier attempt staged under this ID, and reads no source. If they are damaged,
	// outdated or were staged under other options, the source is read as usual. Stage, Split, DryRun and Plan refuse it.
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
