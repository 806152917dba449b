package land

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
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
// what it does not need, fills in its counts, and widens the partition filter if
// it finds keys elsewhere.
func (t *Table[T]) Plan(rows iter.Seq2[T, error], opts *LoadOptions) (Plan, error) {
	a := t.target.newAttempt(opts)
	a.phase, a.tag.Attempt = PhaseStage, "attempt"
	plan, err := a.plan(func(in *intake) error { return feed(in, &rowEncoder[T]{encoder: t.encoder}, rows) })
	return plan, a.wrap(err)
}

// checkingSink keeps nothing.
type checkingSink struct{ *target }

func (s checkingSink) write(row typemap.Row) error { return s.checkShaped(row) }

func (checkingSink) writeReject(*typemap.RowError, typemap.Value) error { return nil }

func (checkingSink) progress() {}

func (a *attempt) plan(feed func(*intake) error) (_ Plan, err error) {
	if a.invalid != nil {
		return Plan{}, a.invalid
	}
	in := a.newIntake(checkingSink{a.target})
	if err := feed(in); err != nil {
		return Plan{}, err
	}
	if a.notes, err = in.close(); err != nil {
		return Plan{}, err
	}
	a.notes.Kind, a.notes.Rejected, a.intake, a.pending = merge.KindLoad, in.rejected, in, a.sql.Create()
	return a.preview()
}

// preview is the plan of a batch that has not been surveyed.
func (a *attempt) preview() (Plan, error) {
	in := a.intake
	p, err := a.proposeLoad()
	if err != nil {
		return Plan{}, err
	}
	staging := a.sql.StagingName(a.tag.Attempt)
	preview, err := a.sql.Preview(a.batch(staging, p.head))
	if err != nil {
		return Plan{}, err
	}
	queries := slices.IndexFunc(preview, func(s merge.Statement) bool { return s.Step == merge.StepRemove || s.Step == merge.StepApply })
	p.changes, p.entry.Counts = preview[queries:], merge.Counts{Read: in.read, Rejected: in.rejected}
	if in.rejected > 0 {
		p.changes = append(p.changes, a.upkeep.Rejects().InsertStaged(merge.StepRejects, a.sql.StagingName(a.tag.Attempt+"_r"), in.rejected))
	}
	var checks []merge.Statement
	if query, asks := a.checks.Query(staging); asks {
		checks = append(checks, query.Statement())
	}
	ledger, ddl := a.sql.Ledger(), a.pending
	if !a.hasLedger {
		ddl = append(ddl, ledger.Create(a.started)...)
	}
	return Plan{Statements: slices.Concat(
		[]merge.Statement{ledger.Read(a.tag.LoadID).Statement()}, ddl, a.missingBookkeeping(p.head),
		preview[:queries], checks, a.statements(&p))}, nil
}
