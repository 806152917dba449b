package merge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/sqltext"
	"github.com/landfall/landfall/typemap"
)

const (
	ledgerRole   = "ledger"
	ledgerFormat = 1
	headSlot     = sqltext.HeadSlot
	entrySlot    = sqltext.EntrySlot
)

// Ledger builds the statements for a target's ledger: a small table of one
// head row, and one entry for each committed load.
//
// Every transaction on the target starts with [Ledger.Advance], which affects a
// row only if the head is as it was read. Of two rivals, one commits.
type Ledger struct {
	sql  sqltext.Syntax
	name Name
}

// Head is the state of a target.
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
type SeedState struct {
	Open bool `json:"open"`
	// Position is where the next range starts, and HandOver the watermark after the last.
	Position string `json:"position,omitzero"`
	HandOver string `json:"hand_over,omitzero"`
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
}

// ledgerRow is a row of the table. Columns that do not apply to it are zero.
type ledgerRow struct {
	Entry
	slot, format int64
	state        string
}

// cell ties a column to a field.
type cell struct {
	name string
	n    *int64
	text *string
	time *time.Time
}

func (r *ledgerRow) cells() []cell {
	return []cell{
		{name: "slot", n: &r.slot}, {name: "format", n: &r.format}, {name: "seq", n: &r.Seq},
		{name: "kind", text: (*string)(&r.Kind)}, {name: "load_id", text: &r.LoadID}, {name: "attempt", text: &r.Attempt},
		{name: "committed_at", time: &r.Committed}, {name: "since", text: &r.Since}, {name: "watermark", text: &r.Watermark},
		{name: "rows_read", n: &r.Counts.Read}, {name: "rows_inserted", n: &r.Counts.Inserted},
		{name: "rows_updated", n: &r.Counts.Updated}, {name: "rows_deleted", n: &r.Counts.Deleted},
		{name: "rows_duplicate", n: &r.Counts.Duplicate}, {name: "rows_stale", n: &r.Counts.Stale},
		{name: "rows_rejected", n: &r.Counts.Rejected}, {name: "rows_removed", n: &r.Counts.Removed},
		{name: "state", text: &r.state},
	}
}

func (c cell) value() typemap.Value {
	switch {
	case c.n != nil:
		return typemap.Int64Value(*c.n)
	case c.text != nil:
		return typemap.StringValue(*c.text)
	default:
		return typemap.TimestampValue(*c.time)
	}
}

func (c cell) columnType() typemap.Type { return typemap.Type{Kind: c.value().Kind()} }

func (c cell) set(v typemap.Value) {
	switch {
	case c.n != nil:
		*c.n = v.Int64()
	case c.text != nil:
		*c.text = v.Text()
	default:
		*c.time = v.Time()
	}
}

// Name returns the ledger table's name.
func (l Ledger) Name() Name { return l.name }

func (l Ledger) table() string { return quoteName(l.sql, l.name) }

func (l Ledger) columnList(cells []cell) string {
	return list(each(cells, func(c cell) string { return l.sql.Ident(c.name) })...)
}

// Create returns the statements that create the ledger if it does not exist.
// The table and its head row come into being together, so there is never a second head.
func (l Ledger) Create(now time.Time) []Statement {
	head := ledgerRow{slot: headSlot, format: ledgerFormat, state: Head{}.state(), Entry: Entry{Kind: "head", Committed: now}}
	values := each(head.cells(), func(c cell) string {
		return l.sql.Cast(l.sql.Literal(c.value()), c.columnType()) + " AS " + l.sql.Ident(c.name)
	})
	create := lines(
		"CREATE TABLE IF NOT EXISTS "+l.table(),
		l.sql.Pick("PARTITION BY RANGE_BUCKET(`slot`, GENERATE_ARRAY(0, 2, 1))\nCLUSTER BY `load_id`", "", ""),
		"AS SELECT",
		indent(joinPresent(values, ",\n")))
	return createBookkeeping(l.sql, l.name, create)
}

// Read returns the query for the head and a load's entries. One statement reads
// both, so they agree. [Ledger.Decode] takes its rows.
func (l Ledger) Read(loadID string) Query {
	return l.read(l.sql.Ident("load_id")+" = "+l.sql.String(loadID), "")
}

// Recent is [Ledger.Read] for the last entries of one kind, or with no kind of any.
func (l Ledger) Recent(kind EntryKind, entries int) Query {
	q := l.sql.Ident
	return l.read(cmp.Or(when(kind != "", q("kind")+" = "+l.sql.String(string(kind))), "TRUE"),
		fmt.Sprintf("ORDER BY %s, %s DESC LIMIT %d", q("slot"), q("seq"), int64(max(0, min(entries, math.MaxInt32)))+1))
}

func (l Ledger) read(entries, order string) Query {
	cells := new(ledgerRow).cells()
	q := Query{Step: StepLedger, SQL: lines(
		"SELECT "+l.columnList(cells),
		"FROM "+l.table(),
		fmt.Sprintf("WHERE %s = %d OR %s", l.sql.Ident("slot"), headSlot, entries),
		order)}
	for _, c := range cells {
		q.Columns = append(q.Columns, c.columnType())
	}
	return q
}

// Decode returns the head, and the entries in the order that they committed.
func (l Ledger) Decode(rows []typemap.Row) (head Head, entries []Entry, err error) {
	heads := 0
	for _, values := range rows {
		var row ledgerRow
		cells := row.cells()
		if len(values) != len(cells) {
			return Head{}, nil, wrongWidth(len(values), len(cells))
		}
		for i, c := range cells {
			c.set(values[i])
		}
		switch {
		case row.format > ledgerFormat:
			return Head{}, nil, fmt.Errorf("ledger %s has format %d and this release reads %d: upgrade Landfall", l.name, row.format, ledgerFormat)
		case row.slot == headSlot:
			heads++
			head = Head{Seq: row.Seq, Watermark: row.Watermark}
			err = json.Unmarshal([]byte(row.state), &head)
		default:
			entries = append(entries, row.Entry)
		}
	}
	if heads != 1 {
		err = errors.Join(err, fmt.Errorf("it has %d head rows", heads))
	}
	if err != nil {
		return Head{}, nil, fmt.Errorf("ledger %s is damaged: %w", l.name, err)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return head, entries, nil
}

func (h Head) state() string {
	text, _ := json.Marshal(h) // these fields cannot fail
	return string(text)
}

// Advance returns the statement that replaces the head, if its sequence is still
// next.Seq - 1.
func (l Ledger) Advance(next Head) Statement {
	q := l.sql.Ident
	return Statement{Step: StepHead, Asserted: true, Affects: 1, SQL: lines(
		"UPDATE "+l.table(),
		fmt.Sprintf("SET %s = %d, %s = %s, %s = %s", q("seq"), next.Seq, q("watermark"), l.sql.String(next.Watermark), q("state"), l.sql.String(next.state())),
		fmt.Sprintf("WHERE %s = %d AND %s = %d", q("slot"), headSlot, q("seq"), next.Seq-1))}
}

// Record returns the statement that adds an entry.
func (l Ledger) Record(e Entry) Statement {
	row := ledgerRow{slot: entrySlot, format: ledgerFormat, Entry: e}
	row.Kind = cmp.Or(e.Kind, KindLoad)
	values := each(row.cells(), func(c cell) string { return l.sql.Literal(c.value()) })
	return Statement{Step: StepEntry, Asserted: true, Affects: 1, SQL: lines(
		"INSERT INTO "+l.table()+" ("+l.columnList(row.cells())+")",
		"VALUES ("+list(values...)+")")}
}
