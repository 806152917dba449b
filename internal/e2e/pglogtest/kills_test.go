package pglogtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/internal/e2e/dbserver"
	"github.com/landfall/landfall/internal/e2e/processtest/doubles"
	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func onEachDouble(t *testing.T, test func(*fixture, doubles.Endpoints)) {
	t.Parallel()
	for name, startDouble := range doubles.All() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, double := startSource(t), startDouble(t)
			wh, closeAll := double.Open(t.Context())
			defer func() { must(0, closeAll()) }()
			f.wh = wh
			test(f, double)
		})
	}
}

func (f *fixture) run(cmd *exec.Cmd) {
	f.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

// startPgbench keeps transfers going until its result is called. Each adds one amount to all four tables.
func (f *fixture) startPgbench(accounts int) (stop func()) {
	f.run(dbserver.PostgresClient(f.Context(), "pgbench", "-i", "-q", f.opts.DSN))
	args := []string{"-n", "-c", "2", "-R", "100", "-T", "3600"}
	if accounts < 100_000 {
		f.exec(fmt.Sprint("DELETE FROM pgbench_accounts WHERE aid > ", accounts))
		var script bytes.Buffer
		show := dbserver.PostgresClient(f.Context(), "pgbench", "--show-script=tpcb-like")
		show.Stderr = &script
		must(0, show.Run())
		file := filepath.Join(f.TempDir(), "script")
		must(0, os.WriteFile(file, []byte(strings.Replace(script.String(), "100000", fmt.Sprint(accounts), 1)), 0o600))
		args = append(args, "-f", file)
	}
	bench := dbserver.PostgresClient(f.Context(), "pgbench", append(args, f.opts.DSN)...)
	must(0, bench.Start())
	return func() {
		_, _ = bench.Process.Kill(), bench.Wait()
		f.waitUntil("pgbench has gone", func() bool {
			return f.count("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench' AND datname = current_database()") == 0
		})
	}
}

// transfers returns how many the warehouse shows, after checking that its four sums agree. It is -1 before the first copy.
func (f *fixture) transfers() int {
	f.Helper()
	sql := sqltext.Syntax{Dialect: f.wh.Dialect()}
	q := merge.Query{Columns: slices.Repeat([]typemap.Type{{Kind: typemap.Int64}}, 6)}
	var selected []string
	for _, sum := range [][2]string{{"SUM(abalance)", "accounts"}, {"SUM(tbalance)", "tellers"}, {"SUM(bbalance)", "branches"}, {"SUM(delta)", "history"}, {"COUNT(*)", "history"}, {"COUNT(*)", "accounts"}} {
		name := must(f.wh.Resolve(merge.Name{Table: "pgbench_" + sum[1]}))
		selected = append(selected, fmt.Sprintf("(SELECT %s FROM %s)", sql.Cast("COALESCE("+sum[0]+", 0)", q.Columns[0]), sql.Path(name.Catalog, name.Schema, name.Table)))
	}
	q.SQL = "SELECT " + strings.Join(selected, ", ")
	lines, err := f.query(q)
	if errors.Is(err, driver.ErrNotFound) {
		return -1
	}
	sums := strings.Split(must(lines, err)[0], "|")
	if len(slices.Compact(slices.Clone(sums[:4]))) != 1 {
		f.Fatalf("the sums of accounts, tellers, branches and history are %s", sums[:4])
	}
	if sums[5] == "0" {
		return -1
	}
	return must(strconv.Atoi(sums[4]))
}

func (f *fixture) samePgbench() {
	f.Helper()
	f.same("pgbench_accounts", "aid:int64,bid:int64,abalance:int64,filler:string")
	f.same("pgbench_tellers", "tid:int64,bid:int64,tbalance:int64,filler:string")
	f.same("pgbench_branches", "bid:int64,bbalance:int64,filler:string")
	f.same("pgbench_history", "tid:int64,bid:int64,aid:int64,delta:int64,filler:string")
}

// killAfter kills a mirror some time after it has logged a text.
func (f *fixture) killAfter(cmd *exec.Cmd, logged string, wait time.Duration) {
	f.Helper()
	file := must(os.Create(filepath.Join(f.TempDir(), "log")))
	defer func() { must(0, file.Close()) }()
	cmd.Stderr = file
	must(0, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	f.waitUntil("the mirror logs "+logged, func() bool { return len(ended) > 0 || bytes.Contains(must(os.ReadFile(file.Name())), []byte(logged)) })
	if time.Sleep(wait); len(ended) > 0 {
		f.Fatalf("the mirror ended by itself: %v\n%s", <-ended, must(os.ReadFile(file.Name())))
	}
	must(0, cmd.Process.Kill())
	<-ended
}

// waitUntilSlotIsFree waits for the server to notice that a killed mirror has gone.
func (f *fixture) waitUntilSlotIsFree() {
	f.waitUntil("the slot is free", func() bool {
		return f.count("SELECT count(*) FROM pg_replication_slots WHERE active AND database = current_database()") == 0
	})
}

// moment is where a kill is timed from: the first copy, and then a start or a commit.
func moment(kill, duringCopy int) string {
	switch {
	case kill < duringCopy:
		return "copying a table"
	case kill%2 == 0 || kill == duringCopy:
		return "load committed"
	}
	return "mirrored in part"
}

func TestPgmirrorSurvivesKills(t *testing.T) {
	t.Parallel()
	f, data := startSource(t), t.TempDir()
	program, file := filepath.Join(t.TempDir(), "pgmirror"), filepath.Join(data, "mirror.duckdb")
	f.run(exec.CommandContext(t.Context(), "go", "build", "-C", "../../..", "-o", program, "./examples/pgmirror"))
	pgmirror := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"-source", f.opts.DSN, "-db", file}, args...)...)
		cmd.Env = []string{"LANDFALL_WAREHOUSE=duckdb"}
		return cmd
	}
	look := func(check func()) {
		f.wh = must(duckdb.Open(t.Context(), file, nil))
		defer func() { must(0, f.wh.Close()) }()
		check()
	}
	stop, random := f.startPgbench(100_000), rand.New(rand.NewPCG(1, 1))
	const duringCopy = 4
	var seen []int
	kills := stress.Size(16, 50)
	for kill := range kills {
		var transfers int
		for wait := time.Duration(random.IntN(400)) * time.Millisecond; ; wait /= 2 {
			f.killAfter(pgmirror("-every", "50ms"), moment(kill, duringCopy), wait)
			look(func() { transfers = f.transfers() })
			if kill >= duringCopy || transfers < 0 {
				break
			}
			// The first copy committed before the kill that was meant for it. Start anew, and kill sooner.
			f.waitUntilSlotIsFree()
			f.run(pgmirror("remove"))
			must(0, os.RemoveAll(data))
			must(0, os.Mkdir(data, 0o700))
		}
		seen = append(seen, transfers)
	}
	stop()
	f.run(pgmirror("-once"))
	if status := string(must(pgmirror("status").Output())); !strings.Contains(status, "LAG") {
		t.Errorf("the status has no lag:\n%s", status)
	}
	look(f.samePgbench)
	if t.Logf("transfers after each kill, or -1 before the first copy: %v", seen); !slices.IsSorted(seen) || len(slices.Compact(seen)) < kills*3/10 || f.slots() != 1 {
		t.Errorf("want them to grow, and one slot of %d", f.slots())
	}
	if f.run(pgmirror("remove")); f.slots() != 0 {
		t.Error("the slot was not removed")
	}
}

func TestAMirrorOntoEachDoubleIsKilled(t *testing.T) {
	onEachDouble(t, func(f *fixture, double doubles.Endpoints) {
		stop, random := f.startPgbench(500), rand.New(rand.NewPCG(2, 2))
		var seen []int
		for kill := range 5 {
			cmd := exec.CommandContext(f.Context(), os.Args[0])
			cmd.Env = append(os.Environ(), childVariable+"="+string(must(json.Marshal(child{f.opts.DSN, double}))))
			f.killAfter(cmd, moment(kill, 1), time.Duration(random.IntN(1500))*time.Millisecond)
			seen = append(seen, f.transfers())
		}
		stop()
		must(0, f.try())
		f.samePgbench()
		if f.Logf("transfers after each kill: %v", seen); !slices.IsSorted(seen) || seen[4] <= 0 {
			f.Error("want them to grow")
		}
	})
}
