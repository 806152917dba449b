//go:build !cgo

package warehouse

import (
	"context"
	"errors"

	"github.com/landfall/landfall/land"
)

func openDuckDB(context.Context, string) (land.Warehouse, error) {
	return nil, errors.New("DuckDB needs cgo, which this program was built without: set LANDFALL_WAREHOUSE to bigquery or snowflake")
}
