package pglogtest

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/e2e/processtest/doubles"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// long is a value that PostgreSQL keeps out of line, and so leaves out of an update that keeps it.
func long(seed any) string {
	return fmt.Sprintf("(SELECT string_agg(md5('%v' || n), '') FROM generate_series(1, 120) n)", seed)
}

// randomChanges takes tables of each kind through the same changes, and compares them after each batch.
func randomChanges(f *fixture, seed uint64, batches int) {
	tables := []string{"keyed", "keyed_full", "kept", "unkeyed"}
	f.exec("CREATE TABLE keyed (id int PRIMARY KEY, n int, note text); CREATE TABLE kept (LIKE keyed INCLUDING ALL)",
		"CREATE TABLE keyed_full (LIKE keyed INCLUDING ALL); ALTER TABLE keyed_full REPLICA IDENTITY FULL",
		"CREATE TABLE unkeyed (LIKE keyed); ALTER TABLE unkeyed REPLICA IDENTITY FULL")
	f.opts.History = []string{"kept"}
	random := rand.New(rand.NewPCG(seed, 0))
	for batch := range batches {
		for range 25 {
			id, other := random.IntN(6), random.IntN(6)
			note := []string{"NULL", "'short'", long(id), long(other)}[random.IntN(4)]
			change := []string{
				fmt.Sprintf("INSERT INTO @ VALUES (%d, 0, %s) ON CONFLICT DO NOTHING", id, note),
				fmt.Sprintf("UPDATE @ SET n = (n + 1) %% 3 WHERE id <= %d", id),
				fmt.Sprintf("UPDATE @ SET note = %s WHERE id = %d", note, id),
				fmt.Sprintf("UPDATE @ SET id = %d WHERE id = %d AND NOT EXISTS (SELECT FROM @ WHERE id = %[1]d)", other, id),
				fmt.Sprintf("DELETE FROM @ WHERE ctid = (SELECT min(ctid) FROM @ WHERE id = %d)", id),
				"TRUNCATE @",
			}[[]int{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 2, 2, 3, 3, 3, 3, 3, 3, 4, 4, 4, 4, 4, 5}[random.IntN(30)]]
			f.exec(strings.Join(sqltext.Each(tables, func(table string) string { return strings.ReplaceAll(change, "@", table) }), ";"))
		}
		if batch == 0 {
			f.mirror("kept", "keyed", "keyed_full", "unkeyed")
		} else {
			f.mirror()
		}
		for _, table := range []string{"keyed", "keyed_full", "unkeyed"} {
			f.same(table, "id:int64,n:int64,note:string")
		}
		var current []string
		for _, line := range f.landed("kept", "_is_current:bool,id:int64,n:int64,note:string") {
			if row, is := strings.CutPrefix(line, "true|"); is {
				current = append(current, row)
			}
		}
		f.want("keyed", "id:int64,n:int64,note:string", current...)
	}
}

func TestRandomChanges(t *testing.T) {
	t.Parallel()
	randomChanges(start(t), 1, 12)
}

func TestRandomChangesOnEachDouble(t *testing.T) {
	onEachDouble(t, func(f *fixture, _ doubles.Endpoints) { randomChanges(f, 2, 3) })
}

func TestAHistoryHasEachVersion(t *testing.T) {
	t.Parallel()
	f := start(t, "CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 1)")
	f.opts.History = []string{"*"}
	f.mirror("t")
	f.exec("UPDATE t SET n = 2", "DELETE FROM t; INSERT INTO t VALUES (1, 3), (2, 1)", "TRUNCATE t", "INSERT INTO t VALUES (2, 2)", "ALTER TABLE t ADD more int DEFAULT 7")
	f.mirror("t")
	f.want("t", "id:int64,n:int64,more:int64,_is_current:bool", "1|1|NULL|false", "1|2|NULL|false", "1|3|NULL|false", "2|1|NULL|false", "2|2|NULL|false", "2|2|7|true")
	if f.opts.History = nil; f.try() == nil {
		t.Error("a copy replaced the history")
	}
}

func TestACopyAndTheLogGiveTheSameValues(t *testing.T) {
	t.Parallel()
	const values = `true, -9223372036854775808, 0.1, 'NaN', 12345.678, 1e40, 'é''\x', '\x00ff', '0001-01-01', '23:59:59.999999', '2026-03-01 12:00:00.5',
		'2026-03-01 12:00:00+09', '{"a": [1.50]}', '{{1,2},{NULL,4}}', '{"a,b","NULL",NULL}', '1 day 02:00', 'ab', 'big', 5`
	f := start(t, "CREATE TYPE size AS ENUM ('big'); CREATE DOMAIN price AS numeric(6,2)", `CREATE TABLE t (id int PRIMARY KEY, a bool, b int8, c real, d float8, e numeric(12,3), f numeric,
		g varchar(9), h bytea, i date, j time, k timestamp, l timestamptz, m jsonb, n int[], o text[], p interval, q char(3), r size, "Select" price)`, "INSERT INTO t VALUES (1, "+values+")")
	f.mirror("t")
	f.exec("INSERT INTO t VALUES (2, " + values + ")")
	f.mirror()
	const want = `true|-9223372036854775808|0.10000000149011612|NaN|12345.678|10000000000000000000000000000000000000000|é'\x|AP8=|0001-01-01|23:59:59.999999|` +
		`2026-03-01T12:00:00.5|2026-03-01T03:00:00Z|{"a": [1.50]}|[[1,2],[null,4]]|["a,b","NULL",null]|1 day 02:00:00|ab |big|5.00`
	f.want("t", "a:bool,b:int64,c:float64,d:float64,e:decimal(12,3),f:string,g:string,h:bytes,i:date,j:time,k:datetime,l:timestamp,m:json,n:json,o:json,p:string,q:string,r:string,Select:decimal(6,2)", want, want)

	f.exec("UPDATE t SET l = 'infinity' WHERE id = 1")
	if err := f.try(); !errors.As(err, new(*typemap.RowError)) || !strings.Contains(err.Error(), "Options.Types") {
		t.Fatalf("an infinite time gave %v", err)
	}
	f.inWarehouse("DROP TABLE t")
	f.opts.Types = map[string]typemap.Type{"timestamptz": {Kind: typemap.String}}
	f.mirror("t")
	f.want("t", "l:string", "infinity", "2026-03-01 03:00:00+00")
}

