package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// RenameColumn first records the new name, which stops loads, and then alters the table. No transaction
// holds both, so after a crash in between it must be called again.
func RenameColumn(from, to string) Change {
	return Change{
		Kind:  merge.KindRedefine,
		draft: func(ctx context.Context, d *draft) error { return d.renameColumn(ctx, from, d.Opts.Rules.Name(to)) },
		commit: func(ctx context.Context, p *participant) error {
			t, to := p.table, p.table.Opts.Rules.Name(to)
			if err := commit.Run(ctx, t.Conn, p); err != nil {
				return err
			}
			return t.Conn.Retry(ctx, func() error {
				if err := t.Describe(ctx); err != nil || target.HasColumn(t.Info, to) {
					return err
				}
				return t.Conn.Exec(ctx, t.Opts.Upkeep.RenameColumn(from, to))
			})
		},
	}
}

func (d *draft) renameColumn(ctx context.Context, from, to string) error {
	if !d.head.Bound() {
		return fmt.Errorf("%w: the table has not been loaded or adopted", driver.ErrNotFound)
	}
	if err := cmp.Or(d.CheckPlace(ctx), d.CheckTargetBound(), d.checkRenamable(from, to)); err != nil {
		return err
	}
	old, table := strings.ToLower(from), d.Name().Table
	d.head.Renamed = withEntry(d.head.Renamed, old, to)
	delete(d.head.Renamed, strings.ToLower(to))
	d.head.Rules = withEntry(d.head.Rules, strings.ToLower(to), d.head.Rules[old])
	d.head = d.head.RenameMask(old, strings.ToLower(to))
	d.head.Members = withEntry(d.head.Members, tabledef.ColumnKey(table, to), d.head.Members[tabledef.ColumnKey(table, from)])
	d.head.Inferred = slices.Clone(d.head.Inferred)
	for i, c := range d.head.Inferred {
		if strings.EqualFold(c.Name, from) {
			d.head.Inferred[i].Name = to
		}
	}
	d.bar()
	d.entry.Altered = []string{fmt.Sprintf("renamed %s to %s", from, to)}
	d.note("Column %s is now %s. Loads that still have the old name are refused, and views and queries need the new one.", from, to)
	return nil
}

// withEntry returns a copy with an entry, or without it if the value is empty.
func withEntry(entries map[string]string, key, value string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, entries)
	if changed[key] = value; value == "" {
		delete(changed, key)
	}
	if len(changed) == 0 {
		return nil
	}
	return changed
}

func (d *draft) checkRenamable(from, to string) error {
	spec, was := d.Opts.Spec, cmp.Or(d.head.Definition, &d.Opts.Shape.Definition)
	roles := slices.Concat(tabledef.Names(was.Key), tabledef.Names(was.Version), spec.Cluster,
		[]string{was.Cursor.Name, was.HardDelete, was.SoftDelete, was.ValidTo, was.IsCurrent, spec.Partition.Column, d.Info.Partition.Column})
	added := slices.DeleteFunc(d.Opts.SQL.TargetSchema().Names(), func(name string) bool { return spec.Schema.Index(name) >= 0 })
	hasRole := slices.ContainsFunc(slices.Concat(roles, added), func(name string) bool { return strings.EqualFold(name, from) || strings.EqualFold(name, to) })
	keepIt := fmt.Sprintf("keep the table's name for it, by the rule Rename(%q, %q)", to, from)
	// The new name must be one that a schema could have.
	_, err := merge.New(merge.Spec{Dialect: spec.Dialect, Target: spec.Target, Mode: merge.Append{}, Schema: typemap.Schema{{Name: to, Type: typemap.Type{Kind: typemap.String}}}})
	switch hasOld, hasNew := target.HasColumn(d.Info, from), target.HasColumn(d.Info, to); {
	case err != nil:
		return err
	case hasOld && hasNew:
		return fmt.Errorf("the table has both %q and %q: copy the values of the one into the other, and drop it", from, to)
	case tabledef.FindChild(d.head.Children, strings.ToLower(from)) >= 0, tabledef.FindChild(d.head.Children, strings.ToLower(to)) >= 0:
		return errors.New("a list has a child table of its name: " + keepIt)
	case !hasOld && (!hasNew || !strings.EqualFold(d.head.Renamed[strings.ToLower(from)], to)):
		return fmt.Errorf("%w: the table has no column %q", driver.ErrNotFound, from)
	case was.Hashed:
		return errors.New("the row hashes cover the columns' names: " + keepIt)
	case hasRole:
		return errors.New("the table's bookkeeping, partitions or clustering go by this column: " + keepIt)
	}
	return nil
}
