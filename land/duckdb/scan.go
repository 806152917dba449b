package duckdb

import (
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/sqlscan"
	"github.com/landfall/landfall/typemap"
)

func toValue(src any, kind typemap.Kind) (typemap.Value, error) {
	switch src := src.(type) {
	case duckdb.Decimal:
		return typemap.DecimalValue(decimal.NewFromBigInt(src.Value, -int32(src.Scale))), nil
	case time.Time:
		return sqlscan.Value(src.UTC(), kind)
	}
	return sqlscan.Value(src, kind)
}
