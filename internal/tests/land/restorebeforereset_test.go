package land_test

import (
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func TestDuplicatesAfterAResetDoNotVouchForAnOlderBackup(t *testing.T) {
	each(t, map[string][]string{
		"only duplicates": {"1", "2", "@int:2"},
		"then a new row":  {"1", "2", "@int:2", "3", "@int:3"},
	}, func(t *testing.T, reread []string) {
		p := newPipeline(t, "id:int64", keyedAppend("id"))
		p.sync("1", "@int:1").inserted(1)
		p.backUp("backup")
		p.sync("2", "@int:2").inserted(1)
		p.applied(p.admin().Reset(t.Context()))
		p.must(p.with(checkpoint(1)).sync(reread...).err)
		p.applied(p.restore("backup"))
		p.wantWatermark("")
		p.must(p.sync("1", "2", "@int:2").err)
		p.wantRows("id", "1", "2")
	})
}

func TestRowsFromBeforeAResetDoNotVouchForALoadUnderTheirID(t *testing.T) {
	reuse := func(p pipeline, again ...string) {
		p.as("a").sync("1", "@int:1").inserted(1)
		p.backUp("backup")
		p.applied(p.admin().Reset(p.Context()))
		p.must(p.as("a").sync(again...).err)
	}
	t.Run("with a key", func(t *testing.T) {
		p := newPipeline(t, "id:int64", keyedAppend("id"))
		reuse(p, "1", "2", "@int:2")
		p.applied(p.restore("backup"))
		p.must(p.as("a").sync("1", "2", "@int:2").read("").err)
		p.wantRows("id", "1", "2")
	})
	t.Run("with no identity", func(t *testing.T) {
		p := newPipeline(t, "id:int64", merge.Append{})
		reuse(p, "2", "@int:2")
		_, err := p.restore("backup")
		p.wantMention(err, "used twice", "delete the rows")
		p.exec("DELETE FROM t WHERE _load_id = 'a'")
		p.applied(p.admin().Adopt(t.Context()))
		p.as("a").sync("1", "2", "@int:2").read("").inserted(2)
	})
	t.Run("unless the backup has a later load", func(t *testing.T) {
		p := newPipeline(t, "id:int64", keyedAppend("id"))
		p.as("a").sync("1", "@int:1").inserted(1)
		p.exec("TRUNCATE t")
		p.applied(p.admin().Reset(t.Context()))
		p.as("a").sync("1", "@int:1").inserted(1)
		p.as("b").sync("2", "@int:2").inserted(1)
		p.backUp("backup")
		p.applied(p.restore("backup"))
		p.wantWatermark("int:2")
	})
}

func TestTheRowsOfAnExpiredLoadDoNotPassForPartOfALaterOne(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	p.as("a").sync("1", "@int:1").inserted(1)
	p.warehouse.SetNow(p.warehouse.Now().AddDate(0, 0, 10))
	p.as("b").sync("2", "@int:2").inserted(1)
	p.backUp("backup")
	p.applied(p.admin().GC(t.Context(), land.Retention{Ledger: 48 * time.Hour}))
	p.as("a").sync("3", "4", "@int:4").inserted(2)
	_, err := p.restore("backup")
	p.wantMention(err, `"a"`, "used twice")
}
