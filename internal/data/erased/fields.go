package erased

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Field is one value in the text of a bad row.
type Field struct {
	// Path has the names down to it, without the places in lists. It is nil if the text does not name its values.
	Path []string
	Text string
}

// FieldsOf returns all that may be a value in a stored bad row, whose format is not known, and which may be broken.
func FieldsOf(stored string) []Field { return slices.Concat(ReadingsOf(stored)...) }

// ReadingsOf is [FieldsOf] with a list for each way to read the text, such as by one separator.
func ReadingsOf(stored string) (readings [][]Field) {
	text := readable(stored)
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		fields := jsonFields(text, nil)
		if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			fields = appendUnnamed(fields, QuotedIn(text))
		}
		return [][]Field{fields}
	}
	records := []string{text}
	if strings.Contains(strings.TrimSpace(text), "\n") { // a stray quote makes many lines one record
		records = slices.AppendSeq(records, strings.Lines(strings.ReplaceAll(text, `"`, "")))
	}
	for _, record := range records {
		for _, separator := range ",;\t|^~:" {
			parser := csv.NewReader(strings.NewReader(record))
			parser.Comma = separator
			parser.LazyQuotes = true
			parser.TrimLeadingSpace = separator != '\t'
			cells, _ := parser.Read() // it gives what it could read
			readings = append(readings, appendUnnamed(nil, cells))
		}
	}
	return readings
}

func appendUnnamed(fields []Field, texts []string) []Field {
	for _, text := range texts {
		fields = append(fields, Field{Text: text})
	}
	return fields
}

// jsonFields goes as far as the text is valid. It also looks inside a string of JSON, which is how a row's lists are stored.
func jsonFields(text string, above []string) (fields []Field) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return fields
		}
		container, length := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && length%2 == 1
		if kind := token.Kind(); isName || kind != '"' && kind != '0' {
			continue
		}
		field := Field{Path: slices.Clone(above), Text: readable(token.String())}
		for depth, name := range slices.Collect(decoder.StackPointer().Tokens()) {
			if container, _ := decoder.StackIndex(depth + 1); container == '{' {
				field.Path = append(field.Path, name)
			}
		}
		fields = append(fields, field)
		if strings.HasPrefix(field.Text, "{") || strings.HasPrefix(field.Text, "[") {
			fields = append(fields, jsonFields(field.Text, field.Path)...)
		}
	}
}

// QuotedIn returns the content of each quoted string in a message, or in broken JSON.
func QuotedIn(text string) (contents []string) {
	text = strings.ReplaceAll(readable(text), `\/`, "/")
	for {
		start := strings.IndexByte(text, '"')
		if start < 0 {
			return contents
		}
		quoted, err := strconv.QuotedPrefix(text[start:])
		if err != nil { // the text may end inside the string
			line, _, _ := strings.Cut(text[start+1:], `"`)
			contents = append(contents, line)
			text = text[start+1:]
			continue
		}
		content, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		contents = append(contents, asUTF8(content))
		text = text[start+len(quoted):]
	}
}

// HasWord reports whether a text has another, with no letter or digit just before or after it.
func HasWord(text, word string) bool {
	isInWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for from := 0; ; from++ {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return false
		}
		from += i
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(text[from+len(word):])
		if !isInWord(before) && !isInWord(after) {
			return true
		}
	}
}

// readable undoes the Go quotes in which text that is not UTF-8 is stored.
func readable(stored string) string {
	if text, err := strconv.Unquote(stored); err == nil && !utf8.ValidString(text) {
		return asUTF8(text)
	}
	return stored
}

// asUTF8 takes each byte that is not UTF-8 for Latin-1, the likeliest encoding.
func asUTF8(text string) string {
	var decoded strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			r = rune(text[0])
		}
		decoded.WriteRune(r)
		text = text[size:]
	}
	return decoded.String()
}
