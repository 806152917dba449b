package admin

import (
	"context"
	"fmt"
	"maps"

	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// move takes over the head, entries and rejects of the other ledger, if there is one that holds
// the table's state. It returns the table under the ledger that the state came from.
func (r *redefinition) move(ctx context.Context, d *draft) (source *target.Table, _ error) {
	d.head.MovedTo = ""
	if r.from == nil || r.from.Ledger.Head.MovedTo != "" {
		return d.Table, nil
	}
	own, other := d.Ledger, r.from.Ledger
	if !own.Head.Bound() && !other.Head.Bound() {
		if err := d.CheckDraftOf(ctx, other); err != nil {
			return nil, err
		}
	}
	switch {
	case own.Head.Bound() && other.Head.Bound() && other.Head.Seq > d.head.LeftoverSeq:
		return nil, fmt.Errorf("the table has been loaded under both %s and %s: look for doubled rows, reset it under the Bookkeeping to give up, and redefine again", own.Name, other.Name)
	case own.Head.Bound() || other.Head.Seq == 0:
		d.note("The ledger %s is retired.", other.Name)
		return d.Table, nil
	}
	d.note("The bookkeeping moves from the schema %s to %s. Audit records stay where they are.", r.from.Place(), d.Place())
	d.head = d.Reconcile(other.Head)
	d.head.Seq, d.Before = max(own.Head.Seq, other.Head.Seq)+1, other.Head.Mark
	d.head.FormerPlaces = map[string]int64{}
	maps.Copy(d.head.FormerPlaces, other.Head.FormerPlaces)
	d.head.FormerPlaces[r.from.Place()] = d.head.Seq
	if d.trial {
		return r.from, nil
	}
	if err := d.moveEntries(ctx, r.from); err != nil {
		return nil, err
	}
	return r.from, d.moveRejects(ctx, r.from)
}

func (d *draft) moveEntries(ctx context.Context, from *target.Table) error {
	own, other := d.Ledger, from.Ledger
	outdated, err := d.Counted(ctx, upkeep.Removal(own.Name, own.SQL.Entries()))
	if err != nil {
		return err
	}
	moved, err := d.Counted(ctx, upkeep.Removal(other.Name, other.SQL.Entries()))
	d.changes = append(d.changes, outdated...)
	for _, removal := range moved {
		d.changes = append(d.changes, merge.Statement{Step: merge.StepApply, SQL: own.SQL.CopyEntries(other.SQL), Asserted: true, Affects: removal.Affects}, removal)
	}
	return err
}

func (d *draft) moveRejects(ctx context.Context, from *target.Table) error {
	info, err := from.OwnedRejects(ctx)
	if info == nil {
		return err
	}
	table := d.Opts.Upkeep.Rejects()
	if target.HasColumn(info, upkeep.FingerprintColumn) {
		table = d.Opts.Upkeep.FingerprintedRejects()
	}
	if err := d.CreateRejects(ctx); err != nil {
		return err
	}
	return d.moveRows(ctx, table.Name, from.Opts.Layout.Rejects, table.Schema)
}

// moveRows leaves nothing behind, where an erasure would not look.
func (d *draft) moveRows(ctx context.Context, to, from merge.Name, columns typemap.Schema) error {
	removals, err := d.Counted(ctx, d.Opts.Upkeep.All(from))
	for _, removal := range removals {
		d.changes = append(d.changes, d.Opts.Upkeep.Copy(to, from, columns).Statement(removal.Affects), removal)
	}
	return err
}
