package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// The values stand in statements, several times over, and a warehouse takes about 1 MB of one.
const maxErasedValues, maxErasedBytes = 5000, 200_000

// Erasure is land.Erasure.
type Erasure struct {
	Columns        []string
	Values         []typemap.Value
	KeepTombstones bool
}

// EraseValues removes the rows that have one of some values, with all other rows of their keys.
func EraseValues(e Erasure) Change {
	return Change{Kind: merge.KindErase, check: e.checkColumns, draft: func(ctx context.Context, d *draft) error {
		if err := cmp.Or(d.CheckTargetBound(), d.checkDefinition(ctx)); err != nil {
			return err
		}
		if shape := d.Opts.Shape; e.KeepTombstones && (shape.Mode != "upsert" || shape.Version == nil) {
			return errors.New("only an upsert with a version can keep tombstones")
		}
		match, err := d.matchOf(e)
		if err != nil {
			return err
		}
		err = d.editChildren(ctx, func(child target.Child) upkeep.Edit { return child.RowsOfMatch(match) })
		if err == nil {
			err = d.eraseMatchingRejects(ctx, match, e.Values)
		}
		if err == nil {
			err = d.replaceTombstones(ctx, match, e.KeepTombstones)
		}
		if err == nil { // last, as the other statements find their rows by these
			err = d.eraseRows(ctx, d.Opts.Upkeep.RowsOfMatch(match))
		}
		d.endErasure()
		return err
	}}
}

// checkColumns refuses a misspelt one, which would leave a person's rows behind.
func (e Erasure) checkColumns(tables []*target.Table) error {
	for _, name := range e.Columns {
		if !slices.ContainsFunc(tables, func(t *target.Table) bool { return t.Info == nil || target.HasColumn(t.Info, t.Opts.Rules.Name(name)) }) {
			return fmt.Errorf("no table has the column %q", name)
		}
	}
	return nil
}

// matchOf returns the values as each of the columns would hold them.
func (d *draft) matchOf(e Erasure) (match upkeep.ValueMatch, _ error) {
	count, size := 0, 0
	for _, name := range e.Columns {
		column, has := d.storedColumn(d.Opts.Rules.Name(name))
		if !has {
			continue
		}
		if kind := column.Type.Kind; kind == 0 || kind == typemap.JSON || kind.Nested() {
			return nil, fmt.Errorf("column %q is of a type that cannot be compared: erase by another", column.Name)
		}
		held := upkeep.ColumnValues{Column: column}
		for n, given := range e.Values {
			values, err := d.heldAs(column, given)
			if err != nil {
				return nil, fmt.Errorf("value %d for column %q: %w", n+1, column.Name, err)
			}
			if held.Values, count, size = append(held.Values, values...), count+1, size+len(fmt.Sprint(values)); count > maxErasedValues || size > maxErasedBytes {
				return nil, fmt.Errorf("one erasure takes %d values or %d bytes of them, over all its columns", maxErasedValues, maxErasedBytes)
			}
		}
		if was := d.head.Superseded[strings.ToLower(column.Name)]; was != "" && was != "none" {
			d.note("Column %s once had another rule: %s. Any rows that are still stored under that are not found.", column.Name, was)
		}
		match = append(match, held)
	}
	if match == nil || len(e.Values) == 0 {
		return nil, fmt.Errorf("an erasure needs a value, and the table must have one of the columns %q", e.Columns)
	}
	return match, nil
}

// storedColumn also finds one that the options do not declare.
func (d *draft) storedColumn(name string) (typemap.Column, bool) {
	if i := d.Opts.Spec.Schema.Index(name); i >= 0 {
		return d.Opts.Spec.Schema[i], target.HasColumn(d.Info, name)
	}
	for _, c := range cmp.Or(d.Info, new(driver.TableInfo)).Columns {
		if strings.EqualFold(c.Name, name) {
			return typemap.Column{Name: c.Name, Type: c.Type}, true
		}
	}
	return typemap.Column{}, false
}

