// Package rowset has small helpers for rows as a warehouse holds them.
package rowset

import (
	"iter"
	"time"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/typemap"
)

// Collect reads all the rows, or none.
func Collect(rows iter.Seq2[typemap.Row, error]) (all []typemap.Row, _ error) {
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

// Stored drops the nanoseconds that a value keeps for watermarks, and that no column does.
func Stored(v typemap.Value) typemap.Value {
	switch instant := time.UnixMicro(v.Int64()).UTC(); v.Kind() {
	case typemap.Timestamp:
		return typemap.TimestampValue(instant)
	case typemap.DateTime:
		return typemap.DateTimeValue(civil.DateTimeOf(instant))
	}
	return v
}
