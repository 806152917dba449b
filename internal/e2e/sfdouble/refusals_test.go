package sfdouble

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/snowflakedb/gosnowflake/v2"
)

func TestMain(m *testing.M) {
	Isolate()
	os.Exit(m.Run())
}

type client struct {
	*testing.T
	conn *sql.Conn
}

func connect(t *testing.T, s *Server) client {
	db := must(sql.Open("snowflake", s.DSN()))
	conn := must(db.Conn(t.Context()))
	t.Cleanup(func() { check(errors.Join(conn.Close(), db.Close())) })
	return client{t, conn}
}

// ask returns a statement's cells as text, or its error number.
func (c client) ask(statement string) string {
	rows, err := c.conn.QueryContext(c.Context(), statement)
	if cause, ok := errors.AsType[*gosnowflake.SnowflakeError](err); ok {
		c.Log(cause)
		return fmt.Sprint("error ", cause.Number)
	}
	check(err)
	defer func() { check(errors.Join(rows.Err(), rows.Close())) }()
	var cells []string
	for rows.Next() {
		targets := make([]any, len(must(rows.Columns())))
		for i := range targets {
			targets[i] = new(sql.NullString)
		}
		check(rows.Scan(targets...))
		for _, target := range targets {
			cells = append(cells, target.(*sql.NullString).String)
		}
	}
	return strings.Join(cells, " ")
}

// story takes statements, each followed by how its answer must start. "ok" is any success.
func (c client) story(pairs ...string) {
	c.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got, want := c.ask(pairs[i]), pairs[i+1]
		if want == "ok" && strings.HasPrefix(got, "error ") || want != "ok" && !strings.HasPrefix(got, want) {
			c.Errorf("%s\ngave %q, want %q", pairs[i], got, want)
		}
	}
}

func TestNamesLiteralsAndOrder(t *testing.T) {
	connect(t, Start(t)).story(
		`CREATE TABLE Folded (a INT, "b" INT, s VARCHAR(2), v VARIANT)`, "ok",
		`SELECT "A", "b" FROM "FOLDED"`, "ok",
		`SELECT * FROM "Folded"`, "error 2003",
		`SELECT b FROM folded`, "error 1003",
		`SELECT "a" FROM folded`, "error 1003",
		`CREATE TABLE missing.t (a INT)`, "error 2003",
		`CREATE TABLE wide (a NUMBER(39, 0))`, "error 1003",
		`SELECT 'a\tb', LENGTH('\\')`, "a\tb 1",
		`SELECT 'ends in a backslash\'`, "error 1003",
		`SELECT a FROM folded t WHERE EXISTS (SELECT 1 FROM folded s WHERE s.a IS NULL OR s.a <= t.a)`, "ok",
		`SELECT a FROM folded t WHERE EXISTS (SELECT 1 FROM folded s WHERE NOT COALESCE(s.a > t.a, FALSE))`, "error 2031",
		`SELECT 1; SELECT 2`, "error 8",
		`INSERT INTO folded (s) VALUES ('abc')`, "error 100078",
		`INSERT INTO folded (v) SELECT '{"a": 1}'`, "error",
		`INSERT INTO folded (a) VALUES (1), (NULL)`, "2",
		`SELECT COALESCE(a, -1) FROM folded ORDER BY a DESC`, "-1 1",
		`SELECT '2024-01-01 00:00:00+00:00'::TIMESTAMP_LTZ::TIMESTAMP_NTZ`, "2023-12-31T16:00:00Z",
		`ALTER TABLE folded ALTER COLUMN a SET DATA TYPE NUMBER(38, 2)`, "error 1003",
	)
}

func TestMerge(t *testing.T) {
	const from = "MERGE INTO t USING (SELECT 1 AS k, 1 AS v UNION ALL SELECT 1, 2) AS s ON t.k = s.k "
	connect(t, Start(t)).story(
		"CREATE TABLE t (k INT, v INT)", "ok",
		from+"WHEN NOT MATCHED THEN INSERT (k, v) VALUES (s.k, s.v)", "2",
		from+"WHEN MATCHED THEN UPDATE SET v = s.v", "error 100090",
		from+"WHEN NOT MATCHED BY SOURCE THEN DELETE", "error 1003",
	)
}

