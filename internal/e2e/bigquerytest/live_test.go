package bigquerytest

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	bqclient "cloud.google.com/go/bigquery"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/bigquery"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
)

// TestLive is the only test that leaves the machine, and only on request.
func TestLive(t *testing.T) {
	opts := bigquery.Options{
		Project: os.Getenv("LANDFALL_BIGQUERY_PROJECT"), Location: os.Getenv("LANDFALL_BIGQUERY_LOCATION"),
		Dataset: os.Getenv("LANDFALL_BIGQUERY_DATASET"), StagingURL: os.Getenv("LANDFALL_BIGQUERY_STAGING_URL"),
		Impersonate: os.Getenv("LANDFALL_BIGQUERY_IMPERSONATE"),
	}
	if opts.Project == "" {
		t.Skip("NOT RUN: LANDFALL_BIGQUERY_PROJECT names no real project")
	}
	other := os.Getenv("LANDFALL_BIGQUERY_OTHER_DATASET")
	t.Run("load jobs", func(t *testing.T) { runSuite(t, opts, other) })
	t.Run("assumptions", func(t *testing.T) { checkAssumptions(t, opts) })
	opts.StorageWrite = true
	t.Run("storage write", func(t *testing.T) { runSuite(t, opts, other) })
}

// On the double this shows only that the checks run, and that its model agrees with them.
func TestAssumptions(t *testing.T) { checkAssumptions(t, start(t).opts) }

// checkAssumptions covers what BigQuery's documentation leaves open.
func checkAssumptions(t *testing.T, opts bigquery.Options) {
	wh, name := open(t, opts), "assumptions_"+stage.NewID(time.Now())
	direct, _ := session(t, wh)
	target := "`" + opts.Project + "`." + opts.Dataset + "." + name
	defer func() {
		for _, suffix := range []string{"", "__ledger"} {
			must(0, direct.Exec(t.Context(), merge.Statement{SQL: "DROP TABLE IF EXISTS " + target + suffix}))
		}
	}()
	rows := []order{{ID: -1}}
	for n := range 5000 {
		rows = append(rows, order{ID: int64(n), Day: daysAgo(n % 100), Note: strings.Repeat("x", 200)})
	}
	mergeOf := func(pruning merge.Pruning, rows ...order) audit.Statement {
		options := upsert()
		options.Partition.Pruning, options.Retry = pruning, land.Retry{}
		res := must(must(land.NewTable[order](wh, name, options)).Load(t.Context(), land.Rows(rows...), nil))
		return res.Statements[slices.IndexFunc(res.Statements, func(s audit.Statement) bool { return s.Step == merge.StepApply })]
	}
	if first := mergeOf(merge.Search, rows...); first.Rows != int64(len(rows)) || first.Parent == "" {
		t.Errorf("a script's child does not report its rows: %+v", first)
	}

	// The keys span the table, so that only the partition filter can help.
	update := func(v int64) []order { return []order{{ID: -1, Version: v}, {ID: 4900, Version: v, Day: daysAgo(0)}} }
	pruned, whole := mergeOf(merge.Search, update(1)...).Cost, mergeOf(merge.NoPruning, update(2)...).Cost
	t.Logf("a MERGE into one day and the NULL partition read %d bytes, and %d unpruned", pruned.BytesScanned, whole.BytesScanned)
	if pruned.BytesScanned*10 > whole.BytesScanned {
		t.Error("a range OR IS NULL does not prune")
	}

	// Each statement bills the 10 MiB minimum: under the cap alone, over it together.
	opts.MaxBytesBilled = 15 << 20
	capped, _ := session(t, open(t, opts))
	touch := merge.Statement{SQL: "UPDATE " + target + " SET v = v + 1 WHERE day IS NULL"}
	err := capped.Commit(t.Context(), []merge.Statement{touch, touch})
	if cause, _ := errors.AsType[*bqclient.Error](err); err != nil && (cause == nil || cause.Reason != "bytesBilledLimitExceeded") {
		t.Fatal(err)
	}
	t.Logf("maximumBytesBilled caps a script's total, not each statement: %t", err != nil)
}
