package target

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Given returns the call's options for the tombstone table that a head names.
func (t *Table) Given(head ledger.Head) (*call.Options, error) {
	return t.Opts.Given(tabledef.Stored{TombstoneSuffix: head.TombstoneSuffix})
}

// CreateRejects makes sure of the reject table, which may have been dropped, or made for format 1 without fingerprints.
func (t *Table) CreateRejects(ctx context.Context) error {
	info, err := t.Conn.Describe(ctx, t.Opts.Layout.Rejects)
	switch {
	case err != nil:
		return err
	case info == nil:
		return t.Conn.Exec(ctx, t.Opts.Upkeep.FingerprintedRejects().Create()...)
	case !hasColumns(info, t.Opts.Upkeep.Rejects().Schema.Names()...):
		return notOurs(t.Opts.Layout.Rejects, "table of rejects")
	case !HasColumn(info, upkeep.FingerprintColumn):
		return t.Conn.Exec(ctx, t.Opts.Upkeep.AddFingerprint()...)
	}
	return nil
}

// TombstonesFit reports whether a described table has the columns of the mode's tombstones, as far as a contract allows.
func (t *Table) TombstonesFit(info *driver.TableInfo, contract typemap.Contract) bool {
	_, err := t.Opts.Spec.Dialect.Compare(t.Opts.Upkeep.TombstoneColumns(), info.Columns, contract)
	return err == nil
}

// CanKeepTombstones reports whether a described table can take all that the mode writes there. A snapshot's
// marks have no version, which a table made for format 1 refuses if the schema requires one.
func (t *Table) CanKeepTombstones(info *driver.TableInfo) bool {
	refusesMarks := slices.ContainsFunc(info.Columns, func(c typemap.StoredColumn) bool { return c.Required && t.Opts.Layout.Key.Index(c.Name) < 0 })
	return t.TombstonesFit(info, typemap.Contract{}) && (t.Opts.Shape.SoftDelete == "" || !refusesMarks)
}

// StartTombstones gives a head an empty tombstone table of the mode's types. One that is
// left from an earlier target is never dropped, as a slower load could drop its successor
// too: the new table takes another name.
func (t *Table) StartTombstones(ctx context.Context, head ledger.Head) (ledger.Head, error) {
	head.Tombstones = true
	unique := sha256.Sum256(fmt.Append(nil, t.Opts.Upkeep.TombstoneColumns(), t.Ledger.Head.Created().UnixMicro(), head.Floor))
	for _, suffix := range []string{"", head.TombstoneSuffix, fmt.Sprintf("_%x", unique[:4]), "_" + t.Conn.Tag.Attempt} {
		head.TombstoneSuffix = suffix
		if usable, err := t.tryTombstones(ctx, head); usable || err != nil {
			return head, err
		}
	}
	return head, fmt.Errorf("the tombstone table %s cannot be made", t.Opts.Layout.Tombstones)
}

func (t *Table) tryTombstones(ctx context.Context, head ledger.Head) (usable bool, _ error) {
	opts, err := t.Given(head)
	if err != nil {
		return false, err
	}
	info, err := t.Conn.Describe(ctx, opts.Layout.Tombstones)
	isNew := info == nil
	if err == nil && isNew {
		// A load with another key may create it first.
		if err = t.Conn.Exec(ctx, opts.SQL.CreateTombstones()...); err == nil {
			info, err = t.Conn.Describe(ctx, opts.Layout.Tombstones)
		}
	}
	if err != nil || info == nil || !t.CanKeepTombstones(info) {
		return false, err
	}
	if isNew || t.madeTombstones && head.TombstoneSuffix == "" && t.Ledger.Head.Seq == 0 {
		return true, nil
	}
	rows, err := t.Conn.Value(ctx, opts.Upkeep.All(opts.Layout.Tombstones).Count())
	if err != nil || rows.Int64() == 0 {
		return err == nil, err
	}
	// The rows are not left over if another load has just written them.
	read := t.Ledger.Head.Seq
	now, err := t.lookIn(ctx, t.Place())
	if err == nil && now.Head.Seq != read {
		err = &driver.MismatchError{Step: merge.StepHead, Want: 1}
	}
	return false, err
}

// TombstonesLost returns the error for a tombstone table that is in use, and missing.
func TombstonesLost(name merge.Name) error {
	return fmt.Errorf("%w, whose tombstone table %s was dropped: restore that, or adopt the target to go on without its deletes", ErrLost, name)
}

// CheckTombstones makes sure that the tombstone table that a head names is there, and is for the mode's key and version.
func (t *Table) CheckTombstones(ctx context.Context, head ledger.Head) error {
	opts, err := t.Given(head)
	if err != nil || !head.Tombstones || len(opts.Shape.Version) == 0 {
		return err
	}
	info, err := t.Conn.Describe(ctx, opts.Layout.Tombstones)
	switch {
	case err != nil:
		return err
	case info == nil:
		return TombstonesLost(opts.Layout.Tombstones)
	case t.TombstonesFit(info, typemap.Contract{}):
		return nil
	}
	var stored []tabledef.Column
	for _, c := range info.Columns[:len(info.Columns)-1] { // the last is the time
		stored = append(stored, tabledef.Column{Name: c.Name, Type: c.SQLType})
	}
	return tabledef.Changed("Key or Version", tabledef.Spell(stored), tabledef.Spell(opts.Shape.Key)+", "+tabledef.Spell(opts.Shape.Version))
}

// MendTombstones returns the statements that make the tombstones agree with the target's rows,
// which a restore, a reset, a replace or another tool may have changed, and the head after them.
func (t *Table) MendTombstones(ctx context.Context, head ledger.Head) (ledger.Head, []merge.Statement, error) {
	if err := t.CheckTombstones(ctx, head); err != nil {
		return head, nil, err
	}
	opts, err := t.Given(head)
	switch {
	case err != nil:
		return head, nil, err
	case opts.Layout.KeepsVersions:
		return t.addImpliedTombstones(ctx, head)
	case !head.Tombstones || len(opts.Shape.Version) == 0:
		return head, nil, nil
	}
	statements, err := t.Counted(ctx, opts.Upkeep.ContradictedTombstones(), opts.Upkeep.OutdatedMarks(HasColumn(t.Info, opts.Shape.SoftDelete)))
	return head, statements, err
}

func (t *Table) addImpliedTombstones(ctx context.Context, head ledger.Head) (ledger.Head, []merge.Statement, error) {
	opts, err := t.Given(head)
	if err != nil {
		return head, nil, err
	}
	statements, err := t.Counted(ctx, opts.Upkeep.ImpliedTombstones(head.Tombstones, t.Conn.Clock.Now()))
	if err != nil || statements == nil || head.Tombstones {
		return head, statements, err
	}
	if head, err = t.StartTombstones(ctx, head); err != nil {
		return head, nil, err
	}
	return t.addImpliedTombstones(ctx, head)
}
