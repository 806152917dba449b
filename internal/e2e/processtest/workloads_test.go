package processtest

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

type row struct {
	ID      int64 `land:"id"`
	Version int64 `land:"v"`
	Loader  int64 `land:"loader"`
	Gone    bool  `land:"gone"`
}

// workload is what both loaders do to a table of its name, and what must come of it.
type workload struct {
	mode  merge.Mode
	load  func(context.Context, *land.Table[row], job) (land.Result, error)
	check func(finished)
	// With conflicts, some loads must meet ErrConflict, and without, none may. With replays, some must be replayed.
	conflicts, replays bool
}

func workloads() map[string]workload {
	return map[string]workload{
		"shared_watermark": {mode: merge.Append{}, load: syncNextRows, check: checkEachRowOnce, conflicts: true},
		"same_ids":         {mode: merge.Append{}, load: loadSharedID, check: checkFirstCommitWon, replays: true},
		"hard_deletes": {
			mode: merge.Upsert{Key: []string{"id"}, Version: []string{"v"}, HardDelete: "gone"}, load: loadChanges, check: checkNewestVersions,
		},
	}
}

// finished is a table after its race.
type finished struct {
	*testing.T
	job       job
	warehouse land.Warehouse
	landed    []event
}

func (f finished) expectRows(want []row) {
	f.Helper()
	if diff := cmp.Diff(want, f.rows(), cmpopts.EquateEmpty()); diff != "" {
		f.Errorf("rows (-want +got):\n%s", diff)
	}
}

func (f finished) rows() (rows []row) {
	name, integer := must(f.warehouse.Resolve(merge.Name{Table: f.job.Workload})), typemap.Type{Kind: typemap.Int64}
	path := sqltext.Syntax{Dialect: f.warehouse.Dialect()}.Path(name.Catalog, name.Schema, name.Table)
	query := merge.Query{SQL: "SELECT id, v, loader FROM " + path + " ORDER BY id", Columns: []typemap.Type{integer, integer, integer}}
	must(0, session.With(f.Context(), "check", f.warehouse.Connect, func(s driver.Session) error {
		for cells, err := range s.Query(f.Context(), query) {
			if err != nil {
				return err
			}
			rows = append(rows, row{ID: cells[0].Int64(), Version: cells[1].Int64(), Loader: cells[2].Int64()})
		}
		return nil
	}))
	return rows
}

// block is the rows of one append. The two loaders' differ in length, so that a count tells whose it was.
func block(after int64, loader int) (rows []row) {
	for i := range blockLength(loader) {
		rows = append(rows, row{ID: after + 1 + i, Loader: int64(loader)})
	}
	return rows
}

func blockLength(loader int) int64 { return 3 + int64(loader) }

// syncNextRows appends rows that have no identity, so only the commit keeps them from doubling.
func syncNextRows(ctx context.Context, table *land.Table[row], j job) (land.Result, error) {
	return table.Sync(ctx, func(_ context.Context, since watermark.Mark) iter.Seq2[row, error] {
		return func(yield func(row, error) bool) {
			for _, r := range block(since.Int(), j.Loader) {
				if !yield(r, nil) {
					return
				}
			}
			yield(row{}, watermark.Reached{Mark: watermark.Int(since.Int() + blockLength(j.Loader))})
		}
	}, nil)
}

// checkEachRowOnce wants whole blocks up to the watermark. A block that nobody reported must be the killed loader's.
func checkEachRowOnce(f finished) {
	reported := map[int64]int{} // the loader, by the watermark that it started from
	for _, e := range f.landed {
		since := e.Watermark - blockLength(e.Loader)
		if _, twice := reported[since]; twice {
			f.Errorf("two syncs committed from watermark %d", since)
		}
		reported[since] = e.Loader
	}
	var want []row
	last := must(f.job.table(f.warehouse).Admin().Status(f.Context())).Watermark.Int()
	for since := int64(0); since < last; since = int64(len(want)) {
		loader, known := reported[since]
		if delete(reported, since); !known {
			loader = 1
		}
		want = append(want, block(since, loader)...)
	}
	if len(reported) > 0 || int64(len(want)) != last {
		f.Errorf("the watermark is %d after %d rows, and these syncs were lost: %v", last, len(want), reported)
	}
	f.expectRows(want)
}

func loadSharedID(ctx context.Context, table *land.Table[row], j job) (land.Result, error) {
	return table.Load(ctx, land.Rows(block(int64(j.Next)*10, j.Loader)...), &land.LoadOptions{LoadID: fmt.Sprint("file-", j.Next)})
}

// checkFirstCommitWon wants one loader's block for each ID, and both loaders told its count.
func checkFirstCommitWon(f finished) {
	var want []row
	for load := range f.job.Loads {
		told := slices.DeleteFunc(slices.Clone(f.landed), func(e event) bool { return e.Load != load })
		if len(told) != 2 || told[0].Counts != told[1].Counts {
			f.Fatalf("load %d was reported as %+v", load, told)
		}
		winner := int(told[0].Counts.Inserted - blockLength(0))
		for _, e := range told {
			// The killed loader may replay a commit of its own.
			if e.Loader != winner && !e.Replayed || e.Loader == winner && winner == 0 && e.Replayed {
				f.Errorf("loader %d won load %d, which was reported as %+v", winner, load, e)
			}
		}
		want = append(want, block(int64(load)*10, winner)...)
	}
	f.expectRows(want)
}

// changes touches keys that neighbouring loads of both loaders share. Versions are out of order, and never tie.
func changes(loader, load int) (rows []row) {
	random := rand.New(rand.NewPCG(uint64(loader), uint64(load)))
	for i := range 8 {
		serial := int64((load*8+i)*2 + loader)
		rows = append(rows, row{ID: int64(load + random.IntN(6)), Version: random.Int64N(1000)<<20 + serial, Loader: int64(loader), Gone: random.IntN(3) == 0})
	}
	return rows
}

func loadChanges(ctx context.Context, table *land.Table[row], j job) (land.Result, error) {
	return table.Load(ctx, land.Rows(changes(j.Loader, j.Next)...), &land.LoadOptions{LoadID: fmt.Sprint("changes-", j.Loader, "-", j.Next)})
}

// checkNewestVersions then sends every live row again, which a lost tombstone would let back in.
func checkNewestVersions(f finished) {
	var all []row
	for load := range f.job.Loads {
		all = slices.Concat(all, changes(0, load), changes(1, load))
	}
	slices.SortFunc(all, func(a, b row) int { return slices.Compare([]int64{a.ID, -a.Version}, []int64{b.ID, -b.Version}) })
	gone := func(r row) bool { return r.Gone }
	want := slices.DeleteFunc(slices.CompactFunc(slices.Clone(all), func(a, b row) bool { return a.ID == b.ID }), gone)
	f.expectRows(want)
	must(f.job.table(f.warehouse).Load(f.Context(), land.Rows(slices.DeleteFunc(all, gone)...), nil))
	f.expectRows(want)
}
