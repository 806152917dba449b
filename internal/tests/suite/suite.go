// Package suite checks the promises of package land on any warehouse, with exact counts and exact table contents.
// Each topic has a file. They share one environment: env is a test and its warehouse, target a table under
// test, and outcome how a call ended.
//
// DuckDB runs every test. driver.go picks those that a driver must pass, which are package conformance.
package suite

import (
	"maps"
	"slices"
	"testing"

	"github.com/landfall/landfall/land"
)

// Options configures [Run]. The fields are documented in package conformance, which passes them on.
type Options struct {
	Open         func(*testing.T) land.Warehouse
	OtherSchema  string
	PropertyRuns int
	Seed         int
	Topics       []string
}

// topic is a group of tests, each named for the behaviour that it checks.
type topic map[string]func(env)

// testName is a test's place in the suite.
type testName struct{ topic, name string }

// Run runs every test as a subtest of t, and returns when they have ended.
func Run(t *testing.T, opts Options) {
	t.Helper()
	run(t, opts, allTopics(opts))
}

func allTopics(opts Options) map[string]topic {
	return map[string]topic{
		"Append":      appendTests(),
		"Audit":       auditTests(),
		"Reconcile":   reconcileTests(),
		"Resume":      resumeTests(),
		"Adopt":       adoptTests(),
		"Admin":       adminTests(),
		"Repair":      repairTests(),
		"Seed":        seedTests(),
		"BadInput":    badInputTests(),
		"Batch":       batchTests(),
		"Checkpoints": checkpointTests(),
		"Checks":      checkTests(),
		"Contracts":   contractTests(),
		"History":     historyTests(),
		"Raw":         rawTests(),
		"Rejects":     rejectTests(),
		"Replace":     replaceTests(),
		"Columns":     columnTests(),
		"Costed":      costedTests(),
		"Deletes":     deleteTests(),
		"Exact":       exactTests(),
		"Faults":      faultTests(),
		"Feeds":       feedTests(),
		"Marks":       markTests(),
		"Shards":      shardTests(),
		"Streams":     streamTests(),
		"Guards":      guardTests(),
		"LostCommit":  lostCommitTests(),
		"Names":       nameTests(opts.OtherSchema),
		"Once":        onceTests(),
		"Overlap":     overlapTests(),
		propertyTopic: propertyTests(opts.Seed, opts.PropertyRuns),
		"Pruning":     pruningTests(),
		"Schema":      schemaTests(),
		"Staged":      stagedTests(),
		"Together":    togetherTests(opts.OtherSchema),
		"Versions":    versionTests(),
		"Watermarks":  watermarkTests(),
		"Alter":       alterTests(),
		"Barrier":     barrierTests(),
		"Bookkeeping": bookkeepingTests(opts.OtherSchema),
		"Children":    childTests(),
		"Inference":   inferenceTests(),
		"Rules":       ruleTests(),
		"Nested":      nestedTests(),
		"Dropped":     droppedTests(),
		"Hashes":      hashTests(),
		"Redefine":    redefineTests(),
		"Reread":      rereadTests(),
		"Restore":     restoreTests(),
		"Retention":   retentionTests(),
		"Tombstones":  tombstoneTests(),
		"Undo":        undoTests(),
	}
}

func run(t *testing.T, opts Options, topics map[string]topic) {
	t.Helper()
	if opts.Open == nil || opts.PropertyRuns < 0 || opts.Seed < 0 {
		t.Fatal("conformance: give Open, and no negative PropertyRuns or Seed")
	}
	for _, name := range opts.Topics {
		if _, known := topics[name]; !known {
			t.Fatalf("conformance: there is no topic %q, only %q", name, slices.Sorted(maps.Keys(topics)))
		}
	}
	for name, tests := range sorted(topics) {
		if len(opts.Topics) > 0 && !slices.Contains(opts.Topics, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			for name, test := range sorted(tests) {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(env{T: t, warehouse: opts.Open(t)})
				})
			}
		})
	}
}
