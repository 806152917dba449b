package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func feedTests() topic {
	return topic{
		"each has a watermark and load IDs of its own":            feedsKeepApart,
		"a row outside the scope is a bad row":                    scopeRefusesRows,
		"a snapshot, replace or overwrite stays inside the scope": removalsStayInScope,
		"only feeds that overlap fail each other":                 feedsConflictByScope,
		"identical rows of two sources are both kept":             feedsHashApart,
		"an undo, a resume and a reset stay in their feed":        changesStayInFeed,
		"a changed scope is refused until it is redefined":        scopeIsRecorded,
		"a restore takes each back to the backup":                 restoreRewindsFeeds,
		"a new one adopts the highest cursor in its scope":        feedAdoptsItsScope,
		"status and history go by feed":                           statusByFeed,
	}
}

// regional upserts rows of "region|id|v", and follows v.
func (e env) regional(version ...string) target {
	return e.table("region:string,id:int64,v:int64", merge.Upsert{Key: []string{"region", "id"}, Version: version}).following("v")
}

func (x target) racedBy(rival func(), lines ...string) outcome {
	x.Helper()
	return x.sync(slowly(sourceOf(lines...), func(watermark.Mark) { rival() }))
}

func (o outcome) saying(text string) {
	o.e.Helper()
	if o.err == nil || !strings.Contains(o.err.Error(), text) {
		o.e.Fatalf("got error %v, want one that says %q", o.err, text)
	}
}

func feedsKeepApart(e env) {
	x := e.regional("v").as("hourly")
	eu, us := x.by("eu"), x.by("it's 100%_ü")
	first := eu.seed("eu|1|50")
	us.sync(e.readFrom(watermark.Mark{}, sourceOf("us|1|10", "us|2|20"))).committed(counts{Inserted: 2})
	x.seed("hq|1|5")
	expect(e, "stored ID", first.LoadID, "landfall.feed/eu/hourly")
	eu.as(first.LoadID).sync(e.unread()).replayed(counts{Inserted: 1})
	us.as(first.LoadID).sync(e.unread()).failed().saying("belongs to the feed")
	eu.expectWatermark(watermark.Int(50))
	us.expectWatermark(watermark.Int(20))
	x.expectWatermark(watermark.Int(5))
	x.expectFormat("3")
}

func scopeRefusesRows(e env) {
	x := e.regional("v")
	eu := x.by("eu", "de", "fr")
	expect(e, "column", causeOf[*typemap.RowError](eu.load("de|1|1", "us|2|2")).Column, "region")
	eu.rejecting(land.RejectBudget{Rows: 1}).load("de|1|1", "DE|2|9", "fr|3|2").committed(counts{Inserted: 2, Rejected: 1})
	eu.expectWatermark(watermark.Int(2))
	x.reshaped("region:string,id:int64,v:int64", byVersion()).by("eu", "de").load("de|1|1").failed().saying("not in the key")
	x.by("a/b").load().failed().saying("without a slash")
}

func removalsStayInScope(e env) {
	whole := merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 0.5}}
	x := e.table("region:string,id:int64,v:int64,tags:table<string>", merge.Upsert{Key: []string{"region", "id"}, Version: []string{"v"}})
	x.seed(`eu|1|1|["a"]`, `eu|2|1|["b"]`, `us|1|1|["c"]`, `us|2|1|[]`, `us|3|1|[]`)
	x.by("eu", "eu").only(whole).load().failed(merge.ErrTooManyDeletes)
	x.by("eu", "eu").only(whole).load(`eu|1|1|["a"]`).committed(counts{Duplicate: 1, Removed: 1})
	x.expectChild("tags", "region|value", "eu|a", "us|c")
	x.by("all").only(whole).load(`eu|1|1|["a"]`).failed().saying("no scope")

	y := e.table("region:string,day:date", merge.Replace{}).partitioned(merge.ByDay("day"))
	y.seed("eu|2026-03-01", "eu|2026-03-02", "us|2026-03-01", null+"|2026-03-01")
	y.reshaped("region:string,day:date", merge.Overwrite{}).by("eu", "eu").load("eu|2026-03-01").committed(counts{Inserted: 1, Removed: 1})
	y.by("eu", "eu").load("eu|2026-03-09").committed(counts{Inserted: 1, Removed: 2})
	y.expectRows("eu|2026-03-09", "us|2026-03-01", null+"|2026-03-01")
}

func feedsConflictByScope(e env) {
	x := e.regional()
	eu, us := x.by("eu", "de", "fr"), x.by("us", "us")
	eu.racedBy(func() { us.seed("us|1|1") }, "de|1|1").committed(counts{Inserted: 1})
	eu.racedBy(func() {
		us.only(merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 1}}).load("us|2|2").committed(counts{Inserted: 1, Removed: 1})
		us.did(us.admin().SetWatermark(x.ctx, watermark.Int(1)))
	}, "de|2|2").committed(counts{Inserted: 1})
	eu.hooked(onFirstCommit(intercept.Before(func(*intercept.Call) { us.seed("us|3|3") }))).seed("de|3|3")
	eu.racedBy(func() { x.by("france", "fr").seed("fr|1|1") }, "de|4|4").failed(land.ErrConflict)
	eu.racedBy(func() { x.seed("hq|1|1") }, "de|4|4").failed(land.ErrConflict)
	eu.expectWatermark(watermark.Int(3))
	us.expectWatermark(watermark.Int(3))

	y := e.regional("v")
	y.by("a").racedBy(func() { y.by("b").seed("eu|1|2") }, "eu|1|1").committed(counts{Stale: 1})
	y.by("a").racedBy(func() {
		y.by("eu", "eu").only(merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 1}}).load().committed(counts{Removed: 1})
	}, "eu|1|2").failed(land.ErrConflict)
}

