package suite

import (
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func undoTests() topic {
	return topic{
		"that of a resent load takes the watermark back too":     undoOfResentLoad,
		"it never takes the rows of an earlier load with its ID": undoSparesForgottenLoad,
		"it names a load that shared a row, which can be resent": undoNamesLoadsToResend,
	}
}

func undoSparesForgottenLoad(e env) {
	for name, forget := range sorted(map[string]func(target) (land.Change, error){
		"retention": target.expireLedger,
		"reset":     func(x target) (land.Change, error) { return x.admin().Reset(x.ctx) },
	}) {
		e.run("after "+name, func(e env) {
			x := e.plainTable().as("jan.csv")
			x.longAgo().seed("1", "2")
			e.did(forget(x))
			x.seed("3")
			x.expectUnchangedBy(func() {
				if change, err := x.admin().Undo(x.ctx, "jan.csv"); err == nil || change.Applied || !strings.Contains(err.Error(), "earlier") {
					e.Fatalf("got %+v and error %v, want a refusal that tells of the earlier rows", change, err)
				}
			})
			x.expectRows("1", "2", "3")
		})
	}
}

func undoNamesLoadsToResend(e env) {
	for name, mode := range sorted(map[string]merge.Append{"by key": {Key: []string{"id"}}, "by hash": {}}) {
		e.run(name, func(e env) {
			x := e.table("id:int64,v:int64", mode).following("v").only(merge.PerLoad{Backfill: true})
			x.as("mistaken").seed("1|1", "666|1")
			right := x.as("corrected")
			right.load("1|1", "2|1").committed(counts{Inserted: 1, Duplicate: 1})
			x.as("unrelated").seed("3|1")

			notes := strings.Join(e.did(x.admin().Undo(x.ctx, "mistaken")).Notes, " ")
			if !strings.Contains(notes, "corrected") || strings.Contains(notes, "unrelated") {
				e.Fatalf("the notes should name just the load that counted a duplicate: %q", notes)
			}
			x.as("unrelated").sync(e.unread()).replayed(counts{Inserted: 1})
			both := counts{Inserted: 2, Duplicate: 2} // as with checkpoints, the counts are those of the whole ID
			right.load("1|1", "2|1").committed(both)
			right.sync(e.unread()).replayed(both)
			x.expectStampedRows("1|1|corrected", "2|1|corrected", "3|1|unrelated")

			e.did(x.admin().Undo(x.ctx, "corrected"))
			x.expectRows("3|1")
		})
	}
}

func undoOfResentLoad(e env) {
	x := e.table("v:int64", merge.Append{}).following("v")
	x.as("first").seed("1", "3")
	x.as("second").load("1", "3").committed(counts{Duplicate: 2})
	e.did(x.admin().Undo(x.ctx, "first"))
	e.must(x.as("second").load("1", "3").err)
	e.did(x.admin().Undo(x.ctx, "second"))
	x.expectWatermark(watermark.Mark{})
}
