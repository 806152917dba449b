package summary

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/landfall/landfall/typemap"
)

func TestPartitionSetAgainstAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for unit, width := range map[Unit]time.Duration{Hour: time.Hour, Day: 24 * time.Hour, Month: 730 * time.Hour, Year: 8760 * time.Hour} {
		var set Partitions
		starts := map[int64]bool{}
		for range 150 {
			at := time.Unix(0, 0).Add(time.Duration(random.Int64N(int64(200*width))) - 100*width)
			start := unit.Start(at, 0).Unix()
			if added := set.Add(unit, typemap.TimestampValue(at)); added == starts[start] {
				t.Fatalf("%s: adding %v reported %v", unit, at, added)
			}
			starts[start] = true
		}
		if got := set.Count(unit); got != int64(len(starts)) {
			t.Errorf("%s: count %d, want %d", unit, got, len(starts))
		}
		for limit := 1; limit <= len(set.Spans); limit++ {
			if coarse := (Partitions{Spans: Coarsened(set.Spans, limit)}); len(coarse.Spans) != limit || !coarse.Contains(set) {
				t.Fatalf("%s: %v does not cover %v in %d spans", unit, coarse, set, limit)
			}
		}
	}
}