func feedsHashApart(e env) {
	x := e.table("at:int64", merge.Append{}).following("at")
	x.seed("1")
	x = x.rejecting(land.RejectBudget{Rows: 1})
	x.by("a").load("1", "2", "bad").committed(counts{Inserted: 2, Rejected: 1})
	x.by("ab").load("2", "bad").committed(counts{Inserted: 1, Rejected: 1})
	x.by("a").load("2", "bad").committed(counts{Duplicate: 2})
	x.load("1", "2", "bad").committed(counts{Inserted: 1, Duplicate: 1, Rejected: 1})
	x.expectRows("1", "1", "2", "2", "2")

	y := e.table("region:string,at:int64", merge.Append{}).following("at")
	y.seed("eu|1")
	y.by("eu", "eu").load("eu|1", "eu|2").committed(counts{Inserted: 1, Duplicate: 1})
	y.load("eu|2").committed(counts{Duplicate: 1})
}

func changesStayInFeed(e env) {
	x := e.plainTable().as("day-1")
	a, b := x.by("a"), x.by("b")
	a.sync(sourceReaching(watermark.Int(1), "1")).committed(counts{Inserted: 1})
	b.stage(sourceReaching(watermark.Int(2), "2")).staged(1)
	x.loadStaged().failed(fs.ErrNotExist)
	a.did(a.admin().Undo(x.ctx, "day-1"))
	b.loadStaged().committed(counts{Inserted: 1})
	if _, err := x.admin().Undo(x.ctx, "day-1"); !errors.Is(err, land.ErrNotFound) {
		e.Fatalf("the table undid a feed's load: %v", err)
	}
	a.sync(e.readFrom(watermark.Mark{}, sourceReaching(watermark.Int(3), "3"))).committed(counts{Inserted: 1})
	a.did(a.admin().Reset(x.ctx))
	a.expectWatermark(watermark.Mark{})
	a.seed("4")
	b.sync(e.unread()).replayed(counts{Inserted: 1})
	x.did(x.admin().Reset(x.ctx))
	b.expectWatermark(watermark.Mark{})
	x.expectRows("2", "3", "4")
}

func scopeIsRecorded(e env) {
	x := e.regional("v")
	x.by("eu", "fr", "de").seed("de|1|9")
	x.by("eu", "de", "fr", "de").seed("fr|1|9")
	wider := x.by("eu", "de", "fr", "it")
	_ = causeOf[*land.DefinitionError](wider.sync(e.unread()))
	_ = causeOf[*land.DefinitionError](x.by("eu").sync(e.unread()))
	wider.did(wider.redefine())
	wider.sync(e.readFrom(watermark.Mark{}, sourceOf("it|1|1"))).committed(counts{Inserted: 1})
}

func restoreRewindsFeeds(e env) {
	x := e.plainTable()
	page := func(feed, id string, mark int64) {
		x.by(feed).as(id).sync(sourceReaching(watermark.Int(mark), id)).committed(counts{Inserted: 1})
	}
	page("a", "1", 10)
	page("b", "2", 200)
	restore := x.backUp()
	page("a", "3", 30)
	page("c", "4", 4)
	restore()
	x.by("a").expectWatermark(watermark.Int(10))
	x.by("b").expectWatermark(watermark.Int(200))
	x.by("c").expectWatermark(watermark.Mark{})
	page("a", "3", 30)

	y := e.regional("v")
	y.by("us").seed("us|1|100")
	restore = y.backUp()
	y.by("eu").seed("eu|1|5")
	restore()
	y.by("eu").sync(e.readFrom(watermark.Mark{}, sourceOf("eu|1|5"))).committed(counts{Inserted: 1})
}

func feedAdoptsItsScope(e env) {
	x := e.regional("v")
	x.seed("eu|1|5", "us|1|9")
	for region, mark := range map[string]int64{"eu": 5, "us": 9} {
		feed := x.by(region, region)
		feed.did(feed.admin().Adopt(x.ctx))
		feed.expectWatermark(watermark.Int(mark))
	}
	x.by("eu", "eu").sync(e.readFrom(watermark.Int(5), sourceOf("eu|2|6"))).committed(counts{Inserted: 1})
}

func statusByFeed(e env) {
	x := e.regional("v").with(func(o *land.Options) { o.Freshness = time.Hour }).as("run")
	x.at(time.Now().Add(-2 * time.Hour)).by("eu").seed("eu|1|1")
	x.by("us").seed("us|1|2")
	feeds, err := x.admin().Feeds(x.ctx)
	e.must(err)
	for _, feed := range []string{"", "eu"} {
		status, err := x.by(feed).admin().Status(x.ctx)
		e.must(err)
		feeds = append(feeds, status)
	}
	var got []string
	for _, s := range feeds {
		got = append(got, fmt.Sprint(s.Feed, "|", s.Watermark, "|", s.Overdue, "|", s.Last != nil))
	}
	expect(e, "statuses", got, []string{"eu|int:1|true|true", "us|int:2|false|true", "||false|false", "eu|int:1|true|true"})
	for feed, want := range map[string]int{"": 2, "eu": 1, "e": 0} {
		entries, err := x.by(feed).admin().Entries(x.ctx, 10)
		e.must(err)
		expect(e, "entries of the feed "+feed, len(entries), want)
	}
}
