package snowflake

import (
	"context"
	"fmt"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// The default sizes, which hold every value that a load lets through.
const (
	defaultVarchar = 16 << 20
	defaultBinary  = 8 << 20
	microseconds   = 6
)

func (s *session) Describe(ctx context.Context, name merge.Name) (info land.TableInfo, err error) {
	var columns []fields
	err = s.run(ctx, request{step: "describe", sql: "DESCRIBE TABLE " + s.quote(name), read: readFields(&columns)})
	for _, c := range columns {
		stored := typemap.StoredColumn{Name: c["name"], SQLType: c["type"], Required: c["null?"] == "N"}
		// SQL names every column in upper case, and would not find this one.
		if stored.Name == strings.ToUpper(stored.Name) {
			stored.Type = logicalType(s.opts.Dialect, c["type"])
		} else {
			stored.SQLType += " under a case-sensitive name"
		}
		info.Columns = append(info.Columns, stored)
	}
	return info, err
}

// logicalType is zero for a type that would alter a value or, being collated,
// match keys that differ.
func logicalType(dialect typemap.Dialect, sqlType string) typemap.Type {
	base, parameters, _ := strings.Cut(sqlType, "(")
	var size, scale int
	_, _ = fmt.Sscanf(parameters, "%d,%d", &size, &scale) // either may be absent
	instant, _ := dialect.SQLType(typemap.Type{Kind: typemap.Timestamp})
	switch {
	case strings.Contains(sqlType, "COLLATE"), strings.HasPrefix(base, "TIME") && size < microseconds, base == "BINARY" && size < defaultBinary:
		return typemap.Type{}
	case base == "NUMBER":
		return typemap.Type{Kind: typemap.Decimal, Precision: size, Scale: scale}
	case base == "VARCHAR" && size < defaultVarchar:
		return typemap.Type{Kind: typemap.String, Length: size}
	case base == instant:
		return typemap.Type{Kind: typemap.Timestamp}
	}
	return typemap.Type{Kind: map[string]typemap.Kind{
		"BOOLEAN": typemap.Bool, "FLOAT": typemap.Float64, "VARCHAR": typemap.String, "BINARY": typemap.Bytes,
		"DATE": typemap.Date, "TIME": typemap.Time, "TIMESTAMP_NTZ": typemap.DateTime, "VARIANT": typemap.JSON,
	}[base]}
}
