package land_test

import (
	"testing"

	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

// Whichever of an undo and a repair is tried first, it works or names a way that does.
func TestEveryModeHasAWayToMendAWrongLoad(t *testing.T) {
	const wrong, right = "1|1|2026-01-01|wrong", "1|1|2026-01-01|right"
	type mending struct {
		mode   merge.Mode
		advice string
	}
	each(t, map[string]mending{
		"append":    {merge.Append{Key: []string{"id"}}, wayout.UndoAppend},
		"upsert":    {upsert(), wayout.SendRepair},
		"history":   {history(), wayout.SendRepair},
		"tracked":   {history("note"), wayout.SendRepair},
		"replace":   {merge.Replace{}, wayout.LoadAgain},
		"overwrite": {merge.Overwrite{}, wayout.LoadAgain},
	}, func(t *testing.T, c mending) {
		p := newPipeline(t, "id:int64,v:int64,day:date,note:string", c.mode, byDay)
		p.as("wrong").load(wrong).inserted(1)
		if c.advice != wayout.SendRepair {
			p.wantMention(p.with(repairing).load(right).err, c.advice)
		}
		_, err := p.admin().Undo(t.Context(), "wrong")
		if c.advice == wayout.UndoAppend {
			p.must(err)
		} else {
			p.wantMention(err, c.advice)
		}
		p.call.Repair = c.advice == wayout.SendRepair
		p.must(p.load(right).err)
		p.wantRows("note", "right")
	})
}

func TestTheWayOutOfALostTableWorks(t *testing.T) {
	type loss struct{ sql, advice string }
	each(t, map[string]loss{
		"dropped":            {"DROP TABLE t", "reset"},
		"anew and full":      {"CREATE OR REPLACE TABLE t AS FROM t", "adopt"},
		"anew and empty":     {"CREATE OR REPLACE TABLE t AS FROM t LIMIT 0", "reset"},
		"tombstones dropped": {"DROP TABLE t__tombstones", "adopt"},
		"child anew":         {"CREATE OR REPLACE TABLE t__tags AS FROM t__tags", "adopt"},
	}, func(t *testing.T, c loss) {
		p := newPipeline(t, "id:int64,v:int64,gone:bool,tags:table<string>", upsert(func(u *merge.Upsert) { u.HardDelete = "gone" }))
		rows := []string{`1|1|false|["a"]`, "2|1|true|NULL"}
		p.must(p.load(rows...).err)
		p.exec(c.sql)
		p.wantMention(p.load(rows...).failed(land.ErrTargetLost).err, c.advice)
		if c.advice == "adopt" {
			p.applied(p.admin().Adopt(t.Context()))
		} else {
			p.applied(p.admin().Reset(t.Context()))
		}
		p.must(p.load(rows...).err)
		equal(p, "rows", p.query("SELECT id || value FROM t JOIN t__tags USING (id)"), []string{"1a"})
	})
}
