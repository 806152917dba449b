package source

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// objectScanner puts well-formed objects straight into a block. It gives up at anything
// that is amiss, and leaves that record to an [objectDecoder].
type objectScanner struct {
	columns *columns
	// follows has what came after each column's value the last time, then what came first, and then what came after a value that was left out.
	follows []memberStart
	// seenIn has the number of the last record that set each column.
	seenIn  []int
	records int

	unquoted []byte
	names    map[string]string
	valueSizer
}

// valueSizer finds where JSON values end.
type valueSizer struct {
	nested  bytes.Buffer
	parser  jsontext.Decoder
	options jsontext.Options
}

// valueSize measures the value at the start of text, or returns 0 if it is malformed.
func (s *valueSizer) valueSize(text string) int {
	switch first := text[0]; {
	case first == '"':
		if end := 1 + ordinaryBytes(text[1:]); end < len(text) && text[end] == '"' {
			return end + 1
		}
	case first == '-' || first-'0' <= 9:
		return numberSize(text)
	case strings.HasPrefix(text, "null"), strings.HasPrefix(text, "true"):
		return len("true")
	case strings.HasPrefix(text, "false"):
		return len("false")
	case first != '{' && first != '[':
		return 0
	}
	s.nested = *bytes.NewBuffer(block.AsBytes(text))
	s.parser.Reset(&s.nested, s.options)
	value, _ := s.parser.ReadValue() // it is empty after an error
	return len(value)
}

// memberStart is the text from the end of one value to the next, such as `, "name":`.
type memberStart struct {
	text     []byte
	position int
	// name is set for an ignored field.
	name string
}

func newObjectScanner(columns *columns) *objectScanner {
	width := len(columns.schema)
	return &objectScanner{
		columns: columns, follows: make([]memberStart, width+2), seenIn: make([]int, width), names: map[string]string{},
		valueSizer: valueSizer{options: lenientJSON()},
	}
}

// fill reports whether it has added the record.
func (s *objectScanner) fill(rest string, b *block.Block) bool {
	s.records++
	slot, filled, opener, width := b.Slot(), 0, byte('{'), len(s.seenIn)
	for start := &s.follows[width]; ; opener = ',' {
		if len(start.text) == 0 || !strings.HasPrefix(rest, block.AsString(start.text)) {
			if end := trimSpace(rest); opener == ',' && end != "" && end[0] == '}' && trimSpace(end[1:]) == "" {
				break
			}
			if !s.learn(start, rest, opener) {
				return false
			}
		}
		position, size := start.position, 0
		s.columns.noteField(start.name, position)
		switch rest = trimSpace(rest[len(start.text):]); {
		case rest == "":
		case position == leftOut, position == ignored:
			size, start = s.valueSize(rest), &s.follows[width+1]
		case position >= 0 && s.seenIn[position] != s.records:
			s.seenIn[position], start = s.records, &s.follows[position]
			size, filled = s.setValue(&b.Vectors[position], slot, rest), filled+1
		}
		if size == 0 {
			return false
		}
		rest = rest[size:]
	}
	for i := 0; filled < width; i++ {
		if s.seenIn[i] != s.records {
			b.Vectors[i].SetNull(slot)
			filled++
		}
	}
	b.Len++
	return true
}

// learn reads the start of a member.
func (s *objectScanner) learn(start *memberStart, text string, opener byte) bool {
	rest := trimSpace(text)
	if rest == "" || rest[0] != opener {
		return false
	}
	rest = trimSpace(rest[1:])
	name, size := s.unquote(rest)
	if rest = trimSpace(rest[size:]); size == 0 || rest == "" || rest[0] != ':' {
		return false
	}
	position, known := s.columns.place(name)
	if known && position >= 0 {
		s.columns.given[position].Store(true)
		known = !s.columns.checked[position]
	}
	if known {
		start.text, start.position = append(start.text[:0], text[:len(text)-len(rest)+1]...), position
	}
	if position == ignored {
		start.name = s.kept(name)
	}
	return known
}

