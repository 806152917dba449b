// Sqlonly prints the SQL of a guarded upsert, for someone who has a client of their own.
//
//	go run .                     for DuckDB
//	go run . -dialect bigquery   or snowflake
//
// The statements keep each key's newest version and remember deletes, so running them twice
// is harmless. Run one batch at a time: only package land has the ledger that guards against overlaps.
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func main() {
	dialect := flag.String("dialect", "duckdb", "duckdb, bigquery or snowflake")
	flag.Parse()
	setUp, apply, err := statements(typemap.Dialect(*dialect))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("-- Once:\n\n%s", script(setUp))
	fmt.Printf("-- For each batch, empty the staging table and fill it, numbering the rows in _lf_row. Then:\n\nBEGIN;\n\n%sCOMMIT;\n", script(apply))
}

func statements(dialect typemap.Dialect) (setUp, apply []merge.Statement, _ error) {
	schema, err := typemap.ParseSchema("order_id:int64,amount:decimal(12,2),updated_at:timestamp,deleted:bool")
	if err != nil {
		return nil, nil, err
	}
	orders, err := merge.New(merge.Spec{
		Dialect: dialect, Target: merge.Name{Schema: "core", Table: "orders"}, Schema: schema,
		Mode: merge.Upsert{Key: []string{"order_id"}, Version: []string{"updated_at"}, HardDelete: "deleted"},
	})
	if err != nil {
		return nil, nil, err
	}
	staging := merge.Name{Schema: "core", Table: "orders_staging"}
	apply, err = orders.Apply(merge.Batch{Staging: staging})
	return append(slices.Concat(orders.Create(), orders.CreateTombstones()), orders.CreateStaging(staging)), apply, err
}

func script(statements []merge.Statement) (text string) {
	for _, statement := range statements {
		text += statement.SQL + ";\n\n"
	}
	return text
}
