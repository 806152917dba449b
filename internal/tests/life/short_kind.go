package life

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// progress is how a source shows how far it has been read. That of a replace shows none.
type progress string

const (
	byCursor  progress = "a cursor column"
	byReached progress = "Reached"
	byMarks   progress = "named marks"
)

// shortKind is what stays the same through a short life.
type shortKind struct {
	mode             mode
	keyed, versioned bool
	progress         progress
	// inferred declares only one column, and together makes each sync a Tx with a second table.
	inferred, together bool
}

func chooseShortKind(seed int, random *rand.Rand) shortKind {
	all := []shortKind{
		{mode: appendMode, progress: byMarks},
		{mode: appendMode, progress: byReached},
		{mode: appendMode, progress: byCursor},
		{mode: appendMode, progress: byCursor, keyed: true},
		{mode: appendMode, progress: byMarks, keyed: true},
		{mode: upsertMode, progress: byReached, keyed: true, versioned: true},
		{mode: upsertMode, progress: byMarks, keyed: true, versioned: true},
		{mode: upsertMode, progress: byCursor, keyed: true, versioned: true},
		{mode: upsertMode, progress: byReached, keyed: true},
		{mode: upsertMode, progress: byCursor, keyed: true},
		{mode: replaceMode},
	}
	k := all[seed%len(all)]
	k.inferred = random.IntN(2) == 0
	k.together = random.IntN(3) == 0 && k.mode != replaceMode
	return k
}

func (k shortKind) String() string {
	return fmt.Sprintf("short: %s by %s, keyed:%t versioned:%t inferred:%t together:%t",
		k.mode, k.progress, k.keyed, k.versioned, k.inferred, k.together)
}

func (k shortKind) hashed() bool { return k.progress == byCursor && !k.keyed }

// hasIdentity reports whether a row that is read twice lands once.
func (k shortKind) hasIdentity() bool { return k.keyed || k.hashed() }

// knowsOldRows reports whether a row shows that it is no newer than an erased one.
func (k shortKind) knowsOldRows() bool {
	return k.versioned || k.progress == byCursor || k.mode == appendMode && k.keyed
}

func (k shortKind) orderMatters() bool { return k.mode == upsertMode && !k.versioned }

const hashKey = "the key of the short lives"

// rulesWith returns the rules that rename and round, and some masks.
func rulesWith(masks ...land.Rule) []land.Rule {
	return append([]land.Rule{land.SnakeCase(), land.Rename("E-mail", "email"), land.Round("unit_price", 2)}, masks...)
}

func (k shortKind) options() land.Options {
	column := func(name string, of typemap.Kind) typemap.Column {
		return typemap.Column{Name: name, Type: typemap.Type{Kind: of}}
	}
	opts := land.Options{
		Schema: typemap.Schema{column("qty", typemap.Int64)}, Mode: k.landMode(),
		Columns:  rulesWith(land.Drop("SSN"), land.Hash("email", []byte(hashKey))),
		Contract: typemap.Contract{AddColumns: true}, Rejects: land.RejectBudget{Rows: 100}, Freshness: freshness,
		Retry: land.Retry{Tries: 5, FirstWait: time.Microsecond, MaxWait: time.Millisecond},
	}
	if k.progress == byCursor {
		opts.Cursor.Column = "seq"
	}
	if k.inferred {
		opts.Infer = &land.Inference{}
		return opts
	}
	price := column("unit_price", typemap.Decimal)
	price.Type.Precision, price.Type.Scale = narrowDigits, 2
	opts.Schema = append(opts.Schema, column("id", typemap.Int64), column("seq", typemap.Int64), column("full_name", typemap.String),
		column("email", typemap.String), price, column("score", typemap.Int64), column("extra", typemap.Int64))
	return opts
}

func (k shortKind) landMode() merge.Mode {
	switch {
	case k.mode == replaceMode:
		return merge.Replace{AllowEmpty: true}
	case k.versioned:
		return merge.Upsert{Key: []string{"id"}, Version: []string{"seq"}}
	case k.mode == upsertMode:
		return merge.Upsert{Key: []string{"id"}}
	case !k.keyed:
		return merge.Append{}
	case k.progress == byCursor: // which is part of the identity
		return merge.Append{Key: []string{"id"}}
	}
	return merge.Append{Key: []string{"id", "seq"}}
}
