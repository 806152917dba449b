// Package engine runs BigQuery's and Snowflake's SQL on DuckDB, for the two
// doubles. sqlglot translates each statement, and pyarrow reads each Parquet
// file. The doubles add each warehouse's protocol and rules.
package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/duckdb/duckdb-go/v2"
)

// Name is a table's full name, with its case as the warehouse keeps it.
type Name struct{ Catalog, Schema, Table string }

// Physical returns the name of the DuckDB table. It is in hex, as DuckDB ignores case.
func (n Name) Physical() string {
	return "t" + hex.EncodeToString([]byte(n.Catalog+"\n"+n.Schema+"\n"+n.Table))
}

func (n Name) String() string { return n.Catalog + "." + n.Schema + "." + n.Table }

// Reference is one mention of a table.
type Reference struct {
	Name
	// Written is the name as the statement has it, unquoted.
	Written string
	// Filters lists, by lower-case column, the conditions on that column alone
	// against constants, in DuckDB's SQL.
	Filters map[string][]string
}

// Column is a column with its type in the warehouse's own words.
type Column struct {
	Name, Type string
	Required   bool
	// Collation is nil if the definition names none, and so takes a default.
	Collation   *string
	Description string
	// Members has the element of a BigQuery ARRAY, or the fields of a STRUCT. Type is then just that word.
	Members []Column
}

// Parameters splits a type such as "NUMERIC(12, 2)".
func (c Column) Parameters() (base string, parameters []int) {
	base, rest, _ := strings.Cut(c.Type, "(")
	for field := range strings.SplitSeq(strings.TrimSuffix(rest, ")"), ",") {
		if n, err := strconv.Atoi(strings.TrimSpace(field)); err == nil {
			parameters = append(parameters, n)
		}
	}
	return base, parameters
}

// Statement is a translated statement.
type Statement struct {
	// Kind is "select", "insert", "merge", "create table" and so on.
	Kind string
	// SQL is for DuckDB. For a CREATE it is only the query, if there is one.
	SQL     string
	Target  *Reference
	Sources []Reference
	// Columns and Options come from DDL. Options also holds the flags "exists",
	// "replace", "temporary", "transient" and "column exists", and "partition", "unit", "cluster"
	// and "identity".
	Columns []Column
	Options map[string]string
	// Clauses is a MERGE's actions, or for each column of DDL "add" or "retype".
	Clauses []string
	// Ambiguity returns a row if several source rows of a MERGE match one target row.
	Ambiguity string
	// Unplannable is true if Snowflake could not turn one of its correlated subqueries into a join.
	Unplannable bool
}

// Engine is an empty in-memory database and its translator.
type Engine struct {
	db      *sql.DB
	sidecar *sidecar
	dialect string
	dir     string
}

// Config is what differs between warehouses.
type Config struct {
	// Dialect is "bigquery" or "snowflake".
	Dialect string
	// ParseJSON normalises a document as the warehouse does. SQL calls it as json_normal.
	ParseJSON func(string) (string, error)
	// RoundJSON, if set, is ParseJSON for json_in_rounded: BigQuery's wide_number_mode "round".
	RoundJSON func(string) (string, error)
	// Macros must define json_in and json_out, which stand for the functions that
	// turn text into JSON and back.
	Macros string
}

// Start starts an engine that lasts as long as the test.
func Start(t testing.TB, config Config) *Engine {
	t.Helper()
	connector, err := duckdb.NewConnector("?autoinstall_known_extensions=false&threads=1", func(conn driver.ExecerContext) error {
		_, err := conn.ExecContext(context.Background(), "SET TimeZone = 'UTC'", nil)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	e := &Engine{db: sql.OpenDB(connector), sidecar: startSidecar(t), dialect: config.Dialect, dir: t.TempDir()}
	e.db.SetMaxIdleConns(0)
	t.Cleanup(func() {
		if err := e.db.Close(); err != nil {
			t.Error(err)
		}
	})
	conn, err := e.Connect()
	if err == nil {
		err = duckdb.RegisterScalarUDF(conn.conn, "json_normal", textFunction(config.ParseJSON))
	}
	if err == nil && config.RoundJSON != nil {
		err = duckdb.RegisterScalarUDF(conn.conn, "json_in_rounded", textFunction(config.RoundJSON))
	}
	if err == nil {
		err = errors.Join(conn.Exec(config.Macros), conn.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// Translate translates one statement, with a default catalog and schema. The
// result is shared, and must not be changed.
func (e *Engine) Translate(query, catalog, schema string) (*Statement, error) {
	return e.sidecar.ask(map[string]string{"SQL": query, "Dialect": e.dialect, "Catalog": catalog, "Schema": schema})
}

// TranslateAssigning is Translate for DML that converts what it gives to some columns. Each has,
// under its lower-case name, DuckDB's expression for the value to store, which is given as [Assigned].
func (e *Engine) TranslateAssigning(query, catalog, schema string, conversions map[string]string) (*Statement, error) {
	encoded, err := json.Marshal(conversions)
	if err != nil {
		return nil, err
	}
	return e.sidecar.ask(map[string]string{"SQL": query, "Dialect": e.dialect, "Catalog": catalog, "Schema": schema, "Conversions": string(encoded)})
}

// Assigned stands for the value in a conversion.
const Assigned = "<value>"

// Parquet is a file that DuckDB can select from.
type Parquet struct {
	// Columns have Arrow's type names. One of over 38 digits is selected as text.
	Columns []Column
	// From goes in a FROM clause. It lasts until the file is removed.
	From string
	path string
}

// OpenParquet reads a file's content with pyarrow.
func (e *Engine) OpenParquet(data []byte) (Parquet, error) {
	file, err := os.CreateTemp(e.dir, "*.parquet")
	if err != nil {
		return Parquet{}, err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return Parquet{}, err
	}
	reply, err := e.sidecar.ask(map[string]string{"File": file.Name()})
	if err != nil {
		return Parquet{}, err
	}
	return Parquet{Columns: reply.Columns, From: "read_parquet(" + Literal(file.Name()) + ", hive_partitioning = false)", path: file.Name()}, nil
}

// Remove frees the file.
func (p Parquet) Remove() { _ = os.Remove(p.path) } // the test's folder goes in any case

// Ident quotes an identifier for DuckDB.
func Ident(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// CaseSensitive quotes a Snowflake column's name, as the translation spells it.
func CaseSensitive(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return 'a' <= r && r <= 'z' }) {
		name = "#" + hex.EncodeToString([]byte(name))
	}
	return Ident(name)
}

// Respelled returns the Snowflake name of a result's column: the reverse of CaseSensitive.
func Respelled(name string) string {
	if original, err := hex.DecodeString(strings.TrimPrefix(name, "#")); err == nil && strings.HasPrefix(name, "#") {
		return string(original)
	}
	return name
}

// Literal quotes text for DuckDB.
func Literal(text string) string {
	if strings.Contains(text, "\x00") {
		return "decode(unhex('" + hex.EncodeToString([]byte(text)) + "'))"
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// textFunction is a SQL function from text to text.
type textFunction func(string) (string, error)

func (f textFunction) Config() duckdb.ScalarFuncConfig {
	text, _ := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR) // fails only for nested types
	return duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{text}, ResultTypeInfo: text}
}

func (f textFunction) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: func(values []driver.Value) (any, error) {
		text, _ := values[0].(string)
		return f(text)
	}}
}
