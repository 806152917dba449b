package snowflake

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// The default sizes, which hold every value that a load lets through.
const (
	defaultVarchar = 16 << 20
	defaultBinary  = 8 << 20
	microseconds   = 6
)

const stepDescribe = "describe"

func (s *session) Describe(ctx context.Context, name merge.Name) (info driver.TableInfo, _ error) {
	missing, err := s.Missing(ctx, name)
	if err != nil {
		return info, err
	}
	if missing {
		return info, fmt.Errorf("%w: table %s does not exist, or the role may not see it", driver.ErrNotFound, name)
	}
	var columns []fields
	err = s.run(ctx, request{step: stepDescribe, sql: s.describeSQL(name), read: readFields(&columns)})
	if errors.Is(err, driver.ErrNotFound) {
		s.seen.Delete(s.quote(name))
	}
	for _, c := range columns {
		// The empty collation, which our own columns declare, is none.
		stored := typemap.StoredColumn{Name: c["name"], SQLType: strings.TrimSuffix(c["type"], " COLLATE ''"), Required: c["null?"] == "N"}
		// SQL names every column in upper case, and would not find this one.
		if stored.Name == strings.ToUpper(stored.Name) {
			stored.Type = logicalType(s.opts.Dialect, stored.SQLType)
		} else {
			stored.SQLType += " under a case-sensitive name"
		}
		info.Columns, info.Identity, info.Comment = append(info.Columns, stored), c["created"], c["table_comment"]
		if rows, err := strconv.ParseInt(c["row_count"], 10, 64); err == nil { // a view or an external table has none
			info.Rows = &rows
		}
	}
	return info, err
}

// describeSQL chains its commands, so that the time of creation, the comment and the count take no
// second request. SHOW TERSE TABLES would leave the comment out. Snowflake documents an
// earlier result in a FROM clause or a subquery, but never joined or under an alias.
func (s *session) describeSQL(name merge.Name) string {
	return fmt.Sprintf(`DESCRIBE TABLE %s
->> SHOW TABLES IN SCHEMA %s STARTS WITH %[3]s
->> SELECT "name", "type", "null?",
  (SELECT MAX("comment") FROM $1 WHERE "name" = %[3]s) AS table_comment,
  (SELECT MAX("rows")::VARCHAR FROM $1 WHERE "name" = %[3]s) AS row_count,
  (SELECT MAX(DATE_PART(EPOCH_MILLISECOND, "created_on"))::BIGINT::VARCHAR FROM $1 WHERE "name" = %[3]s) AS created
FROM $2`, s.quote(name), s.sql.Path(name.Catalog, name.Schema), s.sql.String(strings.ToUpper(name.Table)))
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
	case sqlType == "ARRAY": // a structured one has parameters, and would cast its members
		return typemap.Type{Kind: typemap.Array}
	case sqlType == "OBJECT":
		return typemap.Type{Kind: typemap.Struct}
	case base == instant:
		return typemap.Type{Kind: typemap.Timestamp}
	}
	return typemap.Type{Kind: map[string]typemap.Kind{
		"BOOLEAN": typemap.Bool, "FLOAT": typemap.Float64, "VARCHAR": typemap.String, "BINARY": typemap.Bytes,
		"DATE": typemap.Date, "TIME": typemap.Time, "TIMESTAMP_NTZ": typemap.DateTime, "VARIANT": typemap.JSON,
	}[base]}
}
