// Package pglogtest mirrors a real PostgreSQL server from its log.
package pglogtest

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/internal/e2e/dbserver"
	"github.com/landfall/landfall/internal/e2e/processtest/doubles"
	"github.com/landfall/landfall/internal/e2e/sfdouble"
	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/pglog"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const childVariable = "LANDFALL_PGLOGTEST_CHILD"

var (
	server    *dbserver.Server
	databases atomic.Int64
)

// child is a mirror onto a double, in a process that can be killed.
type child struct {
	DSN    string
	Double doubles.Endpoints
}

func TestMain(m *testing.M) {
	sfdouble.Isolate()
	ctx := context.Background()
	if text := os.Getenv(childVariable); text != "" {
		var c child
		must(0, json.Unmarshal([]byte(text), &c))
		wh, _ := c.Double.Open(ctx)
		must(0, pglog.Mirror(ctx, wh, pglog.Options{DSN: c.DSN, Every: 100 * time.Millisecond, Tables: land.Options{Logger: slog.Default()}}))
	}
	server = must(dbserver.LogicalPostgres(ctx))
	defer server.Stop()
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is a new database, which a role without special rights owns, and a warehouse.
type fixture struct {
	*testing.T
	name string
	db   *sql.DB
	wh   land.Warehouse
	opts pglog.Options
	log  bytes.Buffer
}

func dsnOf(role, database string) string {
	return strings.NewReplacer("test@", role+"@", "/postgres?", "/"+database+"?").Replace(server.DSN)
}

func startSource(t *testing.T) *fixture {
	f := &fixture{T: t, name: fmt.Sprint("shop", databases.Add(1))}
	must(server.DB.ExecContext(t.Context(), "CREATE ROLE "+f.name+" LOGIN REPLICATION"))
	must(server.DB.ExecContext(t.Context(), "CREATE DATABASE "+f.name+" OWNER "+f.name))
	f.opts = pglog.Options{DSN: dsnOf(f.name, f.name), Once: true, Tables: land.Options{Logger: slog.New(slog.NewTextHandler(&f.log, nil))}}
	f.db = must(sql.Open("pgx", f.opts.DSN+"&datestyle=ISO&timezone=UTC"))
	t.Cleanup(func() { must(0, f.db.Close()) })
	return f
}

func start(t *testing.T, statements ...string) *fixture {
	f := startSource(t)
	f.wh = must(duckdb.InMemory(t.Context()))
	t.Cleanup(func() { must(0, f.wh.Close()) })
	f.exec(statements...)
	return f
}

// exec runs each text as one transaction.
func (f *fixture) exec(statements ...string) {
	f.Helper()
	for _, text := range statements {
		if _, err := f.db.ExecContext(f.Context(), text); err != nil {
			f.Fatalf("%s: %v", text, err)
		}
	}
}

func (f *fixture) try() error {
	f.log.Reset()
	return pglog.Mirror(f.Context(), f.wh, f.opts)
}

// mirror catches up, and checks which tables it copied on the way.
func (f *fixture) mirror(copied ...string) {
	f.Helper()
	if err := f.try(); err != nil {
		f.Fatalf("%v\n%s", err, &f.log)
	}
	var got []string
	for _, found := range regexp.MustCompile(`"copying a table" table=(\S+)`).FindAllStringSubmatch(f.log.String(), -1) {
		got = append(got, found[1])
	}
	if slices.Sort(got); !slices.Equal(got, copied) {
		f.Fatalf("it copied %q, want %q\n%s", got, copied, &f.log)
	}
}

func (f *fixture) query(q merge.Query) (lines []string, _ error) {
	err := session.With(f.Context(), "test", f.wh.Connect, func(s driver.Session) error {
		for row, err := range s.Query(f.Context(), q) {
			if err != nil {
				return err
			}
			lines = append(lines, strings.Join(sqltext.Each(row, typemap.Value.String), "|"))
		}
		return nil
	})
	slices.Sort(lines)
	return lines, err
}

func (f *fixture) inWarehouse(statement string) {
	must(0, session.With(f.Context(), "test", f.wh.Connect, func(s driver.Session) error { return s.Exec(f.Context(), merge.Statement{SQL: statement}) }))
}

func (f *fixture) landed(table, columns string) []string {
	name := must(f.wh.Resolve(merge.Name{Table: table}))
	return must(f.query(upkeep.SelectAll(f.wh.Dialect(), name, merge.Partition{}, must(typemap.ParseSchema(columns)))))
}

func (f *fixture) want(table, columns string, want ...string) {
	f.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), f.landed(table, columns)); diff != "" {
		f.Fatalf("rows of %s (-want +got):\n%.3000s\n%s", table, diff, &f.log)
	}
}

// same compares integer and text columns with the source's.
func (f *fixture) same(table, columns string) {
	f.Helper()
	cells := sqltext.Each(must(typemap.ParseSchema(columns)).Names(), func(name string) string {
		return "COALESCE(format('%s', " + name + ") || left(CAST(" + name + " AS text), 0), 'NULL')"
	})
	rows, err := f.db.QueryContext(f.Context(), "SELECT concat_ws('|', "+strings.Join(cells, ", ")+") FROM "+table)
	must(0, err)
	var want []string
	for rows.Next() {
		want = append(want, "")
		must(0, rows.Scan(&want[len(want)-1]))
	}
	must(0, errors.Join(rows.Err(), rows.Close()))
	f.want(table, columns, want...)
}

func (f *fixture) count(query string) (n int64) {
	must(0, f.db.QueryRowContext(f.Context(), query).Scan(&n))
	return n
}

func (f *fixture) waitUntil(what string, holds func() bool) {
	f.Helper()
	for limit := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(limit) {
			f.Fatalf("gave up waiting until %s", what)
		}
	}
}
