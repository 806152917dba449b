package suite

import (
	"context"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// target is a table under test, and a way of loading it. Its modifiers return a
// copy. Each call uses a new [land.Table], as a new process would.
type target struct {
	env
	name   merge.Name
	opts   land.Options
	ctx    context.Context
	loadID string
	once   merge.PerLoad
	hooks  []intercept.Hook
	// feed is empty for the table's own. Regions are its scope, in the column "region".
	feed    string
	regions []string
}

func uniqueName() string { return "lf_" + stage.NewID(time.Now()) }

func (e env) table(schema string, mode merge.Mode) target {
	e.Helper()
	return e.tableNamed(uniqueName(), schema, mode)
}

func (e env) tableNamed(name, schema string, mode merge.Mode) target {
	e.Helper()
	parsed, err := merge.ParseName(name)
	e.must(err)
	resolved, err := e.warehouse.Resolve(parsed)
	e.must(err)
	x := target{env: e, name: resolved, ctx: e.Context(), opts: land.Options{
		Schema: e.schema(schema), Mode: mode,
		Retry: land.Retry{Tries: 30, FirstWait: 2 * time.Millisecond, MaxWait: 5 * time.Second},
	}}
	e.Cleanup(func() {
		x.dropTables()
		x.deleteFiles(x.files()...)
	})
	return x
}

// plainTable appends rows of "id". They have no identity, so a load that is
// applied twice shows.
func (e env) plainTable() target { return e.table("id:int64", merge.Append{}) }

func byVersion() merge.Upsert { return merge.Upsert{Key: []string{"id"}, Version: []string{"v"}} }

// versionedTable upserts rows of "id|v|note".
func (e env) versionedTable() target { return e.table("id:int64,v:int64,note:string", byVersion()) }

// changeTable upserts rows of "id|v|day|gone", by day. The last is a hard delete.
func (e env) changeTable() target {
	mode := byVersion()
	mode.HardDelete = "gone"
	return e.table("id:int64,v:int64,day:date,gone:bool", mode).partitioned(merge.ByDay("day"))
}

func (x target) with(edit func(*land.Options)) target {
	edit(&x.opts)
	return x
}

func (x target) reshaped(schema string, mode merge.Mode) target {
	x.opts.Schema, x.opts.Mode = x.schema(schema), mode
	x.Cleanup(x.dropChildren)
	return x
}

func (x target) partitioned(p merge.Partition) target {
	x.opts.Partition = p
	return x
}

func (x target) following(cursorColumn string) target {
	x.opts.Cursor.Column = cursorColumn
	return x
}

func (x target) trying(tries int) target {
	x.opts.Retry.Tries = tries
	return x
}

// inSmallParts spreads a few hundred rows over several files.
func (x target) inSmallParts() target {
	x.opts.Staging.PartSize = 1 << 10
	return x
}

func (x target) as(loadID string) target {
	x.loadID = loadID
	return x
}

func (x target) by(feed string, regions ...string) target {
	x.feed, x.regions = feed, regions
	return x
}

func (x target) only(once merge.PerLoad) target {
	x.once = once
	return x
}

func (x target) rejecting(budget land.RejectBudget) target {
	x.opts.Rejects = budget
	return x
}

// clocked is a warehouse whose time a test sets.
type clocked struct {
	land.Warehouse
	now func() time.Time
}

func (c clocked) Now() time.Time { return c.now() }

func (c clocked) NewLoadID() string { return stage.NewID(c.now()) }

func (x target) timedBy(now func() time.Time) target {
	x.warehouse = clocked{x.warehouse, now}
	return x
}

func (x target) at(now time.Time) target { return x.timedBy(func() time.Time { return now }) }

func (x target) under(ctx context.Context) target {
	x.ctx = ctx
	return x
}

func (x target) hooked(hooks ...intercept.Hook) target {
	x.hooks = hooks
	return x
}

func (x target) open() *land.Table[typemap.Row] {
	x.Helper()
	warehouse := x.warehouse
	if x.hooks != nil {
		warehouse = intercept.Wrap(warehouse, intercept.Chain(x.hooks...))
		x.Cleanup(func() { x.must(warehouse.Close()) })
	}
	table, err := land.NewTable[typemap.Row](warehouse, x.name.String(), x.opts)
	x.must(err)
	if x.feed != "" {
		table = table.Feed(x.feed)
	}
	if x.regions != nil {
		table = table.Where("region", x.regions...)
	}
	return table
}

func (x target) loadOptions() *land.LoadOptions {
	return &land.LoadOptions{LoadID: x.loadID, PerLoad: x.once}
}

func (x target) load(lines ...string) outcome {
	x.Helper()
	return x.sync(sourceOf(lines...))
}

// seed loads rows that are all new.
func (x target) seed(lines ...string) outcome {
	x.Helper()
	return x.load(lines...).committed(counts{Inserted: int64(len(lines))})
}

func (x target) sync(rows source) outcome {
	x.Helper()
	return x.outcome(x.open().Sync(x.ctx, rows, x.loadOptions()))
}

func (x target) stage(rows source) outcome {
	x.Helper()
	return x.outcome(x.open().Stage(x.ctx, rows, x.loadOptions()))
}

func (x target) loadStaged() outcome {
	x.Helper()
	return x.outcome(x.open().LoadStaged(x.ctx, x.loadID))
}
