package report_test

import (
	"fmt"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/audit/report"
	"github.com/landfall/landfall/merge"
)

func ExampleNew() {
	monday := time.Date(2026, time.March, 2, 6, 0, 0, 0, time.UTC)
	loads := []audit.Load{{ // as from land.ReadAudit
		Tag: audit.Tag{Table: "core.orders"}, Kind: merge.KindLoad, Outcome: audit.Committed, Started: monday,
		Counts: merge.Counts{Read: 1000}, Statements: []audit.Statement{{Cost: audit.Cost{Known: true, BytesBilled: 1 << 39}}},
	}}
	r := report.New(loads, &report.Options{Prices: audit.Prices{Currency: "EUR", PerTiB: 6}})
	fmt.Printf("%s: %d rows for about %.2f %s\n", r.Tables[0].Name, r.Tables[0].Rows, r.Tables[0].Estimate, r.Prices.Currency)
	// Output: core.orders: 1000 rows for about 3.00 EUR
}
