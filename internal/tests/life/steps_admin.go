package life

import (
	"context"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
)

// kept is how long retention keeps bookkeeping. A wait is longer.
const kept = 5 * 24 * time.Hour

// admin makes a step, which now and then comes from a process with another definition.
func (l *life) admin(name string) step {
	s := step{name: name, method: adminMethod, options: l.deployed}
	if l.oneIn(10) && l.model.watermark != 0 && !l.kind.feeds {
		s.options.definition, s.alone = l.otherDefinition(), true
	}
	return s
}

func (l *life) undo() (s step, ok bool) {
	s = l.admin("undo")
	if s.id, ok = l.oldID(); l.oneIn(4) && l.model.loads[seedID].state != free {
		s.id = seedID
	}
	s.admin = adminChange{
		run:      func(ctx context.Context, a land.Admin) (land.Change, error) { return a.Undo(ctx, s.id) },
		judge:    (*model).judgeUndo,
		apply:    func(m *model) event { return m.undo(s.id, l.watermarkReader(m.recorded)) },
		toOthers: func(other *life, _ event) event { return other.model.besideUndo(l.feed, l.model.loads[s.id].first) },
	}
	return s, ok && l.kind.appends() && l.model.defined()
}

func (l *life) erase() (step, bool) {
	if !l.kind.keyed || !l.model.defined() || len(l.source.log) == 0 {
		return step{}, false
	}
	s, erased := l.admin("erase"), pick(l.random, l.source.log...)
	s.admin = adminChange{
		run: func(ctx context.Context, a land.Admin) (land.Change, error) {
			l.logf("   of key %d", erased.id)
			l.source.forget(erased.id)
			var key typemap.Row
			for _, column := range l.kind.keyColumns(s.options.key) {
				key = append(key, erased.value(column))
			}
			return a.Erase(ctx, key)
		},
		judge:    (*model).judgeUnderAnyCursor,
		apply:    func(m *model) event { return m.erase(erased.id, erased.value(s.options.key)) },
		toOthers: func(other *life, _ event) event { return other.model.erase(erased.id, erased.value(s.options.key)) },
	}
	return s, true
}

func (l *life) setWatermark() (step, bool) {
	s, tick := l.admin("set the watermark"), l.model.watermark-l.random.Int64N(6)
	if tick < firstTick {
		tick = 0
	}
	s.admin = adminChange{
		run: func(ctx context.Context, a land.Admin) (land.Change, error) {
			l.logf("   to tick %d", tick)
			return a.SetWatermark(ctx, s.options.mark(tick))
		},
		judge: func(m *model, c *call) verdict {
			v := m.judgeUnderAnyCursor(c)
			v.may(m.seeding, conflict)
			return v
		},
		apply:    func(m *model) event { return m.setWatermark(s.options.definition, tick) },
		toOthers: l.spreadWatermark,
	}
	return s, l.kind.syncs() && l.model.defined()
}

func (l *life) gc() (step, bool) {
	s, r := l.admin("retention"), retention{ledger: !l.oneIn(4), tombstones: l.oneIn(2), rejects: l.oneIn(2)}
	keep := map[bool]time.Duration{true: kept}
	s.admin = adminChange{
		run: func(ctx context.Context, a land.Admin) (land.Change, error) {
			l.logf("   of %+v", r)
			return a.GC(ctx, land.Retention{Ledger: keep[r.ledger], Tombstones: keep[r.tombstones], Rejects: keep[r.rejects]})
		},
		judge:    (*model).judgeUnderAnyCursor,
		apply:    func(m *model) event { return m.expire(r, l.clock.Now().Add(-kept)) },
		toOthers: func(other *life, _ event) event { return other.model.expire(r, l.clock.Now().Add(-kept)) },
	}
	return s, r != retention{} && l.model.defined()
}

func (l *life) reset() (step, bool) {
	return step{name: "reset", method: adminMethod, options: l.deployed, admin: adminChange{
		run:      func(ctx context.Context, a land.Admin) (land.Change, error) { return a.Reset(ctx) },
		judge:    func(*model, *call) verdict { return verdict{} },
		apply:    (*model).reset,
		toOthers: func(other *life, _ event) event { return other.model.reset() },
	}}, l.model.bound
}

func (l *life) resetLost() (step, bool) {
	s, _ := l.reset()
	return s, l.model.lost()
}

func (l *life) adopt() (step, bool) {
	s := l.admin("adopt")
	s.admin = adminChange{
		run:      func(ctx context.Context, a land.Admin) (land.Change, error) { return a.Adopt(ctx) },
		judge:    (*model).judgeAdopt,
		apply:    func(*model) event { return l.adopted(s.options) },
		toOthers: func(other *life, _ event) event { return other.adopted(s.options) },
	}
	// With feeds, a second adoption takes the table for restored again, and the docs do not say what it does to a load in between.
	s.alone = s.alone || l.kind.feeds
	return s, l.model.bound || len(l.model.rows.rows) > 0
}

func (l *life) adopted(o options) event {
	l.model.columnUnmanaged = l.model.columnUnmanaged || l.columnDeclared && !o.added
	return l.model.adopt(o.definition, l.watermarkReader(o.definition), func() []string { return l.ownRejects(o.definition) })
}

func (l *life) adoptRestored() (step, bool) {
	s, _ := l.adopt()
	return s, l.model.target == restored
}

func (l *life) redefineAs(name string, d definition) step {
	s := step{name: name, method: adminMethod, options: l.deployed, fromBookkeeping: l.deployed.bookkeeping}
	s.options.definition = d
	opts := land.RedefineOptions{ForgetDeletes: true}
	if d.bookkeeping != s.fromBookkeeping {
		opts.FromBookkeeping = s.fromBookkeeping
	}
	s.admin = adminChange{
		run:   func(ctx context.Context, a land.Admin) (land.Change, error) { return a.Redefine(ctx, &opts) },
		judge: (*model).judgeRedefine,
		apply: func(m *model) event { return m.redefine(d) },
	}
	return s
}

func (l *life) redefine() (step, bool) {
	d := l.otherDefinition()
	return l.redefineAs("redefine", d), l.healthy() && d != l.deployed.definition
}

// redefineBadly asks for a key under which the target's rows repeat.
func (l *life) redefineBadly() (step, bool) {
	d := l.deployed.definition
	d.key = "day"
	s := l.redefineAs("redefine to a repeated key", d)
	s.alone = true
	s.admin.judge = func(*model, *call) (v verdict) {
		v.must(true, preflight)
		return v
	}
	return s, l.healthy() && l.kind.mode == upsertMode && len(l.model.rows.rows) > days && !l.kind.children
}
