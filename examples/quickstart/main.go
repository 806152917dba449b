// Quickstart lands a few orders in an in-memory DuckDB, replays the load, sends
// a late old row, and shows the table and the MERGE.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"cloud.google.com/go/civil"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
)

// Order is a row of the target. Its tags are the schema.
type Order struct {
	ID        int64           `land:"order_id"`
	Status    string          `land:"status,size(20)"`
	Amount    decimal.Decimal `land:"amount,decimal(12,2)"`
	OrderDate civil.Date      `land:"order_date"`
	UpdatedAt time.Time       `land:"updated_at"`
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	wh, err := duckdb.Open(ctx, "", nil) // a path instead of "" keeps the data
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, wh.Close()) }()

	orders, err := land.NewTable[Order](wh, "core.orders", land.Options{
		Mode:      merge.Upsert{Key: []string{"order_id"}, Version: []string{"updated_at"}},
		Partition: merge.ByDay("order_date"),
	})
	if err != nil {
		return err
	}

	monday := []Order{order(1, "draft", "19.99", 9), order(1, "paid", "19.99", 11), order(2, "draft", "250.00", 10)}
	tuesday := []Order{order(1, "pending", "19.99", 10), order(2, "paid", "245.50", 12), order(3, "draft", "7.25", 13)}
	for _, load := range []struct {
		story, id string
		rows      []Order
	}{
		{"Land three rows, two of them for order 1.", "monday", monday},
		{"Send that load again: it commits only once.", "monday", monday},
		{"Send an update, a new order, and a late old row for order 1.", "tuesday", tuesday},
	} {
		res, err := orders.Load(ctx, land.Rows(load.rows...), &land.LoadOptions{LoadID: load.id})
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n  load %s %s: read %d, inserted %d, updated %d, duplicate %d, stale %d\n\n",
			load.story, res.LoadID, res.Outcome, res.Read, res.Inserted, res.Updated, res.Duplicate, res.Stale)
	}
	if err := printOrders(ctx, out, wh.DB()); err != nil {
		return err
	}

	plan, err := orders.Plan(land.Rows(tuesday...), nil)
	for _, statement := range plan.Statements {
		if statement.Step == merge.StepApply {
			fmt.Fprintf(out, "\nThe MERGE of the last load:\n\n%s\n", statement.SQL)
		}
	}
	return err
}

func order(id int64, status, amount string, hour int) Order {
	return Order{
		ID: id, Status: status, Amount: decimal.RequireFromString(amount),
		OrderDate: civil.Date{Year: 2026, Month: time.March, Day: 2},
		UpdatedAt: time.Date(2026, time.March, 2, hour, 0, 0, 0, time.UTC),
	}
}

func printOrders(ctx context.Context, out io.Writer, db *sql.DB) error {
	rows, err := db.QueryContext(ctx, `SELECT order_id, status, amount::VARCHAR, updated_at::VARCHAR FROM core.orders ORDER BY 1`)
	if err != nil {
		return err
	}
	const layout = "%-8s  %-7s  %7s  %s\n"
	fmt.Fprintf(out, layout, "order_id", "status", "amount", "updated_at")
	for rows.Next() {
		var id, status, amount, updated string
		if err := rows.Scan(&id, &status, &amount, &updated); err != nil {
			return errors.Join(err, rows.Close())
		}
		fmt.Fprintf(out, layout, id, status, amount, updated)
	}
	return rows.Err()
}
