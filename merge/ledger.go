package merge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/landfall/landfall/internal/ledger/ledgersql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

const ledgerRole = "ledger"

// Ledger builds the statements for a target's ledger: a small table of one
// head row, and one entry for each committed load.
//
// Every transaction on the target starts with [Ledger.Advance], which affects a
// row only if the head is as it was read. Of two that race, one commits.
//
// It is not for users: package land keeps the ledger, and records more in it than this
// type can. Programs that use it go on working.
type Ledger struct {
	sql  sqltext.Syntax
	name Name
	// options are the target's. As a pointer they keep the type comparable.
	options *sqltext.TableOptions
}

// Head is the state of a target. Like [Ledger], it is not for users.
type Head struct {
	// Seq grows with every transaction.
	Seq int64 `json:"-"`
	// Watermark is in its stored form.
	Watermark string `json:"-"`
	// Loads counts the committed loads. Seq also counts fences, which change nothing.
	Loads int64 `json:"loads"`
	// Tombstones is true once the tombstone table exists.
	Tombstones bool `json:"tombstones,omitzero"`
	// Rejects is true once the reject table exists.
	Rejects bool `json:"rejects,omitzero"`
	// Identity tells the target from a later table of its name. It is empty until a
	// load or an adoption binds one.
	Identity string `json:"identity,omitzero"`
	// Unmanaged lists the columns that an adopted target has beside the schema's.
	Unmanaged []string `json:"unmanaged,omitzero"`
	// Floor is the Seq of the last reset. Entries before it no longer count.
	Floor int64 `json:"floor,omitzero"`
	// Barrier is the Seq of the last change that an older extraction would undo.
	Barrier int64 `json:"barrier,omitzero"`
	// Seed is set while a first load in ranges is unfinished.
	Seed SeedState `json:"seed,omitzero"`
}

// SeedState is how far a first load has come. Its marks are in their stored form.
// Like [Ledger], it is not for users.
type SeedState struct {
	Open bool `json:"open"`
	// Position is where the next range starts, and HandOver the watermark after the last.
	Position string `json:"position,omitzero"`
	HandOver string `json:"hand_over,omitzero"`
	// First is true if the table held no row of an earlier seed when this one began.
	First bool `json:"first,omitzero"`
}

// EntryKind says what an [Entry] records.
type EntryKind string

// The kinds of entry.
const (
	// KindLoad is a load, or the last part of one.
	KindLoad EntryKind = "load"
	// KindCheckpoint is an earlier part of a load.
	KindCheckpoint EntryKind = "checkpoint"
	// KindWatermark is a change of the watermark alone.
	KindWatermark EntryKind = "watermark"
	// KindUndo takes back the earlier entries with its load ID.
	KindUndo  EntryKind = "undo"
	KindAdopt EntryKind = "adopt"
	KindReset EntryKind = "reset"
	KindErase EntryKind = "erase"
	KindGC    EntryKind = "gc"
	// KindRedefine accepts a change of the table's definition.
	KindRedefine EntryKind = "redefine"
	// KindLost was a load, until a backup from before it was adopted.
	KindLost EntryKind = "lost"
)

// Entry is the record of a committed transaction.
type Entry struct {
	Seq       int64     `json:"seq"`
	Kind      EntryKind `json:"kind"`
	LoadID    string    `json:"load_id"`
	Attempt   string    `json:"attempt"`
	Committed time.Time `json:"committed"`
	// Since is the watermark that it started from, and Watermark the head's after it,
	// both as watermark.Parse reads them.
	Since     string `json:"since"`
	Watermark string `json:"watermark"`
	Counts    Counts `json:"counts"`
	// Note is the one that the load was given.
	Note string `json:"note,omitzero"`
	// Tables lists the tables that committed together, if there were several. One in this table's schema has only its own name.
	Tables string `json:"tables,omitzero"`
	// SchemaChanges lists the columns that were added, widened or renamed, with semicolons between.
	SchemaChanges string `json:"schema_changes,omitzero"`
}

// Name returns the ledger table's name.
func (l Ledger) Name() Name { return l.name }

func (l Ledger) table() ledgersql.Table {
	return ledgersql.New(l.sql.Dialect, l.name.Catalog, l.name.Schema, l.name.Table)
}

// Create returns the statements that create the ledger if it does not exist.
// The table and its head row come into being together, so there is never a second head.
func (l Ledger) Create(now time.Time) []Statement {
	return creations(l.table().Create(now, *cmp.Or(l.options, new(sqltext.TableOptions)))...)
}

// Read returns the query for the head and a load's entries. One statement reads
// both, so they agree. [Ledger.Decode] takes its rows.
func (l Ledger) Read(loadID string) Query {
	return Query{Step: StepLedger, SQL: l.table().Read(loadID), Columns: ledgersql.Columns()}
}

// Recent is [Ledger.Read] for the last entries of one kind, or with no kind of any.
func (l Ledger) Recent(kind EntryKind, entries int) Query {
	return Query{Step: StepLedger, SQL: l.table().Recent(string(kind), entries), Columns: ledgersql.Columns()}
}

// Decode returns the head, and the entries in the order that they committed.
func (l Ledger) Decode(rows []typemap.Row) (head Head, entries []Entry, err error) {
	stored, storedEntries, err := l.table().Decode(rows)
	if err != nil {
		return Head{}, nil, err
	}
	// A Head cannot hold what the later format records, so its user would damage the table.
	if stored.Format > ledgersql.FirstFormat {
		return Head{}, nil, fmt.Errorf("ledger %s has format %d, which only package land reads: load with it, or upgrade Landfall", l.name, stored.Format)
	}
	head = Head{Seq: stored.Seq, Watermark: stored.Watermark}
	if err := json.Unmarshal([]byte(stored.State), &head); err != nil {
		return Head{}, nil, l.table().Damaged(err)
	}
	for _, e := range storedEntries {
		entries = append(entries, Entry{
			Seq: e.Seq, Kind: EntryKind(e.Kind), LoadID: e.LoadID, Attempt: e.Attempt,
			Committed: e.Committed, Since: e.Since, Watermark: e.Watermark, Counts: Counts(e.Counts),
		})
	}
	return head, entries, nil
}

// Advance returns the statement that replaces the head, if its sequence is still
// next.Seq - 1.
func (l Ledger) Advance(next Head) Statement {
	state, _ := json.Marshal(next) // these fields cannot fail
	sql := l.table().Advance(ledgersql.Head{Seq: next.Seq - 1}, ledgersql.Head{Seq: next.Seq, Watermark: next.Watermark, State: string(state)})
	return Statement{Step: StepHead, SQL: sql, Asserted: true, Affects: 1}
}

// Record returns the statement that adds an entry.
func (l Ledger) Record(e Entry) Statement {
	return Statement{Step: StepEntry, Asserted: true, Affects: 1, SQL: l.table().Insert(ledgersql.Entry{
		Seq: e.Seq, Kind: string(cmp.Or(e.Kind, KindLoad)), LoadID: e.LoadID, Attempt: e.Attempt,
		Committed: e.Committed, Since: e.Since, Watermark: e.Watermark, Counts: ledgersql.Counts(e.Counts),
	})}
}
