package source

import (
	"bytes"
	"io"
	"iter"
	"runtime"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// A chunk ends at either limit, so that its text and its block fit a processor's cache.
const (
	chunkBytes = 256 << 10
	chunkCells = 64 << 10
)

func chunkRows(schema typemap.Schema) int { return max(chunkCells/len(schema), 16) }

// chunk is a stretch of a file that holds only whole records.
type chunk struct {
	text    []byte
	records []span
	// line is that of the first byte.
	line int64
}

type span struct{ from, to int }

// chunker cuts a file into chunks.
type chunker interface {
	// fill replaces a chunk's content. At the end it returns a bare io.EOF.
	fill(c *chunk, maxRows int) error
}

// recordDecoder adds a record to a block, unless it is blank or bad. The text is good only
// during the call. A decoder is used by one goroutine at a time.
type recordDecoder func(record string, b *block.Block) (bad *typemap.RowError, fatal error)

// textReader reads a few chunks ahead, and decodes each on a goroutine of its own.
type textReader struct {
	input  *input
	chunks chunker
	*layout
	out        handover.Output
	newDecoder func() recordDecoder
	// fieldsOf is nil for payloads, which are whole records.
	fieldsOf fieldLister

	ahead, free []*decoding
	bytesAhead  int
	current     *decoding
	// err is what ended the text, after the chunks ahead.
	err error
}

// decoding is a chunk on its way to a block.
type decoding struct {
	chunk
	decode recordDecoder
	rows   *block.Block
	// blank has the places of the records that gave no row.
	blank []int
	err   error
	done  chan struct{}
}

func (r *textReader) next() (*block.Block, error) {
	if r.current != nil {
		if r.current.err != nil {
			return nil, r.current.err
		}
		r.free, r.current = append(r.free, r.current), nil
	}
	most := 2 * min(runtime.GOMAXPROCS(0), 16)
	for r.err == nil && (len(r.ahead) == 0 || !r.input.stalled && len(r.ahead) < most && r.bytesAhead < 2*most*chunkBytes) {
		r.readAhead()
	}
	if len(r.ahead) == 0 {
		return nil, r.err
	}
	r.current = r.ahead[0]
	r.ahead, r.bytesAhead = slices.Delete(r.ahead, 0, 1), r.bytesAhead-len(r.current.text)
	<-r.current.done
	if r.opts.format() == CSV {
		r.out.ReportBlank(int64(len(r.current.blank)))
	}
	return r.current.rows, nil
}

func (r *textReader) readAhead() {
	if len(r.free) == 0 {
		d := &decoding{decode: r.newDecoder(), rows: r.out.NewBlock(r.schema), done: make(chan struct{}, 1)}
		d.rows.Describe = d.describe
		if r.fieldsOf != nil {
			d.rows.Fields = func(index int) iter.Seq[record.Field] { return r.fieldsOf(d.textOf(d.recordOf(index))) }
		}
		r.free = append(r.free, d)
	}
	d := r.free[len(r.free)-1]
	if r.err = r.chunks.fill(&d.chunk, chunkRows(r.schema)); r.err == nil {
		r.free, r.ahead, r.bytesAhead = r.free[:len(r.free)-1], append(r.ahead, d), r.bytesAhead+len(d.text)
		go d.run()
	}
}

func (r *textReader) close() {
	for _, d := range r.ahead {
		<-d.done
	}
}

func (d *decoding) run() {
	defer func() { d.done <- struct{}{} }()
	d.rows.Reset()
	d.rows.Reserve(len(d.records))
	line, counted := d.line, 0
	d.blank = d.blank[:0]
	for i, record := range d.records {
		var bad *typemap.RowError
		var err error
		if record.to-record.from > maxRecordBytes {
			err = recordTooLong()
		} else if bad, err = d.decode(block.AsString(d.text[record.from:record.to]), d.rows); bad == nil && err == nil {
			if d.rows.Len+len(d.blank) == i {
				d.blank = append(d.blank, i)
			}
			continue
		}
		line, counted = line+countLines(d.text[counted:record.from]), record.from
		if err != nil {
			d.err = atLine(line, err)
			return
		}
		bad.Line = line
		d.rows.AddOrSetAside(nil, bad)
	}
}

// describe is the block's [block.Block.Describe].
func (d *decoding) describe(index int, bad *typemap.RowError) {
	record := d.recordOf(index)
	bad.Line = d.line + countLines(d.text[:record.from])
	bad.Source = d.textOf(record)
}

// recordOf takes a row's place in the block.
func (d *decoding) recordOf(index int) span {
	for _, blank := range d.blank {
		if blank <= index {
			index++
		}
	}
	return d.records[index]
}

func (c *chunk) textOf(record span) string { return string(c.text[record.from:record.to]) }

// lineChunker cuts text whose records end where lines do. It leaves out empty lines, unless keepsEmpty is set.
type lineChunker struct {
	input *input
	lines *lineReader
	// continues reports whether a record goes on after a line, given whether it did after the one before. It may be nil.
	continues  func(line []byte, continued bool) bool
	keepsEmpty bool

	rest []byte
	err  error
}

func (l *lineChunker) fill(c *chunk, maxRows int) error {
	c.text, c.records, c.line = append(c.text[:0], l.rest...), c.records[:0], l.lines.count+1
	start, lineStart, searched, open := 0, 0, 0, false
	for len(c.records) < maxRows && start < chunkBytes {
		if found := bytes.IndexByte(c.text[searched:], '\n'); found >= 0 {
			searched += found + 1
			open = l.continues != nil && l.continues(c.text[lineStart:searched], open)
			if lineStart = searched; !open {
				c.addLine(start, searched, l.keepsEmpty)
				if !l.keepsEmpty {
					searched += leadingLineFeeds(c.text[searched:])
				}
				start, lineStart = searched, searched
			}
			continue
		}
		if searched = len(c.text); start > 0 && (l.err != nil || l.input.stalled || len(c.text) >= chunkBytes) {
			break
		}
		switch {
		case l.err == io.EOF && len(c.text) > 0: // the last line has no ending
			c.addLine(0, len(c.text), false)
			start = len(c.text)
		case l.err == io.EOF:
			return io.EOF
		case l.err != nil:
			return atLine(c.line, l.err)
		case len(c.text)-start > maxRecordBytes+len("\r\n"):
			return atLine(c.line, recordTooLong())
		default:
			l.read(c)
		}
	}
	c.text, l.rest = c.text[:start], append(l.rest[:0], c.text[start:]...)
	l.lines.count += countLines(c.text)
	return nil
}

func (l *lineChunker) read(c *chunk) {
	have := len(c.text)
	want := max(chunkBytes-have, bufferBytes)
	if l.input.stalled { // a small file, or a slow one
		want = bufferBytes
	}
	if have+want > cap(c.text) {
		c.text = slices.Grow(c.text, max(want, min(have, maxRecordBytes+bufferBytes-have)))
	}
	var n int
	n, l.err = l.lines.text.Read(c.text[have : have+want])
	c.text = c.text[:have+n]
}

func (c *chunk) addLine(from, to int, evenIfEmpty bool) {
	if line := trimLineEnding(c.text[from:to]); len(line) > 0 || evenIfEmpty {
		c.records = append(c.records, span{from, from + len(line)})
	}
}

func leadingLineFeeds(text []byte) (n int) {
	for n < len(text) && text[n] == '\n' {
		n++
	}
	return n
}
