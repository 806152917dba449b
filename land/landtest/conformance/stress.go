package conformance

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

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
	// Seed is that of the first sweep and schedule; each next one adds 1. To repeat one,
	// give the seed in its test's name.
	Seed int
}

// StressCounts is what [Stress] did and found.
type StressCounts struct {
	// Strikes counts the faults of the sweeps, and Crashes and Conflicts those of the schedules.
	Strikes, Schedules, Crashes, Conflicts int
	// Missing and Extra count rows. An altered row is one of each.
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

const schedulesPerWarehouse = 20

// Stress runs generated loads under faults and overlaps, as subtests of t, and compares
// each table with a model. It takes far longer than [Run].
func Stress(t *testing.T, opts StressOptions) StressCounts {
	t.Helper()
	if opts.Open == nil || min(opts.Sweeps, opts.Schedules, opts.Seed) < 0 {
		t.Fatal("conformance: give Open, and no negative number")
	}
	var score scoreboard
	parallel := func(t *testing.T, name string, test func(env)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(env{T: t, warehouse: opts.Open(t)})
		})
	}
	t.Run("Stress", func(t *testing.T) {
		for seed := opts.Seed; seed < opts.Seed+opts.Sweeps; seed++ {
			parallel(t, fmt.Sprint("sweep of seed ", seed), func(e env) { sweepMode(e, newHistory(seed), &score) })
		}
		for first, end := opts.Seed, opts.Seed+opts.Schedules; first < end; first += schedulesPerWarehouse {
			parallel(t, fmt.Sprint("schedules from ", first), func(e env) {
				for seed := first; seed < min(end, first+schedulesPerWarehouse); seed++ {
					e.run(fmt.Sprint("seed ", seed), func(e env) { runSchedule(e, seed, &score) })
				}
			})
		}
	})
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
