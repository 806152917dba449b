package life

import (
	"fmt"
	"math/rand/v2"
)

// mode is a family of [merge.Mode].
type mode string

const (
	appendMode    mode = "append"
	rawMode       mode = "raw"
	upsertMode    mode = "upsert"
	historyMode   mode = "history"
	replaceMode   mode = "replace"
	overwriteMode mode = "overwrite"
)

// deletes is what becomes of a row that the source deleted.
type deletes int

const (
	noDeletes deletes = iota
	hardDeletes
	softDeletes
)

// kind is what stays the same through a table's life.
type kind struct {
	name string
	mode mode
	// With no cursor column, the source reports its own position.
	keyed, versioned, cursor bool
	deletes                  deletes
	partial                  bool
	// nested adds an array and a struct, children a child table that has one of its own, and paired a second table to commit with.
	nested, children, paired bool
	// feeds adds named feeds, and sharded loads in shards.
	feeds, sharded bool
}

// kindOf gives the modes in turn, each with any of the features that it can have. Of three lives, one has shards and one feeds.
func kindOf(seed int) kind {
	all, random := kinds(), rand.New(rand.NewPCG(uint64(seed), 2))
	k := all[seed%len(all)]
	k.nested, k.children, k.paired = random.IntN(3) == 0, random.IntN(3) == 0, random.IntN(3) == 0
	k.children = k.children && k.hasIdentity() && k.mode != rawMode
	k.feeds = seed%3 == 2
	k.children = k.children && (!k.feeds || random.IntN(2) == 0) // reading them after each write of so many is slow
	k.sharded, k.paired = seed%3 == 1 || k.feeds && random.IntN(3) == 0, k.paired && !k.feeds
	return k
}

func (k kind) String() string {
	return fmt.Sprintf("%s, nested:%t children:%t paired:%t feeds:%t sharded:%t", k.name, k.nested, k.children, k.paired, k.feeds, k.sharded)
}

func kinds() []kind {
	return []kind{
		{name: "plain append", mode: appendMode},
		{name: "keyed append", mode: appendMode, keyed: true},
		{name: "keyed append with a cursor", mode: appendMode, keyed: true, cursor: true},
		{name: "hashed append", mode: appendMode, cursor: true},
		{name: "raw", mode: rawMode},
		{name: "raw with a cursor", mode: rawMode, cursor: true},
		{name: "upsert", mode: upsertMode, keyed: true, versioned: true, cursor: true},
		{name: "upsert with hard deletes", mode: upsertMode, keyed: true, versioned: true, cursor: true, deletes: hardDeletes},
		{name: "upsert with soft deletes", mode: upsertMode, keyed: true, versioned: true, cursor: true, deletes: softDeletes},
		{name: "upsert of partial rows", mode: upsertMode, keyed: true, versioned: true, cursor: true, deletes: hardDeletes, partial: true},
		{name: "upsert with no cursor column", mode: upsertMode, keyed: true, versioned: true, deletes: hardDeletes},
		{name: "unversioned upsert with hard deletes", mode: upsertMode, keyed: true, cursor: true, deletes: hardDeletes},
		{name: "unversioned upsert with soft deletes", mode: upsertMode, keyed: true, cursor: true, deletes: softDeletes},
		{name: "history", mode: historyMode, keyed: true, versioned: true, cursor: true},
		{name: "history with deletes", mode: historyMode, keyed: true, versioned: true, cursor: true, deletes: hardDeletes},
		{name: "replace", mode: replaceMode},
		{name: "overwrite", mode: overwriteMode},
	}
}

func (k kind) appends() bool { return k.mode == appendMode || k.mode == rawMode }

func (k kind) syncs() bool { return k.mode != replaceMode && k.mode != overwriteMode }

func (k kind) hashed() bool { return k.appends() && k.cursor && !k.keyed }

// hasIdentity reports whether a row that is read twice lands once.
func (k kind) hasIdentity() bool { return k.keyed || k.hashed() }

// orderMatters reports whether two loads give another table when they commit the other way round.
func (k kind) orderMatters() bool {
	return !k.syncs() || k.mode == upsertMode && (!k.versioned || k.partial)
}
