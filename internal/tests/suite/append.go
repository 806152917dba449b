package suite

import "github.com/landfall/landfall/merge"

func appendTests() topic {
	return topic{
		"with no identity every row is added":           appendAddsAll,
		"a key is added once":                           appendAddsKeyOnce,
		"a key is added once for each cursor value":     appendAddsKeyPerCursor,
		"rows alike in every value are kept, once each": appendKeepsLookalikes,
	}
}

func appendAddsAll(e env) {
	x := e.plainTable()
	x.as("one").seed("1", "1", "NULL")
	x.as("two").seed("1")
	x.expectStampedRows("1|one", "1|one", "NULL|one", "1|two")
}

func appendAddsKeyOnce(e env) {
	x := e.table("id:int64,note:string", merge.Append{Key: []string{"id"}})
	x.load("1|first", "1|second").committed(counts{Inserted: 1, Duplicate: 1})
	x.load("1|third", "2|first").committed(counts{Inserted: 1, Duplicate: 1})
	x.expectRows("1|first", "2|first")
}

func appendAddsKeyPerCursor(e env) {
	x := e.table("id:int64,seq:int64", merge.Append{Key: []string{"id"}}).following("seq")
	x.seed("1|10")
	x.load("1|10", "1|11", "2|10").committed(counts{Inserted: 2, Duplicate: 1})
	x.expectRows("1|10", "1|11", "2|10")
}

func appendKeepsLookalikes(e env) {
	x := e.table("seq:int64,a:string,b:string", merge.Append{}).following("seq")
	x.seed("1|x|y", "1|x|y", "1|NULL|z")
	all := []string{"1|x|y", "1|x|y", "1|x|y", "1|NULL|z", "1|z|NULL", "1||z", "1|xy|"}
	x.load(all...).committed(counts{Inserted: 4, Duplicate: 3})
	x.expectRows(all...)
}
