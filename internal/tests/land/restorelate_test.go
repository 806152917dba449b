package land_test

import (
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func TestAnUpsertSeesItsTableEmptiedWhileItReads(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"))
	p.sync("1|1", "2|2").inserted(2)
	batch := must(p.table().Begin(t.Context(), nil))
	p.add(batch, "3|3")
	p.exec("TRUNCATE t")
	p.ended(batch.Commit()).failed(land.ErrTargetLost)
}

func TestARestoreThatTakesBackABackfillShows(t *testing.T) {
	each(t, map[string]merge.Mode{"upsert": upsert(), "append": merge.Append{}}, func(t *testing.T, mode merge.Mode) {
		p := newPipeline(t, "id:int64,v:int64", mode, cursor("v"))
		backfill := p.with(perLoad(merge.PerLoad{Backfill: true})).as("history")
		p.sync("2|2").inserted(1)
		p.backUp("backup")
		backfill.load("1|1").inserted(1)
		p.restoreInPlace("backup")
		equal(p, "lost", p.status().Lost, true)
		p.applied(p.admin().Adopt(t.Context()))
		backfill.load("1|1").inserted(1)
	})
}

func TestRetentionKeepsAllThePartsOfAnAppend(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}, checkpoint(1))
	p.as("old").sync("1", "@int:1").inserted(1)
	p.as("long").sync("2", "@int:2", "3", "@int:3", "4", "@int:4").inserted(3)
	p.exec("UPDATE t__ledger SET committed_at = committed_at - INTERVAL 5 DAY WHERE slot = 1 AND watermark IN ('int:1', 'int:2')")
	p.applied(p.admin().GC(t.Context(), land.Retention{Ledger: 24 * time.Hour}))
	equal(p, "entries of the old load", p.query("SELECT load_id FROM t__ledger WHERE load_id = 'old'"), nil)
	p.exec("CREATE TABLE backup AS FROM t WHERE id < 4")
	p.applied(p.restore("backup"))
	equal(p, "watermark", p.status().Watermark, watermark.Int(3))
}
