package land

import (
	"context"
	"fmt"
	"iter"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Correct lands a corrected row for each of some rejects, which come from [Admin.Rejects]. The rows have the columns of
// [Table.Schema], and the table's rules apply to them, so give the source's own values: a row that still has a reject's
// hash is refused. It is a backfill that allows no bad row, and in a table that knows its rows by their hash no duplicate.
//
// A reject is corrected once. If one has been, the error matches [ErrConflict] and nothing changes.
// An undo of the correcting load opens its rejects again. One call takes 10,000 rejects, of 1,000 loads.
func (m Admin) Correct(ctx context.Context, rejects []Reject, rows iter.Seq2[typemap.Row, error]) (Result, error) {
	var c *correction
	t := &Table[typemap.Row]{table: m.table}
	err := m.table.inspect(ctx, func(r *run) (err error) {
		if m.table.opts.Schema != nil {
			t.encoder, _ = typemap.NewEncoder[typemap.Row](m.table.opts.Schema) // the table was made with it
		}
		c, err = r.planCorrection(ctx, rejects)
		return err
	})
	if err != nil {
		return Result{}, err
	}

	l := m.table.newLoader(ctx, &LoadOptions{LoadID: c.loadID, Rejects: new(RejectBudget), PerLoad: merge.PerLoad{Backfill: true}})
	defer l.abort()
	l.correction, l.dryRun = c, m.dryRun
	l.step(l.begin)
	l.step(func() error { return l.startReading(fromTheStart, call.Checkpoint{}) })
	l.step(func() error {
		return readAll(l, t.encoder, func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] { return rows })
	})
	l.step(l.inferColumns)
	if l.err == nil && !l.replayed() && l.rowsRead() != int64(len(rejects)) {
		l.err = fmt.Errorf("there are %d rows for %d rejects: give one for each", l.rowsRead(), len(rejects))
	}
	l.step(l.finishStaging)
	if m.dryRun {
		return l.tryCorrection()
	}
	if l.step(l.commit); l.err == nil && l.replayed() {
		l.err = ledger.Conflict("another correction has committed meanwhile: read the rejects again")
	}
	return l.end()
}

func (l *loader) tryCorrection() (Result, error) {
	plan, err := group{l}.dryRun()
	result := *l.result
	if plan.Counts != nil {
		result.Counts = *plan.Counts
	}
	return result, err
}
