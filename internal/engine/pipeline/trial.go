package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/internal/ledger"
)

// A row that is rejected must not decide a type, but only columns can show that it is bad. So a batch that would add or
// widen a column is first tried under the columns of all its rows. If some are bad, the others alone then decide.

// errOnlyBadRows matches [intake.ErrTooManyRejects], whatever the budget.
var errOnlyBadRows = fmt.Errorf("%w: every row is bad, and bad rows give a new table no columns: "+
	"mend one, or declare the columns that the options name", intake.ErrTooManyRejects)

// resolve returns the columns for the rows of a survey that will land. The trial is nil unless it has found bad rows.
func (t *Table) resolve(ctx context.Context, survey *infer.Batch, mayReject bool) (*infer.Reading, *rowfeed.Trial, error) {
	reading, err := survey.Resolve()
	if err != nil || !reading.Guesses || !mayReject {
		return reading, nil, err
	}
	trial, good, err := t.try(ctx, survey, reading)
	if err != nil || trial.BadRows == 0 { // the second pass meets the same error, and says more of it
		return reading, nil, context.Cause(ctx)
	}
	reading, err = survey.ResolveFrom(good)
	if errors.Is(err, infer.ErrNoColumns) {
		err = fmt.Errorf("%w; the first is %w", errOnlyBadRows, trial.First)
	}
	return reading, trial, err
}

// try returns a survey of the good rows, if some are bad.
func (t *Table) try(ctx context.Context, survey *infer.Batch, reading *infer.Reading) (*rowfeed.Trial, *infer.RecordSurvey, error) {
	opts, err := t.optionsFor(reading.Schema, nil)
	if err != nil {
		return nil, nil, err
	}
	in, err := discardingIntake(opts)
	if err != nil {
		return nil, nil, err
	}
	trial, err := rowfeed.Try(ctx, in, survey, reading)
	if err != nil || trial.BadRows == 0 {
		return trial, nil, err
	}
	if in, err = discardingIntake(opts); err != nil {
		return nil, nil, err
	}
	good, err := rowfeed.SurveyGoodRows(ctx, in, survey, reading)
	return trial, good, err
}

// discardingIntake returns each bad row as its error.
func discardingIntake(opts *call.Options) (*intake.Intake, error) {
	strict := *opts
	strict.Rejects = call.RejectBudget{}
	in := intake.New(intake.Config{Opts: &strict, Now: time.Now}, nil)
	return in, in.StartPart(intake.Discard(&strict), ledger.Origin{})
}

// FirstColumns returns those that a first load of a survey's rows would infer.
func (t *Table) FirstColumns(ctx context.Context, survey *infer.Batch) (*infer.Reading, error) {
	reading, _, err := t.resolve(ctx, survey, t.Settings.Rejects != call.RejectBudget{})
	return reading, err
}

// resolve is [Table.resolve] for one of the load's tables. A bad row that is stored already passes even with no budget.
func (l *Load) resolve(table int, survey *infer.Batch) (*infer.Reading, *rowfeed.Trial, error) {
	job := l.stager.tables[table].job
	return l.all[table].Table.resolve(l.ctx, survey, job.Opts.Rejects != call.RejectBudget{} || job.Head.Rejects)
}
