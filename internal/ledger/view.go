package ledger

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/ledger/ledgersql"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Entry is the record of a committed transaction.
type Entry struct {
	merge.Entry
	Detail
}

// Detail is what an entry records for the sake of later repairs.
type Detail struct {
	// Seed is the head's after a part of a seed.
	Seed *SeedState `json:"seed,omitzero"`
	// Erased counts the rows that an erasure took from each load of an append.
	Erased map[string]int64 `json:"erased,omitzero"`
	// Traced is true for an erasure that has left traces. One of format 2 may have left tombstones instead.
	Traced bool `json:"traced,omitzero"`
	// Reopened lets the load commit again, as the target has lost some of its rows.
	Reopened bool `json:"reopened,omitzero"`
	// Rebuilt is true if an adoption made the entry from the table's rows, so that it has only their load ID and their count.
	Rebuilt bool `json:"rebuilt,omitzero"`
	// Set names the tables that committed together, if there were several.
	Set []string `json:"set,omitzero"`
	// Altered says how the table's columns changed.
	Altered []string `json:"altered,omitzero"`
	// Moved has the named marks that the load moved.
	Moved watermark.Moved `json:"moved,omitzero"`
	// Stands is true if it left each of those marks where it was.
	Stands bool `json:"stands,omitzero"`
	// Removes is true for a replace, a snapshot or an overwrite, even if it found no row to remove.
	Removes bool `json:"removes,omitzero"`
	// Backfill is true for a past window or a correction, and not for a seed.
	Backfill bool `json:"backfill,omitzero"`
	// Audited is true if the caller would have written a failure to the audit tables.
	Audited bool `json:"audited,omitzero"`
	// RecordOf counts the checkpoints, up to this one, that have had an audit record of their own.
	RecordOf int `json:"record_of,omitzero"`
	// Corrects names the rejects that the load's rows stand for, by the load that rejected them.
	Corrects map[string][]string `json:"corrects,omitzero"`
	// Overtakes is true if a good row followed a bad one of its key, in a mode where the later row wins.
	Overtakes bool `json:"overtakes,omitzero"`
}

// storedDetail is the JSON in an entry's row.
type storedDetail struct {
	*Detail
	Note string `json:"note,omitzero"`
}

// EncodeDetail returns the detail and the note as an entry's row holds them.
func (e Entry) EncodeDetail() string {
	if text, _ := json.Marshal(storedDetail{&e.Detail, e.Note}); string(text) != "{}" { // these fields cannot fail
		return string(text)
	}
	return ""
}

// DecodeEntry reads an entry's row.
func DecodeEntry(row ledgersql.Entry) (Entry, error) {
	e := Entry{Entry: merge.Entry{
		Seq: row.Seq, Kind: merge.EntryKind(row.Kind), LoadID: row.LoadID, Attempt: row.Attempt,
		Committed: row.Committed, Since: row.Since, Watermark: row.Watermark, Counts: merge.Counts(row.Counts),
	}}
	stored := storedDetail{Detail: &e.Detail}
	err := json.Unmarshal([]byte(cmp.Or(row.Detail, "{}")), &stored)
	e.Note, e.Tables, e.SchemaChanges = stored.Note, strings.Join(e.Set, ", "), strings.Join(e.Altered, "; ")
	return e, err
}

// Encode returns the row to write.
func (e Entry) Encode() ledgersql.Entry {
	return ledgersql.Entry{
		Seq: e.Seq, Kind: string(e.Kind), LoadID: e.LoadID, Attempt: e.Attempt,
		Committed: e.Committed, Since: e.Since, Watermark: e.Watermark, Counts: ledgersql.Counts(e.Counts), Detail: e.EncodeDetail(),
	}
}

// IsPart reports whether the entry is a load, or a part of one.
func (e Entry) IsPart() bool { return e.Kind == merge.KindLoad || e.Kind == merge.KindCheckpoint }

// View is a head and the entries of one load ID, as one statement read them.
type View struct {
	Head    Head
	Entries []Entry
}

