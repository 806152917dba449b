// Package suite checks the promises of package land on any warehouse, with exact counts and exact table contents.
// Each topic has a file. They share one environment: env is a test and its warehouse, target a table under
// test, and outcome how a call ended.
package suite

import (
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

// Run runs the suite as subtests of t, and returns when they have ended.
func Run(t *testing.T, opts Options) {
	t.Helper()
	if opts.Open == nil || opts.PropertyRuns < 0 || opts.Seed < 0 {
		t.Fatal("suite: give Open, and no negative PropertyRuns or Seed")
	}
	topics := map[string]topic{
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
		"Property":    propertyTests(opts.Seed, opts.PropertyRuns),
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
	for _, name := range opts.Topics {
		if _, known := topics[name]; !known {
			t.Fatalf("suite: there is no topic %q", name)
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
