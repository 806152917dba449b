package admin

import (
	"context"
	"errors"
	"time"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/audittable"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
)

// Retention converts from land.Retention.
type Retention struct {
	Ledger, Tombstones, Rejects, Audit, Staging time.Duration
}

// GC removes what is older than its retention.
func GC(keep Retention) Change {
	return Change{Kind: merge.KindGC, draft: func(ctx context.Context, d *draft) error {
		if min(keep.Ledger, keep.Tombstones, keep.Rejects, keep.Audit, keep.Staging) < 0 || 0 < keep.Ledger && keep.Ledger < 24*time.Hour {
			return errors.New("a retention cannot be negative, and the ledger's is at least a day")
		}
		sql, err := d.sql()
		if err == nil {
			err = d.checkDefinition(ctx)
		}
		if err == nil && (keep.Ledger > 0 || keep.Tombstones > 0) {
			err = d.keepErasures(ctx)
		}
		if err == nil && keep.Ledger > 0 && d.Ledger.Exists {
			err = d.expireEntries(ctx, d.Conn.Started.Add(-keep.Ledger))
		}
		if err == nil && keep.Audit > 0 {
			err = d.expireAudit(ctx, d.Conn.Started.Add(-keep.Audit))
		}
		if err == nil && keep.Tombstones > 0 {
			err = d.expireDeletes(ctx, sql, d.Conn.Started.Add(-keep.Tombstones))
		}
		if err == nil && keep.Rejects > 0 {
			err = d.editRejects(ctx, sql.Rejects().Before(d.Conn.Started.Add(-keep.Rejects), upkeep.Match{}))
		}
		if err != nil || keep.Staging == 0 {
			return err
		}
		return d.removeOrphans(ctx, d.Conn.Started.Add(-keep.Staging))
	}}
}

// expireEntries frees no seed's ID, as a program may call Seed at every start. It keeps corrections too, so that their rejects stay closed.
func (d *draft) expireEntries(ctx context.Context, before time.Time) error {
	entries, err := d.Ledger.Select(ctx, d.Ledger.SQL.From(0))
	if err != nil {
		return err
	}
	last := ledger.LastBefore(before, entries)
	if d.Opts.Layout.Appends {
		last = ledger.BetweenLoads(last, entries)
	}
	return d.edit(ctx, upkeep.Removal(d.Ledger.Name, d.Ledger.SQL.EntriesUpTo(last, d.head.SeedIDs(), ledger.CorrectionPrefix)))
}

func (d *draft) expireAudit(ctx context.Context, before time.Time) error {
	tables := audittable.In(d.Opts.Spec.Dialect, d.Ledger.Name.Catalog, d.Ledger.Name.Schema)
	own := upkeep.Match{Column: "table_name", Text: d.Conn.Tag.Table}
	return d.editExisting(ctx, tables.Runs.Before(before, own), tables.Statements.Before(before, own))
}

// removeOrphans needs no transaction: a load whose files have gone fails, and changes nothing.
func (d *draft) removeOrphans(ctx context.Context, before time.Time) error {
	store := d.Conn.Session.Store()
	tables, err := d.StagedTables(ctx)
	if err != nil {
		return err
	}
	for _, table := range append(tables, d.Opts.Layout.Traces) {
		names, err := stage.Expired(ctx, store, table.String(), before)
		if d.Files += len(names); err == nil && len(names) > 0 && !d.trial {
			err = store.Delete(ctx, names)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
