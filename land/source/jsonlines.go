package source

import (
	"strings"

	"github.com/landfall/landfall/typemap"
)

const (
	blocksAhead = 8
	bytesAhead  = blocksAhead * bufferBytes
)

// jsonLines reads one object from each line, so a broken line spoils no other. It reads
// a few blocks of lines ahead, and each is decoded on a goroutine of its own.
type jsonLines struct {
	lines      *lineReader
	newDecoder func() recordDecoder

	ahead   []*lineBlock
	bytes   int // of the blocks ahead
	current *lineBlock
	// err is what ended the text, after the blocks ahead.
	err error
}

type lineBlock struct {
	decode  recordDecoder
	decoded chan struct{}
	rows    []readRow
	taken   int
	size    int
}

func (j *jsonLines) next() (typemap.Row, error) {
	for j.current == nil || j.current.taken == len(j.current.rows) {
		for j.err == nil && j.bytes < bytesAhead && len(j.ahead) < blocksAhead {
			j.readAhead()
		}
		if len(j.ahead) == 0 {
			return nil, j.err
		}
		j.current, j.ahead, j.bytes = j.ahead[0], j.ahead[1:], j.bytes-j.ahead[0].size
		<-j.current.decoded
	}
	row := j.current.rows[j.current.taken]
	j.current.taken++
	return row.values, row.err
}

func (j *jsonLines) readAhead() {
	first := j.lines.count + 1
	var text string
	if text, j.err = j.lines.block(); j.err != nil {
		return
	}
	block := j.current // it has been used up
	if j.current = nil; block == nil {
		block = &lineBlock{decode: j.newDecoder(), decoded: make(chan struct{}, 1)}
	}
	j.ahead, block.size, j.bytes = append(j.ahead, block), len(text), j.bytes+len(text)
	go block.fill(text, first)
}

func (b *lineBlock) fill(text string, number int64) {
	b.rows, b.taken = b.rows[:0], 0
	for line := range strings.Lines(text) {
		// Joining files leaves their byte order marks at the start of lines.
		line = strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), "\uFEFF")
		if !isBlank(line) {
			if row, bad := b.decode(line); bad != nil {
				b.rows = append(b.rows, readRow{err: inRecord(bad, number, line)})
			} else {
				b.rows = append(b.rows, readRow{values: row})
			}
		}
		number++
	}
	b.decoded <- struct{}{}
}

func isBlank(text string) bool {
	return text == "" || text[0] != '{' && strings.TrimLeft(text, jsonSpace) == ""
}
