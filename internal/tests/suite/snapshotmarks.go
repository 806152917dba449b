package suite

import (
	"maps"
	"slices"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

// softTable has the rows "id|v|day|gone", and keeps its deletes as flagged rows.
func (e env) softTable() target {
	mode := byVersion()
	mode.SoftDelete = "gone"
	x := e.table("id:int64,v:int64,day:date,gone:bool", mode).partitioned(merge.Partition{Column: "day", RequireFilter: true})
	x.opts.Schema[1].Required = true
	return x
}

func markedKeysReturn(e env) {
	x := e.softTable()
	x.seed("1|5|NULL|false", "2|5|2023-01-01|false", "3|5|NULL|false")
	x.snapshot(1).load().committed(counts{Removed: 3})
	x.expectRows("1|5|NULL|true", "2|5|2023-01-01|true", "3|5|NULL|true")

	x.load("1|5|NULL|false", "2|2|2024-01-01|false").committed(counts{Updated: 2})
	x.load("2|1|NULL|false").committed(counts{Stale: 1})
	x.snapshot(1).load("2|2|2024-01-01|false", "3|1|NULL|false").committed(counts{Updated: 1, Duplicate: 1, Removed: 1})
	x.expectRows("1|5|NULL|true", "2|2|2024-01-01|false", "3|1|NULL|false")
	marksOutlastAReset(e)
}

func marksOutlastAReset(e env) {
	x := e.softTable().with(func(o *land.Options) { o.Contract.AddColumns = true })
	hard := x.with(func(o *land.Options) { o.Mode = hardDeleting("v", "id") })
	hard.load("1|5|NULL|false", "2|5|2023-01-01|false", "3|5|NULL|true", "4|5|NULL|true").committed(counts{Inserted: 2, Deleted: 2})
	e.did(x.admin().Redefine(x.ctx, nil))
	x.snapshot(1).load().committed(counts{Removed: 2})

	expect(e, "tombstones removed", slices.Collect(maps.Values(e.did(x.admin().Reset(x.ctx)).Removed)), []int64{2})
	x.load("1|5|NULL|false", "3|1|NULL|false").committed(counts{Inserted: 1, Updated: 1})
	x.expectRows("1|5|NULL|false", "2|5|2023-01-01|true", "3|1|NULL|false")
}

func sourceDeletesHold(e env) {
	x := e.softTable()
	x.load("1|5|NULL|true", "2|5|NULL|false", "3|5|NULL|false").committed(counts{Inserted: 2, Deleted: 1})
	x.snapshot(1).load().committed(counts{Removed: 2})
	x.load("2|5|NULL|true", "3|6|NULL|false").committed(counts{Updated: 1, Duplicate: 1})
	x.load("3|7|NULL|true").committed(counts{Deleted: 1})
	x.load("1|4|NULL|false", "2|4|NULL|false", "3|6|NULL|false").committed(counts{Stale: 3})
	x.expectRows("1|5|NULL|true", "2|5|NULL|true", "3|7|NULL|true")
}
