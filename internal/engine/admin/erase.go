package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Erase removes one key from the target, its child tables, its rejects and its tombstones.
func Erase(key typemap.Row) Change {
	return Change{Kind: merge.KindErase, draft: func(ctx context.Context, d *draft) error {
		e, err := d.newErasure(ctx)
		if err != nil {
			return err
		}
		columns := e.sql.Key()
		switch {
		case len(columns) == 0:
			return errors.New("the table's mode has no key")
		case len(key) != len(columns):
			wrong := &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("%d values for %d columns", len(key), len(columns))}
			return fmt.Errorf("the key is %s: %w", strings.Join(columns.Names(), ", "), wrong)
		}
		stored, err := e.storedKeys(key)
		if err != nil {
			return fmt.Errorf("the key is %s: %w", strings.Join(columns.Names(), ", "), err)
		}
		e.givenKey = key
		e.keys.add(stored...)
		return e.run(ctx)
	}}
}

// erasure is what is to go from one table.
//
// Snowflake says "not found" of a table that it may not show, which must not pass for erased.
// So each table that the ledger has in use must answer.
type erasure struct {
	*draft
	sql      upkeep.Target
	children []target.Child
	// identity is the key, or the row hash. It is empty if rows have neither.
	identity typemap.Schema
	keys     keySet
	// givenKey is set for an erasure by key, and search for one by values.
	givenKey typemap.Row
	search   search
}

func (d *draft) newErasure(ctx context.Context) (_ *erasure, err error) {
	if err := cmp.Or(d.checkDefinition(ctx), d.CheckHashTexts(d.Reading().Texts)); err != nil {
		return nil, err
	}
	e := &erasure{draft: d}
	if e.sql, err = d.sql(); err != nil {
		return nil, err
	}
	e.identity = d.identity(e.sql.Key())
	e.children, err = d.OwnedChildren(ctx)
	return e, err
}

// identity returns some columns that tell stored rows apart, or with none the row hash, if there is one.
func (d *draft) identity(columns typemap.Schema) typemap.Schema {
	if len(columns) == 0 && d.Opts.Layout.Hashed && target.HasColumn(d.Info, sqltext.RowHashColumn) {
		return d.columnsIn(d.Info, []string{sqltext.RowHashColumn})
	}
	return d.columnsIn(d.Info, columns.Names())
}

func (d *draft) columnsIn(info *driver.TableInfo, names []string) (columns typemap.Schema) {
	for _, name := range names {
		columns = append(columns, d.ColumnIn(info, name))
	}
	return columns
}

// storedKeys returns all that a key, as the source has it, may be stored as.
func (e *erasure) storedKeys(given typemap.Row) ([]typemap.Row, error) {
	keys := []typemap.Row{nil}
	for i, c := range e.identity {
		values, err := e.heldAs(c, given[i])
		if err != nil {
			return nil, &typemap.RowError{Column: c.Name, Code: typemap.CodeValue, Err: err}
		}
		var longer []typemap.Row
		for _, key := range keys {
			for _, v := range values {
				longer = append(longer, append(slices.Clone(key), v))
			}
		}
		keys = longer
	}
	return keys, nil
}

// run removes the rows of the keys, and any that the search matches and that have no key.
func (e *erasure) run(ctx context.Context) error {
	memory, err := e.recall(ctx)
	if err != nil {
		return err
	}
	staged, err := e.stageKeys(ctx, e.identity, e.keys.rows())
	if err != nil {
		return err
	}
	all := e.sql.AllRows(e.Name())
	var selections []upkeep.Rows
	if staged != nil {
		selections = append(selections, all.Among(*staged))
		if err := cmp.Or(e.readVersions(ctx, selections[0], e.Info), e.eraseTombstones(ctx, *staged)); err != nil {
			return err
		}
	}
	if e.search.own != nil {
		selections = append(selections, all.Matching(e.search.own).WithNull(e.identity))
	}
	if err := e.eraseRejects(ctx, selections, memory); err != nil {
		return err
	}
	if err := e.removeRows(ctx, e.children, staged, selections); err != nil {
		return err
	}
	if err := e.countLosses(ctx, selections); err != nil {
		return err
	}
	e.trace(memory)
	return cmp.Or(e.remember(ctx, memory), e.namePositions(ctx), e.end(ctx))
}

