package infer

import (
	"cmp"
	"errors"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/watermark"
)

// Origin is what a first pass needs of a record's origin.
type Origin interface {
	// Surveyor returns what notes the values of its records in a survey, or why they cannot go to the batch's table.
	Surveyor(*Batch, *Survey) (note func(*record.Record), err error)
	// File is comparable. It is the same for a file's records and for those to which a loop has added a field.
	File() any
	FileName() string

	// Like reports whether another origin, once its header has been confirmed, differs only in its file's name.
	Like(other Origin) bool
	// NewFile returns a File like its own under another name, and InFile an origin like itself in such a File.
	NewFile(name string) any
	InFile(file any) Origin
}

var errNoOrigin = errors.New("no columns can be inferred from this record")

// RecordSurvey is a survey that takes records of any origin.
type RecordSurvey struct {
	batch  *Batch
	survey *Survey
	notes  map[Origin]func(*record.Record)
}

// NewRecordSurvey returns an empty one.
func (b *Batch) NewRecordSurvey() *RecordSurvey {
	return &RecordSurvey{batch: b, survey: b.NewSurvey(), notes: map[Origin]func(*record.Record){}}
}

// Add notes a record's values.
func (s *RecordSurvey) Add(r *record.Record) error {
	note, err := s.surveyorOf(r)
	if err == nil {
		note(r)
	}
	return err
}

func (s *RecordSurvey) surveyorOf(r *record.Record) (func(*record.Record), error) {
	origin, ok := r.Origin.(Origin)
	if !ok {
		return nil, errNoOrigin
	}
	if note, ok := s.notes[origin]; ok {
		return note, nil
	}
	note, err := origin.Surveyor(s.batch, s.survey)
	if err != nil {
		return nil, err
	}
	if len(s.notes) == recentOrigins {
		clear(s.notes)
	}
	s.notes[origin] = note
	return note, nil
}

// AddRecord notes one record, and keeps a copy for the second pass.
func (b *Batch) AddRecord(r *record.Record) error {
	b.survey.Place = b.FirstPlace()
	if err := b.records.Add(r); err != nil {
		return err
	}
	b.rows++
	return b.written(b.journal.writeRecord(r))
}

// Blank counts the lines with no value in the files whose records came one at a time.
func (b *Batch) Blank() int64 {
	b.journal.takeBlank()
	return b.journal.blank
}

// Defer keeps a copy of a bad row or a bare signal for its place in the second pass. It returns any other error as it is.
func (b *Batch) Defer(yielded error) error {
	switch signal := yielded.(type) { //nolint:errorlint // A wrapped one may be joined with a failure.
	case watermark.Reached:
		b.signalledAt = b.rows
		b.signals++
		return b.written(b.journal.writeJSON(tagReached, signal.Mark))
	case watermark.Moved:
		b.signalledAt = b.rows
		b.signals++
		return b.written(b.journal.writeJSON(tagMoved, signal))
	}
	bad := rules.BadRow(yielded)
	if bad == nil {
		return yielded
	}
	if trace := record.TraceOf(bad); trace != nil && trace.Record != nil && trace.Record.HeaderInDoubt() {
		b.survey.Place = b.FirstPlace()
		if _, err := b.records.surveyorOf(trace.Record); err != nil { // which judges the header
			return err
		}
	}
	b.rows++
	return b.written(b.journal.writeBadRow(*bad))
}

// written takes the outcome of a write to the journal, and returns why the batch cannot be resolved.
func (b *Batch) written(err error) error {
	b.err = cmp.Or(b.err, err, b.survey.Err())
	return b.err
}
