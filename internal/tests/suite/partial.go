package suite

import "github.com/landfall/landfall/merge"

// partialTable has the rows "id|v|day|a|b|gone", in which a and b are partial.
func (e env) partialTable() target {
	mode := byVersion()
	mode.HardDelete = "gone"
	x := e.table("id:int64,v:int64,day:date,a:string,b:string,gone:bool", mode).partitioned(merge.Partition{Column: "day", RequireFilter: true})
	x.opts.Schema[3].Partial, x.opts.Schema[4].Partial = true, true
	return x
}

func stalePartialRows(e env) {
	x := e.partialTable()
	x.seed("1|2|2024-01-01|new|b2|false", "2|2|2023-01-01|new|b2|false")
	x.load(
		"1|1|2024-01-01|old|UNCHANGED|false", "1|3|2024-01-01|UNCHANGED|b3|false",
		"2|2|2024-01-01|again|UNCHANGED|false", "2|3|2024-01-01|UNCHANGED|b3|false", // stored in another partition
	).committed(counts{Updated: 2, Duplicate: 2})
	x.expectRows("1|3|2024-01-01|new|b3", "2|3|2024-01-01|new|b3")

	x.only(merge.PerLoad{Repair: true}).load("1|2|2024-01-01|old|UNCHANGED|false", "1|3|2024-01-01|UNCHANGED|mended|false").
		committed(counts{Updated: 1, Duplicate: 1})
	x.expectRows("1|3|2024-01-01|new|mended", "2|3|2024-01-01|new|b3")
}

func partialRowsBehindTombstone(e env) {
	x := e.partialTable()
	x.load("1|2|NULL|NULL|NULL|true").committed(counts{Deleted: 1})
	x.load("1|1|2024-01-01|old|UNCHANGED|false", "1|3|2024-01-01|UNCHANGED|b3|false").committed(counts{Inserted: 1, Duplicate: 1})
	x.expectRows("1|3|2024-01-01|NULL|b3")
}

func partialColumnsOfEveryType(e env) {
	x := e.table("id:int64,v:int64,flag:bool,ratio:float64,data:bytes,doc:json,price:decimal(9,2),clock:time", byVersion())
	for i := range x.opts.Schema[2:] {
		x.opts.Schema[2+i].Partial = true
	}
	const (
		first = "true|1.5|AQ==|[1]|1.25|01:00:00"
		later = "false|NaN|AP8=|[2]|-2.50|00:30:00"
		nulls = "NULL|NULL|NULL|NULL|NULL|NULL"
		keep  = "UNCHANGED|UNCHANGED|UNCHANGED|UNCHANGED|UNCHANGED|UNCHANGED"
	)
	x.load("1|1|"+first, "1|2|"+later, "1|3|"+keep, "2|1|"+first, "2|2|"+nulls, "2|3|"+keep).committed(counts{Inserted: 2, Duplicate: 4})
	x.expectRows("1|3|"+later, "2|3|"+nulls)
}
