// Package ledger says what a table's ledger means, and decides whether a staged load may
// follow its head. It does no I/O.
package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"github.com/landfall/landfall/internal/ledger/ledgersql"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/watermark"
)

// Head is the state of a target, as one feed sees it: see [Feed]. The zero Head is that of a ledger that does not exist yet.
type Head struct {
	// Seq grows with every transaction.
	Seq  int64
	Mark watermark.Mark
	State
	Record

	// Feed is empty for the table's own, which has no Standing.
	Feed string
	Own  Standing
	// These keep the table's own feed, while the head is seen from another.
	unnamed      Feed
	unnamedLeads []Lead

	// row is what was read.
	row ledgersql.Head
}

// State is the part of a head that every transaction writes. A head of format 1 may lack the
// fields from Verified on, so the zero value of each must be safe.
type State struct {
	// Loads counts the committed loads and parts. Seq also counts transactions that change no row.
	Loads int64 `json:"loads"`
	// Tombstones and Rejects are true once those tables are in use.
	Tombstones bool `json:"tombstones,omitzero"`
	Rejects    bool `json:"rejects,omitzero"`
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

	// Verified is true while the tombstones and hash rules are known to agree with the target.
	// Without it, the next load compares them first.
	Verified bool `json:"verified,omitzero"`
	// Overwritten is true from an overwrite until the next keyed load. It may have stored a key in a second partition.
	Overwritten bool `json:"overwritten,omitzero"`
	// BeforeCheckpoints is the watermark from before the checkpoints that no finished load has followed.
	BeforeCheckpoints *watermark.Mark `json:"before_checkpoints,omitempty"`
	// WasSynced is true once a transaction has found a position, of any feed. It outlasts the position, as the rejects do.
	WasSynced bool `json:"was_synced,omitzero"`
	// SetBack is true from a change that may have taken a position back, until a load that moves one has finished.
	SetBack bool `json:"set_back,omitzero"`
	// Witness is zero until the first load, and after a reset.
	Witness Witness `json:"witness,omitzero"`
	// PositionUnknown is true from the adoption of rows with no identity and no entries, until an operator sets a position.
	PositionUnknown bool `json:"position_unknown,omitzero"`
	// KeyTrend may hold a key's value, so an erasure clears it.
	KeyTrend tabledef.KeyTrend `json:"key_trend,omitzero"`
}

// SeedState is how far a first load has come. Its marks are in their stored form.
type SeedState struct {
	Open bool `json:"open"`
	// Position is where the next range starts, and HandOver the watermark after the last.
	Position string `json:"position,omitzero"`
	HandOver string `json:"hand_over,omitzero"`
	// First is true if the table held no row of an earlier seed when this one began.
	First bool `json:"first,omitzero"`
}

