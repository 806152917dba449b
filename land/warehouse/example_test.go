package warehouse_test

import (
	"context"
	"fmt"
	"log"

	"github.com/landfall/landfall/land/warehouse"
)

// With no variable set, the warehouse is DuckDB: here, in memory.
func ExampleFromEnv() {
	wh, err := warehouse.FromEnv(context.Background(), ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	defer wh.Close()
	fmt.Println(wh.Dialect())
	// Output: duckdb
}
