package source

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

const jsonSpace = " \t\r\n"

func (r *textReader) startJSON(lines *lineReader) (err error) {
	r.chunks, err = newJSONChunker(r.input, lines)
	r.newDecoder = r.newJSONDecoder
	if !r.opts.whole {
		r.fieldsOf = r.jsonFields
	}
	return err
}

// newJSONChunker tells JSON Lines from other layouts by the text, since files of either kind go by
// either extension. In JSON Lines a broken line spoils no other.
func newJSONChunker(file *input, lines *lineReader) (chunker, error) {
	if err := lines.skipSpace(); err != nil {
		return nil, err
	}
	// A read error comes again when reading gets that far.
	head, _ := lines.peekUntil(showsJSONLayout)
	if head[0] == '[' || startsMultilineObject(head) {
		return newJSONStream(file, lines), nil
	}
	return &lineChunker{input: file, lines: lines}, nil
}

func (l *layout) newJSONDecoder() recordDecoder {
	if l.opts.whole {
		return jsonRecords(fillsNothing, wholeRecord)
	}
	columns := l.columns()
	fill := newObjectScanner(columns).fill
	if l.patches != nil { // a block has no value for "unchanged"
		fill = fillsNothing
	}
	decode := columns.notingRows(jsonRecords(fill, newObjectDecoder(columns).decode))
	if batch := l.table.Batch; batch != nil && batch.Flatten {
		splitter := newObjectSplitter(batch)
		return func(record string, b *block.Block) (*typemap.RowError, error) {
			bad, err := decode(splitter.flatten(record), b)
			if bad != nil {
				bad.Source = strings.Clone(record)
			}
			return bad, err
		}
	}
	return decode
}

func fillsNothing(string, *block.Block) bool { return false }

// jsonRecords tries the quick way first.
func jsonRecords(fill func(string, *block.Block) bool, decode func(string) (typemap.Row, *typemap.RowError)) recordDecoder {
	return func(record string, b *block.Block) (*typemap.RowError, error) {
		// Joining files leaves their byte order marks at the start of lines.
		if record = strings.TrimPrefix(record, "\uFEFF"); trimSpace(record) == "" || fill(record, b) {
			return nil, nil
		}
		record = strings.Clone(record)
		row, bad := decode(record)
		if bad == nil {
			b.AddOrSetAside(row, nil)
		}
		return inRecord(bad, record), nil
	}
}

// showsJSONLayout reports whether more text could not change what [newJSONChunker] makes of a file's start.
func showsJSONLayout(head []byte) bool {
	first, rest, whole := bytes.Cut(head, []byte("\n"))
	return bytes.HasPrefix(head, []byte("[")) || whole && (len(bytes.TrimSpace(rest)) > 0 || jsontext.Value(first).IsValid(lenientJSON()))
}

// startsMultilineObject reports whether the first line leaves an object open and
// the next goes on with it. After a cut line of JSON Lines, a new one starts.
func startsMultilineObject(head []byte) bool {
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	_, err := jsontext.NewDecoder(bytes.NewReader(first), lenientJSON()).ReadValue()
	rest = bytes.TrimLeft(rest, "\r\n")
	return errors.Is(err, io.ErrUnexpectedEOF) && len(bytes.TrimSpace(rest)) > 0 && rest[0] != '{'
}

// lenientJSON leaves repeated names and bad UTF-8 to checks that can name the column.
func lenientJSON() jsontext.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
