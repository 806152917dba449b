package admin

import (
	"context"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/ledger/ledgersql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
)

// adoptUnknownLoads is for rows with no identity whose ledger was lost. It closes their load IDs, and stops syncs. It takes
// the position from before the adoption, which has moved if the rows were of loads that had been given up.
func (d *draft) adoptUnknownLoads(ctx context.Context, before ledger.Position) error {
	if d.Opts.Layout.Idempotent {
		return nil
	}
	unknown, err := d.HasUnknownLoads(ctx)
	if !unknown || err != nil {
		return err
	}
	if maps.Equal(before, d.head.Position()) {
		d.doubtSyncs()
	}
	return d.rebuildEntries(ctx)
}

func (d *draft) doubtSyncs() {
	d.head.PositionUnknown = true
	d.note("The ledger does not show how far the table's rows reach, and they have no identity. Before a sync, set the watermark or marks.")
}

// rebuildEntries gives an entry to each load ID that the rows have and the ledger lacks. A seed and a correction
// need more than the rows show, and look for those rows themselves.
func (d *draft) rebuildEntries(ctx context.Context) error {
	if !target.HasColumn(d.Info, sqltext.LoadIDColumn) {
		return nil
	}
	held, err := d.countByLoad(ctx, d.Opts.Upkeep.All(d.Name()))
	if err != nil {
		return err
	}
	known, err := d.Ledger.Select(ctx, d.Ledger.SQL.From(d.head.Floor))
	if err != nil {
		return err
	}
	for _, e := range known {
		delete(held, e.LoadID)
	}
	maps.DeleteFunc(held, func(id string, _ int64) bool { return id == "" || feedid.IsSeed(id) || ledger.IsCorrection(id) })

	ids := slices.Sorted(maps.Keys(held))
	var entries []ledgersql.Entry
	for _, id := range ids {
		// As a backfill, it says nothing of whether the pipeline runs.
		e := ledger.Entry{Detail: ledger.Detail{Rebuilt: true, Backfill: true}, Entry: merge.Entry{
			Seq: d.head.Seq, Kind: merge.KindLoad, LoadID: id, Attempt: "rebuilt", Committed: d.Conn.Started,
			Counts: merge.Counts{Read: held[id], Inserted: held[id]},
		}}
		entries = append(entries, e.Encode())
		d.head.Seq++
	}
	const entriesInAStatement = 500
	for some := range slices.Chunk(entries, entriesInAStatement) {
		d.changes = append(d.changes, merge.Statement{Step: merge.StepApply, SQL: d.Ledger.SQL.Insert(some...), Affects: int64(len(some))})
	}
	if len(ids) > 0 {
		d.bar()
		d.note("The ledger lacked the loads %s, whose rows the table holds. They count as committed: to send one again, undo it first.", listLoads(ids))
	}
	return nil
}
