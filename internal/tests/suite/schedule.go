package suite

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

// scheduler lets one actor go on at a time, so that a seed gives one interleaving.
type scheduler struct {
	random *rand.Rand
	// waiting has what resumes each actor, and paused hears when it stops again.
	waiting []func()
	paused  chan struct{}
}

func (s *scheduler) spawn(act func()) {
	s.waiting = append(s.waiting, func() {
		go func() {
			act()
			s.paused <- struct{}{}
		}()
	})
}

func (s *scheduler) pause() {
	resume := make(chan struct{})
	s.waiting = append(s.waiting, func() { close(resume) })
	s.paused <- struct{}{}
	<-resume
}

func (s *scheduler) run() {
	for len(s.waiting) > 0 {
		i := s.random.IntN(len(s.waiting))
		next := s.waiting[i]
		s.waiting = slices.Delete(s.waiting, i, i+1)
		next()
		<-s.paused
	}
}

// process pauses before each call to the warehouse. It dies at a chosen one, if there
// are so many: before it, after it, or with its commit still on the way.
func (s *scheduler) process(lifetime int, dead *atomic.Bool) intercept.Hook {
	return func(ctx context.Context, call *intercept.Call, act intercept.Action) error {
		switch {
		case dead.Load():
			return errInjected
		case call.Op == intercept.Put || call.Op == intercept.Delete: // these come from other goroutines too
			return act(ctx)
		}
		s.pause()
		if lifetime--; lifetime != 0 && (lifetime < 0 || call.Op != intercept.Commit || s.random.IntN(2) > 0) {
			return act(ctx)
		}
		dead.Store(true)
		switch way := s.random.IntN(3); {
		case way == 1:
			_ = act(ctx) // nobody hears the reply
		case way == 2 && call.Op == intercept.Commit:
			s.spawn(func() { _ = act(ctx) })
		}
		return errInjected
	}
}

// runSchedule overlaps a few loads, of which some are twins, and retries each until it
// has committed. The table must be as if they had run in the ledger's order.
func runSchedule(e env, seed int, score *scoreboard) {
	h := newHistory(seed)
	x := h.table(e).with(func(o *land.Options) { o.Retry.FirstWait, o.Retry.MaxWait = time.Microsecond, time.Millisecond })
	s := scheduler{random: rand.New(rand.NewPCG(uint64(seed), 0)), paused: make(chan struct{})}
	batches, results := map[string][]change{}, make([]outcome, 2+s.random.IntN(3))
	for i := range results {
		number := s.random.IntN(len(results) + 2)
		id := fmt.Sprint("load-", number)
		batches[id] = h.batch(number)
		s.spawn(func() {
			for lifetime := s.random.IntN(30) - 12; ; lifetime = 0 {
				var dead atomic.Bool
				results[i] = x.as(id).hooked(s.process(lifetime, &dead)).load(inputLines(batches[id])...)
				switch {
				case dead.Load():
					score.add(&score.Crashes, 1)
				case errors.Is(results[i].err, land.ErrConflict):
					score.add(&score.Conflicts, 1)
				default:
					return
				}
			}
		})
	}
	s.run()
	score.add(&score.Schedules, 1)

	entries, err := x.admin().Entries(x.ctx, 100)
	e.must(err)
	m, want := h.model(h.layout), map[string]merge.Counts{}
	late := map[string]bool{} // the loads that a history with Track would refuse, after one of the commits
	for _, entry := range slices.Backward(entries) {
		if _, twice := want[entry.LoadID]; !twice {
			want[entry.LoadID] = m.apply(entry.LoadID, batches[entry.LoadID])
		}
		for id, batch := range batches {
			_, committed := want[id]
			if tracked, ok := m.(*historyModel); ok && !committed && tracked.refuses(batch) {
				late[id] = true
			}
		}
	}
	score.expectModel(x, h, m)
	landed := map[string]bool{}
	for _, result := range results {
		if late[result.LoadID] && errors.Is(result.err, merge.ErrLateVersion) {
			continue
		}
		result.succeeded(result.Outcome, want[result.LoadID])
		landed[result.LoadID] = true
	}
	expect(e, "ledger entries", len(entries), len(landed))
	x.expectNoFilesAfterGC()
}
