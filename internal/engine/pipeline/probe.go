package pipeline

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// cursorProbe reads the cursor of records whose columns have yet to be inferred, so that a part does not end amid rows that tie.
type cursorProbe struct {
	previous *record.Record
	// decoders go by what the survey had shown when they were made. They are nil until a checkpoint is due.
	decoders *handover.Decoders
	column   int
}

// beforeRecord is called before a table that infers its columns, and follows one of them, is given a record.
func (l *Load) beforeRecord(t *tableStager, next *record.Record) error {
	previous := t.probe.previous
	t.probe.previous = next
	if !t.dueAtNextCursor || previous == nil || !t.probe.differ(t.currentSurvey(), t.job.Opts.Cursor.Column, previous, next) {
		return nil
	}
	t.probe.decoders = nil
	return l.cursorGrows(t)
}

// differ is false if either record is bad by the columns so far, as one with a new field is.
func (p *cursorProbe) differ(survey *infer.Batch, cursor string, a, b *record.Record) bool {
	if p.decoders == nil {
		reading, err := survey.Resolve()
		if err != nil {
			return false
		}
		p.column = slices.IndexFunc(reading.Schema, func(c typemap.Column) bool { return strings.EqualFold(survey.Rules.Name(c.Name), cursor) })
		table := handover.Table{Dialect: survey.Dialect, Rules: survey.Rules, Schema: reading.Schema, Batch: survey, Inferred: reading}
		p.decoders = &handover.Decoders{Table: table}
	}
	first, second := p.cursorOf(a), p.cursorOf(b)
	if first == "" || second == "" {
		p.decoders = nil
		return false
	}
	return first != second
}

// cursorOf spells a record's cursor. It is empty if that cannot be read.
func (p *cursorProbe) cursorOf(r *record.Record) string {
	decoded, err := p.decoders.Decode(r)
	if err != nil || p.column < 0 {
		return ""
	}
	for row, err := range decoded.Rows() {
		if err == nil && !row[p.column].IsNull() {
			return strings.Clone(row[p.column].String())
		}
	}
	return ""
}
