package merge

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/landfall/landfall/typemap"
)

func TestPartitionSetAgainstAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for unit, width := range map[Unit]time.Duration{Hour: time.Hour, Day: 24 * time.Hour, Month: 730 * time.Hour, Year: 8760 * time.Hour} {
		var set partitionSet
		starts := map[int64]bool{}
		for range 150 {
			at := time.Unix(0, 0).Add(time.Duration(random.Int64N(int64(200*width))) - 100*width)
			start := unit.start(at, 0).Unix()
			if added := set.add(unit, typemap.TimestampValue(at)); added == starts[start] {
				t.Fatalf("%s: adding %v reported %v", unit, at, added)
			}
			starts[start] = true
		}
		if got := set.count(unit); got != int64(len(starts)) {
			t.Errorf("%s: count %d, want %d", unit, got, len(starts))
		}
		for limit := 1; limit <= len(set.Spans); limit++ {
			if coarse := (partitionSet{Spans: coarsened(set.Spans, limit)}); len(coarse.Spans) != limit || !coarse.contains(set) {
				t.Fatalf("%s: %v does not cover %v in %d spans", unit, coarse, set, limit)
			}
		}
	}
}
