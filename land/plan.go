package land

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/merge"
)

// Plan is the SQL of a load, in order.
type Plan struct {
	Statements []merge.Statement `json:"statements"`
	// Counts and Estimate come only from [Table.DryRun], and are nil where it cannot tell.
	Counts   *merge.Counts `json:"counts"`
	Estimate *Estimate     `json:"estimate"`
}

// Estimate is the warehouse's forecast of the bytes that a commit would scan.
type Estimate struct {
	Bytes int64 `json:"bytes"`
	// Unpruned is what it would scan with no filter.
	Unpruned int64 `json:"unpruned_bytes"`
}

// String returns the statements as a script to read.
func (p Plan) String() string {
	var b strings.Builder
	if c := p.Counts; c != nil {
		fmt.Fprintf(&b, "-- Of %d rows: %d inserted, %d updated, %d deleted, %d duplicate, %d stale, %d rejected. %d stored rows removed.\n\n",
			c.Read, c.Inserted, c.Updated, c.Deleted, c.Duplicate, c.Stale, c.Rejected, c.Removed)
	}
	if e := p.Estimate; e != nil {
		fmt.Fprintf(&b, "-- Estimate: %d bytes scanned, or %d without pruning.\n\n", e.Bytes, e.Unpruned)
	}
	for _, s := range p.Statements {
		fmt.Fprintf(&b, "-- %s\n%s;\n\n", s.Step, s.SQL)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// Plan checks rows as a load would, and returns the SQL of a first load of
// them, without touching the warehouse or its store. A real load leaves out
// what it does not need, fills in its counts, records the table's definition in
// the ledger, and widens the partition filter if it finds keys elsewhere.
func (t *Table[T]) Plan(rows iter.Seq2[T, error], opts *LoadOptions) (Plan, error) {
	return planOf(t.run(context.Background(), opts.request(pipeline.WayPlan), given(rows), pipeline.Preview))
}

// DryRun does all of [Table.Sync] but its commit, and returns that commit with its
// counts and estimate. It stages and classifies the rows, which is billed, and changes
// no table. If a table must first be created or altered, it returns only the SQL.
func (t *Table[T]) DryRun(ctx context.Context, extract Extract[T], opts *LoadOptions) (Plan, error) {
	return planOf(t.run(ctx, opts.request(pipeline.WayDryRun), extract.source(), pipeline.Preview))
}

// planOf also fails if files were left, as a plan has no result to say so in.
func planOf(report pipeline.Report) (Plan, error) {
	run := report.Plan
	plan := Plan{Statements: run.Statements, Counts: run.Counts}
	if run.Estimated {
		plan.Estimate = &Estimate{Bytes: run.Bytes, Unpruned: run.Unpruned}
	}
	err := report.Err
	for _, result := range report.Results {
		if result.Cleanup != nil {
			err = errors.Join(err, result.Cleanup)
		}
	}
	return plan, err
}
