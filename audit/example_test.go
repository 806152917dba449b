package audit_test

import (
	"fmt"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/merge"
)

func ExampleFind() {
	monday := time.Date(2026, time.March, 2, 6, 0, 0, 0, time.UTC)
	var loads []audit.Load // as from land.ReadAudit
	for day, rows := range []int64{1000, 1100, 900, 40} {
		loads = append(loads, audit.Load{
			Tag: audit.Tag{Table: "core.orders"}, Kind: merge.KindLoad, Outcome: audit.Committed,
			Started: monday.AddDate(0, 0, day), Counts: merge.Counts{Read: rows},
		})
	}
	for _, finding := range audit.Find(loads, &audit.FindOptions{Now: monday.AddDate(0, 0, 4)}) {
		fmt.Printf("%s: %s: %s\n", finding.Table, finding.Symptom, finding.Detail)
	}
	// Output:
	// core.orders: volume drop: 40 rows, and the median is 1,000
}