// heldAs returns what a source's value has landed as: by the column's rules, and as it is if it once had none.
func (d *draft) heldAs(c typemap.Column, given typemap.Value) ([]typemap.Value, error) {
	if given.IsNull() {
		return nil, errors.New("it is NULL")
	}
	plain, err := c.Type.Fit(given)
	if !d.Opts.Rules.Converts(c.Name) || d.Opts.Rules.Out.Index(c.Name) < 0 {
		if err == nil && d.Opts.Infers && given.Kind() == typemap.String { // 007 is not the 7 of an inferred column
			err = infer.OfCell(given.Text()).Check(c.Type, given.Text())
		}
		return []typemap.Value{rowset.Stored(plain)}, err
	}
	ruled, ruleErr := d.Opts.Rules.Value(c.Name, given)
	values := []typemap.Value{rowset.Stored(ruled)}
	if err == nil && d.head.Superseded[strings.ToLower(c.Name)] == "none" {
		values = append(values, rowset.Stored(plain))
	}
	return values, ruleErr
}

func (d *draft) replaceTombstones(ctx context.Context, match upkeep.ValueMatch, keep bool) error {
	if d.Opts.Shape.Version == nil && !d.head.Tombstones {
		return nil
	}
	sql, err := d.sql()
	if err != nil {
		return err
	}
	ofRows, ofKeys := sql.TombstonesOfMatch(match)
	if d.head.Tombstones {
		err = d.eraseTombstones(ctx, ofRows)
	}
	if err == nil && d.head.Tombstones && !keep && ofKeys != nil {
		err = d.eraseTombstones(ctx, *ofKeys)
	}
	if err != nil || !keep {
		return err
	}
	if !d.head.Tombstones && !d.trial {
		if d.head, err = d.StartTombstones(ctx, d.head); err != nil {
			return err
		}
	}
	if sql, err = d.sql(); err != nil {
		return err
	}
	d.note("Each erased key keeps a tombstone, which holds the key and its version. Only a newer version brings it back.")
	return d.edit(ctx, sql.BuryMatch(match, d.Conn.Clock.Now()))
}

// eraseMatchingRejects reads all the rejects, for those of an erased key, and those that have one of the values.
func (d *draft) eraseMatchingRejects(ctx context.Context, match upkeep.ValueMatch, given []typemap.Value) error {
	if !d.head.Rejects {
		return nil
	}
	sql, err := d.sql()
	if err == nil && !d.trial {
		err = d.CreateRejects(ctx)
	}
	if err != nil {
		return err
	}
	keys, err := d.keysOf(ctx, sql, match)
	if err != nil {
		return err
	}
	var found []typemap.Row
	finder, at := newRejectFinder(match, given, d.Opts.Rules.Set), sql.Rejects().Schema.Index
	for row, err := range d.Conn.Session.Query(ctx, sql.SelectRejects("")) {
		if err != nil && d.trial {
			return call.UnlessNotFound(err)
		} else if err != nil {
			return err
		}
		if keys[row[at("row_key")].Text()] || finder.inRow(row[at("source_row")].Text()) || finder.inMessage(row[at("column_name")].Text(), row[at("message")].Text()) {
			found = append(found, typemap.Row{row[at("rejected_at")], row[at("load_id")], row[at("position")]})
		}
	}
	return d.edit(ctx, sql.RejectsAt(found)...)
}

// keysOf spells the keys of the matching rows as rejects do, and the values if they are keys themselves.
func (d *draft) keysOf(ctx context.Context, sql upkeep.Target, match upkeep.ValueMatch) (map[string]bool, error) {
	keys, key := map[string]bool{}, d.Opts.Layout.Key
	if len(key) == 0 {
		return keys, nil
	}
	rows, err := d.Conn.Query(ctx, sql.KeysOfMatch(match))
	for _, column := range match {
		for _, v := range column.Values {
			if len(key) == 1 && key.Index(column.Name) == 0 {
				rows = append(rows, typemap.Row{v})
			}
		}
	}
	for _, row := range rows {
		keys[sql.SpellKey(row)] = true
	}
	return keys, err
}
