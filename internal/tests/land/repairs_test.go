package land_test

import (
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
)

func repairing(p *pipeline) { p.call.Repair = true }

func TestARepairRewritesEditedChildRows(t *testing.T) {
	each(t, map[string]merge.Mode{
		"versioned":   upsert(),
		"unversioned": merge.Upsert{Key: []string{"id"}},
		"history":     history(),
		"tracked":     history("tags"),
	}, func(t *testing.T, mode merge.Mode) {
		p := newPipeline(t, "id:int64,v:int64,day:date,tags:table<string>", mode, byDay)
		rows := []string{`1|1|2026-01-01|["a","b"]`, `2|1|2026-01-02|["a","b"]`, `3|1|NULL|["c"]`, `4|1|NULL|[]`}
		p.load(append(rows, `5|1|NULL|["kept"]`)...).inserted(5)
		const children = "SELECT whole::VARCHAR FROM t__tags AS whole"
		want := p.query(children)
		p.exec(`UPDATE t__tags SET value = 'edited' WHERE id = 1; DELETE FROM t__tags WHERE id = 2 AND value = 'b';
			INSERT INTO t__tags SELECT * FROM t__tags WHERE id = 3;
			INSERT INTO t__tags SELECT * REPLACE (4 AS id) FROM t__tags WHERE id = 5`)
		p.must(p.with(repairing).load(rows...).err)
		equal(p, "children", p.query(children), want)
	})
}

func TestARepairKeepsTheChildrenOfARowThatItDoesNotSupply(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,note:string,tags:table<string>", upsert())
	p.load(`1|2|x|["newer"]`, `2|1|x|["kept"]`).inserted(2)
	p.with(repairing).load(`1|1|x|["stale"]`).committed(merge.Counts{Stale: 1})
	onlyNote := inMode(upsert(func(u *merge.Upsert) { u.Update = []string{"note"} }))
	p.with(repairing, onlyNote).load(`2|1|y|["other"]`).committed(merge.Counts{Updated: 1})
	equal(p, "children", p.query("SELECT value FROM t__tags"), []string{"kept", "newer"})
}

func TestALateChangeUnderTrackNeverLeavesTheWrongRowCurrent(t *testing.T) {
	mode := merge.History{Key: []string{"id"}, Version: "v", Deleted: "gone", Track: []string{"tier"}}
	untracked := mode
	untracked.Track = nil
	for _, later := range []merge.History{mode, untracked} {
		p := newPipeline(t, "id:int64,v:int64,tier:string,gone:bool", mode)
		p.load("1|10|a|false", "1|30|a|false", "2|10|a|false").committed(merge.Counts{Inserted: 2, Duplicate: 1})
		p = p.with(inMode(later))
		p.load("1|20|b|false").failed(merge.ErrLateVersion)
		p.load("1|20|NULL|true").failed(merge.ErrLateVersion)
		p.load("1|5|z|false", "2|20|b|false").inserted(2) // neither is before a version that was dropped
		p.load("1|20|b|false", "1|30|a|false").inserted(2)
		equal(p, "current rows", p.query("SELECT concat_ws('|', id, v, tier) FROM t WHERE _is_current"), []string{"1|30|a", "2|20|b"})
	}
}

func TestAHistoryGainsTheColumnForTrackWithoutAContract(t *testing.T) {
	each(t, map[string]edit{
		"declared": nil,
		"inferred": func(p *pipeline) { p.opts.Infer, p.opts.Schema = &land.Inference{}, nil },
	}, func(t *testing.T, how edit) {
		p := newPipeline(t, "id:int64,v:int64,tier:string", history("tier"), how)
		load := func(v int64, tier string) ending {
			rows := source.Maps(land.Rows(map[string]any{"id": 1, "v": v, "tier": tier}), nil)
			return p.ended(p.table().Load(t.Context(), rows, nil))
		}
		load(1, "a").inserted(1)
		p.exec("ALTER TABLE t DROP COLUMN _last_repeat") // as the last release made it
		load(3, "a").committed(merge.Counts{Duplicate: 1})
		load(2, "b").failed(merge.ErrLateVersion)
	})
}

func TestARepairTakesTheWatermarkPastNoUnreadRow(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"))
	repairing := p.with(perLoad(merge.PerLoad{Repair: true}))
	p.sync("1|1").inserted(1)
	equal(p, "is a backfill", repairing.as("mend").load("1|9").committed(merge.Counts{Updated: 1}).Backfill, true)
	equal(p, "its replay is", repairing.as("mend").load().Backfill, true)
	p.wantWatermark("int:1")
	equal(p, "is a backfill", repairing.sync("2|5").inserted(1).Backfill, false)
	p.wantWatermark("int:5")
}
