// Package loadsql is the builder of package merge as a load uses it: with the layout of its table,
// a stager for its rows, and a survey that asks the warehouse what a batch will do.
package loadsql

import (
	"github.com/landfall/landfall/internal/data/shape"
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Builder builds the statements for one spec. It is safe for concurrent use.
type Builder struct{ *merge.Builder }

// New checks a spec, and refuses what its dialect cannot honour.
func New(spec merge.Spec) (*Builder, error) {
	b, err := merge.New(spec)
	if err != nil {
		return nil, err
	}
	return &Builder{b}, nil
}

// Given returns a builder for the same spec that knows the table's stored state.
func (b *Builder) Given(stored tabledef.Stored) (*Builder, error) {
	given, err := sealed.Open(b.Builder).Given(stored)
	switch {
	case err != nil:
		return nil, err
	case given == b.Builder:
		return b, nil
	}
	return &Builder{given}, nil
}

// LedgerName returns the name of the target's ledger.
func (b *Builder) LedgerName() merge.Name { return sealed.Open(b.Builder).LedgerName() }

// StagingName returns the name for one attempt's staging table.
func (b *Builder) StagingName(attempt string) merge.Name {
	return sealed.Open(b.Builder).StagingName(attempt)
}

// WritesTombstones reports whether a batch can write tombstones or a snapshot's marks, and so needs
// the tombstone table to exist. The summary may be nil.
func (b *Builder) WritesTombstones(s *summary.Summary) bool {
	return sealed.Open(b.Builder).WritesTombstones(s)
}

// NewStager starts a batch.
func (b *Builder) NewStager() *shape.Stager { return sealed.Open(b.Builder).RowPlan().NewStager() }

// JoinSummaries is [shape.Plan.JoinSummaries].
func (b *Builder) JoinSummaries(shares []*summary.Summary) (*summary.Summary, error) {
	return sealed.Open(b.Builder).RowPlan().JoinSummaries(shares)
}

// Checks builds the query for a list of checks, and reads its answer.
type Checks interface {
	// Query returns one query for all the checks that read the staging table, or false if there are none.
	Query(staging merge.Name) (merge.Query, bool)
	// QueryWithoutCopies is Query for a batch that holds some rows several times, under one position.
	QueryWithoutCopies(staging merge.Name) (merge.Query, bool)
	// QueryOfNoRows is Query for a batch that has no rows. It returns false if no check could fail for that.
	QueryOfNoRows() (merge.Query, bool)
	// Violations takes the row of that query, and the counts of the whole load.
	// Either may be nil, which passes over the checks that need it.
	Violations(answer typemap.Row, counts *merge.Counts) []merge.Violation
}

// Checks compares checks with the spec.
func (b *Builder) Checks(checks ...merge.Check) (Checks, error) {
	return sealed.Open(b.Builder).Checks(checks...)
}
