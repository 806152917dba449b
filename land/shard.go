package land

import (
	"context"
	"errors"
	"iter"

	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/watermark"
)

// ShardSource is a source that several workers can read at once.
type ShardSource[T any] struct {
	// Read returns the rows of one shard. Together the shards have each row from Since on.
	Read func(context.Context, Shard) iter.Seq2[T, error]
	// HandOver returns the mark from which [Table.Sync] will see every later change, such as the source's
	// highest cursor. The split asks it once. Without it, the watermark stays as it is.
	HandOver func(context.Context) (watermark.Mark, error)
	// Boundaries, if it is set, returns the positions, such as keys, at which each shard but the
	// first begins. The split asks it once, so that all workers agree on them.
	Boundaries func(ctx context.Context, shards int) ([]watermark.Mark, error)
}

// Shard is one worker's share of a load.
type Shard struct {
	// Index runs from 0 to Count - 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Since is where the read starts, as for an [Extract]. Until is the watermark after the load. Rows past it are
	// read again by the next sync, so a source whose rows have no identity must stop there.
	Since watermark.Mark `json:"since,omitzero"`
	Until watermark.Mark `json:"until,omitzero"`
	// From and To are its boundaries, the first included. A zero one is open.
	From watermark.Mark `json:"from,omitzero"`
	To   watermark.Mark `json:"to,omitzero"`
}

// ShardPlan is a load, split.
type ShardPlan struct {
	LoadID string  `json:"load_id"`
	Shards []Shard `json:"shards"`
	// Committed is true if the load has, so that no shard needs staging.
	Committed bool `json:"committed"`
}

// Split plans a load in up to 10,000 shards, and keeps the plan in the store. It fixes where the load starts
// and the watermark that it leaves. Stage each shard with [Table.StageShard], and commit all with [Table.LoadStaged].
//
// Splitting a load ID again returns the same plan, unless what has committed since would refuse that with [ErrConflict].
func (t *Table[T]) Split(ctx context.Context, shards int, source ShardSource[T], opts *LoadOptions) (ShardPlan, error) {
	request := opts.request(pipeline.WaySplit)
	request.Shards = shards
	request.HandOver = source.HandOver
	request.Boundaries = source.Boundaries
	plan, report := pipeline.Split(ctx, request, t.table)
	result, err := resultOf(report)
	split := ShardPlan{LoadID: result.LoadID}
	if err != nil {
		return split, err
	}
	split.Committed = result.Replayed()
	for i := range plan.Split.Count {
		split.Shards = append(split.Shards, shardOf(plan, i))
	}
	return split, nil
}

// StageShard reads one shard of a load that [Table.Split] has planned, and leaves its rows in the store. It sends
// the warehouse no statement but those of a store that it keeps, and so writes no audit record. It can be retried, or
// run twice: the commit takes the last copy. Once the load has committed it reads nothing, and the result is a replay.
//
// If there is no plan, the error matches [io/fs.ErrNotExist]. If the table's options are not the plan's, it is a [*DefinitionError].
func (t *Table[T]) StageShard(ctx context.Context, loadID string, index int, source ShardSource[T]) (Result, error) {
	request := pipeline.Request{Way: pipeline.WayStageShard, LoadID: loadID, Shard: index}
	if loadID == "" || source.Read == nil {
		request.Invalid = errors.New("a shard needs its load's ID, and a source with Read")
	}
	read := func(ctx context.Context, job pipeline.Job) iter.Seq2[T, error] {
		return source.Read(ctx, shardOf(job.Plan, index))
	}
	return resultOf(t.run(ctx, request, read, pipeline.LeaveStaged))
}

func shardOf(plan *intake.Staged, index int) Shard {
	split := plan.Split
	shard := Shard{Index: index, Count: split.Count, Since: split.Since, Until: plan.Watermark}
	if split.Boundaries != nil && index > 0 {
		shard.From = split.Boundaries[index-1]
	}
	if index < len(split.Boundaries) {
		shard.To = split.Boundaries[index]
	}
	return shard
}