// kept returns a copy of a name that outlasts its record, and mostly the same copy each time.
func (s *objectScanner) kept(name string) string {
	const mostNames = 1000
	kept, ok := s.names[name]
	if !ok {
		kept = strings.Clone(name)
		if len(s.names) < mostNames {
			s.names[kept] = kept
		}
	}
	return kept
}

// setValue stores the value at the start of text, and returns its size, or 0 if it cannot.
func (s *objectScanner) setValue(v *block.Vector, slot int, text string) (size int) {
	column, kind := v.Column.Type.Kind, jsontext.Kind(text[0])
	switch {
	case kind == '"':
		var content string
		if content, size = s.unquote(text); column == typemap.JSON {
			content = text[:size]
		}
		if size == 0 || !s.columns.opts.parseInto(v, slot, content) {
			return 0
		}
		return size
	case kind == '-' || '0' <= kind && kind <= '9':
		kind, size = '0', numberSize(text)
	case strings.HasPrefix(text, "null"):
		v.SetNull(slot)
		return len("null")
	default:
		if size = s.valueSize(text); column.Nested() && s.columns.opts.parseInto(v, slot, text[:size]) {
			return size
		}
	}
	if size == 0 || !takesJSON(column, kind) || !v.Parse(slot, text[:size]) {
		return 0
	}
	return size
}

// unquote returns the content and the size of the string at the start of text. The size is 0 if it is malformed.
func (s *objectScanner) unquote(text string) (content string, size int) {
	if text == "" || text[0] != '"' {
		return "", 0
	}
	end := 1 + ordinaryBytes(text[1:])
	if end < len(text) && text[end] == '"' {
		return text[1:end], end + 1
	}
	for end+2 < len(text) && text[end] == '\\' {
		end += 2 + ordinaryBytes(text[end+2:])
	}
	if end >= len(text) || text[end] != '"' {
		return "", 0
	}
	var err error
	if s.unquoted, err = jsontext.AppendUnquote(s.unquoted[:0], block.AsBytes(text[:end+1])); err != nil {
		return "", 0
	}
	return block.AsString(s.unquoted), end + 1
}

// ordinaryBytes counts those before the first quote, backslash or control character, eight at a time.
func ordinaryBytes(text string) (n int) {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(block.AsBytes(text)[n:])
		// A byte below what is taken from it sets its high bit. One that had it set is no ASCII.
		quotes, backslashes, controls := (word^'"'*ones)-ones, (word^'\\'*ones)-ones, word-' '*ones
		if special := (quotes | backslashes | controls) &^ word & highBits; special != 0 {
			return n + bits.TrailingZeros64(special)/8
		}
	}
	for n < len(text) && text[n] != '"' && text[n] != '\\' && text[n] >= ' ' {
		n++
	}
	return n
}

// numberSize measures the number at the start of text, or returns 0 if it is malformed.
func numberSize(text string) int {
	start := 0
	if text[0] == '-' {
		start++
	}
	end := digitsEnd(text, start)
	if end == start || text[start] == '0' && end > start+1 {
		return 0
	}
	if end < len(text) && text[end] == '.' {
		if start, end = end+1, digitsEnd(text, end+1); end == start {
			return 0
		}
	}
	if end < len(text) && (text[end] == 'e' || text[end] == 'E') {
		if start = end + 1; start < len(text) && (text[start] == '+' || text[start] == '-') {
			start++
		}
		if end = digitsEnd(text, start); end == start {
			return 0
		}
	}
	return end
}

func digitsEnd(text string, at int) int {
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	return at
}

func trimSpace(text string) string {
	for text != "" && text[0] <= ' ' && (text[0] == ' ' || text[0] == '\t' || text[0] == '\r' || text[0] == '\n') {
		text = text[1:]
	}
	return text
}
