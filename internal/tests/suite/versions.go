package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func versionTests() topic {
	return topic{
		"a late old row is stale":                         lateRowIsStale,
		"in a batch the newest row wins, then the latest": newestInBatchWins,
		"a tie leaves the stored row":                     tieLeavesStoredRow,
		"an option lets the incoming row win a tie":       incomingWinsTies,
		"a stored NULL version sorts lowest":              storedNullVersion,
		"with no version the later row wins":              unversionedLaterWins,
		"a partial row keeps what it leaves unchanged":    partialRows,
		"unchanged rows keep their load ID":               unchangedRowsKeepLoadID,
		"a table can be all key":                          keyOnlyTable,
	}
}

// unversionedTable upserts rows of "id|note".
func (e env) unversionedTable() target {
	return e.table("id:int64,note:string", merge.Upsert{Key: []string{"id"}})
}

func (x target) stamped() target { return x.with(func(o *land.Options) { o.StampLoadID = true }) }

func lateRowIsStale(e env) {
	x := e.versionedTable()
	x.seed("7|5|paid")
	x.load("7|3|draft").committed(counts{Stale: 1})
	x.expectRows("7|5|paid")

	// With another row to write, the MERGE runs and must pass over the old one.
	x.load("7|4|sent", "8|1|draft").committed(counts{Inserted: 1, Stale: 1})
	x.expectRows("7|5|paid", "8|1|draft")
}

func newestInBatchWins(e env) {
	x := e.versionedTable().inSmallParts()
	ties := numbered(200, "2|1|take %d")
	x.load(append(ties, "1|2|old", "1|10|new", "1|9|older")...).committed(counts{Inserted: 2, Duplicate: 201})
	x.expectRows("1|10|new", "2|1|take 200")
}

func tieLeavesStoredRow(e env) {
	x := e.versionedTable()
	x.seed("1|1|first", "2|1|first")
	x.load("1|1|second", "2|2|second").committed(counts{Updated: 1, Duplicate: 1})
	x.expectRows("1|1|first", "2|2|second")
}

func incomingWinsTies(e env) {
	mode := byVersion()
	mode.IncomingWinsTies = true
	x := e.table("id:int64,v:int64,note:string", mode)
	x.seed("1|5|first", "2|5|same", "3|5|first", "4|5|first")
	x.load("1|5|second", "2|5|same", "3|4|older", "4|5|NULL").committed(counts{Updated: 2, Duplicate: 1, Stale: 1})
	x.expectRows("1|5|second", "2|5|same", "3|5|first", "4|5|NULL")
}

func storedNullVersion(e env) {
	x := e.table("id:int64,v:int64,w:int64,gone:bool", merge.Upsert{Key: []string{"id"}, Version: []string{"v", "w"}, HardDelete: "gone"})
	x.load().committed(counts{})
	for _, row := range []string{"1|NULL|NULL", "2|5|NULL", "3|5|NULL", "4|NULL|9"} {
		x.insertDirectly(row)
	}
	x.load("1|-9|-9|false", "2|5|-9|false", "3|4|9|false", "4|-9|-9|true").committed(counts{Updated: 2, Stale: 1, Deleted: 1})
	x.expectRows("1|-9|-9", "2|5|-9", "3|5|NULL")
}

func unversionedLaterWins(e env) {
	x := e.table("id:int64,note:string,doc:json", merge.Upsert{Key: []string{"id"}})
	x.seed("1|a|NULL", "2|NULL|NULL", "3|c|NULL", `4|d|{"n":1}`, `5|e|{"n":1}`, "6|NULL|NULL")
	x.load("1|z|NULL", "1|b|NULL", "2||NULL", "3|NULL|NULL", `4|d|{"n":2}`, `5|e|{"n":1}`, "6|NULL|NULL").
		committed(counts{Updated: 4, Duplicate: 3})
	x.expectRows("1|b|NULL", "2||NULL", "3|NULL|NULL", `4|d|{"n":2}`, `5|e|{"n":1}`, "6|NULL|NULL")
}

func partialRows(e env) {
	mode := byVersion()
	mode.HardDelete = "gone"
	x := e.table("id:int64,v:int64,doc:string,n:int64,gone:bool", mode)
	x.opts.Schema[2].Partial = true

	x.load("1|1|abc|1|false", "1|2|UNCHANGED|2|false", "2|1|abc|1|false", "3|1|UNCHANGED|1|false", "4|1|abc|1|false").
		committed(counts{Inserted: 4, Duplicate: 1})
	x.expectRows("1|2|abc|2", "2|1|abc|1", "3|1|NULL|1", "4|1|abc|1")

	x.load(
		"1|3|NULL|3|false", "1|4|UNCHANGED|4|false", // an explicit NULL clears
		"2|2|UNCHANGED|2|false",
		"3|4|UNCHANGED|4|false", "3|3|newer|3|false", "3|2|older|2|false",
		"4|2|NULL|NULL|true", "4|3|UNCHANGED|3|false", // nothing outlives a delete
	).committed(counts{Updated: 4, Duplicate: 4})
	x.expectRows("1|4|NULL|4", "2|2|abc|2", "3|4|newer|4", "4|3|NULL|3")
}

func unchangedRowsKeepLoadID(e env) {
	versioned := e.versionedTable().stamped()
	versioned.as("one").seed("1|1|a", "2|1|b", "3|2|c")
	versioned.as("two").load("1|1|a", "2|2|B", "3|1|old").committed(counts{Updated: 1, Duplicate: 1, Stale: 1})
	versioned.expectStampedRows("1|1|a|one", "2|2|B|two", "3|2|c|one")

	unversioned := e.unversionedTable().stamped()
	unversioned.as("one").seed("1|a", "2|b")
	unversioned.as("two").load("1|a", "2|B").committed(counts{Updated: 1, Duplicate: 1})
	unversioned.expectStampedRows("1|a|one", "2|B|two")
}

func keyOnlyTable(e env) {
	x := e.table("a:int64,b:string", merge.Upsert{Key: []string{"a", "b"}})
	x.seed("1|x", "1|y")
	x.load("1|y", "2|x", "2|x").committed(counts{Inserted: 1, Duplicate: 2})
	x.expectRows("1|x", "1|y", "2|x")
}
