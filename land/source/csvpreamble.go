package source

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// The bounds of the search for a header below other text.
const (
	maxTitleLines = 20
	maxTitleBytes = 4 << 10
)

// readHeader reads up to the header and binds it. It passes over blank lines,
// Excel's "sep=" line and titles, and returns io.EOF if the file is blank.
func readHeader(lines *lineReader, columns *columns, opts *Options) (header, error) {
	separators := opts.separators()
	var above []string
	var firstFault error // why the first line with text is not the header
	for len(above) <= maxTitleLines {
		line, err := lines.next()
		if err == io.EOF && firstFault != nil {
			break
		}
		if err != nil {
			return header{}, err
		}
		if separator, ok := declaredSeparator(line); ok {
			if opts.Separator == 0 {
				separators = []rune{separator}
			}
			continue
		}
		if strings.Trim(line, " \t\r\""+string(separators)) == "" {
			continue
		}
		h := splitHeader(line, separators, columns)
		err = h.bind(columns)
		switch {
		case err == nil && h.named > 0 && h.hasOnlyTitles(above):
			return h, nil
		case err == nil && h.named > 0:
			return header{}, atLine(lines.count, fmt.Errorf(
				"this looks like the header, but the lines above may hold data: remove them, or set Options.SkipLines to %d", lines.count-1))
		case err == nil:
			continue
		case 2*h.declared >= h.named:
			return header{}, atLine(lines.count, err)
		case firstFault == nil:
			firstFault = atLine(lines.count, err)
		}
		if len(line) > maxTitleBytes {
			break
		}
		above = append(above, line)
	}
	return header{}, firstFault
}

func declaredSeparator(line string) (rune, bool) {
	rest, ok := strings.CutPrefix(strings.ToLower(strings.Trim(line, `"`)), "sep=")
	separator, size := utf8.DecodeRuneInString(rest)
	return separator, ok && size == len(rest) && canSeparate(separator)
}

// hasOnlyTitles reports whether the lines are safe to drop: a lone cell above
// a header of several columns is not a row.
func (h *header) hasOnlyTitles(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool {
		cells := slices.DeleteFunc(splitNames(line, h.separator), func(cell string) bool { return cell == "" })
		return len(cells) > 1 || h.named == 1
	})
}
