package suite

import (
	"github.com/landfall/landfall/merge"
)

func tombstoneTests() topic {
	return topic{
		"after a reset a finer version is not rounded":                 resetToFinerVersion,
		"after a reset a key can have another type":                    resetToOtherKeyType,
		"after a reset to the same types, the tombstone table is kept": resetToSameTypes,
		"a history made by hand keeps its closed rows":                 handMadeHistoryStaysClosed,
		"a history keeps its closed rows after a reset":                resetHistoryStaysClosed,
	}
}

// startedAgain lands a delete, drops the target alone, and resets for another schema.
func (e env) startedAgain(before, deletion, after string) target {
	e.Helper()
	x := e.table(before, hardDeleting("v", "id"))
	e.Cleanup(x.dropRenamedTombstones)
	x.load(deletion).committed(counts{Deleted: 1})
	e.drop(x.name)
	x = x.reshaped(after, x.opts.Mode)
	e.did(x.admin().Reset(x.ctx))
	return x
}

func resetToFinerVersion(e env) {
	x := e.startedAgain("id:int64,v:date,gone:bool", "1|2024-06-01|true", "id:int64,v:timestamp,gone:bool")
	x.load("1|2024-01-01T12:00:00Z|true").committed(counts{Deleted: 1})
	x.load("1|2024-01-01T06:00:00Z|false").committed(counts{Stale: 1})
	x.seed("1|2024-01-01T18:00:00Z|false")
	x.expectRows("1|2024-01-01T18:00:00Z")
	x.expectFormat("3")
	x.expectRecorded("tombstone_suffix", true)
}

func resetToOtherKeyType(e env) {
	x := e.startedAgain("id:int64,v:int64,gone:bool", "7|5|true", "id:string,v:int64,gone:bool")
	x.load("007|5|true", "a|5|true").committed(counts{Deleted: 2})
	x.load("007|1|false", "a|1|false", "7|1|false").committed(counts{Inserted: 1, Stale: 2})
	x.expectRows("7|1")
	expect(e, "tables with removals", len(e.did(x.admin().Erase(x.ctx, parseRow("a"))).Removed), 1)
	x.load("a|5|false").committed(counts{Stale: 1})
	x.seed("a|6|false")
}

func resetToSameTypes(e env) {
	const schema = "id:int64,v:int64,gone:bool"
	x := e.startedAgain(schema, "1|5|true", schema)
	x.load("1|1|false", "2|5|true").committed(counts{Inserted: 1, Deleted: 1})
	x.expectFormat("3")
	x.expectRecorded("tombstone_suffix", false)
}

// intervals is a history of rows "id|v|gone".
func (e env) intervals() target {
	return e.table("id:int64,v:int64,gone:bool", merge.History{Key: []string{"id"}, Version: "v", Deleted: "gone", ValidFrom: "since", ValidTo: "until", IsCurrent: "live"})
}

func (x target) expectIntervals(want ...string) {
	x.Helper()
	x.expectNamed("id|since|until|live", want...)
}

// expectDeletesHold takes a history in which key 1 has [1,5), and key 2 has [1,5) and [9,NULL).
func (x target) expectDeletesHold() {
	x.Helper()
	x.load("1|1|false", "2|1|false").committed(counts{Duplicate: 2})
	x.expectIntervals("1|1|5|false", "2|1|5|false", "2|9|NULL|true")
	x.seed("1|9|false", "2|3|false")
	x.expectIntervals("1|1|5|false", "1|9|NULL|true", "2|1|3|false", "2|3|5|false", "2|9|NULL|true")
}

func handMadeHistoryStaysClosed(e env) {
	for name, adopted := range sorted(map[string]bool{"adopted": true, "not adopted": false}) {
		e.run(name, func(e env) {
			x := e.intervals()
			x.other(x.name, e.schema("id:int64,v:int64,since:int64,until:int64,live:bool")).
				createDirectly("1|1|1|5|false", "2|1|1|5|false", "2|9|9|NULL|true")
			if adopted {
				e.did(x.admin().Adopt(x.ctx))
			}
			x.expectDeletesHold()
		})
	}
}

func resetHistoryStaysClosed(e env) {
	x := e.intervals()
	x.load("1|1|false", "1|5|true", "2|1|false", "2|5|true", "2|9|false").committed(counts{Inserted: 3, Deleted: 2})
	e.did(x.admin().Reset(x.ctx))
	x.expectDeletesHold()
}
