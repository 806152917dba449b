// Cdc lands a change stream, whose events come late and twice, in a table of current
// rows and in a history.
//
//	go run .    lands a made-up stream in cdc.duckdb
//
// LANDFALL_WAREHOUSE names another warehouse.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/landfall/landfall/land/warehouse"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	wh, err := warehouse.FromEnv(ctx, "cdc.duckdb")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, wh.Close()) }()
	// Give your own stream new tables: these keep the made-up one's offset.
	results, err := landChanges(ctx, wh, "demo_accounts", demoStream().read)
	for _, res := range results {
		fmt.Printf("%s: %d inserted, %d updated, %d deleted, %d duplicate, %d stale; next offset %d\n",
			res.Table, res.Inserted, res.Updated, res.Deleted, res.Duplicate, res.Stale, res.Watermark.Int())
	}
	return err
}
