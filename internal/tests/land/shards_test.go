package land_test

import (
	"context"
	"iter"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// stageInShards splits a load, and stages each of some lists of lines as a shard.
func (p pipeline) stageInShards(shards ...[]string) {
	p.Helper()
	source := land.ShardSource[typemap.Row]{Read: func(_ context.Context, shard land.Shard) iter.Seq2[typemap.Row, error] {
		return lines(shards[shard.Index]...)
	}}
	must(p.table().Split(p.Context(), len(shards), source, &p.call))
	for i := range shards {
		must(p.table().StageShard(p.Context(), p.call.LoadID, i, source))
	}
}

func TestIdenticalBadRowsOfDifferentShardsAreEachStoredOnce(t *testing.T) {
	each(t, map[string][]string{"one is stored": {"bad|1"}, "none is stored": nil}, func(t *testing.T, before []string) {
		p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"), budget(land.RejectBudget{Rows: 3}))
		p.must(p.sync(append(before, "1|1")...).err)
		p.as("shards").stageInShards([]string{"bad|1", "2|1"}, []string{"bad|1"}, []string{"bad|1"})
		stored := int64(len(before))
		p.as("shards").loadStaged().committed(merge.Counts{Inserted: 1, Rejected: 3 - stored, Duplicate: stored})
		p.sync("bad|1", "bad|1", "bad|1").committed(merge.Counts{Duplicate: 3})
	})
}

func TestShardsDoNotTakeTheIDOfOtherStagedRows(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert()).as("shared")
	p.stage("1|1", "9|1")
	p.stageInShards([]string{"1|1"}, []string{"2|1"})
	p.wantNoWrite(func() { p.wantMention(p.loadStaged().err, "staged more than once") })
	p.stageInShards([]string{"1|1"}, []string{"2|1", "9|1"})
	p.loadStaged().inserted(3)
}
