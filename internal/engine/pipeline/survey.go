package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// A table that infers its columns reads its rows twice. A survey notes what they are like, and keeps them. At a cut the
// survey gives columns, the columns give a new job, and the rows go to its intake as any others would.

// currentSurvey returns the survey that takes the table's next rows.
func (t *tableStager) currentSurvey() *infer.Batch {
	if t.survey == nil {
		t.survey = infer.NewBatch(*t.columns)
	}
	return t.survey
}

// resolveSurveys takes the rows of all surveys to their intakes, for a cut of some kind.
func (l *Load) resolveSurveys(kind merge.EntryKind) error {
	if kind == merge.KindCheckpoint && l.waitsForColumns() {
		return nil
	}
	for _, t := range l.stager.tables { // no part may end amid a second pass
		t.endWhereCursorGrows(false)
	}
	return l.all.each(func(i int, _ *Destination) error {
		if t := l.stager.tables[i]; t.columns == nil || kind == merge.KindCheckpoint && t.intake != nil && t.survey == nil {
			return nil
		}
		l.stager.partStarted = time.Now()
		l.stager.turn.restartRun()
		return l.resolveSurvey(i, kind)
	})
}

// waitsForColumns reports whether some table has had only rows that are bad or empty. No part can end until one shows a column.
func (l *Load) waitsForColumns() bool {
	for i, t := range l.stager.tables {
		if t.surveyed() == 0 {
			continue
		}
		if l.showsNoColumn(i, t.survey) {
			if !t.warnedOfNoColumns {
				t.warnedOfNoColumns = true
				l.all[i].Conn.Logger.WarnContext(l.ctx, "nothing commits until a row shows a column to infer")
			}
			return true
		}
	}
	return false
}

func (l *Load) showsNoColumn(table int, survey *infer.Batch) bool {
	const mostBadRows = 1000 // each look tries them all again, so past this the load fails
	_, err := survey.Resolve()
	if err == nil && survey.Stored == nil && survey.Len() <= mostBadRows {
		_, _, err = l.resolve(table, survey)
	}
	return errors.Is(err, infer.ErrNoColumns) || errors.Is(err, errOnlyBadRows)
}

// findUnordered is for a load that has failed with rows in its surveys. It returns an error if those
// are out of order, and so show its checkpoints to be false.
func (l *Load) findUnordered() error {
	isUnchecked := func(t *tableStager) bool { return t.followsColumn() && t.surveyed() > 0 }
	if l.stager == nil || l.stager.part == 0 || !slices.ContainsFunc(l.stager.tables, isUnchecked) {
		return nil
	}
	for _, t := range l.stager.tables {
		t.job.Checkpoint = call.Checkpoint{Rows: math.MaxInt64} // the order is checked, and no part ends
	}
	if err := l.resolveSurveys(merge.KindCheckpoint); errors.Is(err, intake.ErrUnordered) {
		return err
	}
	return nil
}

func (l *Load) resolveSurvey(table int, kind merge.EntryKind) (err error) {
	t := l.stager.tables[table]
	survey := t.currentSurvey()
	reading, trial, err := l.resolve(table, survey)
	t.survey = nil
	t.probe.decoders = nil
	defer survey.Close()
	given := t.staged() + survey.Len()
	defer func() {
		if err != nil {
			t.lostRows = max(given-t.staged(), 0)
		}
	}()

	t.countBlank(survey.Blank())
	if errors.Is(err, infer.ErrNoColumns) || err == nil && l.checksAwaitRows(table, survey, reading) {
		return l.passSignalsAlone(table, survey, reading)
	}
	if err != nil {
		return err
	}
	switch {
	case survey.Len() > 0 || kind == merge.KindLoad:
		err = l.startInferred(table, reading, l.all[table].Table.Checks)
	case t.intake == nil: // the checks may name columns that the first rows will bring
		err = l.startInferred(table, reading, nil)
	}
	if err != nil {
		return err
	}
	t.warn(reading.Warnings...)
	if survey.Len() > 0 {
		t.keepColumns()
	}
	return rowfeed.SecondPass(trial.KeepingFaults(l.feedConfig(table)), survey, reading)
}

