package target

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/watermark"
)

// rowsChecked is the state in which [Table.CheckRows] last found nothing wrong.
type rowsChecked struct{ seq, rows int64 }

// CheckRows is [Table.CheckStoredRows] for a load. One that will replace them all needs only the ledger.
func (t *Table) CheckRows(ctx context.Context) error {
	if !t.Opts.Columnless && t.Opts.Layout.ReplacesAll && !t.Finished() {
		return t.CheckLedgerKept(ctx)
	}
	return t.CheckStoredRows(ctx)
}

const ledgerLost = "which holds rows that Landfall has loaded, and the ledger is missing or older: restore the ledger, or " + wayout.AdoptOrReset

// CheckLedgerKept makes sure that a target with no ledger has not had one.
func (t *Table) CheckLedgerKept(ctx context.Context) error {
	if t.Ledger.Exists {
		return nil
	}
	if forgotten, err := t.HasUnknownLoads(ctx); !forgotten || err != nil {
		return call.UnlessNotFound(err)
	}
	return t.lostUnlessOvertaken(ctx, ledgerLost)
}

// CheckStoredRows makes sure that the target has the rows of the ledger's latest loads, and that the ledger of its rows has not
// gone. It sends no statement unless the table's description counts other rows than loads have left there, or as many as before it shrank.
func (t *Table) CheckStoredRows(ctx context.Context) error {
	if t.Info == nil || t.Info.Rows == nil || t.Opts.Columnless {
		return nil
	}
	now := rowsChecked{seq: t.Ledger.Head.Seq, rows: *t.Info.Rows}
	if now == t.checked {
		return nil
	}
	loss, err := t.findLoss(ctx)
	if err != nil {
		return call.UnlessNotFound(err) // the commit finds out what has become of the table
	}
	if loss != "" {
		return t.lostUnlessOvertaken(ctx, loss)
	}
	t.checked = now
	return nil
}

// CheckUpdates is [Table.CheckRows] for the changes that no count shows. It reads a column, so it is for when a load has seen a sign.
func (t *Table) CheckUpdates(ctx context.Context) error {
	if err := t.Describe(ctx); err != nil { // it may have been emptied while the rows were read
		return err
	}
	if err := t.CheckRows(ctx); err != nil {
		return err
	}
	if lacks, err := t.lacksUpdates(ctx); !lacks || err != nil {
		return err
	}
	return t.lostUnlessOvertaken(ctx, "which lacks its latest updates, as after a restore in place: "+wayout.AdoptToReadAgain)
}

// CheckTombstonesKept makes sure that nobody has emptied the tombstone table, after which an old row would undo a delete.
func (t *Table) CheckTombstonesKept(ctx context.Context) error {
	opts, err := t.Given(t.Ledger.Head)
	if err != nil || !t.Ledger.Head.Witness.HasTombstones {
		return err
	}
	kept, err := t.Conn.Value(ctx, opts.Upkeep.All(opts.Layout.Tombstones).Count())
	if err != nil || kept.Int64() > 0 {
		return err
	}
	return t.lostUnlessOvertaken(ctx, fmt.Sprintf("whose tombstone table %s was emptied: restore that, or adopt the target to go on without its deletes", opts.Layout.Tombstones))
}

// lostUnlessOvertaken returns nil if the rows may be those of a commit since the head was read.
func (t *Table) lostUnlessOvertaken(ctx context.Context, loss string) error {
	again, err := t.lookIn(ctx, t.Place())
	if err != nil || again.Head.Seq != t.Ledger.Head.Seq {
		return err
	}
	return fmt.Errorf("%w, %s", ErrLost, loss)
}

// Written returns what the target, as last described, must hold of an upsert's latest loads.
func (t *Table) Written() tabledef.Written {
	witness := t.Ledger.Head.Witness
	if !HasColumn(t.Info, witness.Written.Column) {
		return tabledef.Written{}
	}
	return witness.WrittenAmong(t.Info.Rows)
}

