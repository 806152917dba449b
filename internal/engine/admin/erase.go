package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Erase removes one key from the target, its child tables, its rejects and its tombstones.
//
// Snowflake says "not found" of a table that it may not show, which must not pass for erased.
// So each table that the ledger has in use must answer.
func Erase(key typemap.Row) Change {
	return Change{Kind: merge.KindErase, draft: func(ctx context.Context, d *draft) error {
		if len(d.Opts.Layout.Key) == 0 {
			return errors.New("the table's mode has no key")
		}
		sql, err := d.sql()
		if err != nil {
			return err
		}
		landed, err := d.landedKey(key)
		if err != nil {
			return err
		}
		erasure, err := sql.RowsOfKey(landed)
		if err == nil {
			err = d.checkDefinition(ctx)
		}
		if err == nil {
			err = d.editChildren(ctx, func(child target.Child) upkeep.Edit { return child.RowsOfKey(erasure) })
		}
		if err == nil {
			err = d.eraseRows(ctx, erasure.Rows)
		}
		if err == nil {
			err = d.eraseRejects(ctx, erasure.Rejects)
		}
		if err == nil {
			err = d.eraseTombstones(ctx, erasure.Tombstones)
		}
		d.endErasure()
		return err
	}}
}

// landedKey applies the table's rules to a key as the source has it.
func (d *draft) landedKey(key typemap.Row) (_ typemap.Row, err error) {
	key = slices.Clone(key)
	for i, c := range d.Opts.Layout.Key {
		if i < len(key) && d.Opts.Rules.Converts(c.Name) {
			if key[i], err = d.Opts.Rules.Value(c.Name, key[i]); err != nil {
				return nil, fmt.Errorf("column %q: %w", c.Name, err)
			}
		}
	}
	return key, nil
}

func (d *draft) endErasure() {
	d.head.KeyTrend = tabledef.KeyTrend{}
	if d.bar(); !d.Opts.Layout.Appends {
		d.head.RemovedAt = d.head.Seq
	}
	d.note("Erase it in the source too, or a later load brings it back.")
	d.note("It can remain in time travel, backups, query history, staged files, error messages, raw tables, and rejects whose key could not be read or was not yet declared.")
}

// eraseRows records how many rows each load of an append loses, as an undo and an adoption go by those counts.
func (d *draft) eraseRows(ctx context.Context, rows upkeep.Edit) (err error) {
	if err := d.edit(ctx, rows); err != nil {
		return err
	}
	if d.Opts.Layout.Appends && d.entry.Counts.Removed > 0 && target.HasColumn(d.Info, sqltext.LoadIDColumn) {
		d.entry.Erased, err = d.countByLoad(ctx, rows)
	}
	return err
}

func (d *draft) countByLoad(ctx context.Context, rows upkeep.Edit) (map[string]int64, error) {
	counts := map[string]int64{}
	for row, err := range d.Conn.Session.Query(ctx, d.Opts.Upkeep.CountByLoad(rows)) {
		if err != nil {
			return nil, err
		}
		counts[row[0].Text()] = row[1].Int64()
	}
	return counts, nil
}

func (d *draft) eraseRejects(ctx context.Context, rejects upkeep.Edit) error {
	if !d.head.Rejects || d.trial {
		return d.editRejects(ctx, rejects)
	}
	if err := d.CreateRejects(ctx); err != nil {
		return err
	}
	return d.edit(ctx, rejects)
}

func (d *draft) eraseTombstones(ctx context.Context, tombstones upkeep.Edit) error {
	info, err := d.OwnedTombstones(ctx, tombstones.Table)
	switch {
	case err != nil:
		return err
	case info == nil && d.head.Tombstones:
		return fmt.Errorf("%w: %w", driver.ErrNotFound, target.TombstonesLost(tombstones.Table))
	case info == nil:
		return nil
	}
	// One that is out of use may be for another key.
	if _, err := d.Opts.Spec.Dialect.Compare(d.Opts.Layout.Key, info.Columns, typemap.Contract{OtherColumns: true}); err != nil && !d.head.Tombstones {
		return nil
	}
	return d.edit(ctx, tombstones)
}
