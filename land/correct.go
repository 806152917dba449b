package land

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Correct lands a corrected row for each of some rejects, which come from [Admin.Rejects]. The rows have the columns of
// [Table.Schema], and the table's rules apply to them, so give the source's own values. It is a backfill that allows no bad
// row, and in a table that knows its rows by their hash no duplicate. Checks of counts do not apply.
//
// A row goes with a reject of its key, or else with the next that has none. It is refused if it still has what only the reject
// had: a hash, a rule's result, an escaped byte, or NULL for a value that could not be read. If that value is NULL, take
// its member out of the reject's Source. What a Redact has written cannot be told from a value, so in a table that has one, set each
// reject's Transformed to false once its row has the source's own values.
//
// A reject is corrected once. If one has been, or its row could overwrite a newer one or bring back a removed key, the error matches
// [ErrConflict] and nothing changes. An undo of the correcting load opens its rejects again. One call takes 10,000 rejects, of 1,000 loads.
func (m Admin) Correct(ctx context.Context, rejects []Reject, rows iter.Seq2[typemap.Row, error]) (Result, error) {
	request := pipeline.Request{Way: pipeline.WayCorrect, Rejects: new(call.RejectBudget), PerLoad: merge.PerLoad{Backfill: true}}
	err := inspect(ctx, m.table, func(r inspection) (err error) {
		if err := pipeline.Refuse(request, m.table); err != nil {
			return err
		}
		if m.table.Settings.Redact != nil && slices.ContainsFunc(rejects, func(reject Reject) bool { return reject.Transformed }) {
			return errors.New("the table has a Redact, whose placeholders would land as values: " +
				"put the source's own in each row, and set its Reject.Transformed to false")
		}
		request.LoadID, request.Correction, err = r.planCorrection(ctx, rejects)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	var encoder *typemap.Encoder[typemap.Row]
	if declared := m.table.Columns.Declared; declared != nil {
		encoder, _ = typemap.NewEncoder[typemap.Row](declared) // the table was made with it
	}
	t := newTable(m.table, encoder)
	if !m.dryRun {
		return resultOf(t.run(ctx, request, given(rows), pipeline.Commit))
	}
	report := t.run(ctx, request, given(rows), pipeline.Preview)
	result := Result(report.Results[0])
	plan, err := planOf(report)
	if plan.Counts != nil {
		result.Counts = *plan.Counts
	}
	return result, err
}
