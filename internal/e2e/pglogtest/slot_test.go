package pglogtest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/e2e/dbserver"
	"github.com/landfall/landfall/internal/e2e/processtest/doubles"
	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/pglog"
	"github.com/landfall/landfall/watermark"
)

func (f *fixture) fails(want error, wayOut string) {
	f.Helper()
	if err := f.try(); !errors.Is(err, want) || !strings.Contains(err.Error(), wayOut) {
		f.Fatalf("got %v, want %q and %q", err, want, wayOut)
	}
}

func (f *fixture) slots() int64 {
	return f.count("SELECT count(*) FROM pg_replication_slots WHERE database = current_database()")
}

func (f *fixture) confirmed() int64 {
	return f.count("SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE database = current_database() AND NOT temporary")
}

func TestASlotThatIsLostOrAheadIsRefused(t *testing.T) {
	t.Parallel()
	f := start(t, "CREATE TABLE t (id int PRIMARY KEY)")
	f.mirror("t")
	const ours = " FROM pg_replication_slots WHERE database = current_database()"
	for i, damage := range []struct {
		statement string
		want      error
	}{
		{"SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn())" + ours, pglog.ErrSlotAhead},
		{"SELECT pg_drop_replication_slot(slot_name)" + ours, pglog.ErrSlotLost},
	} {
		f.waitUntil("the slot is free", func() bool { return f.count("SELECT count(*)"+ours+" AND active") == 0 })
		f.exec(fmt.Sprintf("INSERT INTO t VALUES (%d)", i), damage.statement)
		f.fails(damage.want, "pglog.Remove")
		if must(0, pglog.Remove(t.Context(), f.wh, f.opts)); f.slots()+f.count("SELECT count(*) FROM pg_publication") != 0 {
			t.Fatal("Remove left a slot or a publication")
		}
		f.mirror("t")
		f.same("t", "id:int64")
	}
	f.inWarehouse("DROP TABLE landfall_mirror; DROP TABLE landfall_mirror__ledger")
	f.fails(pglog.ErrSlotAhead, "the ledger is empty")
}

func TestASourceThatCannotBeFollowedIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	f := start(t, "CREATE TABLE t (id int PRIMARY KEY); GRANT SELECT ON t TO PUBLIC")
	own, plain := f.opts.DSN, must(dbserver.Postgres(t.Context()))
	defer plain.Stop()
	f.opts.DSN = plain.DSN
	f.fails(pglog.ErrWALLevel, "ALTER SYSTEM")
	for role, right := range map[string]string{"reader": "", "replicator": "REPLICATION"} {
		must(server.DB.ExecContext(t.Context(), "CREATE ROLE "+f.name+role+" LOGIN "+right))
		f.opts.DSN = dsnOf(f.name+role, f.name)
		f.fails(pglog.ErrNoRight, "REPLICATION")
	}
	f.opts.DSN = own
	f.inWarehouse("CREATE TABLE t AS SELECT 5 AS id")
	if err := f.try(); err == nil || f.slots() != 0 {
		t.Errorf("a table with other rows gave %v, and left %d slots", err, f.slots())
	}
	f.want("t", "id:int64", "5")
}

func TestARestoredOrDroppedTargetIsCopiedAgain(t *testing.T) {
	t.Parallel()
	f := start(t, "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int); CREATE TABLE c (id int PRIMARY KEY)")
	f.mirror("a", "b", "c")
	f.inWarehouse("CREATE TABLE backup AS FROM a")
	f.exec("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1); INSERT INTO c VALUES (1)")
	f.mirror()
	f.inWarehouse("DROP TABLE a; ALTER TABLE backup RENAME TO a; DROP TABLE b")
	f.mirror("a", "b")
	f.same("a", "id:int64")
	f.same("b", "id:int64")
}

func TestARunningMirror(t *testing.T) {
	t.Parallel()
	f := start(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE SCHEMA other; CREATE TABLE other.noise (n int)")
	f.mirror("t")
	var lag atomic.Int64
	f.opts.Once, f.opts.Every, f.opts.IdleEvery, f.opts.Tables.Logger = false, 50*time.Millisecond, 200*time.Millisecond, nil
	f.opts.Tables.Observe = func(_ context.Context, l audit.Load) { lag.Store(int64(max(l.Lag, time.Duration(lag.Load())))) }
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- pglog.Mirror(ctx, f.wh, f.opts) }()
	position := must(pglog.Position(f.wh, f.opts))

	f.exec("INSERT INTO other.noise SELECT generate_series(1, 1000)")
	written := f.count("SELECT pg_current_wal_lsn() - '0/0'")
	f.waitUntil("an idle mirror lets the log go", func() bool {
		confirmed := f.confirmed()
		if held := must(position.Watermark(ctx)); held.Before(watermark.Int(confirmed)) {
			t.Errorf("the slot was told %d, and the ledger holds %s", confirmed, held)
		}
		return confirmed >= written
	})

	must(server.DB.ExecContext(ctx, "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE database = $1", f.name))
	f.exec("CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1)", "INSERT INTO later VALUES (2); INSERT INTO t VALUES (2)")
	f.waitUntil("it has reconnected", func() bool { return len(f.landed("t", "id:int64")) == 1 })
	f.want("later", "id:int64", "1", "2")

	stop()
	if err, status := <-ended, must(position.Admin().Status(t.Context())); !errors.Is(err, context.Canceled) || status.Lag <= 0 || lag.Load() <= 0 {
		t.Errorf("it ended with %v, the status %+v and the observed lag %d", err, status, lag.Load())
	}
}

func TestMoreTablesThanATransactionTakes(t *testing.T) {
	stress.OnlyInFull(t, "mirror")
	t.Parallel()
	f := startSource(t)
	wh, closeAll := doubles.All()["bigquery"](t).Open(t.Context())
	defer func() { must(0, closeAll()) }()
	f.wh = wh
	var names []string
	for i := range 51 {
		names = append(names, fmt.Sprintf("t%02d", i))
		f.exec(fmt.Sprintf("CREATE TABLE %s (n int)", names[i]))
	}
	f.mirror(names...)
	f.exec(strings.Join(sqltext.Each(names, func(name string) string { return "INSERT INTO " + name + " VALUES (1)" }), ";"))
	ctx, crash := context.WithCancel(t.Context())
	defer crash()
	cut := f.opts
	cut.Tables.Observe = func(context.Context, audit.Load) { crash() }
	if err := pglog.Mirror(ctx, wh, cut); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	f.want("t00", "n:int64", "1")
	f.want("t50", "n:int64")
	f.exec("INSERT INTO t00 VALUES (2)")
	f.mirror()
	f.want("t00", "n:int64", "1", "2")
	f.want("t49", "n:int64", "1")
	f.want("t50", "n:int64", "1")
}
