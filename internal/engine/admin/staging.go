package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// files is what a change has to remove from the store when it ends.
type files struct {
	// own were written for its staging tables, in any try.
	own []*stage.Manifest
	// started counts those tables, of which each needs a new name.
	started int
	// barred are those of other loads, which can never commit once the change has.
	barred []string
}

// remove has its own time, so that a cancelled erasure leaves no key behind.
func (f *files) remove(ctx context.Context, conn *call.Conn, committed bool) error {
	ctx, cancel := call.Detached(ctx)
	defer cancel()
	return conn.Retry(ctx, func() (err error) {
		for _, manifest := range f.own {
			err = errors.Join(err, manifest.Remove(ctx, conn.Session.Store()))
		}
		if committed && len(f.barred) > 0 {
			err = errors.Join(err, conn.Session.Store().Delete(ctx, f.barred))
		}
		return err
	})
}

// stageRows puts some rows in a staging table, as a statement could not hold them all. There must be at least one.
func (d *draft) stageRows(ctx context.Context, schema typemap.Schema, rows []typemap.Row) (merge.Name, error) {
	if err := d.CheckRestricted(); err != nil {
		return merge.Name{}, err
	}
	tag := d.Conn.Tag
	d.files.started++
	attempt := tag.Attempt + "_e" + strconv.Itoa(d.files.started)
	writer, err := stage.NewWriter(ctx, d.Conn.Session.Store(), stage.Options{
		Table: d.Opts.Layout.Traces.String(), LoadID: tag.LoadID, Attempt: attempt, Now: d.Conn.Started, Schema: schema,
	})
	if err != nil {
		return merge.Name{}, err
	}
	manifest, err := writeAll(writer, rows)
	if err != nil {
		ctx, cancel := call.Detached(ctx)
		defer cancel()
		return merge.Name{}, errors.Join(err, writer.Abort(ctx))
	}
	d.files.own = append(d.files.own, manifest)
	loaded, err := d.Conn.Session.Load(ctx, driver.Staging{
		Name: d.Opts.SQL.StagingName(attempt), Schema: schema, Manifest: manifest, EncryptionKey: d.Opts.Spec.Table.EncryptionKey,
	})
	if err == nil && loaded.Rows != manifest.Rows {
		err = fmt.Errorf("%w: %d rows were written, and the staging table has %d", stage.ErrCorrupt, manifest.Rows, loaded.Rows)
	}
	return loaded.Name, err
}

func writeAll(writer *stage.Writer, rows []typemap.Row) (*stage.Manifest, error) {
	for _, row := range rows {
		if err := writer.Write(row); err != nil {
			return nil, err
		}
	}
	return writer.FinishParts()
}

// stageKeys returns nil if there are none.
func (d *draft) stageKeys(ctx context.Context, columns typemap.Schema, keys []typemap.Row) (*upkeep.StagedKeys, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	name, err := d.stageRows(ctx, columns, keys)
	if err != nil {
		return nil, err
	}
	staged := &upkeep.StagedKeys{Name: name, Columns: columns}
	if kind := columns[0].Type.Kind; kind == typemap.Int64 || kind == typemap.String {
		var bound summary.Bound
		for _, key := range keys {
			bound.Add(key[0])
		}
		staged.Range = bound
	}
	return staged, nil
}

// stageSelected is stageKeys for the values that some stored rows have in some columns.
func (d *draft) stageSelected(ctx context.Context, columns typemap.Schema, selections ...upkeep.Rows) (*upkeep.StagedKeys, error) {
	var keys keySet
	for _, rows := range selections {
		found, err := d.Conn.Query(ctx, rows.Select(columns))
		if err != nil {
			return nil, err
		}
		keys.add(found...)
	}
	return d.stageKeys(ctx, columns, keys.rows())
}

// removeRows removes some selections of the target's rows, and their children. The first is of the keys, unless those are nil.
func (d *draft) removeRows(ctx context.Context, children []target.Child, keys *upkeep.StagedKeys, selections []upkeep.Rows) error {
	for _, child := range children {
		parents := keys
		if keys == nil || !child.Carries(keys.Columns) { // it goes by a row's ID, or by an earlier key
			if child.NoParents {
				continue
			}
			var err error
			if parents, err = d.stageSelected(ctx, d.columnsIn(d.Info, child.Keys()), selections...); err != nil {
				return err
			}
		}
		if parents == nil {
			continue
		}
		if err := d.edit(ctx, child.AllRows().Among(*parents).Removal()); err != nil {
			return err
		}
	}
	for _, rows := range selections {
		if err := d.edit(ctx, rows.Removal()); err != nil {
			return err
		}
	}
	return nil
}

// discardStagedFiles lists the files of the loads that have begun, which may hold erased rows, and the keys that
// a killed erasure has left. The change must bar those loads.
func (d *draft) discardStagedFiles(ctx context.Context) error {
	tables, err := d.StagedTables(ctx)
	if err != nil {
		return err
	}
	// A folder has its table's name as that load spelled it, so a prefix would miss some.
	objects, err := d.Conn.Session.Store().List(ctx, "")
	if err != nil {
		return err
	}
	folders := sqltext.Each(tables, func(table merge.Name) string { return topFolder((&stage.Manifest{Table: table.String()}).Folder()) })
	d.files.barred = nil
	for _, object := range objects {
		isOfTable := slices.ContainsFunc(folders, func(folder string) bool { return d.SamePlace(folder, topFolder(object.Name)) })
		if isOfTable && !strings.Contains(object.Name, d.Conn.Tag.Attempt) && !intake.IsCommittedMark(object.Name) {
			d.files.barred = append(d.files.barred, object.Name)
		}
	}
	d.Files = len(d.files.barred)
	return nil
}

func topFolder(name string) string {
	folder, _, _ := strings.Cut(name, "/")
	return folder
}