func (e *erasure) end(ctx context.Context) error {
	e.head.KeyTrend = tabledef.KeyTrend{}
	e.entry.Traced = true
	e.bar()
	if !e.Opts.Layout.Appends {
		e.head.RemovedAt = e.head.Seq
	}
	e.note("Loads leave out the rows that are no newer than the erased ones. To let them land again, %s %q.",
		wayout.UndoErasure, e.Conn.Tag.LoadID)
	e.note("Erase it in the source too. It can remain in time travel, backups, query history, error messages and raw tables.")
	return e.discardStagedFiles(ctx)
}

// countLosses records how many rows each load of an append loses, as an undo and an adoption go by those counts.
func (e *erasure) countLosses(ctx context.Context, selections []upkeep.Rows) error {
	if !e.Opts.Layout.Appends || e.entry.Counts.Removed == 0 || !target.HasColumn(e.Info, sqltext.LoadIDColumn) {
		return nil
	}
	e.entry.Erased = map[string]int64{}
	for _, rows := range selections {
		counts, err := e.countByLoad(ctx, rows.Removal())
		if err != nil {
			return err
		}
		for id, n := range counts {
			e.entry.Erased[id] += n
		}
	}
	return nil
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

// tombstones is a table of them that has the key's columns.
type tombstones struct {
	rows upkeep.Rows
	info *driver.TableInfo
}

// tombstoneTables returns the one in use, and the one that it took the place of.
func (e *erasure) tombstoneTables(ctx context.Context) (tables []tombstones, _ error) {
	if len(e.sql.Key()) == 0 {
		return nil, nil
	}
	for _, name := range slices.Compact([]merge.Name{e.sql.Tombstones(), e.Opts.Layout.Tombstones}) {
		info, err := e.OwnedTombstones(ctx, name)
		inUse := e.head.Tombstones && name == e.sql.Tombstones()
		switch {
		case err != nil:
			return nil, err
		case info == nil && inUse:
			return nil, fmt.Errorf("%w: %w", driver.ErrNotFound, target.TombstonesLost(name))
		case info == nil:
			continue
		}
		_, otherKey := e.Opts.Spec.Dialect.Compare(e.identity, info.Columns, typemap.Contract{OtherColumns: true})
		if inUse || otherKey == nil {
			tables = append(tables, tombstones{e.sql.AllRows(name), info})
		}
	}
	return tables, nil
}

func (e *erasure) eraseTombstones(ctx context.Context, keys upkeep.StagedKeys) error {
	tables, err := e.tombstoneTables(ctx)
	for _, table := range tables {
		rows := table.rows.Among(keys)
		if err := cmp.Or(e.readVersions(ctx, rows, table.info), e.edit(ctx, rows.Removal())); err != nil {
			return err
		}
	}
	return err
}

// keySet is some keys, in the order in which they were found. The zero value is empty.
type keySet struct {
	list   []*erasedKey
	byText map[string]*erasedKey
}

type erasedKey struct {
	values typemap.Row
	newest erased.Version
}

func keyText(key typemap.Row) string { return fmt.Sprintf("%q", sqltext.Each(key, erased.Text)) }

// add passes over a key with a NULL, which matches no row.
func (s *keySet) add(keys ...typemap.Row) {
	if s.byText == nil {
		s.byText = map[string]*erasedKey{}
	}
	for _, key := range keys {
		if len(key) > 0 && !slices.ContainsFunc(key, typemap.Value.IsNull) && s.find(key) == nil {
			s.list = append(s.list, &erasedKey{values: key})
			s.byText[keyText(key)] = s.list[len(s.list)-1]
		}
	}
}

func (s *keySet) find(key typemap.Row) *erasedKey { return s.byText[keyText(key)] }

func (s *keySet) rows() (keys []typemap.Row) {
	for _, key := range s.list {
		keys = append(keys, key.values)
	}
	return keys
}
