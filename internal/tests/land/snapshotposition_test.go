package land_test

import (
	"testing"

	"github.com/landfall/landfall/watermark"
)

// The log has the inserts of 1 and 2. It has no delete of 2, which is what the snapshot is for.
func TestALogIsNotReadAgainOverASnapshot(t *testing.T) {
	each(t, positionKinds(), func(t *testing.T, kind positionKind) {
		p := newPipeline(t, "id:int64,v:int64", upsert())
		log := syncedTable{kind: kind}
		log.catchUp(p, 2).inserted(2)
		refusal := p.with(asSnapshot).load("1|1").err
		log.catchUp(p, 3).inserted(1)
		p.wantMention(refusal, "end its source with a watermark.", "clear")

		p.must(kind.consume(p.with(asSnapshot), 0, 3, "1|1", "3|3").err)
		log.catchUp(p, 4).inserted(1)
		p.wantRows("id", "1", "3", "4")
	})
}

func TestASnapshotStartsNoOtherFeedsLogAgain(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	eu := p.table().Feed("eu").Where("id", "1", "2")
	must(eu.Load(t.Context(), lines("1|1", "2|2", "@int:2"), nil))
	snapshot := p.with(asSnapshot)
	p.wantMention(snapshot.load("1|1", "@int:2").err, `"eu"`, "through that feed", "clear")
	must(snapshot.table().Feed("us").Where("id", "3").Load(t.Context(), lines("3|1"), &snapshot.call))

	p.applied(eu.Admin().SetWatermark(t.Context(), watermark.Mark{}))
	p.must(snapshot.load("1|1").err)
	p.wantRows("id", "1")
}
