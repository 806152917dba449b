// Package load takes a staged load into its target, as a participant in a commit.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Begin reads the ledger and the target, and refuses a load that could not commit. It
// writes nothing, so bad input does not even leave an empty table. A load whose columns have yet to be inferred is admitted later.
func Begin(ctx context.Context, t *target.Table) error {
	return t.Conn.Retry(ctx, func() error {
		if err := t.Read(ctx); err != nil {
			return err
		}
		if err := t.CheckPlace(ctx); err != nil {
			return err
		}
		if t.Finished() || t.Opts.Columnless {
			if err := cmp.Or(t.CheckSet(), t.CheckBound(), checkRebuilt(t)); err != nil {
				return err
			}
		} else if _, err := Admit(t); err != nil {
			return err
		}
		return t.CheckRows(ctx)
	})
}

// checkRebuilt refuses to replay a load in parts, if all that is known of it is that some rows have its ID.
func checkRebuilt(t *target.Table) error {
	if t.Opts.Checkpoint.IsZero() || !slices.ContainsFunc(t.Ledger.Parts(), func(e ledger.Entry) bool { return e.Rebuilt }) {
		return nil
	}
	return ledger.Conflict("the table has rows of this load, and the ledger that said whether it finished was lost: " +
		"leave it out if it did, or else undo the load and send it again")
}

// Admit returns the head with the load's definition, or why the table cannot take its rows.
func Admit(t *target.Table) (ledger.Head, error) {
	head := t.Head()
	if err := cmp.Or(t.CheckSet(), t.CheckBound(), t.CheckRenames(), t.CheckMasks(), t.CheckHashedLists(), t.CheckProtection(), t.CheckRestricted()); err != nil {
		return head, err
	}
	if err := checkScope(t); err != nil {
		return head, err
	}
	// Where order does not matter the load is just landed again. So is a seed, which reads the source as it is now.
	if t.Ledger.Stranded(t.Opts.Layout.Commutes) && !feedid.IsSeed(t.Conn.Tag.LoadID) {
		return head, fmt.Errorf("%w as to this load, which committed before a backup was adopted: if the table lacks its rows and has no newer ones, send them under a new ID", target.ErrLost)
	}
	_, schemaErr := t.Alterations(head.Unmanaged)
	head, err := head.Admit(t.Opts.Shape)
	if err != nil && schemaErr != nil {
		return head, errors.Join(err, schemaErr)
	}
	return head, cmp.Or(err, schemaErr)
}

func checkScope(t *target.Table) error {
	if t.Ledger.Head.Feed != "" && t.Opts.Shape.Scope == nil && t.Opts.RemovesRows() {
		return errors.New("a snapshot, replace or overwrite through a feed with no scope would remove the rows of other feeds: give it one with Table.Where")
	}
	return nil
}

// RereadsRejects reports whether a load's source may give bad rows that are already stored.
func RereadsRejects(t *target.Table) bool {
	if !t.Opts.Layout.Idempotent || t.Opts.RemovesRows() {
		return false
	}
	head := t.Ledger.Head
	// Where the later row wins, a log's bad message that is like an earlier one is another change to its key.
	if !t.Opts.Layout.Commutes && readsLog(t) {
		return false
	}
	hasPosition := t.Opts.Cursor.Column != "" || head.IsSynced() || head.WasSynced
	return hasPosition || t.Ledger.Parts() != nil || feedid.IsSeed(t.Conn.Tag.LoadID)
}

// readsLog reports whether a source goes on after the position that it has reported. One that goes by a time, or looks back, reads some rows again.
func readsLog(t *target.Table) bool {
	head, cursor := t.Ledger.Head, t.Opts.Cursor
	readsAgain := head.SetBack || cursor.Column != "" || head.Mark.Kind() == watermark.KindTime || cursor.Since(head.Mark) != head.Mark
	return !readsAgain && len(ledger.Offsets(head.Position())) > 0 && !feedid.IsSeed(t.Conn.Tag.LoadID)
}

// KnownRejects reads what the reject table holds.
func KnownRejects(ctx context.Context, t *target.Table) (*intake.KnownRejects, error) {
	var fingerprints, records []typemap.Row
	err := t.Conn.Retry(ctx, func() error {
		if !t.Ledger.Head.Rejects {
			return nil
		}
		info, err := t.Conn.Describe(ctx, t.Opts.Layout.Rejects)
		if info == nil {
			return err
		}
		hasColumn := target.HasColumn(info, upkeep.FingerprintColumn)
		lacking := !hasColumn
		if hasColumn {
			fingerprints, err = t.Conn.Query(ctx, t.Opts.Upkeep.Fingerprints(t.Ledger.Head.Feed))
		}
		for _, row := range fingerprints {
			lacking = lacking || row[0].IsNull()
		}
		if err == nil && lacking && t.Opts.Redact == nil && t.Ledger.Head.Feed == "" { // format 1 had no other feed
			records, err = t.Conn.Query(ctx, t.Opts.Upkeep.Unfingerprinted(hasColumn))
		}
		return err
	})
	return intake.NewKnownRejects(fingerprints, records), err
}

// HoldsSeed reports whether a target whose rows have no identity holds those of a seed that
// the ledger has forgotten, as retention did under format 1.
func HoldsSeed(ctx context.Context, t *target.Table) (holds bool, err error) {
	if t.Opts.Layout.Idempotent || t.Ledger.Parts() != nil {
		return false, nil
	}
	if holds, err = HasSeedRows(ctx, t); !holds || err != nil {
		return false, err
	}
	err = t.Conn.Retry(ctx, func() error { return t.Ledger.Read(ctx) })
	return t.Ledger.Parts() == nil, err // or they are those of a seed that has just begun
}

// HasSeedRows reports whether any row of the target has the seed's load ID.
func HasSeedRows(ctx context.Context, t *target.Table) (has bool, err error) {
	_, isRecorded := driver.As[call.Recorder](t.Conn.Session) // its ledger forgets no seed
	if isRecorded || !target.HasColumn(t.Info, sqltext.LoadIDColumn) {
		return false, nil
	}
	err = t.Conn.Retry(ctx, func() error {
		rows, err := t.Conn.Value(ctx, t.Opts.Upkeep.RowsOfLoad(feedid.SeedOf(t.Ledger.Head.Feed)).Count())
		has = rows.Int64() > 0
		return err
	})
	return has, err
}
