//go:build unix

// Package airflowtest runs the DAGs of the dbsync template on a real Airflow.
package airflowtest

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
)

// deployment is the built program, and its database.
type deployment struct {
	*testing.T
	program, database string
}

func deploy(t *testing.T) deployment {
	dir := t.TempDir()
	d := deployment{T: t, program: filepath.Join(dir, "dbsync"), database: filepath.Join(dir, "shop.duckdb")}
	build := exec.CommandContext(t.Context(), "go", "build", "-C", "../../..", "-o", d.program, "./examples/dbsync")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return d
}

// variables put the script that fails once on the PATH, in the program's place.
func (d deployment) variables() []string {
	return []string{
		"PATH=" + must(filepath.Abs("testdata")) + ":" + os.Getenv("PATH"),
		"DBSYNC_PROGRAM=" + d.program, "DUCKDB_PATH=" + d.database,
		"SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true", "SF_DISABLE_MINICORE=true",
	}
}

// ledger returns the entries of the orders, newest first.
func (d deployment) ledger() (entries []merge.Entry) {
	history := exec.CommandContext(d.Context(), d.program, "history", "orders", "-json")
	history.Env = d.variables()
	must(0, json.Unmarshal(must(history.Output()), &entries))
	for _, e := range entries {
		d.Logf("entry %d: %s read %d and inserted %d, up to %s", e.Seq, e.LoadID, e.Counts.Read, e.Counts.Inserted, e.Watermark)
	}
	return entries
}

func (d deployment) wantEachOrderOnce() {
	d.Helper()
	wh := must(duckdb.Open(d.Context(), d.database, nil))
	defer func() { must(0, wh.Close()) }()
	var rows, right int
	query := "SELECT count(*), count(DISTINCT id) FILTER (id BETWEEN 1 AND 200 AND amount = 9.95 * id) FROM demo_orders"
	if must(0, wh.DB().QueryRowContext(d.Context(), query).Scan(&rows, &right)); rows != 200 || right != 200 {
		d.Fatalf("the table has %d rows, and %d of the shop's 200 orders", rows, right)
	}
}

func TestShardsLandOnceThoughATaskFails(t *testing.T) {
	d := deploy(t)
	a := startAirflow(t, must(filepath.Abs("../../../examples/dbsync/deploy")), d.variables()...)

	// The ledger would show another ID if a shell had read this one as code.
	const runID = "first $(echo a) `echo b` \"c\"; 'd' $HOME"
	tries := a.runDAG("dbsync_shards", runID, map[string]any{"shards": 3})
	if want := map[string]int{"split": 1, "stage[0]": 1, "stage[1]": 1, "stage[2]": 2, "commit": 1}; !maps.Equal(tries, want) {
		t.Errorf("the tasks took the tries %v, want %v", tries, want)
	}
	d.wantEachOrderOnce()
	// An upsert would hide a second copy of a shard, but not from these counts.
	entries := d.ledger()
	if len(entries) != 1 || entries[0].LoadID != "dbsync/orders/shards/"+runID || entries[0].Counts != (merge.Counts{Read: 200, Inserted: 200}) {
		t.Fatalf("want one entry of the run, with 200 rows read and inserted, got %+v", entries)
	}

	// The hourly DAG goes on from the split's watermark, and so reads only the newest order.
	tries = a.runDAG("dbsync", runID, map[string]any{})
	if want := map[string]int{"sync": 1, "check_freshness": 1}; !maps.Equal(tries, want) {
		t.Errorf("the hourly tasks took the tries %v, want %v", tries, want)
	}
	d.wantEachOrderOnce()
	entries = d.ledger()
	if len(entries) != 2 || entries[0].LoadID != "dbsync/orders/"+runID || entries[0].Counts != (merge.Counts{Read: 1, Duplicate: 1}) {
		t.Fatalf("want a second entry, with one duplicate, got %+v", entries)
	}
}
