package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func historyTests() topic {
	return topic{
		"a late version is spliced in, in whatever partition": lateVersionIsSpliced,
		"a delete closes an interval, and the key can return": deleteClosesInterval,
		"only a change in a tracked column opens an interval": trackedColumnsOpenIntervals,
		"a late change needs the versions that were dropped":  lateChangeNeedsDroppedVersions,
	}
}

func lateVersionIsSpliced(e env) {
	x := e.table("id:int64,at:timestamp,day:date", merge.History{Key: []string{"id"}, Version: "at", ValidFrom: "since", ValidTo: "until", IsCurrent: "live"}).
		partitioned(merge.Partition{Column: "day", RequireFilter: true})
	const first, second, third = "2024-01-01T00:00:00Z", "2024-01-01T00:00:00.000001Z", "2024-06-01T12:00:00Z"
	x.seed("1|"+third+"|2024-06-01", "1|"+first+"|NULL")
	x.load("1|"+second+"|2020-02-02", "1|"+third+"|2021-03-03").committed(counts{Inserted: 1, Duplicate: 1})
	x.expectNamed("since|until|live|day",
		line(first, second, "false", null), line(second, third, "false", "2020-02-02"), line(third, null, "true", "2024-06-01"))
}

func deleteClosesInterval(e env) {
	x := e.table("id:int64,v:int64,note:string!,gone:bool", merge.History{Key: []string{"id"}, Version: "v", Deleted: "gone"})
	x.load("1|8|NULL|true", "2|3|NULL|true").committed(counts{Deleted: 2})
	x.load("1|5|late|false", "1|10|back|false", "2|3|tied|false", "1|8|NULL|true").committed(counts{Inserted: 3, Duplicate: 1})
	x.load("1|6|NULL|true").committed(counts{Deleted: 1})
	x.expectNamed("id|note|_valid_from|_valid_to|_is_current", "1|late|5|6|false", "1|back|10|NULL|true", "2|tied|3|3|false")
}

func trackedColumnsOpenIntervals(e env) {
	x := e.table("id:int64,v:int64,doc:json,seen:int64", merge.History{Key: []string{"id"}, Version: "v", Track: []string{"doc"}})
	x.load("1|1|[1]|10", "1|2|[1]|20", "1|3|NULL|30").committed(counts{Inserted: 2, Duplicate: 1})
	x.load("1|4|NULL|40", "1|5|[1]|50").committed(counts{Inserted: 1, Duplicate: 1})
	x.expectNamed("v|seen|_valid_to", "1|10|3", "3|30|5", "5|50|NULL")

	x.sync(slowly(sourceOf("1|6|[2]|60"), func(watermark.Mark) { x.seed("1|7|[3]|70") })).failed(land.ErrConflict)
}

func lateChangeNeedsDroppedVersions(e env) {
	const columns = "v|tier|_valid_to|_last_repeat"
	x := e.table("id:int64,v:int64,tier:string", merge.History{Key: []string{"id"}, Version: "v", Track: []string{"tier"}})
	x.load("1|1|a", "1|3|a").committed(counts{Inserted: 1, Duplicate: 1})
	x.load("1|4|a").committed(counts{Duplicate: 1})
	x.load("1|2|b").failed(merge.ErrLateVersion)
	x.expectNamed(columns, "1|a|NULL|4")
	x.load("1|2|b", "1|3|a", "1|4|a").committed(counts{Inserted: 2, Duplicate: 1})
	x.expectNamed(columns, "1|a|2|NULL", "2|b|3|NULL", "3|a|NULL|4")

	x = x.only(merge.PerLoad{Repair: true})
	x.load("1|3|c").failed(merge.ErrLateVersion)
	x.load("1|3|c", "1|4|a").committed(counts{Inserted: 1, Updated: 1})
	x.expectNamed(columns, "1|a|2|NULL", "2|b|3|NULL", "3|c|4|NULL", "4|a|NULL|NULL")
}