// Record is the part of a head that says what the table's state is for. It is written only when it changes.
// In a head of format 1 it may be empty, or older than the table's last loads: see [Head.Reconciled].
type Record struct {
	// Definition is nil until a load or an adoption records one.
	Definition *tabledef.Definition `json:"definition,omitzero"`
	// Cursor is the column that gave the watermark. It has no name if the source
	// reported the watermark itself, and is nil if that is not known.
	Cursor *tabledef.Column `json:"cursor,omitzero"`
	// CursorChangedAt is the Seq at which another cursor took over. The marks of earlier entries are in other terms.
	CursorChangedAt int64 `json:"cursor_changed_at,omitzero"`
	// RecordedFloor is the Floor when the fields above were written. A reset outdates them.
	RecordedFloor int64 `json:"recorded_floor,omitzero"`

	// EmptySyncs is true while syncs have moved a position, and have had no row from which to record a Definition.
	EmptySyncs bool `json:"empty_syncs,omitzero"`
	// Marks are the named ones, which [watermark.Moved] moves.
	Marks map[string]watermark.Mark `json:"marks,omitzero"`
	// Feeds has the named feeds. The entry of the one that the head is seen from is as it was read.
	Feeds map[string]Feed `json:"feeds,omitzero"`

	// Hashes and TombstoneSuffix are as in [tabledef.Stored].
	Hashes          []tabledef.HashRule `json:"hashes,omitzero"`
	TombstoneSuffix string              `json:"tombstone_suffix,omitzero"`
	// Children are the child tables that loads keep in step with the target.
	Children []tabledef.Child `json:"children,omitzero"`
	// FormerChildren has the suffix of each child table that holds the target's lists, and that loads have at some time not kept in step.
	FormerChildren []string `json:"former_children,omitzero"`
	// Drafts are the tables that were given inferred columns, and that no load has committed to.
	Drafts []Draft `json:"drafts,omitzero"`
	// Erased is true while the table of the traces of erasures is in use. A reset leaves it.
	Erased bool `json:"erased,omitzero"`
	// ExpiredDeletes is zero until retention removes a tombstone.
	ExpiredDeletes ExpiredDeletes `json:"expired_deletes,omitzero"`
	// FormerKeys has the columns of each key that rejects were stored under, before a redefinition.
	FormerKeys [][]string `json:"former_keys,omitzero"`
	// Members has, by [tabledef.ColumnKey], the logical type of each array or struct whose column does not declare it.
	Members map[string]string `json:"members,omitzero"`
	// Rules spells, by column, the rules that its stored values depend on: a hash, or any that changes a row's identity.
	Rules map[string]string `json:"rules,omitzero"`
	// Masks has more of the columns that those hash or drop.
	Masks map[string]Mask `json:"masks,omitzero"`
	// Inferred has the columns of the last load that inferred them, with their logical types.
	Inferred []tabledef.Column `json:"inferred,omitzero"`
	// Waiting has, in lower case, the paths of the fields that inferring loads have seen only as NULL or as
	// empty lists, where rows are hashed. Each of the latter is also listed as [tabledef.AsEmptyList] spells it.
	Waiting []string `json:"waiting,omitzero"`
	// Missing names the inferred columns whose fields have not come since a new one came that may stand for them.
	Missing []string `json:"missing,omitzero"`
	// FormerRules is for [Head.EarlierRules]. So is Superseded, in which format 2 kept one rule for each column.
	FormerRules map[string][]string `json:"former_rules,omitzero"`
	Superseded  map[string]string   `json:"superseded,omitzero"`
	// FormerNames is as Renamed, for the old names that a redefinition has freed.
	FormerNames map[string]string `json:"former_names,omitzero"`
	// Renamed has the new name of each column that was renamed, by its old one in lower case.
	Renamed map[string]string `json:"renamed,omitzero"`
	// RestoredAt is the Seq at which a backup was adopted whose rows do not name their
	// loads. It may or may not hold those of any earlier entry.
	RestoredAt int64 `json:"restored_at,omitzero"`
	// RemovedAt is the Seq of the last replace or snapshot, or outside an append of the last
	// erasure. A load from before it could bring back what it removed.
	RemovedAt int64 `json:"removed_at,omitzero"`
	// Leads say where the table's highest cursor would be no safe watermark.
	Leads []Lead `json:"leads,omitzero"`
	// LeftoverSeq is the Seq of an unused ledger beside the target, which loads of format 1 left
	// when Bookkeeping was set. If that ledger moves on, another deployment is using it.
	LeftoverSeq int64 `json:"leftover_seq,omitzero"`
	// Owner is the target's schema and name, where the ledger of another table could have the same name as this one.
	Owner string `json:"owner,omitzero"`
	// FormerPlaces has the Seq at which the bookkeeping left each schema that it was in. The audit records stay there.
	FormerPlaces map[string]int64 `json:"former_places,omitzero"`
	// MovedTo names the schema that the bookkeeping went to. This ledger is then retired.
	MovedTo string `json:"moved_to,omitzero"`
}

// DecodeHead reads a head row, as the table's own feed sees it.
func DecodeHead(row ledgersql.Head) (Head, error) {
	mark, err := watermark.Parse(row.Watermark)
	h := Head{Seq: row.Seq, Mark: mark, row: row}
	err = errors.Join(err, json.Unmarshal([]byte(row.State), &h.State), json.Unmarshal([]byte(cmp.Or(row.Record, "{}")), &h.Record))
	if row.Format < 3 {
		h.Waiting = withEmptyLists(h.Waiting)
		h.Hashes = tabledef.OfFormat2(h.Hashes)
	}
	return h, err
}

// Read returns the row that the head was decoded from.
func (h Head) Read() ledgersql.Head { return h.row }

// Encode returns the row to write.
func (h Head) Encode() ledgersql.Head {
	h = h.For("")
	return ledgersql.Head{
		Format: ledgersql.Format, Seq: h.Seq, Watermark: h.Mark.String(), Created: h.row.Created,
		State: encodeJSON(h.State), Record: encodeJSON(h.Record),
	}
}

// encodeJSON returns no text for an object without members.
func encodeJSON[T State | Record](value T) string {
	text, _ := json.Marshal(value) // only a mark can fail, and each has been checked
	if string(text) == "{}" {
		return ""
	}
	return string(text)
}

// Created tells a ledger from an earlier one of its name. It is zero if there is none yet.
func (h Head) Created() time.Time { return h.row.Created }

// Bound reports whether the head describes a particular target.
func (h Head) Bound() bool { return h.Identity != "" }

// Next returns the head after a transaction that changes nothing.
func (h Head) Next() Head {
	h.Seq++
	h.WasSynced = h.WasSynced || h.IsSynced()
	return h
}

// Retired returns the head that a ledger is left with when the bookkeeping moves to another schema.
func (h Head) Retired(to string) Head {
	next := h.Seq + 1
	return Head{Seq: next, State: State{Floor: next, Barrier: next}, Record: Record{MovedTo: to}, row: h.row}
}
