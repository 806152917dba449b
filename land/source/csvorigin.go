package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// csvOrigin is the origin of the records of a CSV file. Its header was found without the table's help, so the load
// looks for it again in the file's first lines, and refuses the records if it would have taken another.
type csvOrigin struct {
	opts   *Options
	header header
	syntax *csvSyntax
	// start has the file's lines from the first that is not skipped to a few past the header, which is on headerLine.
	start      string
	headerLine int64
	// titled is true if a line above the header was taken for a title.
	titled bool
	// width counts the header's own names, and recognized is true once [Field.Get] has found one of them.
	width      int
	recognized *atomic.Bool
	// wider has the origins of records to which a field was added, by its name.
	wider *sync.Map
}

func sendCSVRecords(file *input, lines *lineReader, opts *Options, out handover.Output) error {
	if opts.NoHeader {
		return errors.New("a file with no header has no names for its fields: give a schema, or read it with Table.Read into a table that declares its columns")
	}
	o := &csvOrigin{opts: opts, recognized: new(atomic.Bool), wider: new(sync.Map)}
	if err := o.findHeader(lines); err != nil {
		return err
	}
	o.width = len(o.header.names)
	o.syntax = o.header.syntax(lines, opts)
	splitter := o.newDecoder(&layout{opts: opts}, o.header)
	isBlank := func(text string) bool {
		mayBe := strings.TrimSpace(strings.Trim(text, o.syntax.separator+" ")) == "" || strings.HasPrefix(text, o.syntax.separator)
		return mayBe && splitter.record.split(text, o.syntax, len(o.header.names)) == nil && splitter.isBlank()
	}
	sent, err := sendChunks(newCSVChunker(file, lines, o.syntax), o, isBlank, out)
	// With no record, no load would look at the header. A line that may have been the only row must not pass for it.
	if err == io.EOF && sent == 0 && (o.titled || o.header.looksLikeData()) {
		doubt := errors.New("this line was taken for the header, but it may be a row: give the file a header, " +
			"or set Options.SkipLines or Options.Separator")
		return atLine(o.headerLine, &record.DoubtfulHeader{Origin: o, Err: doubt})
	}
	return err
}

// findHeader takes the first line with several cells, or if there is none the first with any.
func (o *csvOrigin) findHeader(lines *lineReader) error {
	var start strings.Builder
	separators := o.opts.separators()
	for titles := 0; ; {
		before := lines.count
		line, err := nextHeaderLine(lines, separators)
		if err != nil {
			return err
		}
		start.WriteString(strings.Repeat("\n", int(lines.count-before-1)) + line + "\n")
		if separator, ok := declaredSeparator(line); ok {
			separators = []rune{cmp.Or(o.opts.Separator, separator)}
			continue
		}
		if isFiller(line, separators) {
			continue
		}
		below := linesAhead(lines, separators, line)
		o.header = guessSeparator(line, below, separators, knowsNothing)
		if o.header.named == 1 && titles < maxTitleLines && hasSeveralCells(below, separators) {
			titles++
			continue
		}
		o.start = start.String() + strings.Join(below, "\n")
		o.headerLine, o.titled = lines.count, titles > 0
		return nil
	}
}

func knowsNothing(string) bool { return false }

// confirmHeader finds the header as a load does that is given the whole file.
func (o *csvOrigin) confirmHeader(find func(*lineReader) (header, error)) error {
	lines := newLineReader(strings.NewReader(o.start))
	lines.count = int64(o.opts.SkipLines)
	h, err := find(lines)
	switch {
	case err != nil:
		return fatal(o.opts.Name, err)
	case lines.count != o.headerLine || h.separator != o.header.separator:
		return fatal(o.opts.Name, fmt.Errorf("the table's columns show that the header is line %d, parted by %q, which the file alone does not: "+
			"set Options.SkipLines to %d and Options.Separator to %[2]q", lines.count, h.separator, lines.count-1))
	}
	return nil
}

func (o *csvOrigin) newDecoder(l *layout, h header) *csvDecoder {
	return &csvDecoder{layout: l, header: h, syntax: o.syntax}
}

func (o *csvOrigin) File() any { return o.opts }

