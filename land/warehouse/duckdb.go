//go:build cgo

package warehouse

import (
	"context"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
)

func openDuckDB(ctx context.Context, path string) (land.Warehouse, error) {
	return duckdb.Open(ctx, path, nil)
}