// checksAwaitRows reports whether a new table has had no row, and its declared columns lack one that a check names.
func (l *Load) checksAwaitRows(table int, survey *infer.Batch, reading *infer.Reading) bool {
	d, t := l.all[table], l.stager.tables[table]
	if survey.Len() > 0 || t.described != nil || t.intake != nil && !t.job.Opts.Columnless {
		return false
	}
	_, withChecks := d.Table.optionsFor(reading.Schema, d.Table.Checks)
	_, without := d.Table.optionsFor(reading.Schema, nil)
	return withChecks != nil && without == nil
}

// startInferred gives a table the job for some inferred columns. For a nil reading it has no columns.
func (l *Load) startInferred(table int, reading *infer.Reading, checks []merge.Check) error {
	if err := l.awaitCommit(); err != nil {
		return err
	}
	d, t := l.all[table], l.stager.tables[table]
	job := t.job
	if reading == nil {
		if err := d.useNoColumns(); err != nil {
			return err
		}
	} else {
		if err := d.useColumns(l.ctx, reading.Schema, checks); err != nil {
			return fmt.Errorf("with the inferred columns: %w; to change one, declare it or give it a rule, such as Rename or SnakeCase", err)
		}
		job.Waiting = reading.WaitingPaths()
		job.Masked = reading.Masked
		job.Missing = reading.Missing
		job.Unfilled = reading.StillUnfilled
	}
	job, err := d.admit(l.ctx, job)
	if err != nil {
		return err
	}
	t.described = d.Target.Info
	return l.stager.start(table, job)
}

// passSignalsAlone is for a survey that shows no column. It fails if the survey has rows, which must not pass for landed.
func (l *Load) passSignalsAlone(table int, survey *infer.Batch, reading *infer.Reading) error {
	t := l.stager.tables[table]
	if t.intake == nil {
		if err := l.startInferred(table, nil, nil); err != nil {
			return err
		}
	}
	var signalErr error
	err := rowfeed.CheckEmpty(l.ctx, survey, reading, t.countBlank, func(signal error) {
		switch signal := signal.(type) { //nolint:errorlint // It is a bare one.
		case watermark.Reached:
			signalErr = cmp.Or(signalErr, t.reach(signal.Mark))
		case watermark.Moved:
			signalErr = cmp.Or(signalErr, t.move(signal))
		}
	})
	if bad, ok := errors.AsType[*typemap.RowError](err); ok && l.all[table].Table.Settings.Redact != nil {
		bad.Values = nil // they are of no column
		l.all[table].Table.Settings.Redact(bad)
	}
	return cmp.Or(err, signalErr)
}

// keepColumns makes later surveys start from the job's columns, as the table will have them once its rows have committed.
func (t *tableStager) keepColumns() {
	if t.columns != nil && !t.job.Opts.Columnless {
		t.columns = new(withStored(*t.columns, t.job.Opts.Spec.Schema))
		t.columns.Unfilled = t.intake.Unfilled
		t.columns.MissingBefore = t.intake.Missing
		t.columns.MaskedBefore = t.columns.MaskedBefore.With(t.intake.Masked)
	}
}

func withStored(base infer.Table, landed typemap.Schema) infer.Table {
	stored := slices.Clone(base.Stored)
	for _, c := range landed {
		if i := stored.Index(c.Name); i >= 0 {
			stored[i].Name = c.Name
			stored[i].Type = c.Type
		} else {
			stored = append(stored, c)
		}
	}
	base.Stored = stored
	base.Unrecorded = slices.DeleteFunc(slices.Clone(base.Unrecorded), func(name string) bool {
		return slices.ContainsFunc(landed, func(c typemap.Column) bool { return strings.EqualFold(c.Name, name) })
	})
	return base
}
