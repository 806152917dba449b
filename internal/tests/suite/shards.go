package suite

import (
	"context"
	"io/fs"
	"iter"
	"slices"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func shardTests() topic {
	return topic{
		"one copy of each commits, with the split's watermark":  shardsCommitTogether,
		"of rows that tie, the one in the later shard wins":     shardsBreakTies,
		"rejects, checks and removals are judged for the whole": shardsAreJudgedTogether,
		"a plan that can no longer commit is made anew":         outdatedPlanIsReplaced,
		"a worker with other options is refused":                shardsNeedThePlansOptions,
		"a sync of the same rows refuses them":                  shardsAfterASync,
		"whole loads are not passed over":                       wholeLoadsAreNotPassedOver,
	}
}

func (x target) split(shards int, until int64) (land.ShardPlan, error) {
	source := land.ShardSource[typemap.Row]{HandOver: func(context.Context) (watermark.Mark, error) { return watermark.Int(until), nil }}
	if until == 0 {
		source.HandOver = nil
	}
	return x.open().Split(x.ctx, shards, source, x.loadOptions())
}

func (x target) splitIn(shards int, until int64) land.ShardPlan {
	x.Helper()
	plan, err := x.split(shards, until)
	x.must(err)
	return plan
}

// stageShard fails if the worker does anything but use the store.
func (x target) stageShard(index int, rows source) outcome {
	x.Helper()
	var onlyStore []intercept.Hook
	for _, op := range []intercept.Op{intercept.Describe, intercept.Query, intercept.Exec, intercept.Commit} {
		onlyStore = append(onlyStore, intercept.On(intercept.Is(op), intercept.Fail(errInjected)))
	}
	return x.outcome(x.hooked(onlyStore...).open().StageShard(x.ctx, x.loadID, index, land.ShardSource[typemap.Row]{
		Read: func(ctx context.Context, shard land.Shard) iter.Seq2[typemap.Row, error] {
			return rows(ctx, shard.Since)
		},
	}))
}

func (x target) stageShards(shards ...[]string) target {
	x.Helper()
	x.splitIn(len(shards), 0)
	for i, lines := range slices.Backward(shards) {
		x.stageShard(i, sourceOf(lines...)).staged(int64(len(lines)))
	}
	return x
}

func shardsCommitTogether(e env) {
	x := e.table("at:int64", merge.Append{}).following("at").by("east")
	x.seed("1")
	x = x.as("backfill")
	plan := x.splitIn(3, 5)
	expect(e, "the last shard", plan.Shards[2], land.Shard{Index: 2, Count: 3, Since: watermark.Int(1), Until: watermark.Int(5)})
	expect(e, "the plan of a second split", x.splitIn(3, 8), plan)
	if _, err := x.split(4, 5); err == nil {
		e.Fatal("a split in 4 passed for the one in 3")
	}
	x.stageShard(1, sourceEndingIn(errInjected, "3")).failed(errInjected)
	x.stageShard(0, e.readFrom(watermark.Int(1), sourceOf("1", "2"))).staged(2)
	expect(e, "missing shards", causeOf[*land.MissingShardsError](x.loadStaged().failed(fs.ErrNotExist)).Missing, []int{1, 2})
	x.stageShard(0, sourceOf("1", "2")).staged(2)
	x.stageShard(1, sourceOf("2", "9")).staged(2)
	x.stageShard(2, sourceOf()).staged(0)
	x.stageShard(3, e.unread()).failed()
	expect(e, "warnings", len(x.loadStaged().committed(counts{Inserted: 3, Duplicate: 1}).Warnings), 1)
	x.expectRows("1", "2", "2", "9")
	x.expectWatermark(watermark.Int(5))

	x.stageShard(0, e.unread()).succeeded(audit.Replayed, counts{})
	x.loadStaged().replayed(counts{Inserted: 3, Duplicate: 1})
	plan.Committed = true
	expect(e, "the plan after the commit", x.splitIn(3, 8), plan)
	expect(e, "files left", len(x.files()), 1)
}

func shardsBreakTies(e env) {
	x := e.listed(byVersion()).as("all")
	x.stageShards([]string{`1|1|["a"]`, `2|2|["b"]`, `1|1|["c"]`}, []string{`1|1|["d","e"]`, `2|1|["f"]`}, []string{`7|1|["g"]`}).
		loadStaged().committed(counts{Inserted: 3, Duplicate: 3})
	x.expectTags("1|1|d", "1|2|e", "2|1|b", "7|1|g")

	y := e.changeTable().as("moves")
	y.as("").seed("1|1|2026-03-01|false", "500|1|2026-03-02|false")
	y.stageShards([]string{"1|2|2026-04-01|false"}, nil, []string{"500|2|" + null + "|true"}).loadStaged().committed(counts{Updated: 1, Deleted: 1})
	y.expectRows("1|2|2026-04-01")
}

func shardsAreJudgedTogether(e env) {
	x := e.plainTable()
	x.as("a").rejecting(land.RejectBudget{Rows: 1}).stageShards([]string{"bad"}, []string{"1", "worse"}).loadStaged().failed(land.ErrTooManyRejects)
	_ = causeOf[*land.CheckError](x.as("b").checking(merge.Unique("id")).stageShards([]string{"1"}, []string{"1"}).loadStaged())
	x.as("c").rejecting(land.RejectBudget{Fraction: 0.5}).checking(merge.MinRows(2)).stageShards([]string{"bad"}, []string{"1", "worse"}, []string{"2"}).
		loadStaged().committed(counts{Inserted: 2, Rejected: 2})
	x.expectRejects("position", "1", "1000000000002")

	y := x.reshaped("id:int64", merge.Replace{})
	y.as("d").stageShards(nil, nil).loadStaged().failed(merge.ErrEmpty)
	y.as("e").stageShards(nil, []string{"5"}).loadStaged().committed(counts{Inserted: 1, Removed: 2})
}

func outdatedPlanIsReplaced(e env) {
	x := e.versionedTable().following("v").as("backfill")
	x.splitIn(2, 5)
	x.stageShard(0, sourceOf("1|1|erased")).staged(1)
	x.stageShard(1, slowly(sourceOf("2|1|erased"), func(watermark.Mark) {
		x.did(x.admin().SetWatermark(x.ctx, watermark.Int(1)))
		expect(e, "the new plan's watermark", x.splitIn(2, 7).Shards[0].Until, watermark.Int(7))
	})).failed(land.ErrConflict)
	expect(e, "missing shards", causeOf[*land.MissingShardsError](x.loadStaged()).Missing, []int{0, 1})
	x.stageShards([]string{"1|2|a"}, []string{"2|2|b"}).loadStaged().committed(counts{Inserted: 2})
	x.expectWatermark(watermark.Int(7))
}

func shardsNeedThePlansOptions(e env) {
	x := e.versionedTable().as("backfill")
	x.stageShard(0, e.unread()).failed(fs.ErrNotExist)
	x.splitIn(1, 0)
	_ = causeOf[*land.DefinitionError](x.reshaped("id:int64,v:int64,note:string", merge.Append{}).stageShard(0, e.unread()))
	_ = causeOf[*land.DefinitionError](x.reshaped("id:int64,v:int64,more:string", byVersion()).stageShard(0, e.unread()))
}

func wholeLoadsAreNotPassedOver(e env) {
	x := e.plainTable().as("shared")
	x.stage(sourceOf("1")).staged(1)
	x.at(time.Now().Add(time.Second)).stage(sourceOf("2")).staged(1)
	x.loadStaged().failed().saying("Split")
	x.at(time.Now().Add(2 * time.Second)).stage(sourceOf("2", "1")).staged(2)
	x.loadStaged().committed(counts{Inserted: 2})
}

func shardsAfterASync(e env) {
	x := e.plainTable().as("all").stageShards([]string{"1"})
	x.as("").sync(sourceReaching(watermark.Int(1), "1")).committed(counts{Inserted: 1})
	x.loadStaged().failed(land.ErrConflict)

	y := e.versionedTable().following("v").rejecting(land.RejectBudget{Rows: 1})
	y.load("1|1|a", "bad|1|b").committed(counts{Inserted: 1, Rejected: 1})
	y.as("all").stageShards([]string{"bad|1|b", "worse|1|c"}).loadStaged().committed(counts{Duplicate: 1, Rejected: 1})
}
