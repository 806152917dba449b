package source

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
)

const maxRecordBytes = 64 << 20

func recordTooLong() error {
	return fmt.Errorf("a record is over the limit of %d MiB: look for an unclosed quote or missing line breaks", maxRecordBytes>>20)
}

// lineReader reads and counts lines. Unlike bufio.Scanner, it never returns the
// part of a line that came before a read error.
type lineReader struct {
	text *bufio.Reader
	// count is the number of lines read.
	count int64
	line  []byte
	// swapped is as [lineReader.allowCarriageReturns] says.
	swapped bool
}

func newLineReader(text io.Reader) *lineReader {
	return &lineReader{text: bufio.NewReaderSize(text, bufferBytes)}
}

// next returns a line without its ending, or io.EOF.
func (l *lineReader) next() (string, error) {
	l.line = l.line[:0]
	for {
		chunk, err := l.text.ReadSlice('\n')
		l.line = append(l.line, chunk...)
		line := trimLineEnding(l.line)
		switch {
		case len(line) > maxRecordBytes:
			return "", atLine(l.count+1, recordTooLong())
		case err == bufio.ErrBufferFull:
		case err == io.EOF && len(l.line) == 0:
			return "", io.EOF
		case err != nil && err != io.EOF:
			return "", atLine(l.count+1, err)
		default:
			l.count++
			return string(line), nil
		}
	}
}

// peekUntil looks ahead, as far as the buffer goes, and waits for no more text once it has enough.
func (l *lineReader) peekUntil(enough func(head []byte) bool) ([]byte, error) {
	for {
		head, _ := l.text.Peek(l.text.Buffered()) // they are buffered
		if len(head) == l.text.Size() || enough(head) {
			return head, nil
		}
		if head, err := l.text.Peek(len(head) + 1); err != nil {
			return head, err
		}
	}
}

// skipBlankLines moves past lines that hold nothing at all, or returns io.EOF.
func (l *lineReader) skipBlankLines() error {
	for {
		head, err := l.text.Peek(max(l.text.Buffered(), len("\r\n")))
		switch {
		case len(head) == 0 && err == io.EOF:
			return err
		case err != nil && err != io.EOF:
			return atLine(l.count+1, err)
		}
		rest := head
		for ; bytes.HasPrefix(rest, []byte("\n")) || bytes.HasPrefix(rest, []byte("\r\n")); l.count++ {
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
		}
		if len(rest) == len(head) {
			return nil
		}
		_, _ = l.text.Discard(len(head) - len(rest)) // they are buffered
	}
}

// skipSpace moves to the next byte that is not white space, or returns io.EOF.
func (l *lineReader) skipSpace() error {
	for {
		b, err := l.text.ReadByte()
		switch {
		case err == io.EOF:
			return err
		case err != nil:
			return atLine(l.count+1, err)
		case b == '\n':
			l.count++
		case b != ' ' && b != '\t' && b != '\r':
			return l.text.UnreadByte()
		}
	}
}

func trimLineEnding(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// allowCarriageReturns looks at the start of the text. If its lines end in a carriage return alone, that and the
// line feed change places from here on, and [swapEndings] gives a value its own back.
func (l *lineReader) allowCarriageReturns() {
	// It waits for no more than the first line and what follows its end. An error comes again.
	head, _ := l.text.Peek(l.text.Buffered())
	for searched, err := 0, error(nil); err == nil && !hasLineEnd(head[searched:]); head, _ = l.text.Peek(l.text.Buffered()) {
		searched = max(len(head)-1, 0)
		_, err = l.text.Peek(len(head) + 1)
	}
	ends := false
	for i, part := range bytes.Split(head[:max(len(head)-1, 0)], []byte(`"`)) { // the last byte may start a CRLF
		if i%2 == 0 && bytes.ContainsRune(part, '\n') {
			return
		}
		ends = ends || i%2 == 0 && bytes.ContainsRune(part, '\r')
	}
	if l.swapped = ends && !bytes.HasSuffix(head, []byte("\r\n")); l.swapped {
		l.text = bufio.NewReaderSize(swappedEndings{l.text}, bufferBytes)
	}
}

// hasLineEnd does not count a carriage return at the very end, which may start a CRLF.
func hasLineEnd(text []byte) bool {
	return bytes.ContainsRune(text, '\n') || bytes.ContainsRune(text[:max(len(text)-1, 0)], '\r')
}

type swappedEndings struct{ text io.Reader }

func (s swappedEndings) Read(p []byte) (int, error) {
	n, err := s.text.Read(p)
	swapInPlace(p[:n])
	return n, err
}

func swapInPlace(text []byte) {
	for i, b := range text {
		if b == '\r' || b == '\n' {
			text[i] ^= '\r' ^ '\n'
		}
	}
}

func swapEndings(text string) string {
	if !strings.ContainsAny(text, "\r\n") {
		return text
	}
	swapped := []byte(text)
	swapInPlace(swapped)
	return string(swapped)
}
