//go:build unix

package sourcetest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// column is a value in a type of the server's, and what must be read from it.
type column struct{ sqlType, literal, wantType, want string }

func TestPostgreSQL(t *testing.T) {
	s := postgres(t)
	s.checkColumns([]column{
		{"numeric(12,2)", "1234567890.10", "decimal(12,2)", "1234567890.10"},
		{"numeric", "1e40 + 0.000000000000000000000000000000000000000001", "string", "1" + strings.Repeat("0", 40) + "." + strings.Repeat("0", 41) + "1"},
		{"numeric(5,2)", "'NaN'", "decimal(5,2)", "bad"},
		{"varchar(3)", "'é😀'", "string(3)", "é😀"},
		{"text", "''", "string", ""},
		{"bigint", "-9223372036854775808", "int64", "-9223372036854775808"},
		{"smallint", "-32768", "int64", "-32768"},
		{"real", "-0.25", "float64", "-0.25"},
		{"char(3)", "'a'", "string(3)", "a  "},
		{"bytea", `'\x00ff'`, "bytes", "AP8="},
		{"bytea", "''", "bytes", ""},
		{"date", "'1969-12-31'", "date", "1969-12-31"},
		{"date", "'0001-12-31 BC'", "date", "bad"},
		{"timestamp", "'0001-01-01 00:00:00.000001'", "datetime", "0001-01-01T00:00:00.000001"},
		{"timestamp", "'294276-12-31'", "datetime", "bad"},
		{"timestamp", "'-infinity'", "datetime", "bad"},
		{"double precision", "0.1", "float64", "0.1"},
		{"boolean", "false", "bool", "false"},
		{"timestamptz", "'2026-03-08 02:30:00.000001+00'", "timestamp", "2026-03-08T02:30:00.000001Z"},
		{"timestamp", "'2026-03-08 02:30:00'", "datetime", "2026-03-08T02:30:00"},
		{"timestamptz", "'infinity'", "timestamp", "bad"},
		{"date", "'-infinity'", "date", "bad"},
		{"time", "'23:59:59.999999'", "time", "23:59:59.999999"},
		{"jsonb", `'{"n": 12345678901234567890.5}'`, "json", `{"n": 12345678901234567890.5}`},
		{"integer[]", "'{1,NULL}'", "json", "[1,null]"},
		{"uuid", "'00000000-0000-0000-0000-00000000000a'", "string", "00000000-0000-0000-0000-00000000000a"},
		{"money", "12.5", "decimal(22,3)", "12.500"},
	})
	s.run("invalid times as NULL", func(s *server) { s.checkInvalidTime("timestamptz", "'infinity'") })
	s.checkReads("timestamptz", "2026-01-01 12:00:%02d+00")
	s.run("listing", (*server).checkPostgresListing)
	s.run("indexes that are no key", (*server).checkPostgresKeys)
	s.run("names that differ by case", (*server).checkNamesByCase)
	s.run("invalid times in a key", (*server).checkInvalidKeys)
	s.run("invalid cursors", func(s *server) {
		for i, sqlType := range []string{"timestamptz", "timestamp", "date"} {
			s.checkInvalidCursors(fmt.Sprint("strays", i), sqlType, "infinity", "-infinity")
		}
	})
	s.run("rows that move during a replace", (*server).checkMovingRows)
	s.run("keys that could repeat", (*server).checkDoubtfulKeys)
	s.run("a seed and its key", (*server).checkSeedKeys)
	s.run("a dropped column that does not fit", (*server).checkDroppedColumn)
	s.run("key ranges on many connections", (*server).checkConnections)
	s.run("pages in the binary format", (*server).checkBinary)
	s.run("other connections see other rows", (*server).checkSessions)
	s.run("a loop that needs the pool", (*server).checkLookUps)
}

