package intake

import (
	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/typemap"
)

// Erased counts the rows of a part that have an erased key or value. Manifests store it.
type Erased struct {
	// LeftOut are in no file. They count as stale.
	LeftOut int64 `json:"left_out,omitzero"`
	// Undated are staged, as no version tells whether they are older than the erasure.
	Undated int64 `json:"undated,omitzero"`
}

// Plus adds the rows of another part.
func (e Erased) Plus(other Erased) Erased {
	return Erased{LeftOut: e.LeftOut + other.LeftOut, Undated: e.Undated + other.Undated}
}

// newSieve returns what recognises erased rows among those that are staged. It is nil if the table has had no erasure.
func (c Config) newSieve() *erased.Sieve {
	return erased.NewSieve(c.Traces, c.Opts.StagingSchema, c.Head.PresentName)
}

// LacksErasedColumns is [erased.Sieve.Lacking] for the load's columns.
func (in *Intake) LacksErasedColumns() []string { return in.sieve.Lacking() }

// unerasedUntil returns where a run of a block's rows ends that have nothing to do with an erasure.
func (in *Intake) unerasedUntil(b *block.Block, from, to int) int {
	if in.sieve == nil {
		return to
	}
	if in.sieve.NeedsHashes() {
		return from
	}
	for row := from; row < to; row++ {
		verdict := in.sieve.Judge(func(column int) typemap.Value { return b.Vectors[column].Peek(row) })
		if verdict == erased.Old || verdict == erased.Undated {
			return row
		}
	}
	return to
}

// judgeShaped does not hold a hard delete against an erasure that it cannot date, as it brings nothing back.
func (in *Intake) judgeShaped() erased.Verdict {
	if in.sieve == nil {
		return erased.Unrelated
	}
	verdict := in.sieve.Judge(erased.CellsOf(in.shaped))
	flag := in.Opts.Spec.Schema.Index(in.Opts.Shape.HardDelete)
	if verdict == erased.Undated && flag >= 0 && in.shaped[flag].Bool() {
		return erased.Unrelated
	}
	return verdict
}

// isErasedReject takes the verdict on a bad row's values, and its record. Only one that is known to be
// newer than the erasure is stored. A snapshot fails instead, as it would delete a key that has returned.
func (in *Intake) isErasedReject(verdict erased.Verdict, record typemap.Row) bool {
	if in.sieve == nil {
		return false
	}
	if verdict == erased.Old || verdict == erased.Undated && in.Opts.Spec.PerLoad.Snapshot == nil {
		return true
	}
	var stored typemap.Row
	schema := in.Opts.Upkeep.Rejects().Schema
	for _, column := range erased.RejectColumns() {
		stored = append(stored, record[schema.Index(column)])
	}
	return in.sieve.HasReject(stored)
}
