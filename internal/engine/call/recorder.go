package call

import (
	"sync"

	"github.com/landfall/landfall/internal/ledger/ledgersql"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Recorder is a session with no database, as package landtest has. It keeps the ledgers itself, and is
// given each staged load in place of the SQL that would merge it.
type Recorder interface {
	// Its lock is held from the reading of the heads until the loads are recorded.
	sync.Locker
	// Ledger returns a ledger's head and the entries of one load ID.
	Ledger(name merge.Name, loadID string) (head ledgersql.Head, entries []ledgersql.Entry, exists bool)
	// Highest returns the mark of a column's highest value in some staged rows, leaving out the times past a limit.
	Highest(rows *stage.Manifest, column string, limit watermark.Mark) (watermark.Mark, error)
	// Record keeps all the loads of one commit, or none.
	Record(loads []Recorded) error
}

// Recorded is one table's share of a commit.
type Recorded struct {
	Table, Ledger merge.Name
	Head          ledgersql.Head
	Entry         ledgersql.Entry
	// Schema is that of the rows, and Columns the target's.
	Schema, Columns typemap.Schema
	// Rows is nil if only the ledger changes.
	Rows *stage.Manifest
	// Repeats is true if some rows only stand for identical ones of an earlier part.
	Repeats bool
	// Since is where the source was told to start.
	Since watermark.Mark
}
