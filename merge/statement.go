package merge

import (
	"github.com/landfall/landfall/typemap"
)

// The steps that statements belong to. They tag each statement in the
// warehouse's history and in the audit record.
const (
	StepCreate     = "create"     // creates or alters a table
	StepLedger     = "ledger"     // reads the head and the load's entry
	StepClassify   = "classify"   // decides what becomes of each row
	StepLocate     = "locate"     // searches all partitions for keys
	StepCount      = "census"     // counts the stored rows that a statement will affect
	StepCheck      = "check"      // runs the checks
	StepHead       = "head"       // advances the head
	StepApply      = "apply"      // changes the target
	StepChildren   = "children"   // changes a child table
	StepRemove     = "remove"     // removes stored rows that the batch does not mention
	StepRejects    = "rejects"    // keeps the bad rows
	StepTombstones = "tombstones" // remembers hard deletes
	StepEntry      = "entry"      // adds the load to the ledger
	StepSelect     = "select"     // reads the target back
)

// Statement is one SQL statement, without a closing semicolon.
type Statement struct {
	Step string `json:"step"`
	SQL  string `json:"sql"`
	// If Asserted, the statement must insert, update and delete Affects rows in
	// all, or its transaction must roll back. An INSERT of literal rows cannot miss its count, and is not asserted.
	Asserted bool  `json:"asserted"`
	Affects  int64 `json:"affects"`
}

// Query is a SELECT, with the types of its columns.
type Query struct {
	Step    string
	SQL     string
	Columns []typemap.Type
}

// Statement returns the query's step and text.
func (q Query) Statement() Statement { return Statement{Step: q.Step, SQL: q.SQL} }

// Counts says what became of a batch's rows. Each row read is in exactly one of
// the counts from Inserted to Rejected.
type Counts struct {
	Read     int64 `json:"read"`
	Inserted int64 `json:"inserted"`
	Updated  int64 `json:"updated"`
	// Deleted counts deletes that took effect, also for a key never seen, which
	// leaves only a tombstone.
	Deleted int64 `json:"deleted"`
	// Duplicate counts rows that another row of the batch supersedes, and rows
	// that the target already has.
	Duplicate int64 `json:"duplicate"`
	// Stale counts rows that lost to a newer stored row or to a delete.
	Stale    int64 `json:"stale"`
	Rejected int64 `json:"rejected"`
	// Removed counts stored rows that went without a row of the batch asking for it,
	// as in a replace.
	Removed int64 `json:"removed,omitzero"`
}

// Plus returns the sum of two sets of counts.
func (c Counts) Plus(o Counts) Counts {
	return Counts{
		Read: c.Read + o.Read, Inserted: c.Inserted + o.Inserted, Updated: c.Updated + o.Updated, Deleted: c.Deleted + o.Deleted,
		Duplicate: c.Duplicate + o.Duplicate, Stale: c.Stale + o.Stale, Rejected: c.Rejected + o.Rejected, Removed: c.Removed + o.Removed,
	}
}
