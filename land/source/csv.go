package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// csvDecoder turns the records under a header into rows.
type csvDecoder struct {
	*layout
	header header
	syntax *csvSyntax
	record csvRecord
}

// startCSV reads the header.
func (r *textReader) startCSV(lines *lineReader) error {
	read := readHeader
	if r.opts.NoHeader {
		read = schemaHeader
	}
	header, err := read(lines, r.columns(), r.opts)
	header.markGiven(r.layout)
	syntax := header.syntax(lines, r.opts)
	r.chunks = newCSVChunker(r.input, lines, syntax)
	r.newDecoder = func() recordDecoder { return (&csvDecoder{layout: r.layout, header: header, syntax: syntax}).decode }
	r.fieldsOf = r.csvFields(header, syntax)
	return err
}

func newCSVChunker(input *input, lines *lineReader, syntax *csvSyntax) chunker {
	return &lineChunker{input: input, lines: lines, continues: syntax.leavesQuoteOpen, keepsEmpty: syntax.oneColumn}
}

func (c *csvDecoder) decode(record string, b *block.Block) (*typemap.RowError, error) {
	if c.record.split(record, c.syntax, len(c.header.names)) == nil && (c.isBlank() || !c.awaitsMasks() && c.fill(b)) {
		return nil, nil
	}
	record = strings.Clone(record)
	row, bad, err := c.row(record)
	switch {
	case row != nil && c.awaitsMasks():
		b.SetAside(c.withRecheck(row, record), nil)
	case row != nil:
		b.AddOrSetAside(row, nil)
	case bad != nil && bad.Values != nil && !c.knowsMasks():
		c.traceRecheck(bad, record)
	}
	return bad, err
}

// fill adds the record to a block, and reports true, if nothing is amiss with it.
func (c *csvDecoder) fill(b *block.Block) bool {
	fields, bad := c.fields()
	if bad != nil {
		return false
	}
	slot := b.Slot()
	if len(fields) < len(c.header.names) || c.header.placed < len(c.schema) {
		for i := range b.Vectors {
			b.Vectors[i].SetNull(slot)
		}
	}
	for i, field := range fields {
		position := c.header.positions[i]
		if position < 0 {
			if field.text != "" && position != leftOut {
				return false
			}
			continue
		}
		v := &b.Vectors[position]
		if text, null := c.text(field, v.Column.Type.Kind); null {
			v.SetNull(slot)
		} else if c.checked[position] && c.check(position, field, text) != nil || !c.opts.parseInto(v, slot, text) {
			return false
		}
	}
	b.Len++
	return true
}

// row reads a record value by value, and so can say what is wrong with it. A blank one gives nothing.
func (c *csvDecoder) row(record string) (row typemap.Row, bad *typemap.RowError, fatal error) {
	bad, fatal = c.split(record)
	if fatal == nil && bad == nil && !c.isBlank() {
		row, bad = c.values()
	}
	return row, inRecord(bad, record), fatal
}

// split tells broken quotes that spoil one row from those that spoil the rest of the file.
func (c *csvDecoder) split(record string) (bad *typemap.RowError, fatal error) {
	err := c.record.split(record, c.syntax, len(c.header.names))
	if stray, ok := errors.AsType[strayQuote](err); ok && stray.spoilsOnlyItsRow(record, c.syntax.separator) {
		return malformed("", err), nil
	}
	return nil, err
}

func (c *csvDecoder) isBlank() bool {
	// Under a header of one column, a line of spaces is a value.
	if first := c.record.fields[0]; c.record.count == 1 && len(c.header.names) > 1 {
		return !first.quoted && strings.TrimSpace(first.text) == ""
	}
	return c.record.filled == 0
}

// fields returns the record's fields, unless they cannot be those of a row.
func (c *csvDecoder) fields() ([]csvField, *typemap.RowError) {
	count, width := c.record.count, len(c.header.names)
	if c.opts.DropExtraFields {
		count = min(count, width)
	}
	if c.opts.Ragged && count > width {
		count = max(width, c.record.filled)
	}
	// Even an empty extra field is refused: an unquoted separator may have shifted the rest.
	if count != width && !c.header.fits(count) && (count > width || !c.opts.Ragged) {
		pattern := "header"
		if c.opts.NoHeader {
			pattern = "schema"
		}
		return nil, malformed("", fmt.Errorf("the %s has %d fields and this row has %d: give every field, and quote any that holds %q",
			pattern, width, count, c.header.separator))
	}
	if c.header.isRepeatedBy(c.record.fields) {
		return nil, malformed("", errors.New("this row repeats the header: remove it"))
	}
	if c.record.count > width {
		if bad := c.checkExtraFields(); bad != nil {
			return nil, bad
		}
	}
	return c.record.fields, nil
}

func (c *csvDecoder) values() (typemap.Row, *typemap.RowError) {
	fields, bad := c.fields()
	if bad != nil {
		return nil, bad
	}
	row := make(typemap.Row, len(c.schema))
	var faults []int
	for i, field := range fields {
		position := c.header.positions[i]
		if position == unnamed && strings.TrimSpace(field.text) != "" {
			return nil, malformed("", fmt.Errorf("field %d has a value but no name: name it in the header, or drop the column \"\" by a rule", i+1))
		}
		if position < 0 {
			if _, null := c.text(field, 0); position == unplaced && !null && bad == nil {
				bad = unplacedField(c.header.names[i])
			}
			continue
		}
		column := &c.schema[position]
		text, null := c.text(field, column.Type.Kind)
		if null {
			continue
		}
		var err error
		if c.checked[position] {
			err = c.check(position, field, text)
		}
		if err == nil {
			row[position], err = c.opts.parse(column.Type, text)
		}
		if err != nil {
			faults = append(faults, i)
		}
		if err != nil && bad == nil {
			bad = badValue(column.Name, field.text, c.asShiftable(err, i))
		}
	}
	for _, fault := range faults {
		c.withholdShifted(row, fault)
	}
	if bad != nil && len(c.header.masked) > 0 {
		bad.Err = rules.LeavingOut(bad.Err, c.leftOut(row))
	}
	return unlessBad(row, bad)
}

// check holds a value to its inferred column. A list in a field is JSON text.
func (c *csvDecoder) check(position int, field csvField, text string) error {
	t := c.schema[position].Type
	if t.Kind.Nested() {
		if _, err := t.Parse(text); err != nil {
			return err
		}
		_, err := infer.Convert(t, typemap.JSONValue(text))
		return err
	}
	return c.checkSeen(position, c.opts.seenInCell(field.text), field.text)
}

// seenInCell takes a field as the file has it.
func (o *Options) seenInCell(cell string) infer.Seen {
	text := strings.TrimSpace(cell)
	if len(text) < len(cell) {
		return o.seen(text, false).Padded()
	}
	return o.seen(text, false)
}

// text returns what is to be parsed of a field, unless it means NULL.
func (c *csvDecoder) text(f csvField, kind typemap.Kind) (text string, null bool) {
	if text = f.text; kind != typemap.String && kind != typemap.JSON {
		text = strings.TrimSpace(text)
	}
	hasEmptyValue := kind == typemap.String || kind == typemap.Bytes
	return text, (!f.quoted || !hasEmptyValue) && (text == "" || slices.Contains(c.opts.Nulls, text))
}
