package workertest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"testing"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/e2e/processtest/doubles"
	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

const (
	shards, rowsPerShard = 8, 50_000
	backfill             = "backfill"
)

// reading says which worker read it, so that a shard made of two copies shows.
type reading struct {
	ID     int64 `land:"id"`
	Shard  int64 `land:"shard"`
	Worker int64 `land:"worker"`
}

// readings have no identity, so only the commit's choice of files keeps them from doubling.
func readings(wh land.Warehouse, progress func(land.Progress)) *land.Table[reading] {
	return must(land.NewTable[reading](wh, "readings", land.Options{
		Mode: merge.Append{}, Staging: stage.Limits{PartSize: 16 << 10, Uploads: 1}, Progress: progress,
	}))
}

// stageShard pauses once, with some of its rows in the store and some not yet read.
func stageShard(ctx context.Context, wh land.Warehouse, j job, test supervisor) {
	paused := false
	table := readings(wh, func(p land.Progress) {
		if !paused && p.Bytes > 0 && p.Rows < rowsPerShard {
			paused = true
			test.pause()
		}
	})
	result := must(table.StageShard(ctx, backfill, int(j.Shard), land.ShardSource[reading]{
		Read: func(_ context.Context, shard land.Shard) iter.Seq2[reading, error] {
			var rows []reading
			for id := int64(shard.Index); id < shard.Until.Int(); id += int64(shard.Count) {
				rows = append(rows, reading{id, j.Shard, j.Worker})
			}
			return land.Rows(rows...)
		},
	}))
	test.tell(report{Outcome: result.Outcome})
}

func TestShards(t *testing.T) {
	t.Parallel()
	t.Run("duckdb", func(t *testing.T) { landInShards(t, place{File: filepath.Join(t.TempDir(), "warehouse.duckdb")}) })
	for name, start := range doubles.All() {
		t.Run(name, func(t *testing.T) { landInShards(t, place{Double: start(t)}) })
	}
}

// crew starts workers, and knows which of them staged each shard.
type crew struct {
	*testing.T
	place   place
	started int64
	staged  map[int64][]int64
}

func (c *crew) start(indexes ...int64) (workers []*child) {
	for _, shard := range indexes {
		workers = append(workers, startChild(c.T, job{Place: c.place, Shard: shard, Worker: c.started}))
		c.started++
	}
	return workers
}

func (c *crew) startToMiddle(indexes ...int64) []*child {
	workers := c.start(indexes...)
	waitForPause(workers...)
	return workers
}

func (c *crew) expect(want audit.Outcome, workers ...*child) {
	c.Helper()
	for _, w := range workers {
		if got := w.result().Outcome; got != want {
			c.Fatalf("worker %d of shard %d: got the outcome %s, want %s", w.job.Worker, w.job.Shard, got, want)
		}
		if w.waitForSuccess(); want == audit.Staged {
			c.staged[w.job.Shard] = append(c.staged[w.job.Shard], w.job.Worker)
		}
	}
}

func (c *crew) finish(want audit.Outcome, workers ...*child) {
	c.Helper()
	resume(workers...)
	c.expect(want, workers...)
}

func landInShards(t *testing.T, p place) {
	const total = shards * rowsPerShard
	ctx, wh, c := t.Context(), p.openFor(t), &crew{T: t, place: p, staged: map[int64][]int64{}}
	table := readings(wh, nil)
	must(table.Split(ctx, shards, land.ShardSource[reading]{
		HandOver: func(context.Context) (watermark.Mark, error) { return watermark.Int(total), nil },
	}, &land.LoadOptions{LoadID: backfill}))

	w, twins := c.startToMiddle(0, 1, 2, 3, 4, 5, 6, 7), c.startToMiddle(2, 5)
	t.Log("8 workers are in the middle of their shards, with files in the store, and so are twins of 2 and 5")
	killed := []int{1, 4, 6}
	for _, i := range killed {
		w[i].kill()
	}
	c.finish(audit.Staged, w[0], w[2], twins[0], w[3], w[5], twins[1], w[7])
	_, err := table.LoadStaged(ctx, backfill)
	if missing, ok := errors.AsType[*land.MissingShardsError](err); !ok || !slices.Equal(missing.Missing, killed) {
		t.Fatalf("got %v, want the shards %v missing", err, killed)
	}
	t.Logf("killed the workers of %v, and the commit is refused: %v", killed, err)

	again := c.startToMiddle(1, 4, 6, 0, 3, 7)
	again[4].kill()
	c.finish(audit.Staged, again[:4]...)
	t.Log("those are retried; of three more runs of staged shards, 0 ends, 3 is killed, and 7 is still reading")
	result := must(table.LoadStaged(ctx, backfill))
	if result.Outcome != audit.Committed || result.Inserted != total || result.Cleanup != nil {
		t.Fatalf("the commit: %s, %+v, cleanup %v", result.Outcome, result.Counts, result.Cleanup)
	}
	t.Logf("committed %d rows, with the watermark %s", result.Inserted, result.Watermark)

	c.finish(audit.Replayed, again[5])
	c.expect(audit.Replayed, c.start(4)...)
	if !must(table.LoadStaged(ctx, backfill)).Replayed() {
		t.Error("the second commit was no replay")
	}
	t.Log("the slow worker, a late one and a second commit all change nothing")
	if mark := must(table.Watermark(ctx)); mark != watermark.Int(total) {
		t.Errorf("the watermark is %s", mark)
	}
	c.expectOneCopyOfEach(wh)
}

func (c *crew) expectOneCopyOfEach(wh land.Warehouse) {
	name := must(wh.Resolve(merge.Name{Table: "readings"}))
	query := merge.Query{
		SQL: fmt.Sprintf("SELECT shard, worker, COUNT(*), COUNT(DISTINCT id) FROM %s GROUP BY shard, worker ORDER BY shard",
			sqltext.Syntax{Dialect: wh.Dialect()}.Path(name.Catalog, name.Schema, name.Table)),
		Columns: slices.Repeat([]typemap.Type{{Kind: typemap.Int64}}, 4),
	}
	var next int64
	must(0, session.With(c.Context(), "check", wh.Connect, func(s driver.Session) error {
		for cells, err := range s.Query(c.Context(), query) {
			if err != nil {
				return err
			}
			shard, worker, rows, ids := cells[0].Int64(), cells[1].Int64(), cells[2].Int64(), cells[3].Int64()
			c.Logf("shard %d has %d rows with %d IDs, from worker %d of %v", shard, rows, ids, worker, c.staged[shard])
			if shard != next || rows != rowsPerShard || ids != rowsPerShard || !slices.Contains(c.staged[shard], worker) {
				c.Errorf("want one whole copy of shard %d", next)
			}
			next++
		}
		return nil
	}))
	if next != shards {
		c.Errorf("the table has %d copies of shards, want %d", next, shards)
	}
}
