package faulttest

import (
	"bufio"
	"context"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/watermark"
)

const (
	roleVariable = "LANDFALL_FAULTTEST_ROLE"
	rowsPerLoad  = 2000
)

func child(t *testing.T, role string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	return cmd
}

func runChild(role string, args []string) {
	switch role {
	case "load":
		loadForEver(args[0], nil)
	case "fill the stage", "fill the database":
		var store stage.Store
		if role == "fill the database" {
			store = new(stage.Memory)
		}
		signal.Ignore(syscall.SIGXFSZ)
		limit := must(strconv.ParseUint(args[1], 10, 64))
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}))
		loadForEver(args[0], store)
	case "oversize":
		refuseOversize(args[0])
	}
}

type event struct {
	ID   int64  `land:"id"`
	Note string `land:"note"`
}

// events has no row identity, so only the commit keeps a row from being doubled.
func events(wh land.Warehouse) *land.Table[event] {
	return must(land.NewTable[event](wh, "events", land.Options{Mode: merge.Append{}, Staging: stage.Limits{PartSize: 16 << 10}, Retry: land.Retry{Tries: 2}}))
}

func nextEvents(_ context.Context, since watermark.Mark) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		last := since.Int() + rowsPerLoad
		for id := since.Int() + 1; id <= last; id++ {
			if !yield(event{id, fmt.Sprint("event ", id*7919)}, nil) {
				return
			}
		}
		yield(event{}, watermark.Reached{Mark: watermark.Int(last)})
	}
}

// loadForEver prints each watermark that it is told has committed, and the error that ends it.
func loadForEver(path string, store stage.Store) {
	table := events(must(duckdb.Open(context.Background(), path, &duckdb.Options{Store: store})))
	for fmt.Println(0); ; {
		result, err := table.Sync(context.Background(), nextEvents, nil)
		if err != nil {
			fmt.Printf("%q\n", err)
			return
		}
		fmt.Println(result.Watermark.Int())
	}
}

// checkEvents loads once more, and wants every row once, and no file after retention.
func checkEvents(t *testing.T, path string, acknowledged int64) int64 {
	t.Helper()
	wh := must(duckdb.Open(t.Context(), path, nil))
	last := must(events(wh).Sync(t.Context(), nextEvents, nil)).Watermark.Int()
	var rows, right int64
	must(0, wh.DB().QueryRow("SELECT count(*), count(DISTINCT id) FILTER (id BETWEEN 1 AND ? AND note = 'event ' || id * 7919) FROM events", last).Scan(&rows, &right))
	if rows != last || right != last || last < acknowledged+rowsPerLoad {
		t.Errorf("at watermark %d, after %d was acknowledged, there are %d rows, of which %d are right", last, acknowledged, rows, right)
	}
	must(events(wh).Admin().GC(t.Context(), land.Retention{Staging: time.Nanosecond}))
	must(0, wh.Close())
	must(0, filepath.WalkDir(filepath.Dir(path), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != path {
			t.Errorf("%s was left behind", name)
		}
		return err
	}))
	return rows
}

func TestKills(t *testing.T) {
	path, random, kills := filepath.Join(t.TempDir(), "db"), rand.New(rand.NewPCG(1, 0)), stress.Size(10, 200)
	var acknowledged int64
	for range kills {
		cmd := child(t, "load", path)
		lines := bufio.NewScanner(must(cmd.StdoutPipe()))
		must(0, cmd.Start())
		lines.Scan() // it has begun to load
		time.Sleep(time.Duration(random.IntN(200_000)) * time.Microsecond)
		must(0, cmd.Process.Kill())
		for lines.Scan() {
			mark := must(strconv.ParseInt(lines.Text(), 10, 64))
			if mark <= acknowledged {
				t.Fatalf("watermark %d was acknowledged after %d, so a commit was lost", mark, acknowledged)
			}
			acknowledged = mark
		}
		if err := cmd.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
			t.Fatalf("the process ended by itself: %v", err)
		}
	}
	fmt.Printf("kills %d, with %d rows checked\n", kills, checkEvents(t, path, acknowledged))
}

// A limit on file size stands in for a full disk: a write is cut short, and then fails.
func TestFullDisk(t *testing.T) {
	for role, limit := range map[string]string{"fill the stage": "5000", "fill the database": "400000"} {
		path := filepath.Join(t.TempDir(), "db")
		checkEvents(t, path, 0)
		lines := strings.Split(strings.TrimSpace(string(must(child(t, role, path, limit).Output()))), "\n")
		if failure := lines[len(lines)-1]; !strings.Contains(strings.ToLower(failure), "file too large") {
			t.Errorf("%s: the load ended with %s", role, failure)
		}
		checkEvents(t, path, must(strconv.ParseInt(lines[len(lines)-2], 10, 64)))
	}
}
