package land_test

import (
	"testing"

	"github.com/landfall/landfall/merge"
)

func TestAKeyThatASnapshotFlaggedCanReturnAfterAReset(t *testing.T) {
	flags := merge.Upsert{Key: []string{"id"}, Version: []string{"v"}, SoftDelete: "gone"}
	p := newPipeline(t, "id:int64,v:int64,gone:bool", flags)
	p.sync("1|4|false", "2|4|false", "3|4|true").committed(merge.Counts{Inserted: 2, Deleted: 1})
	p.must(p.with(perLoad(merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 1}})).sync("2|4|false").err)
	p.applied(p.admin().Reset(t.Context()))

	p.must(p.sync("1|4|false", "2|4|false", "3|4|false").err)
	p.wantRows("id,gone", "1|false", "2|false", "3|true")
}
