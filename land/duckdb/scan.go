package duckdb

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/sql/sqlscan"
	"github.com/landfall/landfall/typemap"
)

func toValue(src any, t typemap.Type) (typemap.Value, error) {
	switch src := src.(type) {
	case duckdb.Decimal:
		return typemap.DecimalValue(decimal.NewFromBigInt(src.Value, -int32(src.Scale))), nil
	case time.Time:
		return sqlscan.Value(src.UTC(), t.Kind)
	case []any:
		return listValue(src, t.Elem())
	case map[string]any:
		return structValue(src, t.Fields())
	}
	return sqlscan.Value(src, t.Kind)
}

func listValue(src []any, element typemap.Type) (_ typemap.Value, err error) {
	values := make([]typemap.Value, len(src))
	for i := range src {
		if values[i], err = toValue(src[i], element); err != nil {
			return typemap.Value{}, err
		}
	}
	return typemap.ArrayValue(values...), nil
}

func structValue(src map[string]any, fields typemap.Schema) (_ typemap.Value, err error) {
	names, values := slices.Sorted(maps.Keys(src)), make([]typemap.Value, len(src))
	for i, name := range names {
		at := fields.Index(name)
		if at < 0 {
			return typemap.Value{}, fmt.Errorf("the type has no field %q", name)
		}
		if values[i], err = toValue(src[name], fields[at].Type); err != nil {
			return typemap.Value{}, err
		}
	}
	return typemap.StructValue(names, values...), nil
}
