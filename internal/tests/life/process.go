package life

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
)

var errInjected = errors.New("injected fault")

// fate is what becomes of the request that a fault strikes.
type fate string

const (
	neverSent fate = "is never sent"
	replyLost fate = "takes effect, with no reply"
	delayed   fate = "is still on the way"
)

// fault strikes one request of a call. The zero fault strikes none.
type fault struct {
	// nth counts all requests to the warehouse from 1, or with onCommit only transactions.
	nth      int
	onCommit bool
	fate     fate
	// If the process survives, it gets an error, which may be a transient one.
	survives, transient bool
}

func (l *life) newFault() fault {
	if l.oneIn(3) {
		return fault{nth: 1 + l.random.IntN(14), fate: pick(l.random, neverSent, replyLost)}
	}
	return fault{
		nth: pick(l.random, 1, 1, 1, 2), onCommit: true, fate: pick(l.random, neverSent, replyLost, delayed, delayed),
		survives: l.oneIn(2), transient: l.oneIn(3),
	}
}

func (c *call) dead() bool { return c.struck && !c.fault.survives }

// process returns the warehouse as one call sees it. Other actors can go on before each
// request, the call's fault strikes, and the model hears of each transaction.
func (l *life) process(c *call) land.Warehouse {
	var dead atomic.Bool
	left := c.fault.nth
	hook := func(ctx context.Context, request *intercept.Call, act intercept.Action) error {
		manifest, followed := ctx.Value(shardManifest{}).(string)
		switch op := request.Op; {
		case dead.Load():
			return errInjected
		case followed:
			act = l.storing(c, manifest, act)
		case op == intercept.Put || op == intercept.Get || op == intercept.Delete || ctx.Value(shardSearch{}) != nil: // these come from other goroutines too
			return act(ctx)
		case op == intercept.Close && c.struck: // a delayed transaction needs its session
			return nil
		}
		l.noteNeighbours(request)
		l.Scheduler.Pause()
		l.lookBetweenRequests()
		if request.Op == intercept.Commit || request.Op == intercept.Exec {
			act = l.noted(act)
		}
		if l.readsLedger(request) {
			c.lastRead = l.model.clone()
		}
		if request.Op == intercept.Query && request.Statement(merge.StepRejects) != nil {
			c.rejectsRead = l.model.clone().rejects
		}
		if request.Op == intercept.Commit && request.Statement(merge.StepEntry) != nil {
			act = l.reported(c, act)
		}
		if c.fault.onCommit && request.Op != intercept.Commit {
			return act(ctx)
		}
		if left--; left != 0 {
			return act(ctx)
		}
		c.struck = true
		dead.Store(c.dead())
		l.logf("   %s: %q %s, process survives:%t", c, request, c.fault.fate, c.fault.survives)
		return l.strike(context.WithoutCancel(ctx), c, act)
	}
	return tracked{Warehouse: intercept.Wrap(l.Warehouse, hook), clock: l.clock, life: l, call: c}
}

// readsLedger is also true of the question whether the ledger exists, as no query follows if it does not.
func (l *life) readsLedger(request *intercept.Call) bool {
	if request.Op == intercept.Missing {
		table := strings.ToLower(request.Table.Table)
		return strings.HasSuffix(table, "__ledger") && !l.namesJournal(table)
	}
	s := request.Statement(merge.StepLedger)
	return s != nil && !l.namesJournal(s.SQL)
}

func (l *life) noted(write intercept.Action) intercept.Action {
	return func(ctx context.Context) error {
		l.written = true
		return write(ctx)
	}
}

// shardManifest is the key under which a context names the manifest that a split or a worker is putting.
// That is their commit, so faults strike it and other actors can come first.
type shardManifest struct{}

func (l *life) storing(c *call, manifest string, put intercept.Action) intercept.Action {
	return func(ctx context.Context) error {
		err := put(ctx)
		if err == nil {
			l.stored(c, manifest)
		}
		return err
	}
}

// reported tells the model if a transaction commits, with the rows that were read when it was sent.
func (l *life) reported(c *call, commit intercept.Action) intercept.Action {
	sent := c.progress()
	return func(ctx context.Context) error {
		err := commit(ctx)
		if err == nil {
			l.tookEffect(c, sent)
		}
		return err
	}
}

func (l *life) strike(ctx context.Context, c *call, act intercept.Action) error {
	switch c.fault.fate {
	case replyLost:
		_ = act(ctx) // nobody hears the reply
	case delayed:
		wait := pick(l.random, 0, 2, 10, 40)
		l.Scheduler.Spawn(func() {
			for range wait {
				l.Scheduler.Pause()
			}
			_ = act(ctx) // nobody hears the reply
		})
	}
	if c.fault.transient {
		return fmt.Errorf("%w: %w", land.ErrTransient, errInjected)
	}
	return errInjected
}

// clock moves by a millisecond at each reading, so that attempts sort by age, and by days when a step says so.
type clock struct {
	milliseconds atomic.Int64
}

func newClock() *clock {
	c := new(clock)
	c.milliseconds.Store(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
	return c
}

func (c *clock) Now() time.Time { return time.UnixMilli(c.milliseconds.Add(1)).UTC() }

func (c *clock) NewLoadID() string { return stage.NewID(c.Now()) }

func (c *clock) advance(d time.Duration) { c.milliseconds.Add(d.Milliseconds()) }

// tracked follows manifests through the store, to know whose rows a call commits from staged files.
type tracked struct {
	land.Warehouse
	*clock
	life *life
	call *call
}

func (w tracked) Connect(ctx context.Context, tag audit.Tag, log *audit.Log) (driver.Session, error) {
	s, err := w.Warehouse.Connect(ctx, tag, log)
	if err != nil {
		return nil, err
	}
	return trackedSession{Session: s, store: trackedStore{Store: s.Store(), life: w.life, call: w.call}}, nil
}

type trackedSession struct {
	driver.Session
	store trackedStore
}

func (s trackedSession) Unwrap() driver.Session { return s.Session }

func (s trackedSession) Store() stage.Store { return s.store }

type trackedStore struct {
	stage.Store
	life *life
	call *call
}

func (s trackedStore) Put(ctx context.Context, name string, data []byte) error {
	if path.Base(name) == "manifest.json" {
		if s.life.manifests[name] = s.call.extraction; s.call.inShards() {
			ctx = context.WithValue(ctx, shardManifest{}, name)
		}
	}
	return s.Store.Put(ctx, name, data)
}

// shardSearch marks the context of a search in one shard's folder. A commit runs many at once, and the scheduler can pause only one.
type shardSearch struct{}

func (s trackedStore) List(ctx context.Context, prefix string) ([]stage.Object, error) {
	if strings.HasPrefix(path.Base(prefix), "shard-") {
		ctx = context.WithValue(ctx, shardSearch{}, true)
	}
	return s.Store.List(ctx, prefix)
}

func (s trackedStore) Get(ctx context.Context, name string) ([]byte, error) {
	s.call.fetching.Lock()
	if s.call.extraction == nil && !s.call.inShards() { // any later manifest is of an attempt that it only compares
		s.call.extraction = s.life.manifests[name]
	}
	s.call.fetching.Unlock()
	data, err := s.Store.Get(ctx, name)
	if err == nil {
		s.life.fetched(s.call, name)
	}
	return data, err
}
