package duckdb_test

import (
	"context"
	"fmt"
	"log"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
)

// Land rows, and query them with database/sql.
func Example() {
	ctx := context.Background()
	wh, err := duckdb.InMemory(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer wh.Close()

	type Visit struct{ Seconds int64 }
	visits, err := land.NewTable[Visit](wh, "visits", land.Options{Mode: merge.Append{}})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := visits.Load(ctx, land.Rows(Visit{40}, Visit{2}), nil); err != nil {
		log.Fatal(err)
	}
	var total int64
	err = wh.DB().QueryRowContext(ctx, "SELECT sum(seconds)::BIGINT FROM visits").Scan(&total)
	fmt.Println(total, err)
	// Output: 42 <nil>
}
