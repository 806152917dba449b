package land

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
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
	tx, err := BeginOffline(opts, t)
	if err != nil {
		return Plan{}, err
	}
	_ = t.In(tx).AddAll(rows) // its error comes again
	return tx.DryRun()
}

// DryRun does all of [Table.Sync] but its commit, and returns that commit with its
// counts and estimate. It stages and classifies the rows, which is billed, and changes
// no table. If a table must first be created or altered, it returns only the SQL.
func (t *Table[T]) DryRun(ctx context.Context, extract Extract[T], opts *LoadOptions) (Plan, error) {
	l := t.table.newLoader(ctx, opts)
	l.dryRun = true
	defer l.abort()
	t.stage(l, extract)
	return group{l}.dryRun()
}

// dryRun ends loaders that have staged their rows.
func (g group) dryRun() (Plan, error) {
	var run load.DryRun
	for _, l := range g {
		l.dryRun, l.conn.Budget = true, audit.Budget{}
	}
	g.step(func() (err error) {
		parts := g.newParts()
		for i, l := range g {
			parts[i].RowsRead = l.rowsRead()
		}
		run, err = load.Try(g[0].ctx, parts...)
		return err
	})
	plan := Plan{Statements: run.Statements, Counts: run.Counts}
	if run.Estimated {
		plan.Estimate = &Estimate{Bytes: run.Bytes, Unpruned: run.Unpruned}
	}
	g.end()
	err := g[0].wrap(g[0].err)
	for _, l := range g {
		if l.result.Cleanup != nil {
			err = errors.Join(err, l.result.Cleanup)
		}
	}
	return plan, err
}

// goOffline makes a loader report nothing, and give the same SQL each time.
func (l *loader) goOffline() {
	quiet := *l.table
	quiet.opts.Progress = nil
	l.table, l.dryRun = &quiet, true
	l.conn.Phase, l.conn.Tag.Attempt = call.PhaseStage, "attempt"
}

// startOffline makes an intake that keeps nothing, as for a table that does not exist yet.
func (l *loader) startOffline() error { return l.whenColumnsAreKnown(l.startOfflineIntake) }

func (l *loader) startOfflineIntake() error {
	if l.invalid != nil {
		return l.invalid
	}
	opts := l.target.Opts
	l.intake = intake.New(intake.Config{Opts: opts, Tag: l.conn.Tag, Started: l.conn.Started, Now: l.clock.Now})
	return l.intake.StartPart(intake.Discard(opts), l.target.Head().Origin())
}
