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

// csvOrigin is the origin of the records of a CSV file. Behind a loop, its header is the first line with text.
// A load looks for the header again in the file's first lines, and refuses the records if it would have taken another.
type csvOrigin struct {
	opts   *Options
	header header
	syntax *csvSyntax
	// start has the file's lines from the first that is not skipped to a few past the header, which is on headerLine.
	// It is empty if the table has found the header itself.
	start      string
	headerLine int64
	// width counts the header's own names. confirmed is true once a table has taken the header, or [Field.Get] has found a name in it.
	width     int
	confirmed *atomic.Bool
	// ambiguous is why no field can be found by its name, or nil.
	ambiguous error
	// blank counts the lines with no value that no load has yet been told of.
	blank *atomic.Int64
	// wider has the origins of records to which a field was added, by its name.
	wider *sync.Map
}

func sendCSVRecords(file *input, lines *lineReader, opts *Options, out handover.Output) error {
	if opts.NoHeader {
		return errors.New("a file with no header has no names for its fields: give a schema, or read it with Table.Read into a table that declares its columns")
	}
	o := &csvOrigin{opts: opts, confirmed: new(atomic.Bool), blank: new(atomic.Int64), wider: new(sync.Map)}
	find := o.findHeader
	if out.Known != nil {
		known, ok := out.Known()
		if !ok {
			return nil
		}
		defer known.Close()
		find = func(lines *lineReader) error { return o.findHeaderWith(known, lines) }
	}
	if err := find(lines); err != nil {
		return err
	}
	o.width = len(o.header.names)
	o.ambiguous = checkDistinct(o.header.names)
	o.header.positions = make([]int, o.width)
	for i, name := range o.header.names {
		o.header.positions[i] = leftOut
		if name == "" {
			o.header.positions[i] = unnamed
		}
	}
	o.syntax = o.header.syntax(lines, opts)
	splitter := o.newDecoder(&layout{opts: opts}, o.header)
	hasRecords := false
	isBlank := func(text string) bool {
		mayBe := strings.TrimSpace(strings.Trim(text, o.syntax.separator+" ")) == "" || strings.HasPrefix(text, o.syntax.separator)
		blank := mayBe && splitter.record.split(text, o.syntax, len(o.header.names)) == nil && splitter.isBlank()
		hasRecords = hasRecords || !blank
		if blank {
			o.blank.Add(1)
		}
		return blank
	}
	err := sendChunks(newCSVChunker(file, lines, o.syntax), o, isBlank, out)
	if out.Blank != nil { // no record may be left to carry them
		out.Blank(o.TakeBlank())
	}
	if err == io.EOF && !hasRecords && o.HeaderInDoubt() { // no record will take the line to a table that could judge it
		return atLine(o.headerLine, errors.New("the file has only this line, and behind a loop nothing shows that it is a header: "+
			"if it is a row, give the file a header; otherwise give the file straight to the load, "+
			"or read it with a schema or with Table.Read of a table that declares its columns"))
	}
	return err
}

// findHeaderWith is for records that go straight to a load that infers its columns, with no loop to hide that table.
func (o *csvOrigin) findHeaderWith(known *infer.Batch, lines *lineReader) (err error) {
	o.header, err = guessHeader(lines, known, o.opts)
	o.headerLine = lines.count
	o.confirmed.Store(true)
	return err
}

// findHeader takes the first line with text, unless there are several ways to read it.
func (o *csvOrigin) findHeader(lines *lineReader) error {
	var start strings.Builder
	separators := o.opts.separators()
	for {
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
		o.start = start.String() + textAhead(lines, separators, line)
		o.headerLine = lines.count
		if o.header, err = onlyReading(line, separators); err != nil {
			return atLine(o.headerLine, err)
		}
		return nil
	}
}

// onlyReading splits a header at the one separator that it holds.
func onlyReading(line string, separators []rune) (header, error) {
	held := slices.DeleteFunc(slices.Clone(separators), func(separator rune) bool { return !strings.ContainsRune(line, separator) })
	if len(held) > 1 {
		return header{}, fmt.Errorf("the header may be parted by %q or by %q: set Options.Separator", held[0], held[1])
	}
	h := newHeader(line, append(held, separators[0])[0], knowsNothing)
	return h, h.checkText()
}

func knowsNothing(string) bool { return false }

// confirmHeader finds the header as a load does that is given the whole file.
func (o *csvOrigin) confirmHeader(find func(*lineReader) (header, error)) error {
	if o.start == "" {
		return nil
	}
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
	o.confirmed.Store(true)
	return nil
}

func (o *csvOrigin) newDecoder(l *layout, h header) *csvDecoder {
	return &csvDecoder{layout: l, header: h, syntax: o.syntax}
}

func (o *csvOrigin) File() any { return o.opts }

func (o *csvOrigin) TakeBlank() int64 { return o.blank.Swap(0) }

func (o *csvOrigin) HeaderInDoubt() bool { return !o.confirmed.Load() }

func (o *csvOrigin) Surveyor(batch *infer.Batch, survey *infer.Survey) (func(*record.Record), error) {
	err := o.confirmHeader(func(lines *lineReader) (header, error) { return guessHeader(lines, batch, o.opts) })
	if err != nil {
		return nil, err
	}
	batch.NoteHeader(o.header.names)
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
	return newTextDecoder(layout, o.newDecoder(layout, h).decode, layout.csvFields(h, o.syntax)), nil
}

func (o *csvOrigin) options() *Options { return o.opts }

// fields takes a record apart as a load does, but into no column, and so refuses it for the same faults of structure.
func (o *csvOrigin) fields(c *csvDecoder, r *record.Record) ([]csvField, error) {
	if o.ambiguous != nil {
		return nil, atLine(o.headerLine, o.ambiguous)
	}
	c.record.fields = make([]csvField, 0, len(o.header.names)+1)
	_, bad, err := c.row(r.Text)
	switch {
	case err != nil:
		return nil, err
	case bad != nil:
		return nil, bad
	}
	return c.record.fields, nil
}

// recognize takes a name that a loop asks for, and its place in the header. Under a wrong header every field would be
// missing, which must not pass for NULL.
func (o *csvOrigin) recognize(name string, i int) error {
	switch {
	case o.confirmed.Load():
	case i < 0:
		return atLine(o.headerLine, fmt.Errorf("this line was taken for the header, but it has no field %q: give the file a header, "+
			"or set Options.SkipLines or Options.Separator; if a file may lack the field, first get one that each file has", name))
	case i < o.width && o.ambiguous == nil:
		o.confirmed.Store(true)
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
	// Fields past the header stay, as they may show the load that a masked value has shifted.
	var whole csvRecord
	if c.record.count > width {
		if err := whole.split(r.Text, o.syntax, c.record.count); err != nil {
			return err
		}
	}
	surplus := whole.fields[min(width, len(whole.fields)):]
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
	r.Text = o.syntax.join(append(fields, surplus...))
	return nil
}

// with returns the origin of records that have one more field.
func (o *csvOrigin) with(name string) any {
	wider, ok := o.wider.Load(name)
	if !ok {
		other := *o
		other.header.names = append(slices.Clip(o.header.names), name)
		other.header.positions = append(slices.Clip(o.header.positions), leftOut)
		other.header.named++
		other.wider = new(sync.Map)
		wider, _ = o.wider.LoadOrStore(name, &other)
	}
	return wider
}
