package life

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// journalOfShortLife is the suffix of the second table of a Tx. It has a position of its own, and its rows are the numbers below that.
const journalOfShortLife = "_journal"

type turn struct {
	Number int64 `land:"n"`
}

// tables are those of one process.
type tables struct {
	main    *land.Table[typemap.Row]
	journal *land.Table[turn]
}

// shortCall is one try at a step, by a process of its own.
type shortCall struct {
	name  string
	fault fault
	// commits counts its transactions with a ledger entry that took effect.
	commits int
	struck  bool
	dead    atomic.Bool
	err     error
}

func (s *shortLife) open(warehouse land.Warehouse, opts land.Options) (t tables, _ error) {
	warehouse = searched{Warehouse: warehouse, clock: s.clock, secrets: s.secrets}
	opts.Logger = slog.New(slog.NewTextHandler(s.secrets, &slog.HandlerOptions{Level: slog.LevelDebug}))
	opts.Observe = s.secrets.observe
	main, err := land.NewTable[typemap.Row](warehouse, s.name.String(), opts)
	if err != nil {
		return t, err
	}
	t.main = main.AuditFailures()
	plain := land.Options{Mode: merge.Append{}, Retry: opts.Retry}
	t.journal, err = land.NewTable[turn](warehouse, s.beside(journalOfShortLife).String(), plain)
	return t, err
}

// observe reads the bookkeeping, from a process that no fault strikes.
func (s *shortLife) observe(read func(context.Context, tables) error) {
	t, err := s.open(s.Warehouse, s.kind.options())
	if err == nil {
		err = read(s.t.Context(), t)
	}
	s.check(err)
}

// call runs a new process. What use returns is searched for secrets.
func (s *shortLife) call(name string, f fault, opts land.Options, use func(context.Context, tables) (any, error)) *shortCall {
	c := &shortCall{name: name, fault: f}
	warehouse := intercept.Wrap(s.Warehouse, s.process(c))
	t, err := s.open(warehouse, opts)
	if err != nil {
		s.failf("%s: %v", name, err)
		return c
	}
	var result any
	result, c.err = use(s.t.Context(), t)
	s.check(warehouse.Close())
	s.secrets.search("a result", fmt.Sprintf("%+v", result))
	s.secrets.search("an error", fmt.Sprint(c.err))
	s.logf("   %s ends after %d commits, error %v", name, c.commits, c.err)
	return c
}

// process lets the call's fault strike. A stream sends its requests from two goroutines, but one at a time.
func (s *shortLife) process(c *shortCall) intercept.Hook {
	left := c.fault.nth
	return func(ctx context.Context, request *intercept.Call, act intercept.Action) error {
		switch op := request.Op; {
		case c.dead.Load():
			return errInjected
		case op == intercept.Put || op == intercept.Get || op == intercept.Delete || op == intercept.List: // these can come at once
			return act(ctx)
		}
		s.noteNeighbours(request)
		s.secrets.searchRequest(request)
		isCommit := request.Op == intercept.Commit && request.Statement(merge.StepEntry) != nil
		counted := func() error {
			err := act(ctx)
			if err == nil && isCommit {
				c.commits++
			}
			return err
		}
		if isCommit || !c.fault.onCommit {
			left--
		}
		if left != 0 || c.struck || c.fault.nth == 0 {
			return counted()
		}
		c.struck = true
		c.dead.Store(!c.fault.survives)
		s.logf("   %q %s, process survives:%t", request, c.fault.fate, c.fault.survives)
		if c.fault.fate == replyLost {
			_ = counted() // nobody hears the reply
		}
		return errInjected
	}
}

// someFault strikes one call in three.
func (s *shortLife) someFault() fault {
	f := fault{fate: pick(s.random, neverSent, replyLost)}
	switch s.random.IntN(9) {
	case 0:
		f.nth = 1 + s.random.IntN(20)
	case 1, 2:
		f.nth, f.onCommit, f.survives = pick(s.random, 1, 1, 2), true, s.oneIn(2)
	}
	return f
}

// judge checks that the docs allow how a call ended. Finished is true if its last transaction has taken effect.
func (s *shortLife) judge(c *shortCall, v verdict, finished bool) {
	end := ran
	switch {
	case len(v.required) > 0 && (c.commits > 0 || c.err == nil):
		s.failf("%s must end in %v, with no commit", c.name, v.required)
	case c.dead.Load():
		end = crashed
	case c.err != nil && finished:
		s.failf("%s committed, but returned an error: %v", c.name, c.err)
	case c.struck && errors.Is(c.err, errInjected):
		end = crashed
	case c.err != nil && !v.allows(c.err):
		s.failf("%s was refused, but the docs allow only %v: %v", c.name, v.allowed, c.err)
	case c.err != nil:
		end = refused
	}
	s.Tally.add("short: "+c.name, end)
}

// change runs an admin change, and again if a fault has kept it from committing. It reports whether it has committed.
func (s *shortLife) change(name string, v verdict, use func(context.Context, tables) (any, error)) bool {
	return s.tryChange(name, v, use).commits > 0
}

// tryChange is change, and returns the last call.
func (s *shortLife) tryChange(name string, v verdict, use func(context.Context, tables) (any, error)) *shortCall {
	c := s.call(name, s.someFault(), s.kind.options(), use)
	s.judge(c, v, c.commits > 0)
	if c.struck && c.commits == 0 {
		s.compare()
		c = s.call(name, fault{}, s.kind.options(), use)
		s.judge(c, v, c.commits > 0)
	}
	if c.err == nil && c.commits == 0 {
		s.failf("%s reported success, but committed nothing", name)
	}
	return c
}
