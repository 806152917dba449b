package suite

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func seedTests() topic {
	return topic{
		"a seed resumes, and hands over from before it began": seedResumes,
		"of two seeds at once, one goes on":                   twinSeeds,
		"a seed stays under the limit on partitions":          wideSeed,
	}
}

// ranges yields each line as a range of its own. It fails at one that says so.
func ranges(lines ...string) source {
	return func(_ context.Context, after watermark.Mark) iter.Seq2[typemap.Row, error] {
		return func(yield func(typemap.Row, error) bool) {
			for i := after.Int(); i < int64(len(lines)); i++ {
				var err error
				if lines[i] == "fail" {
					err = errInjected
				}
				if !yield(parseRow(lines[i]), err) || !yield(nil, watermark.Reached{Mark: watermark.Int(i + 1)}) {
					return
				}
			}
		}
	}
}

func (x target) seedFrom(rows source, handOver int64) outcome {
	x.Helper()
	return x.outcome(x.open().Seed(x.ctx, land.SeedSource[typemap.Row]{
		Ranges: rows, HandOver: func(context.Context) (watermark.Mark, error) { return watermark.Int(handOver), nil },
	}))
}

func seedResumes(e env) {
	x := e.versionedTable().following("v").with(func(o *land.Options) { o.Checkpoint.Rows = 2 })
	x.seedFrom(ranges("1|90|a", "2|10|b", "3|50|c", "fail"), 90).after(counts{Inserted: 2}).failed(errInjected)
	x.expectWatermark(watermark.Mark{})
	x.sync(e.unread()).failed(land.ErrConflict)

	// Meanwhile the source has changed key 1 at 95, and key 4 at 99.
	x.seedFrom(e.readFrom(watermark.Int(2), ranges("1|95|A", "2|10|b", "3|50|c", "4|99|d")), 99).committed(counts{Inserted: 4})
	x.seedFrom(e.unread(), 0).replayed(counts{Inserted: 4})
	x.sync(e.readFrom(watermark.Int(90), sourceOf("1|95|A", "4|99|d"))).committed(counts{Updated: 1, Duplicate: 1})
	x.expectRows("1|95|A", "2|10|b", "3|50|c", "4|99|d")
}

func twinSeeds(e env) {
	x := e.plainTable().with(func(o *land.Options) { o.Checkpoint.Rows = 1 })
	x.seedFrom(slowly(ranges("1", "2"), func(watermark.Mark) {
		x.seedFrom(ranges("1", "fail"), 5).after(counts{Inserted: 1}).failed(errInjected)
	}), 5).after(counts{Inserted: 1}).failed(land.ErrConflict)
	x.seedFrom(ranges("1", "2"), 5).committed(counts{Inserted: 2})
	x.expectRows("1", "2")
}

func wideSeed(e env) {
	var lines []string
	for i := range 4100 {
		lines = append(lines, fmt.Sprintf("%d|%s", i, time.Date(2000, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)))
	}
	for mode, rows := range map[string]source{"upsert": sourceOf(lines...), "append": ranges(lines...)} {
		x := e.table("id:int64,day:date", map[string]merge.Mode{"upsert": merge.Upsert{Key: []string{"id"}}, "append": merge.Append{}}[mode]).partitioned(merge.ByDay("day"))
		x.seedFrom(rows, 1).committed(counts{Inserted: 4100})
		x.expectHistory(map[string][]string{"upsert": {"load", "checkpoint"}, "append": {"load", "checkpoint", "checkpoint"}}[mode]...)
	}
}
