package admin

import (
	"context"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/typemap"
)

// expireDeletes removes old tombstones, and records their newest version, so that a load can refuse a row that one may have stopped.
// That takes a version which orders the rows of all keys: a time, or the cursor. Another may count each key's changes from 1.
func (d *draft) expireDeletes(ctx context.Context, sql upkeep.Target, before time.Time) error {
	if !d.head.Tombstones || d.Opts.Layout.KeepsVersions { // a history's intervals end at them
		return nil
	}
	tombstones, definition := sql.TombstonesBefore(before), d.recorded()
	if err := d.editExisting(ctx, tombstones); err != nil || d.Removed[tombstones.Table.String()] == 0 || len(definition.Version) == 0 {
		return err
	}
	name := definition.Version[0].Name
	version := d.ColumnIn(d.Info, name)
	isTime := slices.Contains([]typemap.Kind{typemap.Date, typemap.DateTime, typemap.Timestamp}, version.Type.Kind)
	if !isTime && (name != definition.Cursor.Name || version.Type.Kind == typemap.String) {
		d.note("Nothing shows whether a row is older than the deletes that go, so one that comes late can undo its delete.")
		return nil
	}
	newest, err := d.Conn.Value(ctx, sql.HighestAmong(version, tombstones))
	if err != nil || newest.IsNull() {
		return call.UnlessNotFound(err)
	}
	if earlier := d.head.ExpiredDeletes.In(version); earlier.IsNull() || summary.Compare(newest, earlier) > 0 {
		d.head.ExpiredDeletes = ledger.ExpiredDeletes{Column: name, Newest: newest.String()}
	}
	return nil
}
