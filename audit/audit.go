// Package audit records what each load did and what it cost.
//
// A [Load] is the record of one attempt. Package land keeps such records in the
// warehouse, [Find] picks out those that need a look, and [Prices] turns their
// figures into money. Package audit/report presents them.
package audit

import (
	"time"

	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes.
const (
	// Committed means that this attempt committed the load.
	Committed Outcome = "committed"
	// Replayed means that another attempt had, and this one changed nothing.
	Replayed Outcome = "replayed"
	// Staged means that the rows are in the store, to be loaded later.
	Staged Outcome = "staged"
	// Empty means that a table which infers its columns does not exist yet, and that there were no rows to make it from. Nothing was committed.
	Empty Outcome = "empty"
	// Stopped means that a stream's context ended, and that all it had read is committed.
	Stopped Outcome = "stopped"
	// Failed means that this attempt did not commit and never will.
	Failed Outcome = "failed"
	// Unknown means that the commit was sent and its fate could not be learned.
	Unknown Outcome = "unknown"
)

// The names of the audit tables.
const (
	RunsTable       = "landfall_runs"
	StatementsTable = "landfall_statements"
)

// Step tags the statements that write and read the audit tables.
const Step = "audit"

// Tag identifies an attempt in the warehouse's own query history.
type Tag struct {
	Pipeline string            `json:"pipeline,omitzero"`
	Env      string            `json:"env,omitzero"`
	Table    string            `json:"table"`
	LoadID   string            `json:"load_id"`
	Attempt  string            `json:"attempt"`
	Labels   map[string]string `json:"labels,omitzero"`
}

// Feed returns the name of the load's feed, which is part of its ID, or nothing for the table's own.
func (t Tag) Feed() string { return feedid.Of(t.LoadID) }

// Load is the record of one attempt at a load, or of one checkpoint of a stream.
type Load struct {
	Tag
	// Counts and Watermark are those that the load committed, in this attempt or
	// an earlier one. Until it has committed whole, they are those of any checkpoints,
	// and Read is what this attempt read. A record leaves out what those of its checkpoints have.
	merge.Counts
	Watermark watermark.Mark `json:"watermark,omitzero"`

	// Kind is [merge.KindLoad], [merge.KindCheckpoint], or the kind of maintenance that was done.
	Kind    merge.EntryKind `json:"kind"`
	Dialect typemap.Dialect `json:"dialect"`
	// Backfill is true for a load of a past window, or of corrected rejects.
	Backfill bool `json:"backfill,omitzero"`
	// Reach is that of the last commit.
	merge.Reach
	// Freshness is how long the table may go without a load. Zero is no limit.
	Freshness time.Duration `json:"freshness_ns,omitzero"`

	// Lag is how long before its end the mark [watermark.AsOf] lay, if there is one. The audit tables do not keep it.
	Lag time.Duration `json:"lag_ns,omitzero"`

	Outcome  Outcome       `json:"outcome"`
	Error    string        `json:"error,omitzero"`
	Started  time.Time     `json:"started"`
	Duration time.Duration `json:"duration_ns"`
	// Violations lists the checks that failed, warnings too.
	Violations []merge.Violation `json:"violations,omitzero"`
	// Statements lists all that this attempt sent, failures too.
	Statements []Statement `json:"statements"`
}

// Statement is the record of one statement or job.
type Statement struct {
	// Step names the statement's part in the load, such as "load" or "commit".
	Step string `json:"step"`
	// ID is the warehouse's job or query ID.
	ID string `json:"id,omitzero"`
	// Parent is the ID of the script that ran this statement, whose cost includes it.
	Parent   string        `json:"parent,omitzero"`
	SQL      string        `json:"sql,omitzero"`
	Started  time.Time     `json:"started"`
	Duration time.Duration `json:"duration_ns"`
	// Rows counts the rows loaded, changed or returned.
	Rows  int64  `json:"rows"`
	Cost  Cost   `json:"cost"`
	Error string `json:"error,omitzero"`
}

// Cost is what a warehouse reported for a statement. A figure that it does not
// have is zero: DuckDB has none.
type Cost struct {
	// Known is false when the figures could not be had, so zero does not mean free.
	Known        bool          `json:"known"`
	BytesScanned int64         `json:"bytes_scanned,omitzero"`
	BytesBilled  int64         `json:"bytes_billed,omitzero"`
	SlotTime     time.Duration `json:"slot_time_ns,omitzero"`
	// EstimatedCredits is run time multiplied by a configured rate. Snowflake bills
	// by a warehouse's uptime, not by statement, so it is only an estimate.
	EstimatedCredits float64 `json:"estimated_credits,omitzero"`
	// Credits is what Snowflake later attributed to the statement. It replaces the estimate.
	Credits float64 `json:"credits,omitzero"`
}

// Cost sums the load's statements. It is known only if all of theirs are.
func (l Load) Cost() Cost {
	total := Cost{Known: true}
	for _, s := range l.Statements {
		if s.Parent == "" {
			total = total.Plus(s.Cost)
		}
	}
	return total
}

// Plus returns the sum of two costs, which is known only if both are.
func (c Cost) Plus(other Cost) Cost {
	return Cost{
		Known:        c.Known && other.Known,
		BytesScanned: c.BytesScanned + other.BytesScanned, BytesBilled: c.BytesBilled + other.BytesBilled,
		SlotTime: c.SlotTime + other.SlotTime, EstimatedCredits: c.EstimatedCredits + other.EstimatedCredits, Credits: c.Credits + other.Credits,
	}
}
