package land_test

import (
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func (p pipeline) expireTombstones() land.Change {
	p.Helper()
	p.exec("UPDATE t__tombstones SET _lf_buried_at = _lf_buried_at - INTERVAL 2 DAY")
	return p.applied(p.admin().GC(p.Context(), land.Retention{Tombstones: 24 * time.Hour}))
}

func TestAReplayAfterItsTombstoneHasExpiredIsRefused(t *testing.T) {
	p := newPipeline(t, "id:int64,v:date,gone:bool", upsert(hardDeletes))
	p.load("1|2024-01-01|false", "2|2024-01-01|false").inserted(2)
	p.load("1|2024-01-05|true").committed(merge.Counts{Deleted: 1})
	p.expireTombstones()
	p.load("1|2024-01-01|false", "2|2024-01-01|false").failed(merge.ErrMayUndoDelete)
	p.wantRows("id", "2")
	p.load("2|2024-01-01|false", "3|2024-01-06|false", "4|2024-01-01|true").committed(merge.Counts{Duplicate: 1, Inserted: 1, Deleted: 1})
	p.expireTombstones()
	p.load("1|2024-01-05|false").failed(merge.ErrMayUndoDelete)
	p.with(perLoad(merge.PerLoad{Repair: true})).load("5|2024-01-01|false").inserted(1)
	p.applied(p.admin().Reset(t.Context()))
	p.load("1|2024-01-01|false").inserted(1)
}

func TestASyncFromBeforeAnExpiredDeleteReadsItAgain(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes), cursor("v"))
	log := []string{"1|1|false", "1|2|true", "2|9|false"}
	p.must(p.sync(log...).err)
	p.expireTombstones()
	p.sync(log[0]).failed(merge.ErrMayUndoDelete)
	p.applied(p.admin().SetWatermark(t.Context(), watermark.Mark{}))
	p.must(p.with(checkpoint(1)).sync(log...).err)
	p.wantRows("id", "2")
}

func TestAVersionThatCountsEachKeysChangesRefusesNoNewKey(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes))
	p.load("1|5|true").committed(merge.Counts{Deleted: 1})
	wantNote(p, p.expireTombstones(), "can undo its delete")
	p.load("2|1|false").inserted(1)
}