func TestTransactionsAndLocks(t *testing.T) {
	s := Start(t)
	a, b := connect(t, s), connect(t, s)
	a.story(
		"CREATE TABLE t (k INT NOT NULL)", "ok",
		"BEGIN", "ok", "INSERT INTO t VALUES (1)", "1", "CREATE TEMPORARY TABLE mine (k INT)", "ok", "ROLLBACK", "ok",
		"SELECT COUNT(*) FROM t", "1", // the DDL committed it
		"BEGIN", "ok", "UPDATE t SET k = 2", "1", "INSERT INTO t VALUES (NULL)", "error",
	)
	b.story(
		"SELECT * FROM mine", "error 2003",
		"SELECT k FROM t", "1",
		"INSERT INTO t VALUES (3)", "1",
		"ALTER SESSION SET LOCK_TIMEOUT = 0", "ok", "DELETE FROM t", "error 625",
	)
	a.story("COMMIT", "ok") // the failed statement left the transaction open
	b.story("SELECT k FROM t ORDER BY k", "2 3", "DELETE FROM t", "2")
}

func TestCopy(t *testing.T) {
	dir := t.TempDir()
	check(parquet.WriteFile(filepath.Join(dir, "a.parquet"), []struct{ S string }{{`\N`}}))
	const (
		format    = " FILE_FORMAT = (TYPE = PARQUET)"
		transform = "COPY INTO t FROM (SELECT GET($1, 'S')::VARCHAR, GET($1, 's')::VARCHAR FROM '@loads/d/a.p')" + format
	)
	connect(t, Start(t)).story(
		"CREATE TABLE t (a VARCHAR, b VARCHAR)", "ok",
		"PUT 'file://"+dir+"/a.*' '@loads/d/' AUTO_COMPRESS = FALSE", "ok",
		"COPY INTO t FROM '@loads/d/' FILES = ('b.parquet')"+format, "error 91016",
		"COPY INTO t FROM '@loads/d/' FILES = ("+strings.Repeat("'a.parquet', ", 1000)+"'a.parquet')"+format, "error 1003",
		"COPY INTO t FROM '@loads/d/a.p'"+format, "error 2019",
		transform, "loads/d/a.parquet LOADED 1 1",
		"DELETE FROM t WHERE a IS NULL AND b IS NULL", "1",
		transform, "Copy executed with 0 files",
	)
}

func TestChains(t *testing.T) {
	connect(t, Start(t)).story(
		"CREATE TABLE t (a INT)", "ok",
		`DESCRIBE TABLE t ->> SELECT "name" FROM $1`, "A",
		`DESCRIBE TABLE t ->> SELECT c."name" FROM $1 AS c`, "error 1003",
		`DESCRIBE TABLE t ->> DESCRIBE TABLE t ->> SELECT 1 FROM $1 CROSS JOIN $2`, "error 1003",
	)
}

func TestAccountSettings(t *testing.T) {
	s := Start(t)
	s.Configure(Awkward())
	connect(t, s).story(
		"CREATE TABLE t (folded VARCHAR(5), exact VARCHAR(5) COLLATE '')", "ok",
		"ALTER TABLE t ADD COLUMN added VARCHAR", "ok",
		"INSERT INTO t VALUES ('a', 'a', 'a'), ('A', 'A', 'A')", "2",
		"SELECT COUNT_IF(folded = 'a'), COUNT_IF(exact = 'a'), COUNT_IF(added = 'a') FROM t", "2 1 2",
		"DESCRIBE TABLE t", "FOLDED VARCHAR(5) COLLATE 'en-ci'",
		"ALTER TABLE t ALTER COLUMN folded SET DATA TYPE VARCHAR(9)", "error 40053",
		"ALTER TABLE t ALTER COLUMN exact SET DATA TYPE VARCHAR(9)", "ok",
		"CREATE TRANSIENT TABLE brief (a INT) DATA_RETENTION_TIME_IN_DAYS = 2", "error 1003",
		"SELECT '2026-03-01'::DATE", "error 100040",
		"SELECT '10:00:00'::TIME", "error 100040",
		"SELECT '2026-03-01 10:00:00'::TIMESTAMP_NTZ", "error 100040",
		`DESCRIBE TABLE t ->> SELECT "name" FROM $1`, "error 904",
	)
	if got := connect(t, s).ask("SELECT exact FROM t ORDER BY exact"); got != "A" {
		t.Errorf("a cap of one row gave %q", got)
	}
}
