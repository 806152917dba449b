// Package pipeline is a user's program, driven by requests. It is built against every
// release as well as against this tree, so it may use only the API that they all have.
package pipeline

import (
	"time"

	"github.com/landfall/landfall/merge"
)

// Call is what a request asks for.
type Call string

// The calls. All but the last three are the methods of land.Table.
const (
	Sync       Call = "sync"
	Stage      Call = "stage"
	LoadStaged Call = "load staged"
	Seed       Call = "seed"
	Command    Call = "command" // of package cli, in Args
	SQL        Call = "sql"     // in Args[0], which gives one column of text
	Dump       Call = "dump"    // every table's definition, comment and rows
)

// Request is one call on the table "t".
type Request struct {
	Call   Call
	Table  Table
	Now    time.Time
	LoadID string
	// Rows are what the source holds, with "|" between cells. The second cell is an integer position.
	Rows []string
	// FromMark makes the source leave out the rows before the mark that it is given.
	FromMark bool
	// Dies makes the source fail after its last row.
	Dies bool
	Args []string
}

// Table is land.Options as plain data.
type Table struct {
	// Mode is append, raw, upsert, history, replace or overwrite.
	Mode, Schema           string
	Key, Version           []string
	HardDelete, SoftDelete string
	Cursor, Bookkeeping    string
	CheckpointRows         int64
}

// Reply is what came of a request.
type Reply struct {
	// Outcome is a load's audit.Outcome, or for other calls "done" or "failed".
	Outcome, Error string
	Counts         merge.Counts
	// Since is the mark that the source was given, if it was read.
	Since, Watermark string
	Output           []string
}
