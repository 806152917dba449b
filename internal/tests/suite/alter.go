package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func alterTests() topic {
	return topic{
		"a batch that a check refuses alters no column":    failedCheckAltersNothing,
		"a custom check can read a column yet to be added": customCheckSeesNewColumn,
		"a snapshot that is refused alters no column":      refusedSnapshotAltersNothing,
	}
}

// growing returns a table with one row, and a later build that widens "amount" and adds "note".
func (e env) growing(partition merge.Partition) (old, next target) {
	old = e.table("id:int64,day:date,amount:decimal(4,2)", merge.Upsert{Key: []string{"id"}}).partitioned(partition)
	old.seed("1|2024-01-01|1.00")
	return old, old.withColumns("id:int64,day:date,amount:decimal(9,2),note:string").allowing(typemap.Contract{AddColumns: true, Widen: true})
}

func failedCheckAltersNothing(e env) {
	for name, partition := range sorted(map[string]merge.Partition{"plain": {}, "filter required": {Column: "day", RequireFilter: true}}) {
		e.run(name, func(e env) {
			old, next := e.growing(partition)
			old.expectUnchangedBy(func() {
				for _, check := range []merge.Check{merge.NotNull("note"), merge.SomeRowChanges(), merge.CustomCheck("never", "SELECT 1 AS n FROM {batch}")} {
					result := next.checking(check).load("1|2024-01-01|1.00|NULL").failed()
					expect(e, "violations", causeOf[*land.CheckError](result).Violations, []merge.Violation{{Check: check.Name, Count: 1}})
					next.removeKeptFiles()
				}
			})
			old.seed("2|2024-01-01|2.00")
			next.checking(merge.NotNull("note")).load("1|2024-02-02|1000.00|a", "3|2024-01-01|3.00|b").committed(counts{Inserted: 1, Updated: 1})
			next.expectRows("1|2024-02-02|1000.00|a", "2|2024-01-01|2.00|NULL", "3|2024-01-01|3.00|b")
		})
	}
}

func customCheckSeesNewColumn(e env) {
	old, next := e.growing(merge.Partition{Column: "day", RequireFilter: true})
	id, day, note := e.syntax().Ident("id"), e.syntax().Ident("day"), e.syntax().Ident("note")
	next = next.checking(merge.CustomCheck("a note for each stored row",
		"SELECT b."+id+" FROM {batch} AS b JOIN {target} AS t ON t."+id+" = b."+id+
			" WHERE t."+day+" >= DATE '2024-01-01' AND t."+note+" IS NULL AND b."+note+" IS NULL"))
	old.expectUnchangedBy(func() {
		result := next.load("1|2024-01-01|5.00|NULL").failed()
		expect(e, "violations", causeOf[*land.CheckError](result).Violations, []merge.Violation{{Check: "a note for each stored row", Count: 1}})
		next.removeKeptFiles()
	})
	next.load("1|2024-01-01|5.00|a").committed(counts{Updated: 1})
	next.expectRows("1|2024-01-01|5.00|a")
}

func refusedSnapshotAltersNothing(e env) {
	old, next := e.growing(merge.Partition{})
	before := old.describe().Columns
	next.snapshot(0.1).load("2|2024-01-01|2.00|a").failed(merge.ErrTooManyDeletes)
	expect(e, "columns", old.describe().Columns, before)
	old.expectRows("1|2024-01-01|1.00")
}
