package main

import (
	"context"
	"flag"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/bigquery"
	"github.com/landfall/landfall/land/duckdb"
)

// destination is the only part of this program that knows of warehouses. In your
// copy, keep the one that you use.
type destination struct {
	duckDB            string
	bigQuery          string
	location, staging string
}

func (d *destination) register(flags *flag.FlagSet) {
	flags.StringVar(&d.duckDB, "db", "", "land in this DuckDB `file`")
	flags.StringVar(&d.bigQuery, "bigquery", "", "land in this BigQuery `project.dataset`, with the default credentials")
	flags.StringVar(&d.location, "location", "", "the BigQuery dataset's `location`")
	flags.StringVar(&d.staging, "staging", "", "`where` files are staged: gs://bucket/prefix (default: the Storage Write API)")
}

func (d *destination) chosen() bool { return (d.duckDB == "") != (d.bigQuery == "") }

func (d *destination) open(ctx context.Context) (land.Warehouse, error) {
	if d.bigQuery != "" {
		return bigquery.Open(ctx, d.bigQueryOptions())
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
