package duckdb

import (
	"database/sql"
	"fmt"
	"math/big"
	"time"

	"cloud.google.com/go/civil"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

func scanRow(rows *sql.Rows, types []typemap.Type) (typemap.Row, error) {
	row := make(typemap.Row, len(types))
	cells := make([]any, len(types))
	for i, t := range types {
		cells[i] = cell{t: t, value: &row[i]}
	}
	return row, rows.Scan(cells...)
}

// cell scans what the driver returns into a value of a known type.
type cell struct {
	t     typemap.Type
	value *typemap.Value
}

func (c cell) Scan(src any) (err error) {
	var v typemap.Value
	switch src := src.(type) {
	case nil:
	case bool:
		v = typemap.BoolValue(src)
	case int32:
		v = typemap.Int64Value(int64(src))
	case int64:
		v = typemap.Int64Value(src)
	case *big.Int:
		v = typemap.DecimalValue(decimal.NewFromBigInt(src, 0))
	case duckdb.Decimal:
		v = typemap.DecimalValue(decimal.NewFromBigInt(src.Value, -int32(src.Scale)))
	case float64:
		v = typemap.Float64Value(src)
	case string:
		v = typemap.StringValue(src)
	case []byte:
		v = typemap.BytesValue(src)
	case time.Time:
		v = timeValue(c.t.Kind, src.UTC())
	default:
		return fmt.Errorf("cannot read a %T as %s", src, c.t)
	}
	*c.value, err = c.t.Fit(v)
	return err
}

func timeValue(kind typemap.Kind, t time.Time) typemap.Value {
	switch kind {
	case typemap.Date:
		return typemap.DateValue(civil.DateOf(t))
	case typemap.Time:
		return typemap.TimeValue(civil.TimeOf(t))
	case typemap.DateTime:
		return typemap.DateTimeValue(civil.DateTimeOf(t))
	default:
		return typemap.TimestampValue(t)
	}
}
