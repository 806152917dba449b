package source

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/typemap"
)

// Payloads is [Read] for a raw table: each row is one JSON value, whatever fields
// it has. A JSON record keeps its exact text. A CSV row becomes an object of strings,
// under the names in the file's first line.
func Payloads(r io.Reader, opts *Options) iter.Seq2[typemap.Row, error] {
	options := opts.named("")
	options.whole = true
	return Read(r, typemap.Schema{{Name: "payload", Type: typemap.Type{Kind: typemap.JSON}}}, &options)
}

func wholeRecord(record string) (typemap.Row, *typemap.RowError) {
	if !jsontext.Value(record).IsValid(lenientJSON()) {
		return nil, malformed("", errors.New("invalid JSON"))
	}
	return typemap.Row{typemap.JSONValue(record)}, nil
}

// startCSVPayloads reads the header. Every field is a string.
func (r *textReader) startCSVPayloads(lines *lineReader) error {
	opts := r.opts
	separators, line := opts.separators(), ""
	for strings.TrimSpace(line) == "" {
		var err error
		if line, err = nextHeaderLine(lines, separators); err != nil {
			return err
		}
		if separator, ok := declaredSeparator(line); ok {
			separators, line = []rune{separator}, ""
		}
	}
	var h header
	for _, separator := range separators {
		if split := newHeader(line, separator, func(string) bool { return false }); len(split.names) > len(h.names) {
			h = split
		}
	}
	var schema typemap.Schema
	for _, name := range h.names {
		if name != "" {
			schema = append(schema, typemap.Column{Name: name, Type: typemap.Type{Kind: typemap.String}})
		}
	}
	layout, syntax := newLayout(schema, opts, handover.Table{}), h.syntax(lines, opts)
	if err := errors.Join(schema.Validate(), h.bind(layout.columns())); err != nil {
		return atLine(lines.count, fmt.Errorf("the header: %w", err))
	}
	r.chunks = newCSVChunker(r.input, lines, syntax)
	r.newDecoder = func() recordDecoder { return (&csvDecoder{layout: layout, header: h, syntax: syntax}).decodePayload }
	return nil
}

func (c *csvDecoder) decodePayload(record string, b *block.Block) (*typemap.RowError, error) {
	row, bad, err := c.row(strings.Clone(record))
	if bad != nil {
		bad.Values = nil // they are not of the payload's schema
	}
	if row == nil {
		return bad, err
	}
	object := []byte{'{'}
	for i, v := range row {
		object, _ = jsontext.AppendQuote(object, c.schema[i].Name) // names and values are UTF-8 by now
		if object = append(object, ':'); v.IsNull() {
			object = append(object, "null"...)
		} else {
			object, _ = jsontext.AppendQuote(object, v.Text())
		}
		object = append(object, ',')
	}
	object[len(object)-1] = '}'
	b.AddOrSetAside(typemap.Row{typemap.JSONValue(string(object))}, nil)
	return nil, nil
}
