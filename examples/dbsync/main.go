// Dbsync copies several tables of a SQL database, in parallel, and gives operators their commands.
//
//	go run .                  syncs a made-up shop into dbsync.duckdb
//	go run . status           shows each table's last load
//	go run . help             lists the other commands
//
// SOURCE_DSN names a PostgreSQL database, and LANDFALL_WAREHOUSE another warehouse.
package main

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/land/warehouse"
)

func main() {
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"run"}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code, err := run(ctx, args)
	if stop(); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func run(ctx context.Context, args []string) (code int, err error) {
	shop, err := openShop(ctx)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, shop.Close()) }()
	wh, err := warehouse.FromEnv(ctx, "dbsync.duckdb")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, wh.Close()) }()

	opts, err := commandLine(ctx, shop, wh)
	if err != nil {
		return 0, err
	}
	return cli.Run(ctx, args, opts), nil
}

func openShop(ctx context.Context) (*sql.DB, error) {
	if dsn := os.Getenv("SOURCE_DSN"); dsn != "" {
		return sql.Open("pgx", dsn)
	}
	log.Print("SOURCE_DSN is not set, so the shop is made up")
	return demoShop(ctx)
}