func TestMariaDB(t *testing.T) {
	s := mariaDB(t)
	s.checkColumns([]column{
		{"decimal(30,10)", "12345678901234567890.0123456789", "decimal(30,10)", "12345678901234567890.0123456789"},
		{"bigint unsigned", "18446744073709551615", "decimal(20,0)", "18446744073709551615"},
		{"int unsigned", "4294967295", "int64", "4294967295"},
		{"tinyint(1)", "1", "bool", "true"},
		{"tinyint(1)", "5", "bool", "bad"},
		{"bit(9)", "b'100000001'", "decimal(20,0)", "257"},
		{"varchar(3)", "'é😀'", "string(3)", "é😀"},
		{"float", "16777216", "float64", "1.6777216e+07"},
		{"timestamp(6) NULL", "'2026-01-01 16:00:00.000001'", "timestamp", "2026-01-02T00:00:00.000001Z"},
		{"datetime", "'2026-03-08 02:30:00'", "datetime", "2026-03-08T02:30:00"},
		{"datetime", "'0000-00-00 00:00:00'", "datetime", "bad"},
		{"date", "'2026-00-15'", "date", "bad"},
		{"time", "'838:59:59'", "time", "bad"},
		{"enum('b','a')", "'a'", "string", "a"},
	})
	s.run("invalid times as NULL", func(s *server) { s.checkInvalidTime("date", "'0000-00-00'") })
	s.run("listing", (*server).checkMariaDBListing)
	s.run("keys with a long prefix", (*server).checkLongKeys)
	s.run("an ENUM in the key", (*server).checkEnumKey)
	s.run("invalid cursors", func(s *server) {
		s.checkInvalidCursors("strays0", "datetime", "0000-00-00", "2020-00-15", "2030-03-00", "2020-02-31", "0000-01-01")
		s.checkInvalidCursors("strays1", "date", "0000-00-00", "2030-00-00")
		s.checkInvalidCursors("strays2", "timestamp DEFAULT 0", "0000-00-00")
	})
	s.checkReads("timestamp NULL", "2026-01-01 04:00:%02d")
}

func (s *server) open(opts source.TableOptions) *source.Table {
	s.Helper()
	opts.Engine = s.engine
	table, err := source.OpenTable(s.Context(), s.db, opts)
	if err != nil {
		s.Fatal(err)
	}
	return table
}

// read spells each row's last value.
func (s *server) read(table *source.Table) (values []string) {
	for row, err := range table.Rows(s.Context(), watermark.Mark{}) {
		if _, bad := errors.AsType[*typemap.RowError](err); bad {
			values = append(values, "bad")
		} else {
			values = append(values, must(row, err)[len(row)-1].String())
		}
	}
	return values
}

func (s *server) checkColumns(columns []column) {
	for i, c := range columns {
		s.run(c.sqlType+" "+c.literal, func(s *server) {
			name := fmt.Sprint("t", i)
			s.exec("CREATE TABLE "+name+" (id int PRIMARY KEY, x "+c.sqlType+")", "INSERT INTO "+name+" VALUES (1, "+c.literal+"), (2, NULL), (3, "+c.literal+")")
			table := s.open(source.TableOptions{Name: name, PageSize: 2})
			got := append(s.read(table), table.Schema()[1].Type.String())
			if diff := cmp.Diff([]string{c.want, "NULL", c.want, c.wantType}, got); diff != "" {
				s.Error(diff)
			}
		})
	}
}

func (s *server) checkInvalidTime(sqlType, literal string) {
	s.exec("CREATE TABLE invalid (id int PRIMARY KEY, x "+sqlType+")", "INSERT INTO invalid VALUES (1, "+literal+")")
	if got := s.read(s.open(source.TableOptions{Name: "invalid", InvalidTimesAsNull: true})); fmt.Sprint(got) != "[NULL]" {
		s.Errorf("got %q", got)
	}
}

