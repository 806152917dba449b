// Package infer finds the columns for rows that come with no schema. A first pass notes, for each
// value, the types that keep it as it is. The narrowest that keeps them all is the column's.
package infer

import (
	"cmp"
	"io"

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
	known       map[string]typemap.Type
	storedNames storedNames
	journal     journal
	// sources counts the whole ones. What comes one at a time goes to records.
	sources int64
	records *RecordSurvey
	// signalledAt is rows at the last signal, or -1.
	rows, signalledAt int64
	signals           int
	// err is why the batch cannot be resolved.
	err error
}

// NewBatch must be followed by [Batch.Close].
func NewBatch(t Table) *Batch {
	const defaultMaxColumns = 1000
	t.MaxColumns = cmp.Or(t.MaxColumns, defaultMaxColumns)
	b := &Batch{Table: t, known: map[string]typemap.Type{}, signalledAt: -1}
	for _, name := range t.Roles.all() {
		b.known[rules.Fold(name)] = typemap.Type{}
	}
	for _, columns := range []typemap.Schema{t.Stored, t.Declared} {
		for _, c := range columns {
			b.known[rules.Fold(t.Rules.Name(c.Name))] = c.Type
		}
	}
	b.storedNames = storedNames{t.Rules, map[string]int{}}
	b.storedNames.add(t.Stored)
	b.records = b.NewRecordSurvey()
	b.survey = b.records.survey
	b.masks = newMaskWatch(b)
	return b
}

// NewSurvey returns one for a part of the next source. It is safe for concurrent use.
func (b *Batch) NewSurvey() *Survey {
	return &Survey{options: b.Options, stored: b.storedNames, Place: b.FirstPlace(), nested: new(int)}
}

// FirstPlace is [Survey.Place] at the start of the next source.
func (b *Batch) FirstPlace() int64 { return b.sources << 32 }

// Source reads a whole file again, once the columns are known.
type Source interface {
	// ReadAgain takes the name and the copy that [Batch.Add] was given, with this Source or with one that is like it.
	ReadAgain(name string, copied *io.SectionReader, yield func(typemap.Row, error) bool)
	Like(other Source) bool
}

// Add takes the surveys of a whole source. The copy comes from [Batch.Copy], or is nil.
func (b *Batch) Add(again Source, name string, copied *io.SectionReader, hasHeader bool, surveys ...*Survey) error {
	for _, s := range surveys {
		b.survey.merge(s)
		b.rows += s.Rows
	}
	b.sources++
	if hasHeader {
		b.NoteHeader(surveys[0].names())
	}
	return b.written(b.journal.writeSource(again, name, copied))
}

// Len counts the rows noted so far, bad ones too.
func (b *Batch) Len() int64 { return b.rows }

// SinceSignal counts the rows after the last signal, and reports whether the batch has had one.
func (b *Batch) SinceSignal() (rows int64, signalled bool) {
	return b.rows - max(b.signalledAt, 0), b.signalledAt >= 0
}

// Signals counts those that the batch has had.
func (b *Batch) Signals() int { return b.signals }

// Rows is the second pass.
func (b *Batch) Rows(yield func(typemap.Row, error) bool) {
	if err := b.journal.replay(yield); err != nil {
		yield(nil, err)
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
	const longestName = 300 // no column has a longer one, and each member would repeat it
	if !b.Flatten || depth >= deepest || len(field) > longestName || b.Rules.Drops(field) || b.Rules.Converts(field) {
		return false
	}
	kind := b.known[rules.Fold(b.Rules.Name(field))].Kind
	return kind != typemap.JSON && kind != typemap.Struct
}

// Copy keeps the content of a source that is not to be opened again.
func (b *Batch) Copy(r io.Reader) (*io.SectionReader, error) {
	copies := &b.journal.copies
	start := copies.size()
	size, err := io.Copy(copies, r)
	return copies.section(start, size), err
}

// CopiesCheaply reports whether a file of some size is better copied than opened again.
func (b *Batch) CopiesCheaply(size int64) bool {
	const largestFile, mostInAll = 1 << 20, 256 << 20
	total := b.journal.copies.size() + size
	return total <= scratchInMemory || size <= largestFile && total <= mostInAll && b.journal.copies.open() == nil
}

// Close frees the temporary files.
func (b *Batch) Close() {
	b.journal.copies.file.Close()
	b.journal.entries.file.Close()
}
