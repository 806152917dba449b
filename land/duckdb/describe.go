package duckdb

import (
	"context"
	"fmt"
	"strings"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func (s *session) Describe(ctx context.Context, name merge.Name) (driver.TableInfo, error) {
	text := typemap.Type{Kind: typemap.String}
	sql := syntax()
	table := sql.Path(name.Catalog, name.Schema, name.Table)
	query := merge.Query{Step: "describe", Columns: []typemap.Type{text, text, text, {Kind: typemap.Bool}}, SQL: fmt.Sprintf(
		`SELECT column_name, column_type, "null", EXISTS (
  FROM duckdb_tables() WHERE comment IS NULL AND [lower(database_name), lower(schema_name), lower(table_name)] = [lower(%s), lower(%s), lower(%s)])
FROM (DESCRIBE %s)`, sql.String(name.Catalog), sql.String(name.Schema), sql.String(name.Table), table)}
	// DuckDB keeps no time of creation, but a table that is made anew has no comment.
	info := driver.TableInfo{Identity: "commented"}
	for row, err := range s.Query(ctx, query) {
		if err != nil {
			return driver.TableInfo{}, err
		}
		if row[3].Bool() {
			info.Identity, info.Identify = "", []merge.Statement{{Step: "identify", SQL: "COMMENT ON TABLE " + table + " IS 'Loaded by Landfall'"}}
		}
		info.Columns = append(info.Columns, typemap.StoredColumn{
			Name: row[0].Text(), SQLType: row[1].Text(), Type: logicalType(row[1].Text()), Required: row[2].Text() == "NO",
		})
	}
	return info, nil
}

func logicalType(sqlType string) typemap.Type {
	if strings.HasPrefix(sqlType, "DECIMAL(") {
		t, _ := typemap.ParseType(sqlType) // zero for a list of decimals
		return t
	}
	return typemap.Type{Kind: map[string]typemap.Kind{
		"BOOLEAN": typemap.Bool, "BIGINT": typemap.Int64, "DOUBLE": typemap.Float64, "VARCHAR": typemap.String,
		"BLOB": typemap.Bytes, "DATE": typemap.Date, "TIME": typemap.Time, "TIMESTAMP": typemap.DateTime,
		"TIMESTAMP WITH TIME ZONE": typemap.Timestamp, "JSON": typemap.JSON,
	}[sqlType]}
}
