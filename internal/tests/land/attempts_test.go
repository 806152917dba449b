package land_test

import (
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

// stageEach stages several batches under one load ID, in order.
func (p pipeline) stageEach(batches ...[]string) {
	p.Helper()
	for _, batch := range batches {
		p.warehouse.SetNow(p.warehouse.Now().Add(time.Second))
		p.stage(batch...)
	}
}

func TestWorkersThatStageUnderOneIDAreRefused(t *testing.T) {
	each(t, map[string]merge.Mode{"append": merge.Append{}, "upsert": upsert(), "replace": merge.Replace{}}, func(t *testing.T, mode merge.Mode) {
		p := newPipeline(t, "id:int64,v:int64", mode).as("shared")
		p.stageEach([]string{"1|1", "2|1"}, []string{"2|1", "3|1"})
		p.wantNoWrite(func() { p.wantMention(p.loadStaged().err, "staged more than once", "Split", "Sync") })
		p.with(resuming).sync("1|1", "2|1", "3|1").inserted(3)
	})
}

func TestARetryOfStageIsLoaded(t *testing.T) {
	t.Run("with more rows", func(t *testing.T) {
		p := newPipeline(t, "id:int64,v:int64", merge.Append{}, cursor("v")).as("retried")
		p.stageEach([]string{"1|1", "1|1"}, []string{"2|2", "1|1", "1|1"})
		p.loadStaged().inserted(3)
	})
	t.Run("with newer versions", func(t *testing.T) {
		p := newPipeline(t, "id:int64,v:int64", upsert()).as("retried")
		p.stageEach([]string{"1|1", "1|2"}, []string{"1|3"})
		p.loadStaged().inserted(1)
	})
	t.Run("after a sync has landed the first rows", func(t *testing.T) {
		p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v")).as("retried")
		p.stageEach([]string{"1|1"})
		p.as("").sync("1|1", "2|2").inserted(2)
		p.stageEach([]string{"3|3"})
		p.loadStaged().inserted(1)
	})
}

func TestTxsThatStageUnderOneIDAreRefused(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	a, b := appendOf(t, p.warehouse, "a", everyRows(0)), appendOf(t, p.warehouse, "b", everyRows(0))
	for _, row := range []string{"1|1", "2|1"} {
		p.warehouse.SetNow(p.warehouse.Now().Add(time.Second))
		tx := must(land.Begin(t.Context(), &land.LoadOptions{LoadID: "shared"}, a, b))
		p.must(b.In(tx).AddAll(lines(row)))
		must(tx.Stage())
	}
	_, err := land.LoadStaged(t.Context(), "shared", a, b)
	p.wantMention(err, "staged more than once")
}
