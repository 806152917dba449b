package suite

import (
	"errors"
	"strings"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func rejectTests() topic {
	return topic{
		"a bad row is kept once, with its cause":      rejectIsKeptOnce,
		"over the budget nothing commits":             overBudget,
		"rejects commit with the rows or not at all":  rejectsAreAtomic,
		"a hook redacts what is stored and reported":  rejectsAreRedacted,
		"rejects survive the loss of each reply":      withRejects().sweep(at(intercept.LoseReply(errPassing))),
		"a fatal error is not hidden by a joined row": joinedErrorIsFatal,
		"a reject is corrected once":                  rejectIsCorrectedOnce,
	}
}

func (e env) quantities(budget land.RejectBudget) target {
	return e.table("id:int64,qty:int64", merge.Append{Key: []string{"id"}}).rejecting(budget)
}

func withRejects() drill {
	return drill{
		prepare: func(e env) target { return e.plainTable().rejecting(land.RejectBudget{Rows: 1}) },
		lines:   []string{"1", "many"}, counts: counts{Inserted: 1, Rejected: 1}, after: []string{"1"}, rejects: []string{"2"},
	}
}

func rejectIsKeptOnce(e env) {
	x := e.quantities(land.RejectBudget{Rows: 2}).as("retried").with(func(o *land.Options) { o.Pipeline = "shop" })
	unreadable := &typemap.RowError{File: "a.csv", Line: 9, Code: typemap.CodeMalformed, Source: "\xff", Err: errInjected}
	rows, want := sourceEndingIn(unreadable, "1|2", "2|many", "3|6"), counts{Inserted: 2, Rejected: 2}
	expect(e, "rejects in the result", len(x.sync(rows).committed(want).Rejects), 2)
	x.sync(rows).replayed(want)
	x.expectRows("1|2", "3|6")
	x.expectRejects("pipeline|load_id|position|file|line|column_name|code|source_row|row_key",
		`shop|retried|2|NULL|NULL|qty|value|{"id":"2","qty":"many"}|"2"`, `shop|retried|4|a.csv|9|NULL|malformed|"\xff"|NULL`)
	x.expectNoFiles()
}

func overBudget(e env) {
	for _, budget := range []land.RejectBudget{{Rows: 1}, {Fraction: 0.49}, {Rows: 9, Fraction: 0.1}} {
		x := e.quantities(budget)
		result := x.load("1|x", "2|2", "3|y", "4|4").failed(land.ErrTooManyRejects)
		expect(e, "column", causeOf[*typemap.RowError](result).Column, "qty")
		x.expectNothingWritten()
	}
	e.quantities(land.RejectBudget{Fraction: 0.5}).load("1|x", "2|2", "3|y", "4|4").committed(counts{Inserted: 2, Rejected: 2})
}

func rejectsAreAtomic(e env) {
	x := e.quantities(land.RejectBudget{Rows: 1}).as("split")
	x.hooked(onStep(merge.StepEntry, func(s *merge.Statement) { s.SQL = x.failingUpdate() })).load("1|x").failed()
	x.expectRejects("position")
	x.loadStaged().committed(counts{Rejected: 1})
	x.expectRejects("position", "1")
	x.expectRows()
	x.expectNoFiles()
}

func rejectsAreRedacted(e env) {
	x := e.quantities(land.RejectBudget{Rows: 1}).with(func(o *land.Options) {
		o.Redact = func(bad *typemap.RowError) { bad.Source, bad.Values, bad.Err = "hidden", nil, errors.New("no detail") }
	})
	x.load("1|secret").committed(counts{Rejected: 1})
	x.expectRejects("source_row|message|row_key", "hidden|no detail|NULL")
	if err := x.load("1|secret", "2|secret").failed(land.ErrTooManyRejects).err; strings.Contains(err.Error(), "secret") {
		e.Errorf("the error quotes the row: %v", err)
	}
}

func joinedErrorIsFatal(e env) {
	e.quantities(land.RejectBudget{Rows: 9}).sync(sourceEndingIn(errors.Join(&typemap.RowError{}, errInjected))).failed(errInjected)
}

func rejectIsCorrectedOnce(e env) {
	x := e.plainTable().rejecting(land.RejectBudget{Rows: 2})
	x.load("1", "two", "three").committed(counts{Inserted: 1, Rejected: 2})
	stored := func() (rejects []land.Reject) {
		for reject, err := range x.admin().Rejects(e.Context(), "") {
			e.must(err)
			rejects = append(rejects, reject)
		}
		return rejects
	}
	correct := func(reject land.Reject, id int64) outcome {
		return e.outcome(x.admin().Correct(e.Context(), []land.Reject{reject}, land.Rows(typemap.Row{typemap.Int64Value(id)})))
	}
	rejects := stored()
	correct(rejects[0], 2).committed(counts{Inserted: 1})
	expect(e, "a second correction conflicts", errors.Is(correct(rejects[0], 2).err, land.ErrConflict), true)
	second := correct(rejects[1], 3).committed(counts{Inserted: 1})
	x.expectRows("1", "2", "3")
	expect(e, "corrected by", stored()[1].CorrectedBy, second.LoadID)
	x.did(x.admin().Reset(e.Context()))
	expect(e, "corrected by, after a reset", stored()[1].CorrectedBy, second.LoadID)

	x = e.table("id:int64,qty:int64", merge.Upsert{Key: []string{"id"}}).rejecting(land.RejectBudget{Rows: 2})
	x.load("1|one", "2|two").committed(counts{Rejected: 2})
	x.load("1|5").committed(counts{Inserted: 1})
	correctAll := func(lines ...string) outcome {
		return e.outcome(x.admin().Correct(e.Context(), stored(), sourceOf(lines...)(e.Context(), watermark.Mark{})))
	}
	expect(e, "a correction of a newer row conflicts", errors.Is(correctAll("1|1", "2|2").err, land.ErrConflict), true)
	correctAll("1|5", "2|2").committed(counts{Inserted: 1, Duplicate: 1})
	x.expectRows("1|5", "2|2")
}
