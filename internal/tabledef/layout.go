package tabledef

import "github.com/landfall/landfall/typemap"

// Layout is what a table's mode comes to: what a load or a repair must know of its rows.
type Layout struct {
	// Key is the key as the mode declares it. Unique lists the columns that no two
	// stored rows share, which can add a version or a cursor. Either may be empty.
	Key, Unique typemap.Schema
	// Hashed is true if a row's identity is the hash in _row_hash.
	Hashed bool
	// Appends is true if no stored row is ever changed.
	Appends bool
	// KeepsVersions is true for a history.
	KeepsVersions bool
	// Incremental is true if the rows that a batch does not mention stay.
	Incremental bool
	// ReplacesAll is true if no stored row outlasts a load.
	ReplacesAll bool
	// Prunable is true if a load reads stored rows, and a partition filter would spare it some.
	Prunable bool
	// Commutes is true if batches give the same table in any order. If not, a
	// batch must not commit after one that was extracted later.
	Commutes bool
	// Idempotent is true if landing the same rows again changes nothing. If
	// not, two reads from one watermark must not both commit.
	Idempotent bool
	// Definition is what the ledger and the manifest record of the spec.
	Definition Definition
	// Scope is the spec's, as a ledger records it. InScope is its condition on the target as _t, or empty.
	Scope   Scope
	InScope string
}

// ChildLayout describes the columns of a child table.
type ChildLayout struct {
	// Staging is the columns that its rows are staged with.
	Staging typemap.Schema
	// Carried are the parent's columns that it repeats. The first Keys are the parent's identity, and the last is the list's digest.
	Carried []string
	Keys    int
	// Above is the child table whose column Length counts these rows, or -1 if the digest does.
	Above  int
	Length string
	// Recorded is what a ledger keeps of it.
	Recorded Child
}
