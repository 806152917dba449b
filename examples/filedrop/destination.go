package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/bigquery"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/snowflake"
)

// destination is the only part of this program that knows of warehouses. In your
// copy, keep the one that you use.
type destination struct {
	duckDB            string
	bigQuery          string
	snowflake         string
	location, staging string
}

func (d *destination) register(flags *flag.FlagSet) {
	flags.StringVar(&d.duckDB, "db", "", "land in this DuckDB `file`")
	flags.StringVar(&d.bigQuery, "bigquery", "", "land in this BigQuery `project.dataset`, with the default credentials")
	flags.StringVar(&d.location, "location", "", "the BigQuery dataset's `location`")
	flags.StringVar(&d.staging, "staging", "", "`where` files are staged: gs://bucket/prefix (default: the Storage Write API)")
	flags.StringVar(&d.snowflake, "snowflake", "", "land in the Snowflake account of $SNOWFLAKE_DSN, through this internal `stage`")
}

func (d *destination) chosen() bool {
	return len(slices.DeleteFunc([]string{d.duckDB, d.bigQuery, d.snowflake}, func(s string) bool { return s == "" })) == 1
}

func (d *destination) open(ctx context.Context) (land.Warehouse, error) {
	switch {
	case d.bigQuery != "":
		return bigquery.Open(ctx, d.bigQueryOptions())
	case d.snowflake != "":
		// A DSN holds a secret, and anyone on the machine can read a command line.
		dsn := os.Getenv("SNOWFLAKE_DSN")
		if dsn == "" {
			return nil, errors.New("-snowflake needs a connection string in SNOWFLAKE_DSN")
		}
		return snowflake.Open(ctx, snowflake.Options{DSN: dsn, Stage: d.snowflake})
	}
	return duckdb.Open(ctx, d.duckDB, nil)
}

func (d *destination) bigQueryOptions() bigquery.Options {
	opts := bigquery.Options{Project: d.bigQuery, Location: d.location, StagingURL: d.staging, StorageWrite: d.staging == ""}
	// A project's ID can hold a dot, and a dataset's cannot.
	if dot := strings.LastIndex(d.bigQuery, "."); dot >= 0 {
		opts.Project, opts.Dataset = d.bigQuery[:dot], d.bigQuery[dot+1:]
	}
	return opts
}
