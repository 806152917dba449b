package life

import (
	"errors"
	"slices"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
)

// judgeShards adds the refusals for a commit of shards.
func (m *model) judgeShards(c *call, v *verdict) {
	x := c.extraction
	v.must(slices.Contains(x.taken, nil), noFiles)
	// A worker cannot know which bad rows are stored already, so all count against the budget.
	v.may(exceeds(c.options.budget, count(x.rows, isBad), int64(len(x.rows))), tooManyRejects)
}

// judgeWorker needs no model, as a worker knows only the store.
func (l *life) judgeWorker(c *call) (v verdict) {
	p := c.plan
	if c.copy != nil {
		p = c.copy.plan
		v.may(exceeds(land.RejectBudget{Rows: c.options.budget.Rows}, count(c.copy.rows, isBad), 0), tooManyRejects)
	}
	if p == nil {
		p = l.plans[c.id]
		v.may(p == nil || p.firstCall >= l.round[0].number || l.mayBeGone(p, c), noFiles)
		return v
	}
	v.may(l.mayBeGone(p, c), conflict)
	v.must(p.by.options.definition != c.options.definition || p.by.options.columns != c.options.columns, otherDefinition)
	return v
}

// judgeStaged checks a worker that succeeded.
func (l *life) judgeStaged(c *call, result land.Result) {
	switch {
	case result.Replayed():
		if !l.model.since(0, func(e event) bool { return e.load != nil && e.load.by.id == c.id }) {
			l.failf("%s was a replay, but its load has never committed", c)
		}
	case result.Outcome != audit.Staged || c.copy == nil || !slices.Contains(c.copy.plan.copies, c.copy):
		l.failf("%s reported success, but staged nothing", c)
	case len(l.judgeWorker(c).required) > 0:
		l.failf("%s staged a shard under other options than the split's", c)
	case result.Read != int64(len(c.copy.rows)):
		l.failf("%s counted %+v, but read %d rows", c, result.Counts, len(c.copy.rows))
	}
}

// judgeSplit checks a split that succeeded: it keeps a plan that can commit, and no other.
func (l *life) judgeSplit(c *call) {
	if c.split.Committed {
		if !l.wasEver(c, func(m *model) bool { s := m.loads[c.id].state; return s == finished || s == unspecified }) {
			l.failf("%s says that its load has committed, but the model has %+v", c, l.model.loads[c.id])
		}
		return
	}
	if c.plan == nil || len(c.split.Shards) != c.sharding.count {
		l.failf("%s returned %+v, which is no plan of the store's", c, c.split)
		return
	}
	for i, shard := range c.split.Shards {
		l.expectShard(c, shard, i)
	}
	overlap := func(m *model, p *plan) (v verdict) {
		m.judgeOverlap(&p.extraction, &v)
		v.may(m.seeding || m.loads[c.id].state != free, conflict)
		return v
	}
	c.plan.by.read(&c.plan.extraction, c.split.Shards[0].Since) // which checks where it starts
	c.plan.rows = nil
	if !l.wasEver(c, func(m *model) bool { return c.judge(m, part{}).required == nil && overlap(m, c.plan).required == nil }) {
		l.failf("%s returned the plan of %s, which could not commit", c, c.plan.by)
	}
	if old := c.replaced; old != nil && !l.mayBeGone(old, c) && !l.wasEver(c, func(m *model) bool { return overlap(m, old).allowed != nil }) {
		l.failf("%s gave up the plan of %s, which could still commit", c, old.by)
	}
}

// expectShard compares a shard with what the split's source said.
func (l *life) expectShard(c *call, got land.Shard, index int) {
	p := c.plan
	want := land.Shard{Index: index, Count: p.by.sharding.count, Since: got.Since, Until: p.by.options.mark(p.handOver)}
	if index > 0 {
		want.From = p.boundaries[index-1]
	}
	if index < len(p.boundaries) {
		want.To = p.boundaries[index]
	}
	if got != want {
		l.failf("%s was given the shard %+v; want %+v", c, got, want)
	}
}

// judgeMissing checks that a refusal names the shards that are missing, and no others.
func (l *life) judgeMissing(c *call) {
	refusal, ok := errors.AsType[*land.MissingShardsError](c.err)
	if !ok || c.plan == nil {
		return
	}
	l.Tally.add(aside+"shards were missing", refused)
	for _, i := range c.plan.missing() {
		if !slices.Contains(refusal.Missing, i) {
			l.failf("%s does not name shard %d as missing: %v", c, i, c.err)
		}
	}
	for _, s := range l.promisedCopies(c, c.plan) {
		if slices.Contains(refusal.Missing, s.by.sharding.index) {
			l.failf("%s misses the shard that %s staged: %v", c, s.by, c.err)
		}
	}
}

// judgeCopies checks that a commit took the last copy of each shard.
func (l *life) judgeCopies(c *call) {
	l.Tally.add(aside+"shards committed", ran)
	for _, s := range l.promisedCopies(c, c.plan) {
		if taken := c.extraction.taken[s.by.sharding.index]; taken != nil && taken.by.endedBefore(s.by) {
			l.failf("%s took the copy of %s, and not the later one of %s", c, taken.by, s.by)
		}
	}
}

// promisedCopies are those that were staged with success before a call began, if nothing can have removed them.
func (l *life) promisedCopies(c *call, p *plan) []*shardCopy {
	if l.mayBeGone(p, c) {
		return nil
	}
	return where(p.copies, func(s *shardCopy) bool {
		return s.by.endedBefore(c) && s.by.err == nil && !s.by.struck && !s.by.replayed
	})
}
