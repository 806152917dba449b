package sqltext

import (
	"cmp"
	"fmt"
	"strings"
)

// Columns that Landfall adds to a target, and to its tombstones.
const (
	LoadIDColumn     = "_load_id"
	RowHashColumn    = "_row_hash"
	LastRepeatColumn = "_last_repeat"
	RowIDColumn      = "_row_id"
	IngestedColumn   = "_ingested_at"
	PositionColumn   = "_position"
	BuriedAtColumn   = "_lf_buried_at"
)

// OlderHashPrefix starts the name of each staged column that holds a row's hash by an earlier rule.
const OlderHashPrefix = "_lf_hash_"

// CreateSchema creates a schema if it does not exist, where that is not an administrator's job.
func (s Syntax) CreateSchema(catalog, schema string) []string {
	if d := s.dialect(); !d.createsSchemas || schema == "" || schema == d.defaultSchema {
		return nil
	}
	return []string{"CREATE SCHEMA IF NOT EXISTS " + s.Path(catalog, schema)}
}

// ReplaceView creates or replaces the view at a quoted path, and keeps its grants.
func (s Syntax) ReplaceView(path, query string) string {
	return Join([]string{"CREATE OR REPLACE VIEW", path, s.dialect().replaceViewOptions, "AS\n" + query}, " ")
}

// SetComment replaces the comment of the table at a quoted path.
func (s Syntax) SetComment(path, comment string) string {
	return fmt.Sprintf(s.dialect().commentFormat, path, s.String(comment))
}

// RenameTable gives a table another name in its schema. It fails if that name is taken.
func (s Syntax) RenameTable(catalog, schema, from, to string) string {
	name := s.Ident(to)
	if s.dialect().qualifiesNewName {
		name = s.Path(catalog, schema, to)
	}
	return "ALTER TABLE " + s.Path(catalog, schema, from) + " RENAME TO " + name
}

// UnionAll selects the rows of two queries.
func UnionAll(first, second string) string { return Lines(first, "UNION ALL", second) }

// ScansAreFree reports whether reading more of a table costs its owner nothing.
func (s Syntax) ScansAreFree() bool { return s.dialect().freeScans }

// BillsBytes reports whether a query pays for a column in each partition that it reads, however few rows match.
func (s Syntax) BillsBytes() bool { return s.dialect().billsByStatement }

// RowsOfBoth is [UnionAll] for queries that read other columns of one table, in other partitions.
// Where one statement could be billed for all those columns in all those partitions, it is a script of two.
func (s Syntax) RowsOfBoth(first, second string) string {
	if s.dialect().billsByStatement {
		return first + ";\n" + second
	}
	return UnionAll(first, second)
}

// Counts selects the number of rows of each FROM clause.
func Counts(froms ...string) string {
	if len(froms) == 1 {
		return "SELECT COUNT(*) " + froms[0]
	}
	return "SELECT\n(SELECT COUNT(*) " + strings.Join(froms, "),\n(SELECT COUNT(*) ") + ")"
}

// TablesPerTransaction is how many tables one transaction may change, or 0 for any number.
func (s Syntax) TablesPerTransaction() int { return s.dialect().tablesPerTransaction }

// AdvisedTablesPerTransaction is [Syntax.TablesPerTransaction] for a caller who may choose. It also keeps the transaction's text within bounds.
func (s Syntax) AdvisedTablesPerTransaction() int {
	return cmp.Or(s.dialect().tablesPerTransaction, s.dialect().advisedTables)
}
