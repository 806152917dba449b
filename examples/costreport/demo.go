package main

import (
	"math/rand/v2"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// demoLoads makes up two weeks of nightly BigQuery loads, which end in one of each trouble.
func demoLoads(now time.Time) (loads []audit.Load) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, table := range []struct {
		name      string
		rows, gib float64
	}{{"orders", 420_000, 38}, {"events", 9_100_000, 160}, {"payments", 380_000, 21}, {"customers", 12_000, 4}, {"stock", 95_000, 9}} {
		for daysAgo := 13; daysAgo >= 0; daysAgo-- {
			started, size := now.Add(-time.Hour).AddDate(0, 0, -daysAgo), 0.85+0.3*random.Float64()
			rows, gib := int64(table.rows*size), table.gib*size
			l := audit.Load{
				Tag:  audit.Tag{Table: "shop.core." + table.name, LoadID: "nightly-" + started.UTC().Format(time.DateOnly)},
				Kind: merge.KindLoad, Dialect: typemap.BigQuery, Outcome: audit.Committed, Started: started,
				Reach: merge.Reach{Partitions: 3}, Freshness: 26 * time.Hour,
			}
			switch {
			case table.name == "stock" && daysAgo < 2:
				continue
			case daysAgo > 0:
			case table.name == "orders":
				l.Reach, gib = merge.Reach{Unpruned: true}, 14*gib
			case table.name == "payments":
				rows, gib = rows/9, gib/4
			case table.name == "customers":
				l.Outcome, l.Error, rows, gib = audit.Failed, `row 1207, column "id": the key is NULL`, 0, 0
			}
			l.Counts = merge.Counts{Read: rows, Inserted: rows * 3 / 4, Updated: rows - rows*3/4}
			l.Duration = time.Duration((12 + gib/3) * float64(time.Second))
			l.Statements = []audit.Statement{{Step: merge.StepApply, Cost: audit.Cost{
				Known: true, BytesScanned: int64(gib * (1 << 30)), BytesBilled: int64(gib*(1<<30)) + 10<<20, SlotTime: time.Duration(gib * 6 * float64(time.Minute)),
			}}}
			loads = append(loads, l)
		}
	}
	return loads
}
