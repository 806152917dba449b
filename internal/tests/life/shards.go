package life

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// sharding is how a load is shared among workers.
type sharding struct {
	count int
	// byTick gives each shard a span of time, so that a key's rows are in several. Otherwise each has some keys.
	byTick bool
	// index is a worker's own.
	index int
}

// plan is a load that has been split. Its extraction begins at the split, and has no rows until a call takes some copies.
type plan struct {
	extraction
	boundaries []watermark.Mark
	copies     []*shardCopy
	// firstCall is the number of the first call that can have seen it.
	firstCall int
}

// shardCopy is what one worker read.
type shardCopy struct {
	plan   *plan
	by     *call
	rows   []row
	readAt time.Time
}

// inShards reports whether the step is a split or a worker's. Neither commits.
func (s step) inShards() bool { return s.method == splitMethod || s.method == shardMethod }

// runWorkers runs a step's workers at the same time. The last to end often commits, as a scheduler would.
func (l *life) runWorkers(s step) {
	running := len(s.workers)
	for _, worker := range s.workers {
		worker.id = s.id
		l.Scheduler.Spawn(func() {
			l.runStep(worker)
			if running--; running == 0 && l.plans[s.id] != nil && l.oneIn(2) {
				commit := l.commitOf(l.plans[s.id])
				if l.oneIn(4) {
					commit.fault = l.newFault()
				}
				l.steps++
				l.runStep(commit)
			}
		})
	}
}

// callSplit gives the library a hand-over and boundaries that differ from those of any earlier split.
func (l *life) callSplit(c *call, table *land.Table[typemap.Row], opts *land.LoadOptions) (err error) {
	source := land.ShardSource[typemap.Row]{Boundaries: func(_ context.Context, shards int) ([]watermark.Mark, error) {
		p := &plan{extraction: extraction{by: c, began: len(l.past), start: c.lastRead, handOver: c.handOver}}
		p.plan, p.boundaries, c.plan = p, l.boundaries(shards, c.sharding.byTick), p
		return p.boundaries, nil
	}}
	if l.kind.syncs() && c.options.mode != replaceMode {
		source.HandOver = l.handOver(c)
	}
	c.split, err = table.Split(l.t.Context(), c.sharding.count, source, opts)
	return err
}

func (l *life) boundaries(shards int, byTick bool) (marks []watermark.Mark) {
	var positions []int64
	for range shards - 1 {
		if byTick {
			positions = append(positions, l.source.now-l.random.Int64N(6))
		} else {
			positions = append(positions, pick(l.random, l.source.keys...))
		}
	}
	for _, position := range slices.Sorted(slices.Values(positions)) {
		marks = append(marks, watermark.Int(position))
	}
	return marks
}

// readShard reads the source as it is when the worker runs, which may be long after the split.
func (l *life) readShard(c *call) func(context.Context, land.Shard) iter.Seq2[typemap.Row, error] {
	return func(_ context.Context, shard land.Shard) iter.Seq2[typemap.Row, error] {
		return func(yield func(typemap.Row, error) bool) {
			p := c.plan
			x := &extraction{by: p.by}
			l.expectShard(c, shard, c.sharding.index)
			p.by.read(x, shard.Since)
			p.incremental = x.incremental
			x.rows, x.reports = where(x.rows, func(r row) bool {
				position := r.id
				if p.by.sharding.byTick {
					position = r.tick
				}
				// With no identity, a row that the next sync will read must be left to it.
				leftToSync := x.incremental && !l.kind.hasIdentity() && r.tick >= p.handOver
				return !leftToSync && position >= shard.From.Int() && (shard.To.IsZero() || position < shard.To.Int())
			}), nil
			x.fillExtra(c.options)
			c.copy = &shardCopy{plan: p, by: c, rows: x.rows, readAt: l.clock.Now()}
			l.logf("   %s reads shard %d of %s from %q: %v", c, shard.Index, p.by, shard.Since, x.rows)
			x.yieldRows(l.kind.schema(c.options), yield)
		}
	}
}

// stored is told of each manifest that a split or a worker puts in the store.
func (l *life) stored(c *call, name string) {
	switch {
	case c.copy != nil:
		if l.shardFiles[name] = c.copy; !slices.Contains(c.copy.plan.copies, c.copy) {
			c.copy.plan.copies = append(c.copy.plan.copies, c.copy)
		}
	case c.plan != nil && c.plan.by == c && c.plan.firstCall == 0:
		l.logf("   %s stores a plan up to tick %d, with boundaries %v", c, c.plan.handOver, c.plan.boundaries)
		c.replaced, c.plan.firstCall = l.plans[c.id], l.round[0].number
		l.planFiles[name], l.plans[c.id] = c.plan, c.plan
	}
}

// fetched is told of each manifest that a call gets, to know which plan it goes by and which copies it takes.
func (l *life) fetched(c *call, name string) {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	p, taken := l.planFiles[name], l.shardFiles[name]
	switch {
	case p != nil && c.inShards():
		c.plan = p
	case p != nil && (c.extraction == nil || c.extraction.by != c):
		x := p.extraction
		x.taken = make([]*shardCopy, p.by.sharding.count)
		c.plan, c.extraction = p, &x
	case taken != nil && c.extraction != nil && c.extraction.plan == taken.plan:
		c.extraction.take(taken)
	}
}

// take puts the shards' rows in the order of their indexes, by which ties are broken.
func (x *extraction) take(taken *shardCopy) {
	x.taken[taken.by.sharding.index], x.rows = taken, nil
	for _, each := range x.taken {
		if each != nil {
			x.rows = append(x.rows, each.rows...)
		}
	}
	x.incremental, x.progress = x.plan.incremental, part{rows: len(x.rows), last: true}
}

// missing lists the shards of which no worker has stored a copy.
func (p *plan) missing() (indexes []int) {
	for i := range p.by.sharding.count {
		if !slices.ContainsFunc(p.copies, func(s *shardCopy) bool { return s.by.sharding.index == i }) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// mayBeGone reports whether any call but one may have removed a plan's files.
func (l *life) mayBeGone(p *plan, but *call) bool {
	if l.model.since(max(0, p.by.began-1), func(e event) bool { return e.erases }) {
		return true
	}
	return slices.ContainsFunc(l.callsByID[p.by.id], func(c *call) bool {
		if c == but || c == p.by || c.number < p.firstCall || c.method == shardMethod || c.method == adminMethod {
			return false
		}
		samePlan := c.method == splitMethod && c.ended && c.err == nil && c.plan == p && !c.split.Committed
		return !samePlan && !is[*land.MissingShardsError](c.err)
	})
}
