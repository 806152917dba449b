// Costreport shows what loads cost, and which need a look.
//
//	costreport -db shop.duckdb -out report.html
//	costreport -demo -out report.html
//
// It reads the audit tables that land.Options.Audit keeps. The name of -out chooses
// HTML, JSON or text; without it, text goes to standard output. For BigQuery or
// Snowflake, open that warehouse in read, and name the schema of its audit tables.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/audit/report"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
)

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "costreport:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout io.Writer) (err error) {
	opts := report.Options{Prices: audit.ListPrices()}
	flags := flag.NewFlagSet("costreport", flag.ContinueOnError)
	db := flags.String("db", "", "read the audit tables of this DuckDB `file`")
	demo := flags.Bool("demo", false, "use generated data")
	out := flags.String("out", "", "write to this `file`: .html, .json, or any other for text")
	days := flags.Int("days", 30, "how many days back to read")
	flags.StringVar(&opts.Prices.Currency, "currency", opts.Prices.Currency, "the currency of the prices")
	flags.Float64Var(&opts.Prices.PerTiB, "per-tib", opts.Prices.PerTiB, "BigQuery's `price` on demand")
	flags.Float64Var(&opts.Prices.PerSlotHour, "per-slot-hour", opts.Prices.PerSlotHour, "BigQuery's `price` for slots")
	flags.Float64Var(&opts.Prices.PerCredit, "per-credit", 0, "Snowflake's `price`")
	if err := flags.Parse(args); err != nil {
		return err
	}

	var loads []audit.Load
	switch now := time.Now(); {
	case *demo == (*db != "") || flags.NArg() > 0 || *days < 1:
		return errors.New("give -db FILE or -demo, and at least one day")
	case *demo:
		loads, opts.Notice = demoLoads(now), "Demo: this report is made from generated data. No load ran."
	case sameFile(*db, *out):
		return errors.New("-out would overwrite the database")
	default:
		if loads, err = read(ctx, *db, now.AddDate(0, 0, -*days)); err != nil {
			return err
		}
	}
	return write(report.New(loads, &opts), *out, stdout)
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// read gathers the audit tables of every schema.
func read(ctx context.Context, path string, since time.Time) (loads []audit.Load, err error) {
	if _, err := os.Stat(path); err != nil { // Open would create it
		return nil, err
	}
	wh, err := duckdb.Open(ctx, path, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, wh.Close()) }()

	var schemas string // a name of ours never holds a dot
	const find = "SELECT coalesce(string_agg(table_schema, '.'), '') FROM information_schema.tables WHERE table_name = ?"
	if err := wh.DB().QueryRowContext(ctx, find, audit.RunsTable).Scan(&schemas); err != nil {
		return nil, err
	}
	if schemas == "" {
		return nil, fmt.Errorf("%s has no audit tables: load into it with land.Options.Audit set", path)
	}
	for schema := range strings.SplitSeq(schemas, ".") {
		found, err := land.ReadAudit(ctx, wh, &land.AuditOptions{Schema: schema, Since: since})
		if err != nil {
			return nil, err
		}
		loads = append(loads, found...)
	}
	return loads, nil
}

func write(r report.Report, path string, stdout io.Writer) (err error) {
	if path == "" {
		return r.WriteText(stdout)
	}
	var content bytes.Buffer
	switch strings.ToLower(filepath.Ext(path)) {
	case ".html", ".htm":
		err = r.WriteHTML(&content)
	case ".json":
		err = json.NewEncoder(&content).Encode(r)
	default:
		err = r.WriteText(&content)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}
