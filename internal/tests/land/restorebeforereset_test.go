package land_test

import "testing"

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