func (*csvOrigin) HasHeader() bool { return true }

func (o *csvOrigin) Surveyor(batch *infer.Batch, survey *infer.Survey) (func(*record.Record), error) {
	err := o.confirmHeader(func(lines *lineReader) (header, error) { return guessHeader(lines, batch, o.opts) })
	if err != nil {
		return nil, err
	}
	note := o.newDecoder(&layout{opts: o.opts}, o.header).survey(survey)
	return func(r *record.Record) { note(r.Text) }, nil
}

func (o *csvOrigin) Decoder(table handover.Table) (handover.Decoder, error) {
	layout, err := layoutFor(nil, o.opts, table)
	if err != nil {
		return nil, fatal(o.opts.Name, err)
	}
	if table.Inferred == nil { // or else the first pass has confirmed it
		err := o.confirmHeader(func(lines *lineReader) (header, error) { return readHeader(lines, layout.columns(), o.opts) })
		if err != nil {
			return nil, err
		}
	}
	h := o.header
	if err := h.bindAgain(layout.columns()); err != nil {
		return nil, fatal(o.opts.Name, atLine(o.headerLine, err))
	}
	h.markGiven(layout)
	return newTextDecoder(layout, o.newDecoder(layout, h).decode), nil
}

func (o *csvOrigin) options() *Options { return o.opts }

// fields takes a record apart, or says why the load would refuse it.
func (o *csvOrigin) fields(c *csvDecoder, r *record.Record) ([]csvField, error) {
	c.record.fields = make([]csvField, 0, len(o.header.names)+1)
	bad, err := c.split(r.Text)
	if err != nil {
		return nil, err
	}
	var fields []csvField
	if bad == nil {
		fields, bad = c.fields()
	}
	if bad != nil {
		return nil, bad
	}
	return fields, nil
}

// recognize takes a name that a loop asks for, and its place in the header. Under a wrong header every field would be
// missing, and a filter could then leave out each record before any load had looked at that header.
func (o *csvOrigin) recognize(name string, i int) error {
	switch {
	case o.recognized.Load():
	case i < 0:
		return atLine(o.headerLine, fmt.Errorf("this line was taken for the header, but it has no field %q: give the file a header, "+
			"or set Options.SkipLines or Options.Separator; if a file may lack the field, first get one that each file has", name))
	case i < o.width:
		o.recognized.Store(true)
	}
	return nil
}

func (o *csvOrigin) get(r *record.Record, name string, t typemap.Type) (typemap.Value, error) {
	i := indexOfName(o.header.names, name)
	if err := o.recognize(name, i); err != nil {
		return typemap.Value{}, err
	}
	c := o.newDecoder(&layout{opts: o.opts}, o.header)
	fields, err := o.fields(c, r)
	if err != nil || i < 0 || i >= len(fields) {
		return typemap.Value{}, err
	}
	text, null := c.text(fields[i], t.Kind)
	if null {
		return typemap.Value{}, nil
	}
	return unfit(o.opts.parse(t, text))
}

func (o *csvOrigin) set(r *record.Record, name string, v typemap.Value) error {
	c := o.newDecoder(&layout{opts: o.opts}, o.header)
	fields, err := o.fields(c, r)
	if err != nil {
		return err
	}
	width, i := len(o.header.names), indexOfName(o.header.names, name)
	if i < 0 {
		r.Origin, i = o.with(name), width
		width++
	}
	fields = append(fields, make([]csvField, width-len(fields))...)
	if fields[i], err = o.opts.spellCSV(v, o.syntax); err != nil {
		return err
	}
	if !slices.ContainsFunc(fields, func(f csvField) bool { return f != csvField{} }) { // it would be passed over as a blank line
		return malformed("", errors.New("every field of the row would be NULL: leave the row out"))
	}
	r.Text = o.syntax.join(fields)
	return nil
}

// with returns the origin of records that have one more field.
func (o *csvOrigin) with(name string) any {
	wider, ok := o.wider.Load(name)
	if !ok {
		other := *o
		other.header.names = append(slices.Clip(o.header.names), name)
		other.header.named++
		other.wider = new(sync.Map)
		wider, _ = o.wider.LoadOrStore(name, &other)
	}
	return wider
}
