package suite

import (
	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/land/reconcile"
	"github.com/landfall/landfall/merge"
)

func reconcileTests() topic {
	return topic{"totals, keys and columns that differ are found": differencesAreFound}
}

func differencesAreFound(e env) {
	const schema = "id:string,at:timestamp,n:int64,amount:decimal(12,2),doc:json"
	left, right := e.table(schema, merge.Append{}), e.table(schema, merge.Append{})
	shared := []string{"NULL|NULL|NULL|NULL|NULL", "Z|2024-01-01T23:59:59Z|9223372036854775807|0.10|NULL", "é|2024-01-01T00:00:00Z|9223372036854775807|0.20|NULL"}
	left.seed(append(shared, `a|2024-01-01T01:00:00Z|1|1|{"x":1,"y":2}`, "b|2024-01-02T00:00:00Z|1|1.00|NULL", "c|2024-01-03T00:00:00Z|1|1|NULL")...)
	right.seed(append(shared, `a|2024-01-01T01:00:00Z|1|1|{"y":2, "x":1}`, "b|2024-01-02T00:00:00Z|1|1.01|NULL", "d|2024-01-03T00:00:00Z|0|1|NULL", "d|2024-01-03T00:00:00Z|1|0|NULL")...)
	opts := reconcile.Options{Schema: left.opts.Schema, Key: []string{"id"}, Day: "at"}
	compare := func() reconcile.Report {
		report, err := reconcile.Tables(e.Context(),
			reconcile.Side{Warehouse: e.warehouse, Table: left.name.String()}, reconcile.Side{Warehouse: e.warehouse, Table: right.name.String()}, opts)
		e.must(err)
		return report
	}
	report := compare()
	expect(e, "exact sum", report.Days[1].Left.Sums["n"].String(), "18446744073709551615")
	expect(e, "report", report.String(), `Where       What           Left  Right
2024-01-02  sum of amount  1     1.01
2024-01-03  rows           1     2
key b       amount         1.00  1.01
key c       rows           1     0
key d       rows           0     2
`)
	opts.From, opts.Until = civil.Date{Year: 2024, Month: 1, Day: 1}, civil.Date{Year: 2024, Month: 1, Day: 2}
	expect(e, "report of one day", compare().String(), "No difference in 3 rows.\n")
	opts = reconcile.Options{Schema: opts.Schema}
	expect(e, "totals alone are equal", compare().Equal(), false)
}
