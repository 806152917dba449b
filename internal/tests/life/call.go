package life

import (
	"context"
	"fmt"
	"sync"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// method is the way in which a step uses the library.
type method int

const (
	syncMethod method = iota
	loadMethod
	stageMethod
	loadStagedMethod
	seedMethod
	splitMethod
	shardMethod
	// workersMethod only starts the step's workers.
	workersMethod
	adminMethod
	// outsideMethod does not use it: it is another tool, or the passing of time.
	outsideMethod
)

// step is something that happens to a table.
type step struct {
	name    string
	feed    *life
	method  method
	options options
	// id is the load ID to load or to undo.
	id string
	// alone keeps other steps from overlapping it.
	alone bool
	fault fault
	// together puts the journal in the same commit.
	together bool

	// These are for loads.
	read    reader
	perLoad merge.PerLoad
	resume  bool
	// workers are started once the step's own call has ended, to stage the shards of its load.
	workers  []step
	sharding sharding

	admin adminChange
	// fromBookkeeping is where a redefinition expects the bookkeeping to be.
	fromBookkeeping string
	outside         func()
}

// adminChange is a method of [land.Admin], and its meaning in the model.
type adminChange struct {
	run   func(context.Context, land.Admin) (land.Change, error)
	judge func(*model, *call) verdict
	apply func(*model) event
	// toOthers is what it means to the other feeds, if there can be any.
	toOthers spread
}

// call is one try at a step, by a process of its own.
type call struct {
	step
	number    int
	warehouse land.Warehouse
	// began is how many changes the model had had when the call began.
	began int
	// lastRead is the model when it last read the ledger.
	lastRead *model
	// rejectsRead are the rejects that it found stored when it looked for them.
	rejectsRead []reject
	// columnsBefore are the target's when it began. columnMayExist is true if any call has declared "extra".
	columnsBefore  columns
	columnMayExist bool
	// filesPromised is true if nothing can have removed the files that were staged under its ID.
	filesPromised bool
	// stagedAfter is the began of the last call with its ID. An erasure since then removes the files after all.
	stagedAfter int
	// sharesID is true if two other calls have had its ID, and so may each have left files.
	sharesID bool
	// resumedBeside is true if a call with its ID, which may remove its files, overlaps it.
	resumedBeside bool
	handOver      int64
	// extraction is what it read from the source, or from staged files.
	extraction *extraction
	// plan is the one that it last made or found, and replaced the one that its own took the place of.
	plan, replaced *plan
	// split is what a split returned, and copy what a worker read.
	split land.ShardPlan
	copy  *shardCopy
	// fetching is held while it takes a shard, as it gets several at once.
	fetching sync.Mutex

	// committed is true once its last transaction has taken effect, and after is the model just then.
	committed bool
	after     *model
	// struck is true once its fault has struck, and ended once it has returned.
	struck, ended bool
	// lastBegun is the number of the last call that had begun by then.
	lastBegun int
	replayed  bool
	change    land.Change
	err       error
}

func (c *call) String() string { return fmt.Sprintf("#%d", c.number) }

func (c *call) endedBefore(other *call) bool { return c.ended && c.lastBegun < other.number }

// runStep runs a step, and after a crash sometimes runs it again, as a scheduler would.
func (l *life) runStep(s step) {
	if s.method == outsideMethod {
		l.logf("%s", s.name)
		s.outside()
		l.Tally.add(l.tallied(s.name), ran)
		return
	}
	if s.method != workersMethod && l.runCall(s).dead() && l.oneIn(2) {
		s.fault, s.resume = fault{}, (s.resume || l.oneIn(3)) && !s.inShards()
		l.runCall(s)
	}
	l.runWorkers(s)
}

func (l *life) runCall(s step) *call {
	l.calls++
	c := &call{step: s, number: l.calls, began: len(l.past), columnsBefore: l.model.columns, filesPromised: l.untouched[s.id]}
	l.round, l.columnDeclared = append(l.round, c), l.columnDeclared || s.options.added
	if p := l.plans[s.id]; p != nil {
		c.filesPromised = l.staged(p) && len(l.promisedCopies(c, p)) == len(p.copies)
	}
	if earlier := l.callsByID[s.id]; earlier != nil {
		c.stagedAfter = earlier[len(earlier)-1].began
	}
	l.callsByID[s.id] = append(l.callsByID[s.id], c)
	for _, sharing := range l.callsByID[s.id] {
		sharing.sharesID = len(l.callsByID[s.id]) > 2
	}
	delete(l.untouched, s.id)
	l.model.inSets[s.id] = l.model.inSets[s.id] || s.together
	if s.method == stageMethod {
		l.model.stagedTogether[s.id] = s.together
	}
	for _, other := range l.round {
		other.columnMayExist = l.columnDeclared
		if other != c && other.id == c.id {
			other.filesPromised, c.filesPromised = false, false
			other.resumedBeside, c.resumedBeside = other.resumedBeside || c.usesFiles(), c.resumedBeside || other.usesFiles()
		}
	}
	l.logf("%s %s %s, resume:%t together:%t %s", c, s.name, l.feed.storedID(s.id), s.resume, s.together, s.options)
	c.warehouse = l.process(c)
	table, err := l.open(c.warehouse, s.options)
	if err != nil {
		l.failf("%s: %v", c, err)
		return c
	}
	var result land.Result
	switch {
	case s.together:
		result, c.err = l.callTogether(c, table)
	case s.method == adminMethod:
		c.change, c.err = s.admin.run(l.t.Context(), table.Admin())
	default:
		result, c.err = l.callLoad(c, table)
	}
	c.ended, c.lastBegun, c.replayed = true, l.calls, result.Replayed()
	l.logf("   %s ends: %s %+v, error %v", c, result.Outcome, result.Counts, c.err)
	end := l.judgeEnd(c, result)
	if l.Tally.add(l.tallied(s.name), end); s.together {
		l.Tally.add(aside+"with the journal", end)
	}
	return c
}

func (l *life) callLoad(c *call, table *land.Table[typemap.Row]) (land.Result, error) {
	ctx, extract, opts := l.t.Context(), l.extract(c), &land.LoadOptions{LoadID: c.id, Resume: c.resume, PerLoad: c.perLoad}
	switch c.method {
	case loadMethod:
		return table.Load(ctx, extract(ctx, watermark.Mark{}), opts)
	case stageMethod:
		opts.Resume = false
		return table.Stage(ctx, extract, opts)
	case loadStagedMethod:
		return table.LoadStaged(ctx, c.id)
	case splitMethod:
		return land.Result{}, l.callSplit(c, table, opts)
	case shardMethod:
		return table.StageShard(ctx, c.id, c.sharding.index, land.ShardSource[typemap.Row]{Read: l.readShard(c)})
	case seedMethod:
		return table.Seed(ctx, land.SeedSource[typemap.Row]{Ranges: extract, HandOver: l.handOver(c)})
	}
	return table.Sync(ctx, extract, opts)
}

// lacksColumn reports whether the table may have a column that the call's schema lacks.
func (c *call) lacksColumn() bool { return c.columnMayExist && !c.options.added }

func (c *call) usesFiles() bool { return c.resume || c.method == loadStagedMethod }

// progress is how far the call's rows have been read.
func (c *call) progress() part {
	if c.extraction == nil {
		return part{}
	}
	return c.extraction.progress
}
