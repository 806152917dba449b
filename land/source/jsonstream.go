package source

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/typemap"
)

const betweenElements = jsonSpace + ","

// jsonStream reads arrays of objects, and objects that span lines. A syntax
// error is fatal, since nothing marks where the next row starts.
type jsonStream struct {
	input  *recorder
	parser *jsontext.Decoder
	decode recordDecoder
}

func newJSONStream(lines *lineReader, decode recordDecoder) *jsonStream {
	input := newRecorder(lines)
	return &jsonStream{input: input, parser: jsontext.NewDecoder(input, lenientJSON()), decode: decode}
}

func (j *jsonStream) next() (typemap.Row, error) {
	if err := j.skipBrackets(); err != nil {
		return nil, j.failure(err)
	}
	if _, err := j.parser.ReadValue(); err != nil {
		return nil, j.failure(err)
	}
	raw, line := j.input.take(j.parser.InputOffset(), betweenElements)
	if len(raw) > maxRecordBytes {
		return nil, atLine(line, recordTooLong())
	}
	record := string(raw)
	row, bad := j.decode(record)
	if bad != nil {
		return nil, inRecord(bad, line, record)
	}
	return row, nil
}

// skipBrackets enters and leaves outermost arrays until a row or the end is next.
func (j *jsonStream) skipBrackets() error {
	for {
		kind := j.parser.PeekKind()
		if kind != ']' && (kind != '[' || j.parser.StackDepth() > 0) {
			return nil
		}
		if _, err := j.parser.ReadToken(); err != nil {
			return err
		}
		j.input.take(j.parser.InputOffset(), "")
	}
}

func (j *jsonStream) failure(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case j.input.err != nil:
		return atLine(j.input.nextLine(betweenElements), j.input.err)
	case err == io.EOF:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return atLine(j.input.nextLine(betweenElements), io.ErrUnexpectedEOF)
	case isSyntax:
		return atLine(j.input.lineAt(syntax.ByteOffset), fmt.Errorf("invalid JSON: %w", syntax.Err))
	}
	return atLine(j.input.nextLine(betweenElements), err)
}
