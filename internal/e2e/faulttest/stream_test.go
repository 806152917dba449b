package faulttest

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"testing"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/watermark"
)

// forgetful takes commits without keeping them, once its table exists, so that only the library's memory can grow.
type forgetful struct{ land.Warehouse }

type forgetfulSession struct {
	driver.Session
	log *audit.Log
}

func (w forgetful) Connect(ctx context.Context, tag audit.Tag, log *audit.Log) (driver.Session, error) {
	s, err := w.Warehouse.Connect(ctx, tag, log)
	return forgetfulSession{s, log}, err
}

func (forgetfulSession) Load(_ context.Context, staging driver.Staging) (driver.Loaded, error) {
	return driver.Loaded{Name: staging.Name, Rows: staging.Manifest.Rows}, nil
}

func (s forgetfulSession) Commit(_ context.Context, statements []merge.Statement) error {
	for _, statement := range statements {
		s.log.Add(audit.Statement{Step: statement.Step, SQL: statement.SQL})
	}
	return nil
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryIsFlatOverManyCheckpoints(t *testing.T) {
	stress.OnlyInFull(t, "duckdb-memory")
	type event struct{ ID int64 }
	for checkpoints, limits := range map[int64]land.Checkpoint{100_000: {Rows: 1, Every: time.Hour}, 6000: {Rows: 1}} {
		db, err := duckdb.Open(t.Context(), "", &duckdb.Options{Store: new(stage.Memory)})
		if err != nil {
			t.Fatal(err)
		}
		var records, reported, early, late int64
		table, err := land.NewTable[event](forgetful{db}, "events", land.Options{
			Mode: merge.Append{}, Checkpoint: limits, Staging: stage.Limits{PartSize: 4 << 10},
			Observe: func(_ context.Context, l audit.Load) {
				switch records, reported = records+1, reported+l.Inserted; reported {
				case 2000:
					early = liveBytes()
				case checkpoints - 1000:
					late = liveBytes()
				}
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		res, err := table.Sync(t.Context(), func(context.Context, watermark.Mark) iter.Seq2[event, error] {
			return func(yield func(event, error) bool) {
				for i := range checkpoints {
					if !yield(event{i}, nil) || !yield(event{}, watermark.Reached{Mark: watermark.Int(i)}) {
						return
					}
				}
			}
		}, nil)
		t.Logf("%d checkpoints in %d records: the heap went from %d to %d KiB", checkpoints, records, early>>10, late>>10)
		if err = errors.Join(err, db.Close()); err != nil || res.Inserted != checkpoints || reported != checkpoints || limits.Every > 0 && records != checkpoints+1 {
			t.Fatalf("%d rows landed and %d were reported: %v", res.Inserted, reported, err)
		}
		if early == 0 || late == 0 || late-early > 256<<10 {
			t.Error("want it to grow by less than 256 KiB")
		}
	}
}
