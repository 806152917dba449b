package merge

import (
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// Mode says how a batch changes its target: [Append], [Raw], [Upsert], [History],
// [Replace] or [Overwrite].
type Mode interface {
	// configure checks the mode against b's schema, and gives b's columns their roles.
	configure(b *Builder) (strategy, error)
}

// strategy is what is particular to one mode.
type strategy interface {
	describe() traits
	// define gives the mode's name, and the options that only it has.
	define() tabledef.Definition
	// checkBatch refuses a batch for what it is as a whole. The summary may be nil.
	checkBatch(s *summary.Summary) error
	// classify selects one verdict for each staged row or key. It is empty if
	// every row is simply inserted.
	classify(s scope) string
	// removals selects the stored rows that go although no staged row asks for it.
	removals(s scope) removals
	// apply changes the target. With a tally its statements are asserted.
	apply(s scope, t *tally) []Statement
}

// parent is a strategy whose rows can have child tables.
type parent interface {
	// identity lists the columns that tell one stored row from all others. It is nil if none do.
	identity() typemap.Schema
	// written selects the identity of each row that the batch inserts, replaces or deletes, and
	// the values that some other columns then have, which for a delete are NULL.
	written(s scope, columns typemap.Schema) string
}

// traits is what the shared code needs to know of a mode, so that it never asks which one it is.
type traits struct {
	// key is the key as declared, and unique the columns that no two stored rows share.
	key, unique typemap.Schema
	// compared lists the columns, beside the key, version and cursor, in which
	// the SQL looks for a change.
	compared typemap.Schema
	// rising has the column, if any, in which a changed row tends to be the table's highest.
	rising typemap.Schema

	// hashed is true if a row's identity is the hash in rowHashColumn.
	hashed bool
	// appends is true if no stored row is ever changed. Each is stamped with its load.
	appends bool
	// keepsVersions is true if a key has many rows, in any partitions, so that finding
	// one does not end the search.
	keepsVersions bool
	// incremental is true if the rows that a batch does not mention stay.
	incremental bool
	// replacesPartitions is true if a batch replaces whole partitions, which a load may list.
	replacesPartitions bool
	// commutes is true if the order in which batches commit does not matter.
	commutes bool
	// idempotent is true if landing the same rows twice changes nothing.
	idempotent bool

	// writesMarks is true if the load writes to the tombstone table whatever its batch holds.
	writesMarks bool
	// loadTimeColumn names an added column that holds [Batch.Now], and whose day partitions the target.
	loadTimeColumn string
	// storesPosition is true if the target keeps each row's place in its batch.
	storesPosition bool

	// These say which fields of [PerLoad] the mode can honour.
	allowsBackfill, allowsRepair, allowsSnapshot bool
}
