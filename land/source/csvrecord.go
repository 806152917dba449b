package source

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

type csvField struct {
	text   string
	quoted bool
}

// csvRecord is valid until the next one is read.
type csvRecord struct {
	fields []csvField
	raw    []byte
	line   int64
}

// csvSplitter is encoding/csv with what that discards put back: which fields
// were quoted, and the carriage returns inside them.
type csvSplitter struct {
	input  *recorder
	parser *csv.Reader
	fields []csvField
}

func newCSVSplitter(lines *lineReader, separator rune) *csvSplitter {
	input := newRecorder(lines)
	parser := csv.NewReader(input)
	parser.Comma, parser.FieldsPerRecord, parser.ReuseRecord = separator, -1, true
	return &csvSplitter{input: input, parser: parser}
}

func (s *csvSplitter) next() (csvRecord, error) {
	texts, err := s.parser.Read()
	if err == io.EOF {
		return csvRecord{}, err
	}
	raw, line := s.input.take(s.parser.InputOffset(), "")
	for len(raw) > 0 && raw[0] == '\n' || bytes.HasPrefix(raw, []byte("\r\n")) {
		_, raw, _ = bytes.Cut(raw, []byte("\n"))
		line++
	}
	raw = trimLineEnding(raw)
	switch {
	case err != nil && s.input.err != nil:
		return csvRecord{}, atLine(line, s.input.err)
	case len(raw) > maxRecordBytes:
		return csvRecord{}, atLine(line, recordTooLong())
	case err != nil:
		return csvRecord{}, s.quoteError(err, raw, line)
	}
	return csvRecord{fields: s.restore(texts, raw), raw: raw, line: line}, nil
}

// quoteError makes a bad row only of a record that surely ends where the parser
// stopped. Otherwise the inside of a quoted field could be read as rows.
func (s *csvSplitter) quoteError(err error, raw []byte, line int64) error {
	parseErr, ok := errors.AsType[*csv.ParseError](err)
	if !ok || parseErr.Err != csv.ErrBareQuote {
		return atLine(line, errors.New(`a quoted field is not closed, or has text after its closing quote: write a quote inside quotes as ""`))
	}
	err = errors.New(`a field with a quote in it must be quoted from its first character, with the quote written as ""`)
	lastLine := raw[bytes.LastIndexByte(raw, '\n')+1:]
	rest := lastLine[min(parseErr.Column-1, len(lastLine)):]
	opensAfterSpace := bytes.HasSuffix(lastLine[:len(lastLine)-len(rest)], []byte(" ")) && bytes.Count(rest, []byte(`"`))%2 == 1
	if opensAfterSpace || bytes.Contains(rest, []byte(string(s.parser.Comma)+`"`)) {
		return atLine(line, err)
	}
	return inRecord(malformed("", err), line, string(raw))
}

// restore walks the raw record beside the parser's fields.
func (s *csvSplitter) restore(texts []string, raw []byte) []csvField {
	s.fields = s.fields[:0]
	for _, text := range texts {
		field, width := csvField{text: text}, len(text)
		if len(raw) > 0 && raw[0] == '"' {
			field.quoted, width = true, quotedWidth(raw)
			if strings.Contains(text, "\n") {
				field.text = strings.ReplaceAll(string(raw[1:width-1]), `""`, `"`)
			}
		}
		s.fields = append(s.fields, field)
		raw = raw[min(len(raw), width+utf8.RuneLen(s.parser.Comma)):]
	}
	return s.fields
}

// quotedWidth measures the well-formed quoted field at the start of raw.
func quotedWidth(raw []byte) int {
	width := 0
	for width < len(raw) && raw[width] == '"' {
		width += bytes.IndexByte(raw[width+1:], '"') + 2
	}
	return width
}
