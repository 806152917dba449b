package duckdb

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func (s *session) Describe(ctx context.Context, name merge.Name) (driver.TableInfo, error) {
	text, count := typemap.Type{Kind: typemap.String}, typemap.Type{Kind: typemap.Int64}
	sql := syntax()
	table := sql.Path(name.Catalog, name.Schema, name.Table)
	// A view has no row in duckdb_tables, so the aggregates give NULL for it.
	query := merge.Query{Step: "describe", Columns: []typemap.Type{text, text, text, {Kind: typemap.Bool}, text, text, text, count}, SQL: fmt.Sprintf(
		`SELECT column_name, column_type, "null", uncommented, comment, definition, current_setting('default_collation'), (SELECT COUNT(*) FROM %[1]s)
FROM (DESCRIBE %[1]s), (
  SELECT first(comment IS NULL) AS uncommented, first(comment) AS comment, first(sql) AS definition FROM duckdb_tables()
  WHERE lower(database_name) = lower(%s) AND lower(schema_name) = lower(%s) AND lower(table_name) = lower(%s))`,
		table, sql.String(name.Catalog), sql.String(name.Schema), sql.String(name.Table))}
	// DuckDB keeps no time of creation, but a table that is made anew has no comment.
	info := driver.TableInfo{Identity: "commented"}
	var collations collations
	for row, err := range s.Query(ctx, query) {
		if err != nil {
			return driver.TableInfo{}, s.explainDescribe(ctx, name, err)
		}
		// Each row repeats the facts about the table.
		if len(info.Columns) == 0 {
			if row[3].Bool() {
				info.Identity, info.Identify = "", []merge.Statement{{Step: "identify", SQL: sql.SetComment(table, sqltext.LoadedComment)}}
			}
			info.Rows = new(row[7].Int64())
			info.Comment, collations = row[4].Text(), parseCollations(row[5].Text(), row[6].Text())
		}
		column := typemap.StoredColumn{Name: row[0].Text(), SQLType: row[1].Text(), Type: logicalType(row[1].Text()), Required: row[2].Text() == "NO"}
		if collation := collations.of(column.Name); collation != "" && column.SQLType == "VARCHAR" {
			column.SQLType += " COLLATE " + collation
		}
		info.Columns = append(info.Columns, column)
	}
	return info, nil
}

// explainDescribe reports a missing table as such. If its name ends as a file's may, in "csv" say,
// DuckDB has gone on to look for that file, and failed in other words.
func (s *session) explainDescribe(ctx context.Context, name merge.Name, cause error) error {
	if errors.Is(cause, driver.ErrNotFound) || errors.Is(cause, driver.ErrTransient) {
		return cause
	}
	sql := syntax()
	query := merge.Query{Step: "describe", Columns: []typemap.Type{{Kind: typemap.Int64}}, SQL: fmt.Sprintf(
		`SELECT COUNT(*) FROM system.information_schema.tables
WHERE lower(table_catalog) = lower(%s) AND lower(table_schema) = lower(%s) AND lower(table_name) = lower(%s)`,
		sql.String(name.Catalog), sql.String(name.Schema), sql.String(name.Table))}
	for row, err := range s.Query(ctx, query) {
		if err == nil && row[0].Int64() == 0 {
			return fmt.Errorf("%w: the table %s does not exist", driver.ErrNotFound, name)
		}
	}
	return cause
}

// logicalType is zero for a type that Landfall does not have, at any depth.
func logicalType(sqlType string) typemap.Type {
	if t := unvalidatedType(sqlType); t.Validate() == nil {
		return t
	}
	return typemap.Type{}
}

func unvalidatedType(sqlType string) typemap.Type {
	if element, isList := strings.CutSuffix(sqlType, "[]"); isList {
		return typemap.ArrayOf(unvalidatedType(element))
	}
	if strings.HasPrefix(sqlType, "STRUCT(") && strings.HasSuffix(sqlType, ")") {
		var fields typemap.Schema
		for _, words := range columnDefinitions(sqlType) {
			fields = append(fields, typemap.Column{Name: unquote(words[0]), Type: unvalidatedType(strings.Join(words[1:], " "))})
		}
		return typemap.StructOf(fields...)
	}
	if strings.HasPrefix(sqlType, "DECIMAL(") {
		t, _ := typemap.ParseType(sqlType) // zero for an array of a fixed size
		return t
	}
	return typemap.Type{Kind: map[string]typemap.Kind{
		"BOOLEAN": typemap.Bool, "BIGINT": typemap.Int64, "DOUBLE": typemap.Float64, "VARCHAR": typemap.String,
		"BLOB": typemap.Bytes, "DATE": typemap.Date, "TIME": typemap.Time, "TIMESTAMP": typemap.DateTime,
		"TIMESTAMP WITH TIME ZONE": typemap.Timestamp, "JSON": typemap.JSON,
	}[sqlType]}
}
