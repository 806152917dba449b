package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func columnTests() topic {
	return topic{
		"only the listed columns are updated":             listedColumnsUpdate,
		"a NULL cursor is a bad row, or lands on request": nullCursors,
		"a stale partial row supplies no column":          stalePartialRows,
		"a partial row behind a tombstone supplies none":  partialRowsBehindTombstone,
		"partial columns of every type combine":           partialColumnsOfEveryType,
	}
}

func listedColumnsUpdate(e env) {
	x := e.table("id:int64,status:string,created:int64", merge.Upsert{Key: []string{"id"}, Update: []string{"status"}})
	x.seed("1|new|10", "2|new|10")
	x.load("1|paid|99", "2|new|99").committed(counts{Updated: 1, Duplicate: 1})
	x.expectRows("1|paid|10", "2|new|10")
}

func nullCursors(e env) {
	x := e.table("id:int64,seq:int64", merge.Upsert{Key: []string{"id"}}).following("seq")
	expect(e, "code", causeOf[*typemap.RowError](x.load("1|NULL").failed()).Code, typemap.CodeNull)
	x = x.with(func(o *land.Options) { o.Cursor.KeepNulls = true })
	x.seed("1|5", "2|NULL")
	x.load("2|NULL").committed(counts{Duplicate: 1})
	x.expectRows("1|5", "2|NULL")
	x.expectWatermark(watermark.Int(5))
}
