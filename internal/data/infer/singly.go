package infer

import (
	"cmp"
	"errors"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Origin is what a first pass needs of a record's origin.
type Origin interface {
	// Surveyor returns what notes the values of its records in a survey, or why they cannot go to the batch's table.
	Surveyor(*Batch, *Survey) (note func(*record.Record), err error)
}

// surveyor notes the records of one origin.
type surveyor struct {
	note func(*record.Record)
	// place is that of the origin in the journal.
	place int
}

// run is a stretch of the journal with no whole source inside it.
type run struct{ from, to, place int64 }

// AddRecord notes one record, and keeps a copy for the second pass.
func (b *Batch) AddRecord(r *record.Record) error {
	current := b.openRun()
	b.survey.Place = current.place
	s, err := b.surveyorOf(r.Origin)
	if err != nil {
		return err
	}
	s.note(r)
	b.rows++
	return b.extend(current, b.journal.writeRecord(s.place, r))
}

func (b *Batch) surveyorOf(key any) (surveyor, error) {
	if s, ok := b.surveyors[key]; ok {
		return s, nil
	}
	origin, ok := key.(Origin)
	if !ok {
		return surveyor{}, errors.New("no columns can be inferred from this record")
	}
	note, err := origin.Surveyor(b, b.survey)
	if err != nil {
		return surveyor{}, err
	}
	s := surveyor{note: note, place: len(b.journal.origins)}
	b.surveyors[key] = s
	b.journal.origins = append(b.journal.origins, key)
	return s, nil
}

// Defer keeps a copy of a bad row or a bare signal for its place in the second pass. It returns any other error as it is.
func (b *Batch) Defer(yielded error) error {
	switch signal := yielded.(type) { //nolint:errorlint // A wrapped one may be joined with a failure.
	case watermark.Reached:
		b.signalledAt = b.rows
		current := b.openRun()
		return b.extend(current, b.journal.writeJSON(tagReached, signal.Mark))
	case watermark.Moved:
		b.signalledAt = b.rows
		current := b.openRun()
		return b.extend(current, b.journal.writeJSON(tagMoved, signal))
	}
	bad := rules.BadRow(yielded)
	if bad == nil {
		return yielded
	}
	current := b.openRun()
	if trace := record.TraceOf(bad); trace != nil && trace.Record != nil && trace.Record.HeaderInDoubt() {
		b.survey.Place = current.place
		if _, err := b.surveyorOf(trace.Record.Origin); err != nil { // which judges the header
			return err
		}
	}
	b.rows++
	return b.extend(current, b.journal.writeBadRow(*bad))
}

// openRun returns the run that takes the next entry of the journal.
func (b *Batch) openRun() *run {
	if b.run != nil {
		return b.run
	}
	r := &run{from: b.journal.size, to: b.journal.size, place: b.FirstPlace()}
	b.run = r
	b.sources = append(b.sources, func(yield func(typemap.Row, error) bool) {
		if r.from == r.to {
			return
		}
		if err := b.journal.replay(r.from, r.to, yield); err != nil {
			yield(nil, err)
		}
	})
	return r
}

// extend gives a run the entry that has just been written.
func (b *Batch) extend(r *run, writeErr error) error {
	r.to = b.journal.size
	b.err = cmp.Or(b.err, writeErr, b.survey.Err())
	return b.err
}
