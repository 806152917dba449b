package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/data/infer"
)

// guessHeader is [readHeader] for a file whose columns are not declared. The names that the table knows
// decide where they can. It passes over a title only if they show that it is one.
func guessHeader(lines *lineReader, batch *infer.Batch, opts *Options) (header, error) {
	separators := opts.separators()
	for titles := 0; ; {
		line, err := nextHeaderLine(lines, separators)
		if err != nil {
			return header{}, err
		}
		if separator, ok := declaredSeparator(line); ok {
			separators = []rune{cmp.Or(opts.Separator, separator)}
			continue
		}
		if isFiller(line, separators) {
			continue
		}
		below := linesAhead(lines, separators, line)
		h := guessSeparator(line, below, separators, batch.Knows)
		if h.named == 1 && h.declared == 0 && titles < maxTitleLines && isAboveHeader(below, separators, batch) {
			titles++
			continue
		}
		if err := h.checkGuess(below, separators, batch); err != nil {
			return header{}, atLine(lines.count, err)
		}
		return h, nil
	}
}

func isFiller(line string, separators []rune) bool {
	return strings.Trim(line, " \t\r\""+string(separators)) == ""
}

// linesAhead returns the next few whole lines that hold anything, and does not take them.
func linesAhead(lines *lineReader, separators []rune, above string) []string {
	return wholeLines([]byte(textAhead(lines, separators, above)), separators, true)
}

// textAhead has at least the lines of [linesAhead], as the file writes them. Below a line that any
// separator parts into several cells only one is needed, so a slow reader is not waited for further.
func textAhead(lines *lineReader, separators []rune, above string) string {
	wanted := maxTitleLines + 1
	if guessSeparator(above, nil, separators, knowsNothing).named > 1 {
		wanted = 1
	}
	head, err := lines.peekUntil(func(head []byte) bool { return len(wholeLines(head, separators, false)) >= wanted })
	if !errors.Is(err, io.EOF) { // a read error comes again
		head = head[:bytes.LastIndexByte(head, '\n')+1]
	}
	return string(head)
}

func wholeLines(head []byte, separators []rune, ended bool) (below []string) {
	for line := range strings.Lines(string(head)) {
		whole := strings.HasSuffix(line, "\n") || ended
		if line = strings.TrimRight(line, "\r\n"); whole && !isFiller(line, separators) {
			if below = append(below, line); len(below) > maxTitleLines {
				break
			}
		}
	}
	return below
}

// guessSeparator prefers the most known names, then as many fields as the next line has, and then the most fields.
func guessSeparator(line string, below []string, separators []rune, knows func(name string) bool) (best header) {
	var bestScore []int
	for _, separator := range separators {
		h := newHeader(line, separator, knows)
		score := []int{h.declared, 0, len(h.names)}
		if len(h.names) > 1 && len(below) > 0 && len(splitNames(below[0], separator)) == len(h.names) {
			score[1] = 1
		}
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore = h, score
		}
	}
	return best
}

// isAboveHeader reports whether the first line below that has several cells has a known name.
func isAboveHeader(below []string, separators []rune, batch *infer.Batch) bool {
	for _, line := range below {
		if h := guessSeparator(line, nil, separators, batch.Knows); h.named > 1 {
			return h.declared > 0
		}
	}
	return false
}

// checkGuess refuses a line that may as well be a title or a row.
func (h *header) checkGuess(below []string, separators []rune, batch *infer.Batch) error {
	if err := h.checkText(); err != nil {
		return err
	}
	if h.declared > 0 {
		return nil
	}
	if h.looksLikeData() {
		return errors.New("this line has a number or a date, so it looks like a row: give the file a header, or declare one of its columns")
	}
	if batch.Stored != nil || slices.ContainsFunc(batch.Rules.Secrets(), func(field string) bool { return field != "" }) {
		return errors.New("this line names no column of the table or of its rules, so it may be a row or a title: give the file a header, set Options.SkipLines, or declare one of its columns")
	}
	if h.named > 1 {
		return nil
	}
	for _, separator := range separators {
		several := func(line string) bool {
			return len(slices.DeleteFunc(splitNames(line, separator), func(cell string) bool { return cell == "" })) > 1
		}
		if slices.ContainsFunc(below, several) {
			return fmt.Errorf("this line has one cell and a later one has several, parted by %q: if this is a title set Options.SkipLines, "+
				"and if it is the header of one column set Options.Separator to another character", separator)
		}
	}
	return nil
}

// checkText refuses names that show a wrong encoding or line ending.
func (h *header) checkText() error {
	if slices.ContainsFunc(h.names, func(name string) bool { return !utf8.ValidString(name) || strings.ContainsAny(name, "\x00\r") }) {
		return h.undeclared(strings.Join(h.names, ""), true)
	}
	return nil
}

func (h *header) looksLikeData() bool {
	return slices.ContainsFunc(h.names, func(name string) bool { return infer.OfCell(name).IsData() })
}
