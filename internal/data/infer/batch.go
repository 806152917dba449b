// Package infer finds the columns for rows that come with no schema. A first pass notes, for each
// value, the types that keep it as it is. The narrowest that keeps them all is the column's.
package infer

import (
	"cmp"
	"io"
	"iter"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// Options are those of land.Inference.
type Options struct {
	Flatten bool
	// Lists is typemap.Array, typemap.Table, or 0 for JSON.
	Lists      typemap.Kind
	Children   []string
	MaxColumns int
}

// Batch is the first pass over a load's sources. Each surveys its rows, and leaves a way to read them again.
type Batch struct {
	Table

	survey *Survey
	// masks is nil if no rule masks a field.
	masks *maskWatch
	// known has the type of each column that is declared or stored, by its folded name.
	known   map[string]typemap.Type
	sources []iter.Seq2[typemap.Row, error]
	spool   *TempFile

	// These are for what comes one at a time. Run is nil unless that came last.
	journal   journal
	run       *run
	surveyors map[any]surveyor
	// signalledAt is rows at the last signal, or -1.
	rows, signalledAt int64
	// err is why the batch cannot be resolved.
	err error
}

// NewBatch must be followed by [Batch.Close].
func NewBatch(t Table) *Batch {
	const defaultMaxColumns = 1000
	t.MaxColumns = cmp.Or(t.MaxColumns, defaultMaxColumns)
	b := &Batch{Table: t, known: map[string]typemap.Type{}, surveyors: map[any]surveyor{}, signalledAt: -1}
	for _, name := range t.Roles.all() {
		b.known[rules.Fold(name)] = typemap.Type{}
	}
	for _, columns := range []typemap.Schema{t.Stored, t.Declared} {
		for _, c := range columns {
			b.known[rules.Fold(t.Rules.Name(c.Name))] = c.Type
		}
	}
	b.survey = b.NewSurvey()
	b.masks = newMaskWatch(b)
	return b
}

// NewSurvey returns one for a part of the next source. It is safe for concurrent use.
func (b *Batch) NewSurvey() *Survey { return &Survey{options: b.Options, Place: b.FirstPlace()} }

// FirstPlace is [Survey.Place] at the start of the next source.
func (b *Batch) FirstPlace() int64 { return int64(len(b.sources)) << 32 }

// Add takes the surveys of a source, and what reads it again once the columns are known.
func (b *Batch) Add(again iter.Seq2[typemap.Row, error], hasHeader bool, surveys ...*Survey) error {
	for _, s := range surveys {
		b.survey.merge(s)
		b.rows += s.Rows
	}
	b.sources = append(b.sources, again)
	b.run = nil
	if hasHeader {
		b.NoteHeader(surveys[0].names())
	}
	b.err = cmp.Or(b.err, b.survey.Err())
	return b.err
}

// Len counts the rows noted so far, bad ones too.
func (b *Batch) Len() int64 { return b.rows }

// SinceSignal counts the rows after the last signal, and reports whether the batch has had one.
func (b *Batch) SinceSignal() (rows int64, signalled bool) {
	return b.rows - max(b.signalledAt, 0), b.signalledAt >= 0
}

// Rows is the second pass.
func (b *Batch) Rows(yield func(typemap.Row, error) bool) {
	for _, source := range b.sources {
		source(yield)
	}
}

// Knows reports whether the table or its options name a field. It is safe for concurrent use.
func (b *Batch) Knows(field string) bool {
	_, known := b.known[rules.Fold(b.Rules.Name(field))]
	return known || field != "" && (b.Rules.Drops(field) || b.Rules.Converts(field) || b.Rules.Renames(field))
}

// IsRoomy reports whether a field's column is new, or the wide decimal, so that a decimal's digits decide nothing while it has at most 18.
func (b *Batch) IsRoomy(field string) bool {
	t := b.known[rules.Fold(b.Rules.Name(field))]
	return t.Kind == 0 || t == wideDecimal()
}

// HasLength reports whether a field's column is a string of limited length, which any one value may outgrow.
func (b *Batch) HasLength(field string) bool {
	return b.known[rules.Fold(b.Rules.Name(field))].Length > 0
}

// Flattens reports whether an object at some depth becomes a column for each member. It is safe for concurrent use.
func (b *Batch) Flattens(field string, depth int) bool {
	if !b.Flatten || depth >= deepest || b.Rules.Drops(field) || b.Rules.Converts(field) {
		return false
	}
	kind := b.known[rules.Fold(b.Rules.Name(field))].Kind
	return kind != typemap.JSON && kind != typemap.Struct
}

// Spool keeps a copy of a source that cannot be read twice.
func (b *Batch) Spool(source io.Reader) (_ *io.SectionReader, err error) {
	if b.spool == nil {
		if b.spool, err = NewTempFile(); err != nil {
			return nil, err
		}
	}
	start := b.spool.Size()
	_, err = io.Copy(b.spool, source)
	return b.spool.From(start), err
}

// Close frees the temporary files.
func (b *Batch) Close() {
	b.spool.Close()
	b.journal.file.Close()
}