// Parts returns the commits of the load that still count, in order.
func (v View) Parts() []Entry { return v.partsFrom(max(v.Head.Floor, v.Head.RestoredAt)) }

func (v View) partsFrom(seq int64) (parts []Entry) {
	seq = max(seq, v.UndoneAt())
	for _, e := range v.Entries {
		if e.IsPart() && e.Seq >= seq {
			parts = append(parts, e)
		}
	}
	return parts
}

// UndoneAt returns the Seq of the load's last undo, or 0.
func (v View) UndoneAt() (seq int64) {
	for _, e := range v.Entries {
		if e.Kind == merge.KindUndo && e.Seq >= v.Head.Floor {
			seq = e.Seq
		}
	}
	return seq
}

// Finished reports whether the load has committed whole, and so must not commit again.
func (v View) Finished() bool { return slices.ContainsFunc(v.Parts(), Entry.finishes) }

func (e Entry) finishes() bool { return e.Kind == merge.KindLoad && !e.Reopened }

// Stranded reports whether the load committed into a table that was then replaced by a backup,
// and could do harm if it landed again.
func (v View) Stranded(commutes bool) bool {
	return !v.Finished() && slices.ContainsFunc(v.partsFrom(v.Head.Floor), func(e Entry) bool {
		return e.finishes() && (!commutes || e.Seq < v.Head.LastRemoval())
	})
}

// Written returns the entry that an attempt wrote, or nil.
func (v View) Written(attempt string) *Entry {
	if i := slices.IndexFunc(v.Entries, func(e Entry) bool { return e.Attempt == attempt }); i >= 0 {
		return &v.Entries[i]
	}
	return nil
}

// WrittenLast returns the last entry of a call, or nil. The attempts of its later parts start with that of its first.
func (v View) WrittenLast(attempt string) *Entry {
	for i, e := range slices.Backward(v.Entries) {
		if e.Attempt == attempt || strings.HasPrefix(e.Attempt, attempt+"_") {
			return &v.Entries[i]
		}
	}
	return nil
}

// Folded returns the entries of an unfinished load with all its parts as one. That has the last
// one's Seq and attempt, the counts of all, and the earliest watermark that any began from.
func (v View) Folded() []Entry {
	parts := v.Parts()
	if len(parts) < 2 || v.Finished() {
		return slices.Clone(v.Entries)
	}
	all := parts[len(parts)-1]
	all.Counts, all.Altered = Total(parts), nil
	for _, part := range parts {
		all.Altered = append(all.Altered, part.Altered...)
	}
	earliest, _ := watermark.Parse(all.Since) // written by Mark.String
	all.Since = v.earliestStart(earliest).String()
	start, end := v.Head.unbrokenMove(parts)
	if token, isToken := start[Watermark]; isToken {
		all.Since = token.String()
	}
	delete(start, Watermark)
	delete(end, Watermark)
	all.Moved = watermark.Moved{From: start, To: end}
	others := slices.DeleteFunc(slices.Clone(v.Entries), func(e Entry) bool { return e.IsPart() || e.Seq < v.UndoneAt() })
	return slices.SortedFunc(slices.Values(append(others, all)), func(a, b Entry) int { return cmp.Compare(a.Seq, b.Seq) })
}

// Total sums the counts of some entries.
func Total(entries []Entry) (total merge.Counts) {
	for _, e := range entries {
		total = total.Plus(e.Counts)
	}
	return total
}

// Recorded sums the counts of the load's checkpoints that have had audit records of their own.
func (v View) Recorded() (total merge.Counts) {
	covered := 0
	for _, part := range slices.Backward(v.Parts()) {
		covered += part.RecordOf
		if covered > 0 {
			total = total.Plus(part.Counts)
			covered--
		}
	}
	return total
}

// ByLoad sorts a ledger's entries into a view for each load ID.
func ByLoad(head Head, entries []Entry) map[string]View {
	views := map[string]View{}
	for _, e := range entries {
		views[e.LoadID] = View{Head: head, Entries: append(views[e.LoadID].Entries, e)}
	}
	return views
}
