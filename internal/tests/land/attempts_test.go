package land_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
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

func TestAnAttemptWithAnOlderVersionIsRefused(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert()).as("shared")
	p.stageEach([]string{"1|3", "1|5", "1|4"}, []string{"1|4"})
	p.wantMention(p.loadStaged().err, "staged more than once")
}

func TestASyncBetweenTwoWorkersHidesNeither(t *testing.T) {
	each(t, map[string]merge.Mode{"versioned": upsert(), "unversioned": upsertByID()}, func(t *testing.T, mode merge.Mode) {
		p := newPipeline(t, "id:int64,v:int64", mode)
		backfill := p.with(perLoad(merge.PerLoad{Backfill: true})).as("february")
		p.sync("100|100", "@int:100").inserted(1)
		backfill.stageEach([]string{"1|1", "2|2"})
		p.sync("101|101", "@int:101").inserted(1)
		backfill.stageEach([]string{"3|3"})
		p.wantMention(backfill.loadStaged().err, "staged more than once")
	})
}

func TestWorkersThatInferOtherColumnsAreRefused(t *testing.T) {
	each(t, map[string][2]string{
		"a list's type": {`{"id":1,"tags":["a"]}`, `{"id":2,"tags":[]}`},
		"a member":      {`{"id":1,"items":[{"a":1,"b":2}]}`, `{"id":2,"items":[{"a":1}]}`},
		"the key":       {`{"id":1}`, `{"id":"a2"}`},
		"no row":        {`{"id":1}`, ``},
	}, func(t *testing.T, batches [2]string) {
		wh := landtest.New(t, duckdb.InMemory)
		table := must(land.NewTable[typemap.Row](wh, "t", land.Options{Mode: upsertByID(), Infer: &land.Inference{Lists: typemap.Table}}))
		for _, batch := range batches {
			wh.SetNow(wh.Now().Add(time.Second))
			must(table.Stage(t.Context(), func(context.Context, watermark.Mark) rowSource {
				return source.Read(strings.NewReader(batch), nil, &source.Options{Format: source.JSON})
			}, &land.LoadOptions{LoadID: "shared"}))
		}
		_, err := table.LoadStaged(t.Context(), "shared")
		wantErrorText(t, err, "staged more than once")
	})
}
