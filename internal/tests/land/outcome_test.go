package land_test

import (
	"context"
	"testing"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func TestAnAuditedBatchIsReplayedOnlyTheSecondTime(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}).as("once")
	p.opts.Audit = true
	for _, want := range []bool{false, true} {
		batch, err := p.table().Begin(t.Context(), &p.call)
		p.must(err)
		before := batch.Replayed()
		p.add(batch, "1")
		result, err := batch.Commit()
		p.must(err)
		equal(p, "replayed before the commit, after it, and in the result", []bool{before, batch.Replayed(), result.Replayed()}, []bool{want, want, want})
	}
	p.wantRows("id", "1")
}

func TestLosingEveryRaceIsTransient(t *testing.T) {
	other := newPipeline(t, "id:int64", merge.Append{})
	p := other.as("unlucky")
	p.opts.Retry.Tries = 2
	p.opts.Progress = func(progress land.Progress) {
		if progress.Phase == land.PhaseCommit {
			other.sync("0").inserted(1)
		}
	}
	p.sync("1").failed(land.ErrTransient)
	p.wantRows("id", "0", "0")
	other.as("unlucky").loadStaged().inserted(1)
}

func TestAbortingABatchThatResumedIsNoFailure(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}).as("staged")
	p.stage("1")
	var records []audit.Load
	p.opts.Observe = func(_ context.Context, load audit.Load) { records = append(records, load) }
	must(p.table().Begin(t.Context(), &land.LoadOptions{LoadID: "staged", Resume: true, Note: "resumed"})).Abort()
	if len(records) != 1 || records[0].Outcome != audit.Committed {
		t.Errorf("the records are %+v", records)
	}
	equal(p, "notes", p.query("SELECT state ->> 'note' FROM t__ledger WHERE slot = 1"), []string{"resumed"})
}
