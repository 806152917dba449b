package suite

import "github.com/landfall/landfall/merge"

func deleteTests() topic {
	return topic{
		"a delete of an unseen key stops older rows only": deleteBeforeInsert,
		"a delete wins a tie":                             deleteWinsTie,
		"a tombstone keeps the highest version":           tombstoneKeepsHighest,
		"a spec without deletes honours tombstones":       tombstonesOutliveSpec,
		"a delete may leave out required columns":         deleteNeedsOnlyKey,
		"a soft delete stays as a marked row":             softDeleteStays,
	}
}

func deleteBeforeInsert(e env) {
	x := e.changeTable()
	x.load("9|8|NULL|true").committed(counts{Deleted: 1})
	x.load("9|6|2024-01-01|false", "1|1|2024-01-01|false").committed(counts{Inserted: 1, Stale: 1})
	x.expectRows("1|1|2024-01-01")
	x.seed("9|10|2024-01-01|false")
	x.load("9|8|NULL|true").committed(counts{Duplicate: 1})
	x.expectRows("1|1|2024-01-01", "9|10|2024-01-01")
}

func deleteWinsTie(e env) {
	x := e.changeTable()
	x.load("1|5|2024-01-01|false", "2|5|NULL|true", "2|5|2024-01-01|false", "3|5|NULL|true").
		committed(counts{Inserted: 1, Deleted: 2, Duplicate: 1})
	x.load("1|5|NULL|true", "3|5|2024-01-01|false", "4|5|2024-01-01|NULL").committed(counts{Inserted: 1, Deleted: 1, Stale: 1})
	x.expectRows("4|5|2024-01-01")
}

func tombstoneKeepsHighest(e env) {
	x := e.changeTable()
	x.load("1|3|NULL|true", "2|8|NULL|true").committed(counts{Deleted: 2})
	x.load("1|8|NULL|true", "2|3|NULL|true").committed(counts{Deleted: 1, Stale: 1})
	x.load("1|5|2024-01-01|false", "2|5|2024-01-01|false").committed(counts{Stale: 2})
	x.expectRows()
}

func tombstonesOutliveSpec(e env) {
	x := e.changeTable()
	x.load("1|8|NULL|true", "2|8|NULL|true").committed(counts{Deleted: 2})
	backfill := x.reshaped("id:int64,v:int64,day:date", byVersion())
	backfill.load("1|6|2024-01-01", "2|9|2024-01-01").committed(counts{Inserted: 1, Stale: 1})
	x.expectRows("2|9|2024-01-01")
}

func deleteNeedsOnlyKey(e env) {
	x := e.table("id:int64,note:string!,gone:bool", merge.Upsert{Key: []string{"id"}, HardDelete: "gone"})
	x.seed("1|a|false", "2|b|false")
	x.load("1|NULL|true", "3|NULL|true").committed(counts{Deleted: 1, Duplicate: 1})
	x.expectRows("2|b")
}

func softDeleteStays(e env) {
	mode := byVersion()
	mode.SoftDelete = "gone"
	x := e.table("id:int64,v:int64,gone:bool", mode)
	x.load("1|5|false", "2|5|true", "3|5|true", "4|5|false").committed(counts{Inserted: 2, Deleted: 2})
	x.load("1|5|true", "2|5|false", "3|6|false", "4|4|true").committed(counts{Updated: 1, Deleted: 1, Stale: 2})
	x.expectRows("1|5|true", "2|5|true", "3|6|false", "4|5|false")
}
