package source

import (
	"errors"
	"strings"

	"github.com/landfall/landfall/internal/data/block"
)

// CSV is split as encoding/csv splits it. That package does not say which fields were quoted, drops
// carriage returns inside them, and holds every field of a record however many there are.

type csvField struct {
	text   string
	quoted bool
}

// csvSyntax is how a file writes its records.
type csvSyntax struct {
	separator string
	// spaced is true if a space after a separator is no part of the field, and swapped as in [lineReader].
	spaced, backslashes, swapped bool
	// oneColumn is true if an empty line is how the file would write a NULL.
	oneColumn bool
}

// csvRecord is the fields of a record, as far as a header has names.
type csvRecord struct {
	fields []csvField
	// count includes the fields that were not kept, and filled ends at the last that is not empty.
	count, filled int
}

// leavesQuoteOpen is a [lineChunker]'s continues.
func (s *csvSyntax) leavesQuoteOpen(text []byte, open bool) bool {
	line := block.AsString(text)
	for at := -1; ; open = true {
		if open {
			if at, _ = s.closingQuote(line, at); at < 0 {
				return true
			}
		}
		found := strings.IndexByte(line[at+1:], '"')
		if found < 0 {
			return false
		}
		at += 1 + found
		before := line[:at]
		if at > 0 && !strings.HasSuffix(before, s.separator) && (!s.spaced || !strings.HasSuffix(before, s.separator+" ")) {
			return false // a stray quote spoils the rest of its line
		}
	}
}

// strayQuote is the offset of a quote in a field that does not start with one.
type strayQuote int

func (strayQuote) Error() string {
	return `a field with a quote in it must be quoted from its first character, with the quote written as ""`
}

// split keeps up to width fields of a record that has no line ending.
func (r *csvRecord) split(record string, s *csvSyntax, width int) error {
	separator := s.separator
	r.fields, r.count, r.filled = r.fields[:0], 0, 0
	quote := strings.IndexByte(record, '"') // the next one, or -1
	for at := 0; ; at += len(separator) {
		var field csvField
		if s.spaced && at > 0 && at < len(record) && record[at] == ' ' {
			at++
		}
		if at == quote {
			end, escapes := s.closingQuote(record, at)
			if end < 0 || end+1 < len(record) && !strings.HasPrefix(record[end+1:], separator) {
				return errors.New(`a quoted field is not closed, or has text after its closing quote: write a quote inside quotes as "", or for \" set Options.BackslashEscapes`)
			}
			if field = (csvField{text: record[at+1 : end], quoted: true}); escapes && r.count < width {
				field.text = s.unescape(field.text)
			}
			at = end + 1
			if quote = strings.IndexByte(record[at:], '"'); quote >= 0 {
				quote += at
			}
		} else {
			field.text = record[at:]
			if end := strings.Index(field.text, separator); end >= 0 {
				field.text = field.text[:end]
			}
			if at += len(field.text); 0 <= quote && quote < at {
				return strayQuote(quote)
			}
		}
		if s.swapped {
			field.text = swapEndings(field.text)
		}
		if r.count++; r.count <= width {
			r.fields = append(r.fields, field)
		}
		if field.quoted || field.text != "" {
			r.filled = r.count
		}
		if at == len(record) {
			return nil
		}
	}
}

// closingQuote returns -1 if there is none, and reports whether it passed any escape.
func (s *csvSyntax) closingQuote(record string, opening int) (at int, escapes bool) {
	for at = opening + 1; ; at, escapes = at+2, true {
		if at >= len(record) {
			return -1, false
		}
		found := strings.IndexByte(record[at:], '"')
		if found < 0 {
			return -1, false
		}
		text := record[at : at+found]
		if at += found; s.backslashes && strings.Contains(text, `\`) {
			if escapes = true; (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 {
				at--
				continue
			}
		}
		if at+1 == len(record) || record[at+1] != '"' {
			return at, escapes
		}
	}
}

func (s *csvSyntax) unescape(text string) string {
	if s.backslashes {
		return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `""`, `"`).Replace(text)
	}
	return strings.ReplaceAll(text, `""`, `"`)
}

// spoilsOnlyItsRow reports whether the record surely ends with the stray quote's line.
// Otherwise the inside of a quoted field could be read as rows.
func (at strayQuote) spoilsOnlyItsRow(record, separator string) bool {
	before, rest := record[:at], record[at:]
	opensAfterSpace := strings.HasSuffix(before, " ") && strings.Count(rest, `"`)%2 == 1
	return !opensAfterSpace && !strings.Contains(rest, separator+`"`)
}
