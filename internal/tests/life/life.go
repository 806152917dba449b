// Package life runs a table through a seeded life of loads, admin changes, crashes and
// overlaps, and compares it with a model.
//
// The model is written from the docs, not from the library's code. It changes only when
// a transaction takes effect in the warehouse, and first says whether the docs allow that
// transaction. So a refused call must leave the table as it was, and its error must be one
// that the docs give for some state that the table was in during the call.
//
//   - kind.go and options.go: the modes, and the options that a call can have.
//   - source.go and read.go: the changing source, and the ways of reading it.
//   - model*.go: what the table, its ledger and its watermark must be.
//   - steps*.go: what can happen in a life. A new feature starts with a step here.
//   - call.go, process.go and judge.go: a call to the library, the faults that strike it, and
//     whether the model allows what it did.
//   - nested.go and paired.go: arrays, structs and child tables, and a second table in the same commit.
//   - feeds.go: several writers of one table, each with a source and a model of its own.
//   - shards.go and judge_shards.go: a load that is split among workers.
//   - inspect.go and outside.go: reading the warehouse, and changing it as another tool would.
//   - short*.go: a second kind of life, with a smaller model, for the features that this one lacks.
//   - bench.go, neighbours.go and secrets.go: what the kinds share, and the invariants that hold after every step.
package life

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/landfall/landfall/land"
)

// Scheduler lets one actor go on at a time, in an order that a seed decides.
type Scheduler struct {
	// Spawn adds an actor, and Pause lets others go on before the one that calls it.
	Spawn func(actor func())
	Pause func()
	// Run returns when every actor has ended.
	Run func()
}

// Config describes one life.
type Config struct {
	Warehouse land.Warehouse
	// OtherSchema, if it is set, is where the bookkeeping can move to.
	OtherSchema string
	Seed        int
	Scheduler   Scheduler
	// Tally is given the steps that ran.
	Tally *Tally
}

// shared is what the feeds of a table have in common.
type shared struct {
	*bench
	kind kind
	// feeds has the table's own first, and in most lives no other.
	feeds []*life
	// deployed are the options that steps use, unless they try others.
	deployed options
	backup   *backup
	// These map each staged manifest to what it holds.
	manifests  map[string]*extraction
	planFiles  map[string]*plan
	shardFiles map[string]*shardCopy
	// columnDeclared is true once a call has declared the column "extra".
	columnDeclared bool
	// targetExisted is true if there was a target at the last comparison.
	targetExisted bool
	// written is true if a call has changed the warehouse since a reader last looked.
	written      bool
	steps, calls int
}

// life is a table's life, as one of its feeds sees it.
type life struct {
	*shared
	feed   feed
	source *source
	model  *model
	// past holds the model as it was before each change, oldest first.
	past []*model
	// loadIDs lists the IDs that were used. Each feed uses the same ones.
	loadIDs   []string
	callsByID map[string][]*call
	// untouched holds the IDs that were staged with success, and not used since.
	untouched map[string]bool
	// plans has the last plan that was stored under each ID.
	plans map[string]*plan
	// round holds the feed's calls since the table was last compared with the model.
	round []*call
}

// Run runs one life, and fails t with its seed and steps if the table departs from the model.
func Run(t *testing.T, config Config) {
	t.Helper()
	s := &shared{
		bench: newBench(t, config, 1), kind: kindOf(config.Seed),
		manifests: map[string]*extraction{}, planFiles: map[string]*plan{}, shardFiles: map[string]*shardCopy{},
	}
	for _, f := range s.chooseFeeds() {
		s.feeds = append(s.feeds, &life{
			shared: s, feed: f, source: newSource(s.kind, s.random, f.firstKey), model: newModel(s.kind, f),
			callsByID: map[string][]*call{}, untouched: map[string]bool{}, plans: map[string]*plan{},
		})
		if f.named() {
			s.logf("the feed %s has the keys from %d, and the scope %v", f.name, f.firstKey, f.scope)
		}
	}
	s.deployed = s.own().firstOptions()
	s.nested = s.kind.nestedColumns()
	s.addNeighbours(s.kind.unusedSuffixes()...)

	length := 15 + s.random.IntN(11) - (len(s.feeds) - 1) // each feed has a last sync
	for s.steps < length && s.failure == "" {
		for _, l := range s.feeds {
			if !s.kind.feeds || s.oneIn(2) {
				l.source.change()
			}
		}
		s.runRound(s.planRound()...)
	}
	s.finish()
	s.own().removeTables()
	s.report(s.kind)
}

// runRound runs steps at the same time, and then compares the table with the models.
func (s *shared) runRound(steps ...step) {
	if s.failure != "" {
		return
	}
	own, calls := s.own(), s.calls
	changes := len(own.past)
	s.logf("--")
	for _, l := range s.feeds {
		l.round = nil
	}
	for _, next := range steps {
		s.steps++
		s.Scheduler.Spawn(func() { next.feed.runStep(next) })
	}
	s.Scheduler.Run()
	for _, l := range s.feeds {
		for _, c := range l.round {
			s.check(c.warehouse.Close())
		}
	}
	if s.calls > calls || len(own.past) > changes {
		own.compare()
	}
	s.compareNeighbours()
	s.deployed = own.model.optionsAfter(s.deployed)
}

// finish mends the table as the runbook says, syncs each feed, and compares it with its source.
func (s *shared) finish() {
	own := s.own()
	mends := []func() (step, bool){own.planning(own.adoptRestored), own.planning(own.resetLost)}
	for _, l := range s.feeds {
		mends = append(mends, l.planning(l.finishSeed))
	}
	for _, mend := range mends {
		if next, needed := mend(); needed {
			s.runRound(next)
		}
	}
	if !s.kind.syncs() {
		return
	}
	var syncs []step
	for _, l := range s.feeds {
		last := l.load("last sync", l.readChanges)
		last.feed, last.options.budget = l, land.RejectBudget{Fraction: 1}
		syncs = append(syncs, last)
	}
	// All race, unless the docs let them fail each other.
	atOnce := len(syncs)
	if s.kind.orderMatters() {
		atOnce = 1
	}
	for round := range slices.Chunk(syncs, atOnce) {
		s.runRound(round...)
		for _, last := range round {
			last.feed.compareWithSource()
		}
	}
}

// compareWithSource follows the feed's last sync.
func (l *life) compareWithSource() {
	if l.failure != "" {
		return
	}
	if err := l.round[0].err; err != nil {
		l.failf("the last sync failed: %v", err)
	}
	if !l.model.gaps.all {
		l.Tally.add(l.tallied("compared with the source"), ran)
		held := where(l.model.rows.live(), func(r row) bool { return !slices.Contains(l.source.forgotten, r.id) })
		l.expectSame("rows, against the source", l.model.gaps.lines(held), l.model.gaps.lines(l.source.expected()))
	}
}

// tallied counts the steps of a table with feeds apart.
func (s *shared) tallied(name string) string {
	if s.kind.feeds {
		return "feeds: " + name
	}
	return name
}

// wasEver reports whether the table met a condition at any time since a call began.
func (l *life) wasEver(c *call, condition func(*model) bool) bool {
	return condition(l.model) || slices.ContainsFunc(l.past[c.began:], condition)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
