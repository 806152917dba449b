package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/typemap"
)

// objectDecoder turns the text of one JSON object into a row, or says what is wrong with it.
type objectDecoder struct {
	columns *columns
	options jsontext.Options
	input   bytes.Buffer
	parser  jsontext.Decoder
	// keys holds the key that has set each column of the current row.
	keys     []string
	expected int
}

func newObjectDecoder(columns *columns) *objectDecoder {
	return &objectDecoder{columns: columns, options: lenientJSON(), keys: make([]string, len(columns.schema))}
}

func (d *objectDecoder) decode(record string) (typemap.Row, *typemap.RowError) {
	d.input.Reset()
	d.input.WriteString(record)
	d.parser.Reset(&d.input, d.options)
	clear(d.keys)
	d.expected = 0

	if token, err := d.parser.ReadToken(); err != nil {
		return nil, invalidJSON(err)
	} else if token.Kind() != '{' {
		return nil, malformed("", fmt.Errorf("a row must be a JSON object, not %s", describeJSON(token.Kind())))
	}
	row := make(typemap.Row, len(d.keys))
	var first *typemap.RowError
	for d.parser.PeekKind() != '}' {
		bad := d.decodeMember(record, row)
		if first = cmp.Or(first, bad); bad != nil && bad.Column == "" {
			break // nothing after broken syntax can be read
		}
	}
	if first != nil {
		return unlessBad(row, first)
	}
	if _, err := d.parser.ReadToken(); err != nil {
		return nil, invalidJSON(err)
	}
	if strings.TrimLeft(record[d.parser.InputOffset():], jsonSpace) != "" {
		return nil, malformed("", errors.New("text follows the object: put each object on a line of its own, with no comma"))
	}
	for _, i := range d.columns.patches {
		if d.keys[i] == "" {
			row[i] = typemap.Unchanged()
		}
	}
	return row, nil
}

func (d *objectDecoder) decodeMember(record string, row typemap.Row) *typemap.RowError {
	key, err := d.readRaw(record)
	if err == nil {
		key, err = unquote(key)
	}
	if err != nil {
		return invalidJSON(err)
	}
	raw, err := d.readRaw(record)
	if err != nil {
		return invalidJSON(err)
	}
	// Keys mostly come in the schema's order.
	position, ok := d.expected, d.columns.table.Rules == nil && d.expected < len(row) && d.columns.schema[d.expected].Name == key
	if !ok {
		position, ok = d.columns.place(key)
	}
	if ok {
		d.columns.noteField(key, position)
	}
	switch {
	case !ok:
		return malformed(shorten(key), fmt.Errorf(
			"this field is not in the schema: declare it, rename or drop it by a rule, or remove it from the file%s", d.columns.ruleHint()))
	case position == unplaced && raw != "null" && !d.columns.needsNoColumn(key, typemap.JSONValue(raw)):
		return unplacedField(key)
	case position < 0:
		return nil
	}
	d.expected = position + 1
	d.columns.given[position].Store(true)
	column := &d.columns.schema[position]
	if earlier := d.keys[position]; earlier != "" {
		return repeatedKey(column.Name, earlier, key)
	}
	d.keys[position] = key
	if row[position], err = d.columns.jsonValueAt(position, raw); err != nil {
		return badValue(column.Name, raw, err)
	}
	return nil
}

func repeatedKey(column, earlier, key string) *typemap.RowError {
	return malformed(column, fmt.Errorf("the object has %q and %q, which name the same column", earlier, key))
}

// readRaw returns the next key or value as record spells it.
func (d *objectDecoder) readRaw(record string) (string, error) {
	value, err := d.parser.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(d.parser.InputOffset())
	return record[end-len(value) : end], nil
}

func invalidJSON(err error) *typemap.RowError {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return malformed("", errors.New("invalid JSON: the line ends before its object does"))
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = syntax.Err
	}
	return malformed("", fmt.Errorf("invalid JSON: %w", err))
}
