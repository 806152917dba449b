package engine

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// Conn is a connection to DuckDB, with its own transaction and temporary tables.
type Conn struct{ conn *sql.Conn }

// Connect opens a connection.
func (e *Engine) Connect() (*Conn, error) {
	conn, err := e.db.Conn(context.Background())
	return &Conn{conn: conn}, err
}

// Close ends the connection, and with it any transaction and temporary table.
func (c *Conn) Close() error { return c.conn.Close() }

// Exec runs DuckDB's SQL.
func (c *Conn) Exec(query string) error {
	_, err := c.conn.ExecContext(context.Background(), query)
	return err
}

// Result is all that a query returned.
type Result struct {
	// Columns have DuckDB's type names.
	Columns []Column
	// Rows hold values as the DuckDB driver returns them.
	Rows [][]any
}

// Query runs DuckDB's SQL.
func (c *Conn) Query(query string) (result Result, err error) {
	rows, err := c.conn.QueryContext(context.Background(), query)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	types, err := rows.ColumnTypes()
	for _, t := range types {
		result.Columns = append(result.Columns, Column{Name: t.Name(), Type: t.DatabaseTypeName()})
	}
	for err == nil && rows.Next() {
		row, targets := make([]any, len(types)), make([]any, len(types))
		for i := range row {
			targets[i] = &row[i]
		}
		err = rows.Scan(targets...)
		result.Rows = append(result.Rows, row)
	}
	return result, errors.Join(err, rows.Err())
}

// Int runs a query for one number.
func (c *Conn) Int(query string) (n int64, err error) {
	err = c.conn.QueryRowContext(context.Background(), "SELECT coalesce(("+query+"), 0)::BIGINT").Scan(&n)
	return n, err
}

// Changes counts the rows that a statement changed.
type Changes struct{ Inserted, Updated, Deleted int64 }

// Total is their sum.
func (c Changes) Total() int64 { return c.Inserted + c.Updated + c.Deleted }

// ErrAmbiguous reports a MERGE that matched a target row several times. DuckDB
// allows that, and neither warehouse does.
var ErrAmbiguous = errors.New("several source rows match one target row")

// Change runs an INSERT, UPDATE, DELETE or MERGE.
func (c *Conn) Change(s *Statement) (changes Changes, err error) {
	count := map[string]*int64{"insert": &changes.Inserted, "update": &changes.Updated, "delete": &changes.Deleted}
	if s.Kind != "merge" {
		result, err := c.conn.ExecContext(context.Background(), s.SQL)
		if err == nil {
			*count[s.Kind], err = result.RowsAffected()
		}
		return changes, err
	}
	if s.Ambiguity != "" {
		if n, err := c.Int(s.Ambiguity + " LIMIT 1"); err != nil {
			return changes, err
		} else if n > 0 {
			return changes, ErrAmbiguous
		}
	}
	result, err := c.Query(s.SQL + " RETURNING merge_action")
	for _, row := range result.Rows {
		action, _ := row[0].(string)
		*count[strings.ToLower(action)]++
	}
	return changes, err
}

// Conflict reports whether DuckDB's own isolation stopped a statement.
func Conflict(err error) bool {
	cause, ok := errors.AsType[*duckdb.Error](err)
	return ok && cause.Type == duckdb.ErrorTypeTransaction
}
