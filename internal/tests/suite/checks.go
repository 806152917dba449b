package suite

import (
	"context"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

func checkTests() topic {
	return topic{
		"each check counts its violations, and can warn": checksWarn,
		"a failed check stops the commit":                failedCheckStops,
	}
}

func (x target) checking(checks ...merge.Check) target {
	return x.with(func(o *land.Options) { o.Checks = checks })
}

// removeKeptFiles takes away the files that a failed check must have left.
func (x target) removeKeptFiles() {
	x.Helper()
	names := x.files()
	expect(x.env, "files are kept", names != nil, true)
	x.must(x.directly(func(ctx context.Context, s driver.Session) error { return s.Store().Delete(ctx, names) }))
}

func checksWarn(e env) {
	mode := byVersion()
	mode.HardDelete = "gone"
	x := e.table("id:int64,v:int64,amount:decimal(12,2),ratio:float64,gone:bool", mode)
	x.seed("9|1|5.00|0|false")
	id := e.syntax().Ident("id")
	checks := []merge.Check{
		merge.MinRows(7), merge.NotNull("amount"), merge.Unique("id"), merge.Unique("id", "v"), merge.InRange("amount", "0.01", "100"),
		merge.InRange("ratio", "", "0.5"), merge.SomeRowChanges(),
		merge.CustomCheck("known", "SELECT b."+id+" FROM {batch} AS b JOIN {target} AS t ON t."+id+" = b."+id+" -- a comment"),
	}
	for i := range checks {
		checks[i] = checks[i].Warning()
	}
	result := x.checking(checks...).load("1|1|NULL|0.5|false", "1|2|0.00|1|false", "2|1|100.01|NULL|false", "3|1|100|0|false", "9|2|NULL|NULL|true")
	expect(e, "violations", result.committed(counts{Inserted: 3, Duplicate: 1, Deleted: 1}).Violations, []merge.Violation{
		{Check: "at least 7 rows", Count: 2, Warn: true}, {Check: "amount is not null", Count: 1, Warn: true},
		{Check: "id is unique", Count: 1, Warn: true}, {Check: "amount is in [0.01, 100]", Count: 2, Warn: true},
		{Check: "ratio is in [, 0.5]", Count: 1, Warn: true}, {Check: "known", Count: 1, Warn: true},
	})

	result = x.checking(merge.InRange("ratio", "0", "").Warning()).load("4|1|1|NaN|false", "5|1|1|2|false")
	expect(e, "violations by NaN", result.committed(counts{Inserted: 2}).Violations, []merge.Violation{{Check: "ratio is in [0, ]", Count: 1, Warn: true}})

	total := merge.CustomCheck("total", "SELECT n FROM (SELECT COUNT("+id+") AS n FROM {batch}) AS b WHERE n <> 100").Warning()
	result = x.checking(append(checks[1:], total)...).load()
	expect(e, "violations by no rows", result.committed(counts{}).Violations, []merge.Violation{{Check: "total", Count: 1, Warn: true}})
}

func failedCheckStops(e env) {
	x := e.versionedTable().checking(merge.SomeRowChanges(), merge.NotNull("note"))
	x.seed("1|1|a")
	x.load().committed(counts{})
	for check, result := range map[string]outcome{
		"some row changes": x.load("1|1|b"), "note is not null": x.load("2|1|NULL"), "at least 1 rows": x.checking(merge.MinRows(1)).load(),
	} {
		expect(e, "violations", causeOf[*land.CheckError](result.failed()).Violations, []merge.Violation{{Check: check, Count: 1}})
	}
	x.expectRows("1|1|a")
	x.removeKeptFiles()
	x.as("kept").load("2|1|NULL").failed()
	x.as("kept").checking().loadStaged().committed(counts{Inserted: 1})
	x.expectNoFiles()
}
