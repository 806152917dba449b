package source

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const loneCarriageReturns = "lines end in a carriage return alone: save the file with LF or CRLF line endings"

// header is a line read as a CSV header.
type header struct {
	separator rune
	// spaced is true if a space follows each separator.
	spaced bool
	names  []string
	// named and declared count the names that are not empty, and those in the schema.
	named, declared int
	// positions holds each field's place in the schema, once bound, and placed counts those that have one.
	positions []int
	placed    int
	// masked has the places of the fields that a rule drops or hashes.
	masked []int
}

func newHeader(line string, separator rune, isDeclared func(name string) bool) header {
	h := header{separator: separator, names: splitNames(line, separator)}
	h.spaced = len(h.names) > 1 && !unicode.IsSpace(separator) && spacedOutsideQuotes(line, separator)
	for _, name := range h.names {
		if name != "" {
			h.named++
		}
		if isDeclared(name) {
			h.declared++
		}
	}
	return h
}

func spacedOutsideQuotes(line string, separator rune) bool {
	for i, part := range strings.Split(line, `"`) {
		if i%2 == 0 && strings.Count(part, string(separator)) != strings.Count(part, string(separator)+" ") {
			return false
		}
	}
	return true
}

func (h *header) syntax(lines *lineReader, opts *Options) *csvSyntax {
	return &csvSyntax{oneColumn: len(h.names) == 1, separator: string(h.separator), spaced: h.spaced, backslashes: opts.BackslashEscapes, swapped: lines.swapped}
}

// splitHeader splits line at the separator that gives the most declared names.
func splitHeader(line string, separators []rune, columns *columns) header {
	var best header
	for i, separator := range separators {
		h := newHeader(line, separator, columns.declares)
		if i == 0 || h.declared > best.declared {
			best = h
		}
	}
	return best
}

// declares reports whether a name in a header is that of a column, or of a field that a rule drops.
func (c *columns) declares(name string) bool {
	position, ok := findPadded(c, name)
	return ok && position >= 0 || name != "" && c.table.Rules.Drops(name)
}

func splitNames(line string, separator rune) []string {
	parser := csv.NewReader(strings.NewReader(line))
	parser.Comma, parser.TrimLeadingSpace = separator, !unicode.IsSpace(separator)
	names, err := parser.Read()
	if err != nil {
		names = strings.Split(line, string(separator))
	}
	for i, name := range names {
		names[i] = trimName(name)
	}
	return names
}

// trimName also drops the byte order mark that joining files leaves behind.
func trimName(name string) string { return strings.TrimSpace(strings.TrimPrefix(name, "\uFEFF")) }

// findPadded also finds a column whose declared name has spaces around it.
func findPadded(columns *columns, name string) (int, bool) {
	position, ok := columns.find(name)
	if ok && position >= 0 || name == "" || columns.table.Rules.Drops(name) {
		return position, ok
	}
	for position, column := range columns.schema {
		if strings.EqualFold(strings.TrimSpace(column.Name), name) {
			return position, true
		}
	}
	return position, ok
}

// bind matches each name to a column of its own.
func (h *header) bind(columns *columns) error {
	h.positions = make([]int, len(h.names))
	spellings := make([]string, len(columns.schema))
	for i, name := range h.names {
		position, ok := findPadded(columns, name)
		switch {
		case name == "" && position != leftOut:
			position = unnamed
		case !ok, position < 0 && strings.Contains(name, "\r"), name != "" && h.declared == 0 && columns.table.Rules.IgnoresUndeclared() && columns.table.Inferred == nil:
			return fmt.Errorf("%w%s", h.undeclared(name, columns.table.Rules.Masks()), columns.ruleHint())
		case position < 0:
		case spellings[position] != "":
			return fmt.Errorf("the header has %q and %q, which name the same column: rename or remove one", spellings[position], name)
		default:
			spellings[position] = name
			h.placed++
		}
		h.positions[i] = position
	}
	return nil
}

// bindAgain is bind for a header that was split without the columns.
func (h *header) bindAgain(columns *columns) error {
	h.declared, h.placed = 0, 0
	for _, name := range h.names {
		if columns.declares(name) {
			h.declared++
		}
	}
	return h.bind(columns)
}

// markGiven takes a header that has been bound. It also finds its masked fields.
func (h *header) markGiven(l *layout) {
	l.expectHeader()
	l.ignores.Store(false) // the search for the header has tried other names
	for i, position := range h.positions {
		if position >= 0 {
			l.given[position].Store(true)
		} else if l.table.Rules.IgnoresUndeclared() && h.names[i] != "" && !l.table.Rules.Drops(h.names[i]) {
			l.ignores.Store(true)
		}
	}
	h.findMasked(l, l.table.Masked(l.schema.Names()))
}

// findMasked is told which of the layout's columns are masked.
func (h *header) findMasked(l *layout, columns []bool) {
	h.masked = nil
	for i, position := range h.positions {
		name := h.names[i]
		if position >= 0 && columns[position] || name != "" && (l.table.Rules.Drops(name) || l.table.Rules.Hashes(name)) {
			h.masked = append(h.masked, i)
		}
	}
}

// undeclared quotes nothing if a line with masked values may have been taken for the header.
func (h *header) undeclared(name string, masked bool) error {
	named := quote(name)
	if masked && 2*h.declared < h.named {
		named = fmt.Sprint("number ", slices.Index(h.names, name)+1)
	}
	switch {
	case !utf8.ValidString(name) || strings.Contains(name, "\x00"):
		return errors.New("the header is not UTF-8 text: save the file as CSV in UTF-8")
	case strings.Contains(name, "\r"):
		return errors.New(loneCarriageReturns)
	case h.declared == 0:
		return fmt.Errorf("column %s is not in the schema, nor is any name on this line: "+
			"start the file with a header of declared columns, or set Options.Separator or Options.SkipLines", named)
	}
	return fmt.Errorf("column %s is not in the schema: declare it, rename or drop it by a rule, or remove it from the file", named)
}

// fits reports whether a record of n fields has every named one, and none past the header's end.
func (h *header) fits(n int) bool {
	return n <= len(h.names) && !slices.ContainsFunc(h.names[n:], func(name string) bool { return name != "" })
}

// isRepeatedBy reports whether a record is the header again, as in joined files.
// With one column it may as well be a value.
func (h *header) isRepeatedBy(fields []csvField) bool {
	return h.named > 1 && slices.EqualFunc(h.names, fields, func(name string, field csvField) bool {
		return strings.EqualFold(name, trimName(field.text))
	})
}
