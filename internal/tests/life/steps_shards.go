package life

func (l *life) shardChoices() []choice {
	if !l.kind.sharded {
		return nil
	}
	return []choice{{16, l.seldomUnscoped(l.split)}, {5, l.splitAgain}, {70, l.stageShards}, {3, l.stageLate}, {8, l.commitTooSoon}, {70, l.commitShards}, {4, l.commitAgain}}
}

// split plans any kind of load, and often starts some workers at once.
func (l *life) split() (step, bool) {
	s, ok := l.anyLoad()
	s.name, s.method, s.options.checkpoints = "split", splitMethod, false
	// Spans of time that are read at different moments can lack a late row, and partial rows build on each other.
	s.sharding = sharding{count: 1 + l.random.IntN(4), byTick: !s.wholeTable() && !l.kind.partial && l.oneIn(2)}
	if l.oneIn(2) {
		s.workers = l.workers(s, l.random.Perm(s.sharding.count))
	}
	return s, ok
}

// somePlan picks the latest plan of one of the load IDs, or nil if none suits.
func (l *life) somePlan(suits func(*plan) bool) *plan {
	ids := where(l.loadIDs, func(id string) bool {
		// The docs do not say where a table's bookkeeping is between a reset and the next load.
		p := l.plans[id]
		return p != nil && suits(p) && (l.model.defined() || p.by.options.bookkeeping == l.deployed.bookkeeping)
	})
	if len(ids) == 0 {
		return nil
	}
	return l.plans[pick(l.random, ids...)]
}

func anyPlan(*plan) bool { return true }

// unstaged and staged are for plans that await their commit. One whose workers keep failing is given up.
func (l *life) unstaged(p *plan) bool {
	return !l.mayBeGone(p, nil) && p.missing() != nil && len(l.callsByID[p.by.id]) < 4+3*p.by.sharding.count
}

func (l *life) staged(p *plan) bool { return !l.mayBeGone(p, nil) && p.missing() == nil }

func (l *life) splitAgain() (step, bool) {
	p := l.somePlan(anyPlan)
	if p == nil {
		return step{}, false
	}
	s := p.by.step
	s.name, s.fault, s.workers = "split again", fault{}, l.workers(s, l.random.Perm(s.sharding.count))
	return s, true
}

func (l *life) stageShards() (step, bool) {
	p := l.somePlan(l.unstaged)
	if p == nil {
		return step{}, false
	}
	return l.startWorkers(p, append(p.missing(), l.random.IntN(p.by.sharding.count))), true
}

// stageLate runs a worker whose load may have committed, or been given up.
func (l *life) stageLate() (step, bool) {
	p := l.somePlan(anyPlan)
	if p == nil {
		return step{}, false
	}
	return l.startWorkers(p, []int{l.random.IntN(p.by.sharding.count)}), true
}

func (l *life) startWorkers(p *plan, indexes []int) step {
	return step{method: workersMethod, id: p.by.id, options: p.by.options, workers: l.workers(p.by.step, indexes)}
}

// workers leaves some shards out, and runs some twice. A few have the options that were deployed since the split.
func (l *life) workers(split step, indexes []int) (workers []step) {
	for _, index := range indexes {
		for range pick(l.random, 0, 1, 1, 1, 1, 1, 1, 1, 2, 2) {
			w := step{name: "stage a shard", method: shardMethod, options: split.options, sharding: split.sharding}
			if w.sharding.index = index; l.oneIn(8) {
				w.options = l.deployed
			}
			if l.oneIn(5) {
				w.fault = fault{nth: 1 + l.random.IntN(4), fate: pick(l.random, neverSent, replyLost), survives: l.oneIn(4)}
			}
			workers = append(workers, w)
		}
	}
	return workers
}

func (l *life) commitTooSoon() (step, bool) { return l.commitPlan(l.unstaged) }

func (l *life) commitShards() (step, bool) { return l.commitPlan(l.staged) }

func (l *life) commitAgain() (step, bool) { return l.commitPlan(anyPlan) }

func (l *life) commitPlan(suits func(*plan) bool) (step, bool) {
	p := l.somePlan(suits)
	if p == nil {
		return step{}, false
	}
	return l.commitOf(p), true
}

func (l *life) commitOf(p *plan) step {
	s := step{name: "commit shards", method: loadStagedMethod, id: p.by.id, options: p.by.options}
	if l.oneIn(8) {
		s.options = l.deployed
	}
	return s
}