func (t *Table) lacksUpdates(ctx context.Context) (bool, error) {
	written := t.Written()
	highest := written.In(t.Opts.Spec.Schema)
	if highest.IsNull() {
		return false, nil
	}
	held, err := t.Conn.Value(ctx, t.Opts.Upkeep.CountFrom(written.Column, highest))
	if err != nil || held.Int64() > 0 {
		return false, err
	}
	counted, err := t.Conn.Value(ctx, t.Opts.Upkeep.All(t.Name()).Count()) // the description's count can lag
	return t.Ledger.Head.Witness.WrittenAmong(new(counted.Int64())) == written, err
}

// findLoss returns the rest of an error's text, or "".
func (t *Table) findLoss(ctx context.Context) (string, error) {
	if t.Opts.Layout.ReplacesAll {
		lacks, err := t.lacksRows(ctx)
		return sqltext.When(lacks, "which lacks its last load, as after a restore in place or a TRUNCATE: replace it under a new load ID"), err
	}
	if forgotten, err := t.HasUnknownLoads(ctx); forgotten || err != nil {
		return ledgerLost, err
	}
	if lacks, err := t.lacksRows(ctx); lacks || err != nil {
		return "which lacks its latest loads or removals, as after a restore in place or a TRUNCATE: " + wayout.AdoptToReadAgain, err
	}
	return t.findEmptiedChild(ctx)
}

// FilledChildren returns the recorded names of the child tables that have rows, or that a load has staged some for.
func (t *Table) FilledChildren(staged map[string]int64) (names []string) {
	for i, child := range t.children {
		if name := t.Opts.Shape.Children[i].Name; staged[name] > 0 || child.Info != nil && child.Info.Rows != nil && *child.Info.Rows > 0 {
			names = append(names, name)
		}
	}
	return names
}

// findEmptiedChild is [Table.findLoss] for the child tables. It reads them only if one has just become empty. A repair fills them again.
func (t *Table) findEmptiedChild(ctx context.Context) (string, error) {
	filled := t.FilledChildren(nil)
	for _, child := range t.Opts.Shape.Children {
		if t.Opts.Spec.PerLoad.Repair || slices.Contains(filled, child.Name) || !slices.Contains(t.Ledger.Head.Witness.FilledChildren, child.Name) {
			continue
		}
		faults, err := t.ChildFaults(ctx)
		return sqltext.When(faults != nil, "of which a child table was emptied: "+strings.Join(faults, "; ")), err
	}
	return "", nil
}

// HasUnknownLoads reports whether the target has rows of loads that the ledger lacks. Once a ledger
// is in use, that matters only for rows with no identity, which would land again.
func (t *Table) HasUnknownLoads(ctx context.Context) (bool, error) {
	head := t.Ledger.Head
	isUsed := head.Bound() || head.Loads > 0 || head.Floor > 0 || !head.Position().IsZero()
	if t.Info == nil || t.Info.Rows == nil || *t.Info.Rows <= head.Witness.Most || isUsed && (head.Witness.Most == 0 || t.Opts.Layout.Idempotent) {
		return false, nil
	}
	if HasColumn(t.Info, sqltext.LoadIDColumn) {
		stamped, err := t.Conn.Value(ctx, t.Opts.Upkeep.CountStamped())
		return stamped.Int64() > head.Witness.Most, err
	}
	if t.Ledger.Exists { // a first load that failed may have left the other signs
		return false, nil
	}
	if strings.HasPrefix(t.Info.Comment, sqltext.LoadedComment) || t.NamedPlace() != "" {
		return true, nil
	}
	tombstones, err := t.Conn.Describe(ctx, t.Opts.Layout.Tombstones)
	return tombstones != nil && HasColumn(tombstones, sqltext.BuriedAtColumn), err
}

