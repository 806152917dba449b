// Package sqlscan reads database/sql rows as values of known types.
package sqlscan

import (
	"database/sql"
	"fmt"
	"math/big"
	"time"

	"cloud.google.com/go/civil"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

// Convert turns what a driver returned into a value, which may be of another kind.
type Convert func(src any, t typemap.Type) (typemap.Value, error)

// Each gives yield the rows until it returns false, counts them, and closes them.
func Each(rows *sql.Rows, types []typemap.Type, convert Convert, yield func(typemap.Row) bool) (count int64, _ error) {
	defer rows.Close() //nolint:errcheck // Err reports what matters.
	cells := NewCells(len(types))
	for rows.Next() {
		if err := cells.Scan(rows); err != nil {
			return count, err
		}
		row := make(typemap.Row, len(types))
		for i, t := range types {
			v, err := convert(cells.Values[i], t)
			if err == nil {
				row[i], err = t.Fit(v)
			}
			if err != nil {
				return count, fmt.Errorf("column %d of the result: %w", i+1, err)
			}
		}
		count++
		if !yield(row) {
			break
		}
	}
	return count, rows.Err()
}

// Cells holds one row as the driver returned it.
type Cells struct {
	Values   []any
	pointers []any
}

// NewCells returns room for a row.
func NewCells(width int) Cells {
	c := Cells{Values: make([]any, width), pointers: make([]any, width)}
	for i := range c.Values {
		c.pointers[i] = &c.Values[i]
	}
	return c
}

// Scan reads the current row.
func (c Cells) Scan(rows *sql.Rows) error { return rows.Scan(c.pointers...) }

// Value does the work of a [Convert] for the standard library's types.
func Value(src any, kind typemap.Kind) (typemap.Value, error) {
	switch src := src.(type) {
	case nil:
		return typemap.Value{}, nil
	case bool:
		return typemap.BoolValue(src), nil
	case int32:
		return typemap.Int64Value(int64(src)), nil
	case int64:
		return typemap.Int64Value(src), nil
	case uint64:
		return typemap.DecimalValue(decimal.NewFromUint64(src)), nil
	case *big.Int:
		return typemap.DecimalValue(decimal.NewFromBigInt(src, 0)), nil
	case float32:
		return typemap.Float64Value(float64(src)), nil
	case float64:
		return typemap.Float64Value(src), nil
	case string:
		return typemap.StringValue(src), nil
	case []byte:
		if kind != typemap.Bytes {
			return typemap.StringValue(string(src)), nil
		}
		return typemap.BytesValue(src), nil
	case time.Time:
		return timeValue(kind, src), nil
	default:
		return typemap.Value{}, fmt.Errorf("cannot read a %T as %s", src, kind)
	}
}

// timeValue takes the clock as the driver shows it, where the type has no zone.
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
