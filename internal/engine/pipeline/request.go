package pipeline

import (
	"context"
	"reflect"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Way is a way in: the call that the user made, as errors name it.
type Way string

// The ways in. The zero Way stands for making a table, and for admin calls.
const (
	WayLoad       Way = "Load"
	WaySync       Way = "Sync"
	WayBegin      Way = "Begin" // of a Batch or a Tx
	WaySeed       Way = "Seed"
	WayCorrect    Way = "Correct"
	WayStage      Way = "Stage"
	WayDryRun     Way = "DryRun"
	WayPlan       Way = "Plan"
	WayLoadStaged Way = "LoadStaged"
	WaySplit      Way = "Split"
	WayStageShard Way = "StageShard"
)

// commitsAsItReads reports whether the call can commit while its source has more rows.
func (w Way) commitsAsItReads() bool {
	return w == WayLoad || w == WaySync || w == WayBegin || w == WaySeed
}

// tellsSourceTheWatermark is false for the calls that are handed rows which start wherever they like.
func (w Way) tellsSourceTheWatermark() bool {
	return w != WayLoad && w != WayCorrect && w != WayPlan && w != WayStageShard
}

// Request is what one call asks for, of all its tables.
type Request struct {
	Way Way
	// FromBookkeeping is that of a redefinition.
	FromBookkeeping string

	// These are as in land.LoadOptions.
	LoadID     string
	Labels     map[string]string
	Note       string
	Rejects    *call.RejectBudget
	Checkpoint *call.Checkpoint
	Resume     bool
	PerLoad    merge.PerLoad

	// HandOver gives the watermark that a seed or a split leaves. It may be nil.
	HandOver func(context.Context) (watermark.Mark, error)
	// Boundaries gives the positions at which the shards of a split begin. It may be nil.
	Boundaries func(ctx context.Context, shards int) ([]watermark.Mark, error)
	// Shards is how many a split makes, and Shard is the one to stage.
	Shards, Shard int
	// Correction is set if the rows are corrected rejects.
	Correction *Correction
	// Invalid is what is wrong with the call's other arguments.
	Invalid error
}

// applyTo returns a table's options with those that the request overrides.
func (r Request) applyTo(opts *call.Options) (*call.Options, error) {
	if r.Rejects == nil && r.Checkpoint == nil && reflect.ValueOf(r.PerLoad).IsZero() {
		return opts, nil
	}
	settings := opts.Settings
	if r.Rejects != nil {
		settings.Rejects = *r.Rejects
	}
	if r.Checkpoint != nil {
		settings.Checkpoint = *r.Checkpoint
	}
	return opts.With(settings.ForLoad(r.PerLoad))
}

// checkpointOf returns the limits at which the request commits a part of a table's rows. They are zero if it commits whole.
func (r Request) checkpointOf(t *Table) call.Checkpoint {
	const rowsInASeedsPart = 1_000_000
	limits := t.Settings.Checkpoint
	if r.Checkpoint != nil {
		limits = *r.Checkpoint
	}
	switch {
	case r.Way == WaySeed && limits.IsZero() && uniqueAcrossParts(t, false) == "":
		return call.Checkpoint{Rows: rowsInASeedsPart}
	case r.Way == WaySeed:
		return limits
	case !r.Way.commitsAsItReads(), r.PerLoad.Backfill, r.PerLoad.Snapshot != nil:
		return call.Checkpoint{}
	}
	return limits
}

// checkpointOfAny returns the first limits that any of a call's tables has. The tables with none go by those.
func (r Request) checkpointOfAny(tables []*Table) call.Checkpoint {
	for _, t := range tables {
		if limits := r.checkpointOf(t); !limits.IsZero() {
			return limits
		}
	}
	return call.Checkpoint{}
}
