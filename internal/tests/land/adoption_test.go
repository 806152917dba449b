package land_test

import (
	"testing"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func TestABackupThatLacksAnInferredAndHashedColumnIsAdopted(t *testing.T) {
	const first = `{"day":1,"tags":[{"a":1}]}` + "\n"
	each(t, map[string]string{"column": `{"day":2,"note":"x"}`, "field": `{"day":2,"tags":[{"a":1,"b":2}]}`}, func(t *testing.T, second string) {
		p := newPipeline(t, "day:int64", merge.Append{}, inferringLists, cursor("day"))
		p.opts.Infer.Lists = typemap.Array
		p.loadJSON(first).inserted(1)
		p.backUp("backup")
		p.loadJSON(second).inserted(1)
		p.exec("CREATE OR REPLACE TABLE t AS FROM backup")
		equal(p, "changed", p.status().Changed, false)
		p.applied(p.admin().Adopt(t.Context()))
		p.loadJSON(first).committed(merge.Counts{Duplicate: 1})
		p.loadJSON(first + second).committed(merge.Counts{Duplicate: 1, Inserted: 1})
	})
}

func TestAnAdoptionClosesTheLoadIDsOfALostLedger(t *testing.T) {
	losses := map[string]string{"dropped": "DROP TABLE t__ledger", "restored": "CREATE OR REPLACE TABLE t__ledger AS FROM older"}
	each(t, losses, func(t *testing.T, lose string) {
		p := newPipeline(t, "id:int64", merge.Append{})
		p.as("a").load("1").inserted(1)
		p.exec("CREATE TABLE older AS FROM t__ledger")
		p.as("b").load("2", "3").inserted(2)
		parts := p.as("parts").with(checkpoint(1))
		parts.load("4", "@int:4", "5", "down").failed(errSourceDown)
		p.exec(lose)
		for range 2 {
			p.applied(p.admin().Adopt(t.Context()))
		}
		equal(p, "outcome", p.as("a").load("1").Outcome, audit.Replayed)
		equal(p, "rows", p.as("b").load("2", "3").Inserted, 2)
		p.wantMention(parts.load("4", "5").failed(land.ErrConflict).err, "undo the load")
		p.applied(p.admin().Undo(t.Context(), "parts"))
		parts.load("4", "5").inserted(2)
		p.wantRows("id", "1", "2", "3", "4", "5")
	})
}

func TestARestoreInPlaceIsNoticedAfterAnAdminChange(t *testing.T) {
	erase := func(ids ...int64) func(pipeline) {
		return func(p pipeline) {
			for _, id := range ids {
				p.applied(p.admin().Erase(p.Context(), typemap.Row{typemap.Int64Value(id)}))
			}
		}
	}
	changes := map[string]func(pipeline){
		"erasure":                  erase(1),
		"erasure below the backup": erase(1, 2, 3),
		"watermark":                func(p pipeline) { p.applied(p.admin().SetWatermark(p.Context(), watermark.Int(3))) },
		"redefinition":             func(p pipeline) { p.applied(p.admin().Redefine(p.Context(), nil)) },
		"adoption":                 func(p pipeline) { p.applied(p.admin().Adopt(p.Context())) },
	}
	each(t, map[string]merge.Mode{"append": keyedAppend("id"), "upsert": upsert()}, func(t *testing.T, mode merge.Mode) {
		each(t, changes, func(t *testing.T, change func(pipeline)) {
			p := newPipeline(t, "id:int64,v:int64", mode, cursor("v"))
			p.sync("1|1", "2|2").inserted(2)
			p.backUp("backup")
			p.sync("3|3", "4|4").inserted(2)
			change(p)
			equal(p, "lost", p.status().Lost, false)
			p.restoreInPlace("backup")
			p.sync("5|5").failed(land.ErrTargetLost)
			p.applied(p.admin().Adopt(t.Context()))
			p.sync("5|5").inserted(1)
		})
	})
}

func TestAnErasureDoesNotHideARestoreInPlace(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	p.load("1|1", "2|2").inserted(2)
	p.backUp("backup")
	p.load("3|3").inserted(1)
	p.restoreInPlace("backup")
	p.applied(p.admin().Erase(t.Context(), typemap.Row{typemap.Int64Value(1)}))
	p.load("4|4").failed(land.ErrTargetLost)
}

func TestRowsCanBeDeletedAndTheWatermarkSetBack(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"))
	p.sync("1|1").inserted(1)
	p.sync("2|2").inserted(1)
	p.exec("DELETE FROM t WHERE v > 1")
	p.applied(p.admin().SetWatermark(t.Context(), watermark.Int(1)))
	p.sync("2|2").inserted(1)
}
