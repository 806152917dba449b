package main

import (
	"context"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

// Change is an account after one change. A delete needs only its ID and LSN.
type Change struct {
	ID int64 `land:"account_id"`
	// LSN is the change's place in the source's log: the true order, whatever the stream's.
	LSN     int64  `land:"lsn"`
	Plan    string `land:"plan,size(20)"`
	Deleted bool   `land:"deleted"`
}

// landChanges brings both tables up to the stream's end. Each commits its own offset with
// its rows, so a crash between the two leaves nothing to mend.
func landChanges(ctx context.Context, wh land.Warehouse, name string, stream land.Extract[Change]) (results []land.Result, _ error) {
	key := []string{"account_id"}
	for _, target := range []struct {
		name string
		mode merge.Mode
	}{
		{name, merge.Upsert{Key: key, Version: []string{"lsn"}, HardDelete: "deleted"}},
		{name + "_history", merge.History{Key: key, Version: "lsn", Deleted: "deleted"}},
	} {
		table, err := land.NewTable[Change](wh, target.name, land.Options{
			Mode: target.mode, Pipeline: "cdc",
			Checkpoint: land.Checkpoint{Rows: 500_000, Every: 5 * time.Minute},
		})
		if err != nil {
			return results, err
		}
		res, err := table.Sync(ctx, stream, nil)
		if err != nil {
			return results, err
		}
		results = append(results, res)
	}
	return results, nil
}
