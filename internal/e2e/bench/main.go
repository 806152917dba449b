// Bench measures Landfall beside its baselines, and prints "name value" lines.
//
//	bench [-profile FILE] [GROUP...]
//
// The groups are stage, memory, jsonl, csv, parquet, arrow, infer, postgres, upsert, small, growth, scale, cdc,
// workers and shards.
// Each ratio is of two medians, from runs that take turns in this one process.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"
)

const (
	million = 1_000_000
	rounds  = 7
)

// must stops at any error: there is no figure to give without the run.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// bench has a scratch folder.
type bench struct {
	ctx context.Context
	dir string
}

func main() {
	profile := flag.String("profile", "", "write a CPU profile to this `file`, with each contender as a tag")
	flag.Parse()
	b := bench{ctx: context.Background(), dir: must(os.MkdirTemp("", "landfall-bench-"))}
	defer func() { check(os.RemoveAll(b.dir)) }()
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	if flag.Arg(0) == memoryChild {
		b.stageTenMillion()
		return
	}
	if flag.Arg(0) == workerChild {
		b.stageShards(flag.Arg(1), flag.Args()[2:])
		return
	}
	for _, group := range []struct {
		name string
		run  func()
	}{
		{"stage", b.staging}, {"memory", b.memory}, {"jsonl", b.jsonLines}, {"csv", b.csv}, {"parquet", b.parquet}, {"arrow", b.arrow},
		{"infer", b.inference}, {"postgres", b.postgres}, {"upsert", b.upsert}, {"small", b.smallUpsert}, {"growth", b.growth}, {"scale", b.scale},
		{"cdc", b.cdc}, {"workers", b.workers}, {"shards", b.shards},
	} {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), group.name) {
			group.run()
		}
	}
}

func report(name string, value float64) { fmt.Printf("%s %.3f\n", name, value) }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// contender is timed after its prepare, which may be nil.
type contender struct {
	name         string
	prepare, run func()
}

// race returns each contender's median seconds, after a round to warm up.
func (b bench) race(contenders ...contender) (medians []float64) {
	times := make([][]float64, len(contenders))
	for range 1 + rounds {
		for i, c := range contenders {
			if c.prepare != nil {
				c.prepare()
			}
			runtime.GC()
			started := time.Now()
			pprof.Do(b.ctx, pprof.Labels("contender", c.name), func(context.Context) { c.run() })
			times[i] = append(times[i], time.Since(started).Seconds())
		}
	}
	for i, c := range contenders {
		medians = append(medians, median(times[i][1:]))
		fmt.Fprintf(os.Stderr, "# %s: %.3f s\n", c.name, medians[i])
	}
	return medians
}
