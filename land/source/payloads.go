package source

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/typemap"
)

// Payloads is [Read] for a raw table: each row is one JSON value, whatever fields
// it has. A JSON record keeps its exact text. A CSV row becomes an object of strings,
// under the names in the file's first line.
func Payloads(r io.Reader, opts *Options) iter.Seq2[typemap.Row, error] {
	options := opts.named("")
	options.whole = true
	return Read(r, nil, &options)
}

func wholeRecord(record string) (typemap.Row, *typemap.RowError) {
	if !jsontext.Value(record).IsValid(lenientJSON()) {
		return nil, malformed("", errors.New("invalid JSON"))
	}
	return typemap.Row{typemap.JSONValue(record)}, nil
}

// csvPayloads reads every field as a string.
type csvPayloads struct{ *csvReader }

func newCSVPayloads(lines *lineReader, opts *Options) (rowReader, error) {
	separators, line := opts.separators(), ""
	for strings.TrimSpace(line) == "" {
		var err error
		if line, err = lines.next(); err != nil {
			return nil, err
		}
		if separator, ok := declaredSeparator(line); ok {
			separators, line = []rune{separator}, ""
		}
	}
	var h header
	for _, separator := range separators {
		if names := splitNames(line, separator); len(names) > len(h.names) {
			h = header{separator: separator, names: names}
		}
	}
	var schema typemap.Schema
	for _, name := range h.names {
		if name != "" {
			schema = append(schema, typemap.Column{Name: name, Type: typemap.Type{Kind: typemap.String}})
		}
	}
	h.named = len(schema)
	columns := newColumns(schema, opts)
	if err := errors.Join(schema.Validate(), h.bind(columns)); err != nil {
		return nil, atLine(lines.count, fmt.Errorf("the header: %w", err))
	}
	return csvPayloads{&csvReader{records: newCSVSplitter(lines, h.separator), header: h, columns: columns}}, nil
}

func (c csvPayloads) next() (typemap.Row, error) {
	row, err := c.csvReader.next()
	if err != nil {
		if bad, ok := errors.AsType[*typemap.RowError](err); ok {
			bad.Values = nil // they are not of the payload's schema
		}
		return nil, err
	}
	object := []byte{'{'}
	for i, v := range row {
		object, _ = jsontext.AppendQuote(object, c.columns.schema[i].Name) // names and values are UTF-8 by now
		if object = append(object, ':'); v.IsNull() {
			object = append(object, "null"...)
		} else {
			object, _ = jsontext.AppendQuote(object, v.Text())
		}
		object = append(object, ',')
	}
	object[len(object)-1] = '}'
	return typemap.Row{typemap.JSONValue(string(object))}, nil
}
