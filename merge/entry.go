package merge

import "time"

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

// Entry is the record of a committed transaction, as package land reports it.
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
