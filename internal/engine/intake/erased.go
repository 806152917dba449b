package intake

import (
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/data/nested"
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

// span is some columns in a row.
type span struct{ from, to int }

// newSieve makes what recognises erased rows. Its columns are the staged ones, and then the fields of each child table.
func (in *Intake) newSieve() {
	schema := slices.Clone(in.Opts.StagingSchema)
	in.childFields = nil
	for _, child := range nested.ChildrenOf(in.Opts.Spec.Schema) {
		in.childFields = append(in.childFields, span{len(schema), len(schema) + len(child.Fields)})
		for _, field := range child.Fields {
			schema = append(schema, typemap.Column{Name: nested.FieldPath(child.Suffix, field.Name), Type: field.Type})
		}
	}
	in.sieve = erased.NewSieve(in.Traces, schema, in.Head.PresentName)
	if !in.sieve.Reads(len(in.Opts.StagingSchema)) {
		in.childFields = nil
	}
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
	verdict := max(in.sieve.Judge(erased.CellsOf(in.shaped)), in.judgeChildRows())
	flag := in.Opts.Spec.Schema.Index(in.Opts.Shape.HardDelete)
	if verdict == erased.Undated && flag >= 0 && in.shaped[flag].Bool() {
		return erased.Unrelated
	}
	return verdict
}

// judgeChildRows puts each row that the shaped one gives to a child table beside its parent, which has the version.
func (in *Intake) judgeChildRows() (verdict erased.Verdict) {
	if in.childFields == nil {
		return erased.Unrelated
	}
	parent := erased.CellsOf(in.shaped)
	for child, row := range in.part.stager.ChildRows() {
		fields := in.childFields[child]
		verdict = max(verdict, in.sieve.Judge(func(column int) typemap.Value {
			if fields.from <= column && column < fields.to {
				return row[len(row)-fields.to+column] // the fields end the row
			}
			return parent(column)
		}))
	}
	return verdict
}

// judgeBad must come before a redaction.
func (in *Intake) judgeBad(bad *typemap.RowError) erased.Verdict {
	if in.sieve == nil {
		return erased.Unrelated
	}
	return in.sieve.JudgeBad(erased.CellsOf(bad.Values), bad.Source, spell(in.allValuesOf(bad)))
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
