// Package warehouse opens the warehouse that the environment names, so that one program
// lands in DuckDB on a laptop and in a cloud in production.
//
// It links all three drivers, or without cgo the two clouds'. A program that needs one,
// or an option that is not here, calls that driver's own Open.
package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/bigquery"
	"github.com/landfall/landfall/land/snowflake"
)

// FromEnv opens the warehouse in LANDFALL_WAREHOUSE, with these variables:
//
//	duckdb     DUCKDB_PATH, and DUCKDB_STORE_ONLY=true for a worker that stages shards
//	bigquery   BIGQUERY_PROJECT, BIGQUERY_DATASET, BIGQUERY_LOCATION, BIGQUERY_STAGING_URL
//	snowflake  SNOWFLAKE_DSN, SNOWFLAKE_STAGE, and SNOWFLAKE_EXEMPT_FROM_POLICIES=true for that option
//
// The default is duckdb, and that of DUCKDB_PATH is duckDBPath, which may be
// ":memory:", or empty for no default. BigQuery uses the application
// default credentials, and without a staging URL the Storage Write API.
// The Snowflake DSN gives the database and schema.
func FromEnv(ctx context.Context, duckDBPath string) (land.Warehouse, error) {
	warehouse, err := open(ctx, duckDBPath)
	if err != nil {
		return nil, fmt.Errorf("warehouse: %w", err)
	}
	return warehouse, nil
}

func open(ctx context.Context, duckDBPath string) (land.Warehouse, error) {
	switch strings.ToLower(os.Getenv("LANDFALL_WAREHOUSE")) {
	case "":
		// Rows meant for a cloud must not go to a file that ends with the container.
		if os.Getenv("BIGQUERY_PROJECT")+os.Getenv("BIGQUERY_DATASET")+os.Getenv("SNOWFLAKE_DSN")+os.Getenv("SNOWFLAKE_STAGE") != "" {
			return nil, errors.New("a cloud's variables are set: set LANDFALL_WAREHOUSE to bigquery, snowflake or duckdb")
		}
		fallthrough
	case "duckdb":
		path := cmp.Or(os.Getenv("DUCKDB_PATH"), duckDBPath)
		if path == "" {
			return nil, errors.New("set DUCKDB_PATH")
		}
		return openDuckDB(ctx, path)
	case "bigquery":
		opts, err := bigQueryOptions()
		if err != nil {
			return nil, err
		}
		return bigquery.Open(ctx, opts)
	case "snowflake":
		if err := require("SNOWFLAKE_DSN", "SNOWFLAKE_STAGE"); err != nil {
			return nil, err
		}
		return snowflake.Open(ctx, snowflake.Options{
			DSN: os.Getenv("SNOWFLAKE_DSN"), Stage: os.Getenv("SNOWFLAKE_STAGE"),
			ExemptFromPolicies: os.Getenv("SNOWFLAKE_EXEMPT_FROM_POLICIES") == "true",
		})
	default:
		return nil, errors.New("LANDFALL_WAREHOUSE must be duckdb, bigquery or snowflake")
	}
}

func bigQueryOptions() (bigquery.Options, error) {
	staging := os.Getenv("BIGQUERY_STAGING_URL")
	return bigquery.Options{
		Project: os.Getenv("BIGQUERY_PROJECT"), Dataset: os.Getenv("BIGQUERY_DATASET"), Location: os.Getenv("BIGQUERY_LOCATION"),
		StagingURL: staging, StorageWrite: staging == "",
	}, require("BIGQUERY_PROJECT", "BIGQUERY_DATASET", "BIGQUERY_LOCATION")
}

func require(names ...string) error {
	if unset := slices.DeleteFunc(names, func(name string) bool { return os.Getenv(name) != "" }); len(unset) > 0 {
		return fmt.Errorf("set %s", strings.Join(unset, " and "))
	}
	return nil
}
