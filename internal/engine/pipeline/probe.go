package pipeline

import (
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/watermark"
)

// cursorProbe reads the cursor of records whose columns have yet to be inferred, so that a part does not end amid rows that tie.
type cursorProbe struct {
	previous *record.Record
	// decoders go by what the survey had shown when they were made. They are nil until a checkpoint is due.
	decoders *handover.Decoders
	plan     *rules.Plan
}

// beforeRecord is called before a table that infers its columns, and follows one of them, is given a record.
func (l *Load) beforeRecord(t *tableStager, next *record.Record) error {
	previous := t.probe.previous
	t.probe.previous = next
	if !t.dueAtNextCursor || previous == nil || !t.probe.grows(t.currentSurvey(), t.job.Opts.Cursor.Column, previous, next) {
		return nil
	}
	t.probe.decoders = nil
	return l.cursorGrows(t)
}

// grows is false if either record is bad by the columns so far, as one with a new field is.
func (p *cursorProbe) grows(survey *infer.Batch, cursor string, from, to *record.Record) bool {
	if p.decoders == nil {
		reading, err := survey.Resolve()
		if err == nil {
			p.plan, err = survey.Rules.Plan(reading.Schema)
		}
		if err != nil {
			return false
		}
		table := handover.Table{Dialect: survey.Dialect, Rules: survey.Rules, Schema: reading.Schema, Batch: survey, Inferred: reading}
		p.decoders = &handover.Decoders{Table: table}
	}
	first, second := p.cursorOf(from, cursor), p.cursorOf(to, cursor)
	if first.IsZero() || second.IsZero() {
		p.decoders = nil
		return false
	}
	return first.Before(second)
}

// cursorOf returns zero for a cursor that cannot be read.
func (p *cursorProbe) cursorOf(r *record.Record, cursor string) watermark.Mark {
	column := p.plan.Out.Index(cursor)
	decoded, err := p.decoders.Decode(r)
	if err != nil || column < 0 {
		return watermark.Mark{}
	}
	for row, err := range decoded.Rows() {
		if err == nil {
			row, err = p.plan.Apply(nil, row)
		}
		if err == nil {
			value, _ := p.plan.Out[column].Type.Fit(row[column]) // it is NULL if it does not fit
			return watermark.Of(value)
		}
	}
	return watermark.Mark{}
}
