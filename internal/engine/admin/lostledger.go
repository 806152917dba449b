package admin

import (
	"context"
	"errors"
	"slices"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// A ledger that was dropped leaves the other bookkeeping behind. An adoption or a reset takes over what that still shows.

func (d *draft) hasNewLedger() bool {
	head := d.Ledger.Head
	return !head.Bound() && head.Floor == 0 && head.Loads == 0
}

// takeOverRejects also refuses a table whose rows the new ledger could not recognise.
func (d *draft) takeOverRejects(ctx context.Context) error {
	if !d.hasNewLedger() {
		return nil
	}
	if err := d.checkHashesAreKnown(ctx); err != nil {
		return err
	}
	info, err := d.OwnedRejects(ctx)
	if info == nil {
		return err
	}
	d.head.Rejects = true
	if !d.Opts.Layout.Appends { // a snapshot or a replace may have followed any of them
		d.head.RemovedAt = d.head.Seq
	}
	return nil
}

func (d *draft) takeOverTombstones(ctx context.Context) error {
	if !d.hasNewLedger() || len(d.Opts.Shape.Version) == 0 {
		return nil
	}
	info, err := d.OwnedTombstones(ctx, d.Opts.Layout.Tombstones)
	if info != nil && d.CanKeepTombstones(info) {
		d.head.Tombstones = true
		d.note("The deletes in %s still hold. To forget them, reset the table.", d.Opts.Layout.Tombstones)
	}
	return err
}

// checkHashesAreKnown goes by the order of the columns. Each that came after the row hash began a rule, whose salt only
// the ledger had. So did each new member of a list or a struct, of which the table shows nothing.
// Nor does it show whether JSON was hashed as it was spelled.
func (d *draft) checkHashesAreKnown(ctx context.Context) error {
	if !d.Opts.Layout.Hashed || d.Info == nil {
		return nil
	}
	hash := slices.IndexFunc(d.Info.Columns, func(c typemap.StoredColumn) bool { return d.SamePlace(c.Name, sqltext.RowHashColumn) })
	isHashed := func(c typemap.StoredColumn) bool { return d.Opts.Spec.Schema.Index(c.Name) >= 0 }
	hasMembers := slices.ContainsFunc(d.Opts.Spec.Schema, func(c typemap.Column) bool { return c.Type.Kind.Nested() || c.Type.Kind == typemap.JSON })
	if hash < 0 || !hasMembers && !slices.ContainsFunc(d.Info.Columns[hash:], isHashed) {
		return nil
	}
	rows, err := d.Conn.Value(ctx, d.Opts.Upkeep.All(d.Name()).Count())
	if err != nil || rows.Int64() == 0 {
		return err
	}
	return errors.New("the table has gained columns, or has JSON or nested ones, and only its lost ledger said " +
		"how its rows were then hashed, so one that is read again could double: " +
		"restore the ledger, give the Append a Key, or empty the table and reset it")
}
