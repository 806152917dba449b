package main

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
)

// shopWith is the made-up shop, after some statements.
func shopWith(t *testing.T, statements string) *sql.DB {
	shop, err := demoShop(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = shop.Close() })
	if _, err := shop.Exec(statements); err != nil {
		t.Fatal(err)
	}
	return shop
}

func command(ctx context.Context, shop *sql.DB, wh land.Warehouse, args string) error {
	opts, err := commandLine(ctx, shop, wh, "")
	var problems strings.Builder
	if opts.Stdout, opts.Stderr = io.Discard, &problems; err == nil && cli.Run(ctx, strings.Fields(args), opts) != cli.ExitOK {
		return errors.New(problems.String())
	}
	return err
}

func TestChangesFollowASeed(t *testing.T) {
	wh := landtest.New(t, duckdb.InMemory)
	before := shopWith(t, `DELETE FROM orders WHERE id > 2`)
	after := shopWith(t, `DELETE FROM orders WHERE id > 3; DELETE FROM countries WHERE code = 'PT';
		UPDATE orders SET amount = 5, updated_at = '2026-04-01 00:00:00Z' WHERE id = 1;
		UPDATE orders SET amount = 6 WHERE id = 2`)
	if err := errors.Join(
		command(t.Context(), before, wh, "run -seed orders"), command(t.Context(), before, wh, "run countries"),
		command(t.Context(), after, wh, "run"), command(t.Context(), after, wh, "status"),
	); err != nil {
		t.Fatal(err)
	}
	type order struct {
		ID     int64
		Amount string
	}
	landtest.WantRows(t, wh, "orders", order{1, "5.00"}, order{2, "6.00"}, order{3, "29.85"})
	type country struct{ Code string }
	landtest.WantRows(t, wh, "countries", country{"NZ"})
}

func TestCrashes(t *testing.T) {
	shop := shopWith(t, `DELETE FROM orders WHERE id > 5`)
	landtest.CrashAndRetry(t, duckdb.InMemory, func(ctx context.Context, wh land.Warehouse) error {
		return command(ctx, shop, wh, "run -id tonight")
	})
}