// checkReads takes the server's way to write a second after noon UTC.
func (s *server) checkReads(instantType, noon string) {
	s.run("keys that a float cannot tell apart", func(s *server) {
		s.exec("CREATE TABLE wide (id decimal(20,0) PRIMARY KEY)", "INSERT INTO wide VALUES (18446744073709551613), (18446744073709551614), (18446744073709551615), (9)")
		got := s.read(s.open(source.TableOptions{Name: "wide", PageSize: 1}))
		if fmt.Sprint(got) != "[9 18446744073709551613 18446744073709551614 18446744073709551615]" {
			s.Errorf("got %q", got)
		}
	})
	s.run("a key that repeats is refused", func(s *server) {
		s.exec("CREATE TABLE heap (id int)", "INSERT INTO heap VALUES (1), (1)")
		var last error
		for _, last = range s.open(source.TableOptions{Name: "heap", Key: []string{"id"}, PageSize: 1}).Rows(s.Context(), watermark.Mark{}) { //nolint:revive // Only the last matters.
		}
		if last == nil || !strings.Contains(last.Error(), "repeats") {
			s.Errorf("got %v", last)
		}
	})
	s.run("a NULL key past the first page is refused", func(s *server) {
		s.exec("CREATE TABLE holes (id int)", "INSERT INTO holes VALUES (1), (2), (3), (NULL)")
		for _, err := range s.open(source.TableOptions{Name: "holes", Key: []string{"id"}, PageSize: 1}).Rows(s.Context(), watermark.Mark{}) {
			if err == nil || !strings.Contains(err.Error(), "NULL") {
				s.Fatalf("got %v", err)
			}
		}
	})
	s.run("syncs lose no tie, late row or NULL cursor", func(s *server) { s.checkSyncs(instantType, noon) })
	s.run("a unique index is the key", (*server).checkUniqueKey)
	s.run("no key: one consistent pass", (*server).checkOnePass)
	s.run("a query", (*server).checkQuery)
	s.run("types by source type", (*server).checkSourceTypes)
	s.run("a decimal that the warehouse cannot hold", (*server).checkHugeDecimal)
	s.run("an unsigned cursor", (*server).checkUnsignedCursor)
	s.run("the clocks go back", (*server).checkClockChange)
	s.run("an int becomes a decimal", (*server).checkIntToDecimal)
	s.run("a varchar key grows", (*server).checkKeyGrows)
	s.run("a column is added", (*server).checkAddedColumn)
	s.run("pages do not rescan ties", (*server).checkTies)
	s.run("ranges resume at any page", func(s *server) { s.checkRanges(instantType, noon) })
}

func (s *server) checkSyncs(instantType, noon string) {
	s.exec("CREATE TABLE orders (region varchar(2), id int, changed " + instantType + ", PRIMARY KEY (region, id))")
	insert := func(id, second int) {
		s.exec(fmt.Sprintf("INSERT INTO orders VALUES ('%c', %d, '"+noon+"')", "aB"[id%2], id, second))
	}
	for id := range 25 {
		insert(id, id/10*10)
	}
	s.exec("INSERT INTO orders VALUES ('a', 99, NULL)")
	from, wh := s.open(source.TableOptions{Name: "orders", Cursor: "changed", PageSize: 3}), must(duckdb.Open(s.Context(), "", nil))
	defer wh.Close() //nolint:errcheck // It is in memory.
	to := must(land.NewTable[typemap.Row](wh, "orders", land.Options{
		Schema: from.Schema(), Mode: merge.Upsert{Key: from.Key()}, Checkpoint: land.Checkpoint{Rows: 5},
		Cursor: watermark.Cursor{Column: "changed", Lookback: 5 * time.Second, KeepNulls: true},
	}))
	first := must(to.Sync(s.Context(), from.Rows, nil))
	insert(30, 20)
	insert(31, 16)
	second := must(to.Sync(s.Context(), from.Rows, nil))
	got := []merge.Counts{first.Counts, second.Counts}
	if diff := cmp.Diff([]merge.Counts{{Read: 26, Inserted: 26}, {Read: 8, Inserted: 2, Duplicate: 6}}, got); diff != "" || second.Watermark.String() != "time:2026-01-01T12:00:20Z" {
		s.Errorf("watermark %s; counts %s", second.Watermark, diff)
	}
}