// mayBeRestored reports whether a count of the target's rows is too low, or is one that a backup could have.
func (t *Table) mayBeRestored(rows int64) bool {
	witness := t.Ledger.Head.Witness
	// With hard deletes a count that comes again is ordinary, and would cost steady loads a search.
	hasRegrown := t.Opts.Shape.HardDelete == "" && witness.HasRegrownTo(rows)
	return rows < witness.Least || witness.IsBeforeRemoval(rows) || witness.IsBackupsCount(rows) || hasRegrown
}

// LacksLatestRows reports whether the target is seen to be a backup, by its count or by the updates that it lacks.
func (t *Table) LacksLatestRows(ctx context.Context) (bool, error) {
	if lacks, err := t.lacksRows(ctx); lacks || err != nil {
		return lacks, err
	}
	return t.lacksUpdates(ctx)
}

// lacksRows reports whether the target has shrunk in a way that deleting its old rows does not explain,
// or is back at what it was before some rows were removed.
func (t *Table) lacksRows(ctx context.Context) (bool, error) {
	witness := t.Ledger.Head.Witness
	if t.Info == nil || t.Info.Rows == nil {
		return false, nil
	}
	// An empty table may be a queue whose reader has taken all, or one whose partitions have expired.
	needsRows := t.Info.Expiry.After == 0 && (t.Finished() || t.Opts.Layout.ReplacesAll || t.Opts.Layout.Idempotent && t.Ledger.Head.IsSynced())
	if *t.Info.Rows == 0 && needsRows && t.Ledger.Head.PredatesWitness() {
		return t.lacksEntriesRows(ctx)
	}
	if *t.Info.Rows == 0 && !needsRows || !t.mayBeRestored(*t.Info.Rows) {
		return false, nil
	}
	counted, err := t.Conn.Value(ctx, t.Opts.Upkeep.All(t.Name()).Count()) // the description's count can lag
	switch rows := counted.Int64(); {
	case err != nil || !t.mayBeRestored(rows):
		return false, err
	case witness.IsBeforeRemoval(rows), rows > 0 && witness.IsBeforeBackfill(rows):
		return true, nil
	case rows == 0:
		return needsRows, nil
	default:
		return t.lacksWitness(ctx, witness, rows)
	}
}

// lacksEntriesRows reports whether a table is empty, although its entries have added more rows than they took away.
func (t *Table) lacksEntriesRows(ctx context.Context) (bool, error) {
	head := t.Ledger.Head
	entries, err := t.Ledger.Select(ctx, t.Ledger.SQL.From(max(head.Floor, head.RestoredAt)))
	if total := ledger.Total(entries); err != nil || total.Inserted <= total.Deleted+total.Removed {
		return false, err
	}
	counted, err := t.Conn.Value(ctx, t.Opts.Upkeep.All(t.Name()).Count()) // the description's count can lag
	return counted.Int64() == 0, err
}

func (t *Table) lacksWitness(ctx context.Context, witness ledger.Witness, rows int64) (bool, error) {
	byLoad := witness.LoadID != "" && HasColumn(t.Info, sqltext.LoadIDColumn)
	if byLoad {
		held, err := t.Conn.Value(ctx, t.Opts.Upkeep.RowsOfLoad(witness.LoadID).Count())
		if err != nil || held.Int64() == 0 || !witness.InParts {
			return held.Int64() == 0, err
		}
	}
	query, ordered := t.Opts.Upkeep.NewestCursor(time.Time{})
	if witness.Cursor.IsZero() || !ordered || !HasColumn(t.Info, t.Opts.Cursor.Column) || t.Ledger.Head.AdmitCursor(t.Opts.Shape.Cursor) != nil {
		// A person who removes the keys that an overwrite has doubled, as the error asks, brings an earlier count back too.
		mayHaveDoubledKeys := t.Ledger.Head.Overwritten && len(t.Opts.Layout.Key) > 0
		return witness.IsBackupsCount(rows) && !mayHaveDoubledKeys, nil
	}
	newest, err := t.Conn.Value(ctx, query)
	return watermark.Of(newest).Before(ledger.AsStored(witness.Cursor)), err
}