func TestChangesOfSchema(t *testing.T) {
	t.Parallel()
	f := start(t, "CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 1), (2, 2)")
	f.mirror("t")
	for _, step := range []struct{ change, copied, columns string }{
		{"UPDATE t SET n = 5; ALTER TABLE t ADD a text; INSERT INTO t VALUES (3, 3, 'x')", "", "a:string"},
		{"ALTER TABLE t ADD b int", "", "b:int64"},
		{"VACUUM FULL t", "", "b:int64"},
		{"ALTER TABLE t ADD c int DEFAULT 7; ALTER TABLE t ALTER c DROP DEFAULT", "t", "c:int64"},
		{"ALTER TABLE t ALTER n TYPE int USING n * 100", "t", "n:int64"},
		{"ALTER TABLE t DROP a; ALTER TABLE t ADD a text", "t", "a:string"},
		{"ALTER TABLE t RENAME c TO d", "t", "d:int64"},
		{"UPDATE t SET n = id; ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (n)", "t", "n:int64"},
		{"UPDATE t SET id = 9", "", "n:int64"},
		{"ALTER TABLE t RENAME TO old; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (4)", "old t", ""},
	} {
		f.exec(step.change)
		f.mirror(strings.Fields(step.copied)...)
		f.same("t", strings.TrimSuffix("id:int64,"+step.columns, ","))
	}
}

func TestTheSourcesWritesGoOnAndWhatIsLeftOutIsSaid(t *testing.T) {
	t.Parallel()
	f := start(t, "CREATE TABLE events (n int, twice int GENERATED ALWAYS AS (2 * n) STORED); CREATE VIEW v AS SELECT 1; CREATE UNLOGGED TABLE scratch (n int)",
		"CREATE TABLE days (n int PRIMARY KEY) PARTITION BY RANGE (n); CREATE TABLE day1 PARTITION OF days FOR VALUES FROM (0) TO (10)",
		"CREATE TABLE day2 PARTITION OF days FOR VALUES FROM (10) TO (20); CREATE TABLE secret (n int); INSERT INTO days VALUES (1), (2)")
	f.opts.Exclude = []string{"sec*"}
	f.mirror("days", "events")
	for _, said := range []string{"no replica identity", `generated column \"twice\"`, "table=v", "table=scratch"} {
		if !strings.Contains(f.log.String(), said) {
			t.Errorf("the log lacks %q:\n%s", said, &f.log)
		}
	}
	f.exec("INSERT INTO events VALUES (1), (1), (2)", "UPDATE days SET n = 11 WHERE n = 1", "UPDATE secret SET n = 1")
	f.mirror()
	f.same("days", "n:int64")
	f.want("events", "n:int64", "1", "1", "2")

	f.exec("DELETE FROM events WHERE n = 1", "TRUNCATE day1")
	f.waitUntil("the statistics count the delete", func() bool { return f.count("SELECT n_tup_del FROM pg_stat_user_tables WHERE relname = 'events'") > 0 })
	f.mirror("days", "events")
	f.want("days", "n:int64", "11")
	f.want("events", "n:int64", "2")
}

func TestATransactionLargerThanMemory(t *testing.T) {
	f := start(t, "CREATE TABLE t (id int PRIMARY KEY, note text)")
	f.mirror("t")
	f.exec("INSERT INTO t SELECT n, repeat(md5(CAST(n AS text)), 320) FROM generate_series(1, 30000) n") // 300 MB in the log's messages
	var highest uint64
	f.opts.Tables.Staging.PartSize = 1 << 20
	f.opts.Tables.Logger = slog.New(slog.NewTextHandler(writerFunc(func() {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		highest = max(highest, stats.HeapSys-stats.HeapReleased)
	}), &slog.HandlerOptions{Level: slog.LevelDebug}))
	debug.FreeOSMemory()
	f.mirror()
	if t.Logf("the heap reached %d MiB", highest>>20); highest == 0 || highest > 100<<20 || len(f.landed("t", "id:int64")) != 30000 {
		t.Error("want all the rows, in less than 100 MiB")
	}
}

type writerFunc func()

func (w writerFunc) Write(p []byte) (int, error) {
	w()
	return len(p), nil
}
