package land_test

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// add pushes lines into a batch, whose Commit reports any error.
func (p pipeline) add(batch *land.Batch[typemap.Row], texts ...string) {
	for row, err := range lines(texts...) {
		p.must(err)
		_ = batch.Add(row)
	}
}

func numbers(from, to int) (texts []string) {
	for n := from; n <= to; n++ {
		texts = append(texts, strconv.Itoa(n))
	}
	return texts
}

// halfLoaded has committed the rows 1 and 2 of a load, whose source then failed.
func halfLoaded(t *testing.T, mode merge.Mode) pipeline {
	p := newPipeline(t, "id:int64", mode, checkpoint(2)).as("long")
	p.load("1", "2", "@int:2", "down").failed(errSourceDown)
	p.wantRows("id", "1", "2")
	return p
}

func TestRowsWithNoIdentityAreContinuedOnlyFromTheCheckpoint(t *testing.T) {
	each(t, map[string]merge.Mode{"append": merge.Append{}, "raw": merge.Raw{}}, func(t *testing.T, mode merge.Mode) {
		p := halfLoaded(t, mode)
		p.wantNoWrite(func() {
			p.wantMention(p.load("1", "2", "@int:2", "3", "4", "@int:4").failed(land.ErrConflict).err, "Sync")
			p.with(checkpoint(0)).load("1", "2", "3", "4").failed(land.ErrConflict)
		})
		p.sync("3", "4", "@int:4").inserted(4).read("int:2")
		p.wantRows("id", "1", "2", "3", "4")
	})
}

func TestABatchContinuesALoadOnlyIfItAskedWhereToStart(t *testing.T) {
	p := halfLoaded(t, merge.Append{})
	p.wantNoWrite(func() {
		batch, err := p.table().Begin(t.Context(), &p.call)
		p.must(err)
		p.add(batch, "1", "2", "3")
		p.ended(batch.Commit()).failed(land.ErrConflict)
	})
	batch, err := p.table().Begin(t.Context(), &p.call)
	p.must(err)
	equal(p, "start", batch.Since().String(), "int:2")
	p.add(batch, "3")
	batch.Reached(watermark.Int(3))
	p.ended(batch.Commit()).inserted(3)
	p.wantRows("id", "1", "2", "3")
}

func TestRowsWithAnIdentityCanBeLoadedFromTheStartAgain(t *testing.T) {
	p := halfLoaded(t, keyedAppend("id"))
	p.load("1", "2", "@int:2", "3").committed(merge.Counts{Inserted: 3, Duplicate: 2})
	p.wantRows("id", "1", "2", "3")
}

func TestAnUnorderedSourceTakesBackTheCheckpointsOfEarlierTries(t *testing.T) {
	type retry struct {
		loadID string
		rows   []string
	}
	each(t, map[string]retry{
		"same ID":                {"long", []string{"7", "6"}},
		"another ID":             {"other", []string{"7", "6"}},
		"after more checkpoints": {"long", []string{"6", "7", "8", "9", "6"}},
	}, func(t *testing.T, r retry) {
		p := newPipeline(t, "id:int64", keyedAppend("id"), cursor("id"), checkpoint(2))
		p.sync("1").inserted(1)
		p.as("long").sync("5", "6", "7", "down").failed(errSourceDown)
		p.wantWatermark("int:6")
		p.as(r.loadID).sync(r.rows...).failed(land.ErrUnordered).read("int:6")
		p.must(p.as(r.loadID).sync(numbers(1, 9)...).read("int:1").err)
		p.wantRows("id", numbers(1, 9)...)
	})
}

func TestAnUnorderedSourceLeavesTheCheckpointsOfAFinishedLoad(t *testing.T) {
	p := newPipeline(t, "id:int64", keyedAppend("id"), cursor("id"), checkpoint(2))
	p.sync("1", "2", "3", "down").failed(errSourceDown)
	p.sync("3", "4").inserted(2)
	p.sync("6", "7", "8", "5").failed(land.ErrUnordered)
	p.wantWatermark("int:4")
}

func inParts(t *testing.T, b land.RejectBudget) pipeline {
	return newPipeline(t, "id:int64", keyedAppend("id"), cursor("id"), checkpoint(100), budget(b)).as("long")
}

func TestEarlyBadRowsAreJudgedAgainstTheWholeLoad(t *testing.T) {
	p := inParts(t, land.RejectBudget{Fraction: 0.01})
	p.sync(slices.Concat([]string{"bad", "worse"}, numbers(1, 998))...).committed(merge.Counts{Inserted: 998, Rejected: 2})
	p.wantRows("id", numbers(1, 998)...)
}

func TestACheckpointWaitsWhileTooManyRowsAreBad(t *testing.T) {
	p := inParts(t, land.RejectBudget{Fraction: 0.01})
	rows := slices.Concat([]string{"bad", "worse"}, numbers(1, 150))
	p.wantNoWrite(func() { p.sync(append(rows, "down")...).failed(errSourceDown) })
	p.wantNoWrite(func() { p.sync(rows...).failed(land.ErrTooManyRejects) })
}

func TestTheRowsOfEarlierTriesCountTowardsTheFraction(t *testing.T) {
	p := inParts(t, land.RejectBudget{Fraction: 0.01})
	p.sync(append(numbers(1, 301), "down")...).failed(errSourceDown)
	p.sync("301", "bad", "worse").committed(merge.Counts{Inserted: 301, Rejected: 2}).read("int:300")
}

func TestTheBadRowsOfEarlierTriesCountTowardsTheBudget(t *testing.T) {
	p := inParts(t, land.RejectBudget{Rows: 1})
	p.sync(slices.Concat([]string{"bad"}, numbers(1, 100), []string{"down"})...).failed(errSourceDown)
	p.sync("100", "worse").failed(land.ErrTooManyRejects)
	p.sync("100").committed(merge.Counts{Inserted: 100, Rejected: 1})
}

func TestABadRowThatARetryReadsAgainIsChargedOnce(t *testing.T) {
	p := newPipeline(t, "id:int64", keyedAppend("id"), checkpoint(2), budget(land.RejectBudget{Rows: 1})).as("long")
	p.sync("1", "bad", "@int:1", "down").failed(errSourceDown)
	p.sync("bad", "2").committed(merge.Counts{Inserted: 2, Duplicate: 1, Rejected: 1})
	equal(p, "rejects", p.query("SELECT count(*) FROM t__rejects"), []string{"1"})
}

func TestRedactionDoesNotMakeANewBadRowPassForAStoredOne(t *testing.T) {
	p := newPipeline(t, "id:int64", keyedAppend("id"), cursor("id"), budget(land.RejectBudget{Rows: 1}), redacting)
	p.sync("1", "secret").committed(merge.Counts{Inserted: 1, Rejected: 1})
	p.sync("2", "private").committed(merge.Counts{Inserted: 1, Rejected: 1})
}

func TestADryRunOfASourceOutOfOrderSetsNoWatermarkBack(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), checkpoint(1)).as("parts")
	p.sync("1|1", "@int:1", "down").failed(errSourceDown)
	p.wantNoWrite(func() {
		_, err := p.table().DryRun(t.Context(), func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
			return func(yield func(typemap.Row, error) bool) { yield(nil, land.ErrUnordered) }
		}, &p.call)
		p.ended(land.Result{}, err).failed(land.ErrUnordered)
	})
}
