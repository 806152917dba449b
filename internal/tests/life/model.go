package life

import (
	"maps"
	"slices"
	"time"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const seedID = "landfall.seed"

// model is what the docs say that a table and its bookkeeping hold of one feed.
type model struct {
	kind    kind
	feed    feed
	rows    contents
	rejects []reject
	columns columns
	// columnUnmanaged is true once an adoption may have found "extra" in the table, and not in its schema.
	columnUnmanaged bool
	// watermark is a tick, and 0 for the zero mark.
	watermark int64
	// wasSynced is true once any feed has had a watermark.
	wasSynced bool
	// recorded is the definition in the ledger. It has no mode before the first load, or after a reset.
	recorded definition
	// bound is true while the ledger describes a target, and target says what has become of that.
	bound  bool
	target targetState
	// restoredFrom is the model at the time of the backup that was last restored.
	restoredFrom *model
	loads        map[string]load
	// doubted maps each load that a restore may have lost to the change that first finished it.
	doubted map[string]int
	// events lists each change. A load is judged by those since its extraction began.
	events []event

	// journal lists the rows of the second table, and inSets each ID that was ever used with it.
	journal []journalRow
	inSets  map[string]bool
	// stagedTogether says of each ID whether the last call to stage it had the journal.
	stagedTogether map[string]bool

	// seeding is true while a seed is unfinished, and handOver is the watermark that it will end with.
	seeding  bool
	handOver int64
	// beforeCheckpoints is the watermark before the first checkpoint that no finished load has followed.
	beforeCheckpoints *int64
	// removedAt is the last change that was a replace, a snapshot or, outside an append, an erasure.
	removedAt int
	// expiredDeletes is true once retention may have removed a tombstone, of any feed.
	expiredDeletes bool
	// erased has the newest tick of each erased key, where one is known.
	erased map[int64]int64
	gaps   gaps
}

type targetState int

const (
	intact targetState = iota
	dropped
	restored
)

// event is a change, as it bears on loads that are under way.
type event struct {
	// load is the extraction that committed, or nil for any other change.
	load *extraction
	// bars is true if the loads that have begun must fail, and mayBar if the docs leave that open.
	bars, mayBar   bool
	movedWatermark bool
	// undoes is the load ID that an undo freed.
	undoes string
	// erases is true for an erasure, which removes the staged files.
	erases bool
	// setsWatermark is true for a reset, and a watermark that was set by hand.
	setsWatermark bool
	// expires is true if retention removed entries from the ledger.
	expires bool
	// A load of another feed is a rival if their scopes overlap, and otherwise apart.
	rival, apart bool
	// freesIDs is true for another feed's undo or reset.
	freesIDs bool
}

// idState says what a call under a load ID does.
type idState int

const (
	free        idState = iota // it commits
	unfinished                 // it goes on from the checkpoints
	finished                   // it is a replay
	reopened                   // it commits once more, as an undo took away rows that it shared
	undone                     // it commits, and its rows may come back with a backup
	unspecified                // the docs do not say
)

// load is what the ledger knows under one ID.
type load struct {
	state idState
	// counts has Read and Rejected, and for appends Inserted and Duplicate.
	counts merge.Counts
	// first and last are the changes that committed its parts, at firstAt and lastAt.
	first, last     int
	firstAt, lastAt time.Time
	// before is the watermark before it.
	before int64
	// inexact is true once the docs no longer say which parts the counts cover.
	inexact bool
	// erased is true once an erasure has taken some of its rows.
	erased bool
	// wasFinished is true if it had finished when it was undone.
	wasFinished bool
	// together is true if it committed with the journal.
	together bool
}

type reject struct {
	row row
	// columns are those that the row had a value in. With others it is another row.
	columns []string
	// key is the value by which an erasure finds it, or NULL.
	key    typemap.Value
	loadID string
	at     time.Time
}

func (j reject) String() string { return j.loadID + " " + j.row.badValue() }

// gaps lists where the docs no longer promise that a sync brings the table level with the source.
type gaps struct {
	all  bool
	keys []int64
	// skipped lists the unordered reads whose checkpoints passed a row, with no rewind since.
	skipped []*extraction
	// deletesForgotten is true once a key has gone with no tombstone, so that an old row can bring it back.
	deletesForgotten bool
}

func (g *gaps) add(rows ...row) {
	for _, r := range rows {
		g.keys = append(g.keys, r.id)
	}
}

// lines spells the rows that the promise covers.
func (g *gaps) lines(rows []row) (lines []string) {
	for _, r := range rows {
		skipped := slices.ContainsFunc(g.skipped, func(x *extraction) bool { return x.late.id == r.id })
		if r.id%keysPerFeed < firstFileKey && !skipped && !slices.Contains(g.keys, r.id) {
			lines = append(lines, r.String())
		}
	}
	return lines
}

func newModel(k kind, f feed) *model {
	return &model{kind: k, feed: f, loads: map[string]load{}, doubted: map[string]int{}, inSets: map[string]bool{}, stagedTogether: map[string]bool{}}
}

func (m *model) clone() *model {
	c := *m
	c.rows = contents{rows: slices.Clone(m.rows.rows), tombstones: slices.Clone(m.rows.tombstones)}
	c.rejects, c.loads, c.events, c.gaps.keys = slices.Clone(m.rejects), maps.Clone(m.loads), slices.Clone(m.events), slices.Clone(m.gaps.keys)
	c.doubted, c.journal = maps.Clone(m.doubted), slices.Clone(m.journal)
	c.erased = maps.Clone(m.erased)
	return &c
}

func (m *model) defined() bool { return m.recorded.mode != "" }

func (m *model) lost() bool { return m.target != intact }

// since reports whether a matching event came after the first n.
func (m *model) since(n int, match func(event) bool) bool {
	return n < len(m.events) && slices.ContainsFunc(m.events[n:], match)
}

// optionsAfter returns options that agree with the table, as a team keeps them.
func (m *model) optionsAfter(o options) options {
	if m.defined() {
		o.definition = m.recorded
	}
	o.columns = o.with(m.columns)
	return o
}

// disagrees reports whether a call under a definition must get a DefinitionError.
func (m *model) disagrees(d definition) bool {
	r := m.recorded
	switch {
	case !m.defined():
		return false
	case d.bookkeeping != r.bookkeeping:
		return true
	case d.mode == replaceMode && r.mode == upsertMode:
		return false
	}
	cursorInUse := m.watermark != 0 || m.seeding || d.cursor == "" || m.kind.appends() // there it is part of a row's identity
	return d.mode != r.mode || d.key != r.key || d.version != r.version || d.cursor != r.cursor && cursorInUse
}
