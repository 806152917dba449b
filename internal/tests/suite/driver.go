package suite

import (
	"maps"
	"slices"
	"testing"
)

// RunDriverTests is [Run] for the tests that a driver must pass. The others check logic that is the same on every warehouse.
func RunDriverTests(t *testing.T, opts Options) {
	t.Helper()
	topics := allTopics(opts)
	for topicName, tests := range topics {
		maps.DeleteFunc(tests, func(name string, _ func(env)) bool { return !testName{topicName, name}.provesDriver() })
		if len(tests) == 0 {
			delete(topics, topicName)
		}
	}
	run(t, opts, topics)
}

func (n testName) provesDriver() bool {
	return slices.Contains(driverTopics(), n.topic) || slices.Contains(driverTests()[n.topic], n.name)
}

// driverTopics turn on the warehouse throughout: its values and names, its transactions, its catalog, and how it reads files.
func driverTopics() []string {
	return []string{
		"Adopt", "Audit", "Contracts", "Costed", "Exact", "Guards", "LostCommit", "Names",
		"Nested", "Overlap", "Pruning", "Raw", "Schema", "Staged", propertyTopic,
	}
}

// driverTests are those of the other topics that turn on a session, or that send a shape of SQL
// which no test above does. [RunAndCheckShapes] says when one is missing.
func driverTests() map[string][]string {
	return map[string][]string{
		"Admin": {"retention removes only what is old"},
		"Alter": {
			"a batch that a check refuses alters no column",
			"a custom check can read a column yet to be added",
			"a snapshot that is refused alters no column",
		},
		"Append":      {"with no identity every row is added"},
		"BadInput":    {"a bad row is named and changes nothing"},
		"Barrier":     {"an overwrite takes the watermark back to its oldest partition", "an upsert staged before a replace or overwrite does not undo it"},
		"Bookkeeping": {"a move back to the default place works"},
		"Checks":      {"each check counts its violations, and can warn"},
		"Children": {
			"a list can be added, and is dropped only by redefining",
			"a list that is not set or not updated keeps them",
			"a reader never sees a parent without them",
			"a snapshot removes those of a missing key",
			"a soft delete keeps those of its row",
			"an undo, an erasure and a reset remove them",
			"changes that they cannot follow are refused, and lose none",
			"in a history they belong to a version",
			"they and theirs decide an unversioned upsert",
			"they follow an upsert's winning row, also to another day",
		},
		"Columns": {
			"a NULL cursor is a bad row, or lands on request",
			"a stale partial row supplies no column",
			"partial columns of every type combine",
		},
		"Deletes": {
			"a delete may leave out required columns",
			"a spec without deletes honours tombstones",
		},
		"Faults": {"an upsert rides out the passing loss of each reply"},
		"Feeds": {
			"a new one adopts the highest cursor in its scope",
			"a snapshot, replace or overwrite stays inside the scope",
			"an undo, a resume and a reset stay in their feed",
			"identical rows of two sources are both kept",
			"status and history go by feed",
		},
		"Hashes": {
			"a new column doubles no row that is read again",
			"rows from before each of two new columns are known",
		},
		"History": {
			"a late change needs the versions that were dropped",
			"a late version is spliced in, in whatever partition",
			"only a change in a tracked column opens an interval",
		},
		"Inference": {
			"inferred rows are staged, and read again once",
			"a first load that fails leaves no guess",
			"a rival's new column is a conflict",
			"columns are added and widened under the contract",
			"each type is inferred, and later batches start from it",
			"objects flatten, and lists become children or arrays",
		},
		"Once": {
			"a cancelled load changes nothing and can be retried",
			"a load leaves no file and no staging table",
			"a replay reads no row and returns the original counts",
			"cancelling after the commit does not hide it",
		},
		"Reconcile": {"totals, keys and columns that differ are found"},
		"Redefine": {
			"a wider version keeps the tombstones",
			"only an empty table can take to hashed rows",
		},
		"Rejects": {
			"a bad row is kept once, with its cause",
			"a reject is corrected once",
		},
		"Repair": {
			"it rewrites child rows that were edited",
			"a key that a snapshot marked returns at any version",
			"a repair corrects a history's version",
			"a repair wins ties, for that load only",
			"a snapshot deletes the keys that it lacks, up to a share",
			"a snapshot marks soft deletes, and takes them back",
		},
		"Replace": {
			"a replace that fails leaves the old rows",
			"an overwrite keeps the partitions between its own",
			"an overwrite of named partitions empties them",
			"zero rows need an opt-in",
		},
		"Restore": {
			"one in place is noticed, and so is a dropped ledger",
			"one in place that takes back only updates is noticed",
			"a lost ledger's load IDs are taken from the rows",
			"a delete that the backup lacks takes effect again",
			"a history's delete that the backup lacks closes again",
			"a seed that the backup lacks runs again",
			"an undone load that the backup holds is in force",
		},
		"Resume":    {"staged files are loaded with no extraction"},
		"Retention": {"a seed whose rows are there does not run again"},
		"Rules": {
			"a missing field clears nothing",
			"a renamed column keeps its values",
			"an erased key stays out of a replay",
			"an erasure by value reaches every table",
			"they rename, drop, parse and round",
		},
		"Seed": {"a seed stays under the limit on partitions"},
		"Shards": {
			"a sync of the same rows refuses them",
			"one copy of each commits, with the split's watermark",
			"rejects, checks and removals are judged for the whole",
		},
		"Streams": {
			"a quiet moment between identical rows loses none",
			"it goes on after a rival's commit and a lost reply",
		},
		"Together": {
			"a late commit is fenced out of every table",
			"rival sets and loads all land",
		},
		"Tombstones": {
			"a history made by hand keeps its closed rows",
			"after a reset a finer version is not rounded",
		},
		"Versions": {
			"a stored NULL version sorts lowest",
			"with no version the later row wins",
		},
		"Watermarks": {
			"a time keeps its nanoseconds",
			"dates and wall-clock times are read as UTC",
			"older rows in the place of newer take it back",
		},
	}
}
