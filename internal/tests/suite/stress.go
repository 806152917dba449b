package suite

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/landfall/landfall/internal/tests/life"
	"github.com/landfall/landfall/land"
)

// StressOptions configures [Stress]. Only Open is required.
type StressOptions struct {
	// Open is as in [Options].
	Open func(*testing.T) land.Warehouse
	// Sweeps is how many modes have each call of a load struck in turn, in four ways.
	// 16 covers them all.
	Sweeps int
	// Schedules is how many interleavings of two to four loads are run, with crashes.
	Schedules int
	// Lives is how many tables are taken through some twenty steps of every kind: loads,
	// admin changes, restores and changed options, with crashes and overlaps. A third
	// have loads in shards, and a third several feeds. 17 covers each mode, and 51 each mode in all three ways.
	// Each third seed also has a short life: masks, inference, corrections, checks, signals and streams.
	Lives int
	// OtherSchema names a second scratch schema, to which lives move their bookkeeping.
	OtherSchema string
	// Seed is that of the first sweep, schedule and life; each next one adds 1. To repeat one,
	// give the seed in its test's name.
	Seed int
	// Shares, if set, cuts the run into so many parts of about one size. Only part number Share is run, counting from 0.
	Share, Shares int
}

// StressCounts is what [Stress] did and found.
type StressCounts struct {
	// Strikes counts the faults of the sweeps, and Crashes and Conflicts those of the schedules.
	Strikes, Schedules, Crashes, Conflicts int
	// Steps counts those of the lives, and Refusals the steps that were rightly refused.
	Lives, Steps, Refusals int
	// Failed counts the sweeps, schedules and lives that failed, for any reason.
	Failed int
	// Missing and Extra count the rows of sweeps and schedules. An altered row is one of each.
	Missing, Extra int
}

// scoreboard is shared by parallel tests.
type scoreboard struct {
	mu sync.Mutex
	StressCounts
}

func (s *scoreboard) add(count *int, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*count += n
}

// countIfFailed counts a test once it has ended.
func (s *scoreboard) countIfFailed(t *testing.T) {
	t.Cleanup(func() {
		if t.Failed() {
			s.add(&s.Failed, 1)
		}
	})
}

const schedulesPerWarehouse, livesPerWarehouse = 20, 5

// Stress runs generated loads under faults and overlaps, as subtests of t, and compares
// each table with a model. It takes far longer than [Run].
func Stress(t *testing.T, opts StressOptions) StressCounts {
	t.Helper()
	if opts.Open == nil || min(opts.Sweeps, opts.Schedules, opts.Lives, opts.Seed, opts.Share, opts.Shares) < 0 {
		t.Fatal("suite: give Open, and no negative number")
	}
	var score scoreboard
	var tally life.Tally
	started := 0
	parallel := func(t *testing.T, name string, test func(env)) {
		part := started % max(opts.Shares, 1)
		started++
		if part != opts.Share {
			return
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(env{T: t, warehouse: opts.Open(t)})
		})
	}
	t.Run("Stress", func(t *testing.T) {
		for seed := opts.Seed; seed < opts.Seed+opts.Sweeps; seed++ {
			parallel(t, fmt.Sprint("sweep of seed ", seed), func(e env) {
				score.countIfFailed(e.T)
				sweepMode(e, newHistory(seed), &score)
			})
		}
		inGroups := func(name string, n, size int, test func(e env, seed int)) {
			for first, end := opts.Seed, opts.Seed+n; first < end; first += size {
				parallel(t, fmt.Sprint(name, " from ", first), func(e env) {
					for seed := first; seed < min(end, first+size); seed++ {
						e.run(fmt.Sprint("seed ", seed), func(e env) {
							score.countIfFailed(e.T)
							test(e, seed)
						})
					}
				})
			}
		}
		inGroups("schedules", opts.Schedules, schedulesPerWarehouse, func(e env, seed int) { runSchedule(e, seed, &score) })
		inGroups("lives", opts.Lives, livesPerWarehouse, func(e env, seed int) {
			score.add(&score.Lives, 1)
			s := &scheduler{random: rand.New(rand.NewPCG(uint64(seed), 0)), paused: make(chan struct{})}
			config := life.Config{
				Warehouse: e.warehouse, OtherSchema: opts.OtherSchema, Seed: seed, Tally: &tally,
				Scheduler: life.Scheduler{Spawn: s.spawn, Pause: s.pause, Run: s.run},
			}
			e.run("long", func(e env) { life.Run(e.T, config) })
			if seed%3 == 0 {
				e.run("short", func(e env) { life.RunShort(e.T, config) })
			}
		})
	})
	if score.Steps, score.Refusals = tally.Totals(); score.Steps > 0 {
		t.Logf("the steps of %d lives:\n%s", score.Lives, &tally)
	}
	return score.StressCounts
}

// expectModel counts the rows that differ, and then fails for them.
func (s *scoreboard) expectModel(x target, h history, m model) {
	x.Helper()
	names := line(h.columns(), "_load_id")
	_, want := h.storedLines(m.rows())
	extra := x.read(columnsOf(x.builder().TargetSchema(), names))
	var missing []string
	for _, row := range want {
		if i := slices.Index(extra, row); i >= 0 {
			extra = slices.Delete(extra, i, i+1)
		} else {
			missing = append(missing, row)
		}
	}
	s.add(&s.Missing, len(missing))
	if s.add(&s.Extra, len(extra)); len(missing)+len(extra) > 0 {
		x.Fatalf("%s differs from the model, in %s:\nmissing %q\nextra %q", h.name, names, missing, extra)
	}
}

// expectNoFilesAfterGC allows for the files of a process that died.
func (x target) expectNoFilesAfterGC() {
	x.Helper()
	if x.files() != nil {
		x.did(x.at(time.Now().Add(time.Hour)).admin().GC(x.ctx, land.Retention{Staging: time.Minute}))
		x.expectNoFiles()
	}
}
