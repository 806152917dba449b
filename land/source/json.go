package source

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/typemap"
)

const jsonSpace = " \t\r\n"

// recordDecoder turns the text of one JSON record into a row.
type recordDecoder func(record string) (typemap.Row, *typemap.RowError)

// newJSONReader tells JSON Lines from other layouts by the text, since files of
// either kind go by either extension.
func newJSONReader(lines *lineReader, newDecoder func() recordDecoder) (rowReader, error) {
	if err := lines.skipSpace(); err != nil {
		return nil, err
	}
	// A read error comes again when reading gets that far.
	head, _ := lines.text.Peek(bufferBytes)
	if head[0] == '[' || startsMultilineObject(head) {
		return newJSONStream(lines, newDecoder()), nil
	}
	return &jsonLines{lines: lines, newDecoder: newDecoder}, nil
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
