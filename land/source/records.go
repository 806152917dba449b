package source

import (
	"io"
	"iter"
	"strings"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// A source that does not know its table's columns gives out records, which keep their own names and spelling.
// Each points to its origin, by which the load reads it with the same code that reads a whole file.

// sendRecords gives out a file's records one by one. It returns nil if the output wants no more.
func sendRecords(r io.Reader, opts *Options, out handover.Output) error {
	if err := opts.validate(); err != nil {
		return err
	}
	send := sendTextRecords
	if opts.format() == Parquet {
		send = sendParquetRecords
	}
	if err := send(r, opts, out); err != io.EOF { // not errors.Is: a dropped connection may wrap io.EOF
		return err
	}
	return nil
}

func sendTextRecords(r io.Reader, opts *Options, out handover.Output) error {
	file := &input{Reader: r}
	lines, err := openLines(out.Context, file, opts)
	switch {
	case err != nil:
		return err
	case opts.format() == CSV:
		return sendCSVRecords(file, lines, opts, out)
	}
	return sendJSONRecords(file, lines, opts, out)
}

// sendChunks gives out the records that are not blank. At the file's end it returns a bare io.EOF.
func sendChunks(chunks chunker, origin any, isBlank func(string) bool, out handover.Output) error {
	const recordsPerChunk = 256 // a record that is kept holds on to the others of its chunk
	var sent int64
	for c := new(chunk); ; {
		if err := chunks.fill(c, recordsPerChunk); err != nil {
			return err
		}
		text, records := string(c.text), make([]record.Record, len(c.records))
		line, counted := c.line, 0
		for i, at := range c.records {
			line += int64(strings.Count(text[counted:at.from], "\n"))
			counted = at.from
			if at.to-at.from > maxRecordBytes {
				return atLine(line, recordTooLong())
			}
			if isBlank(text[at.from:at.to]) {
				continue
			}
			sent++
			records[i] = record.Record{Origin: origin, Text: text[at.from:at.to], Line: line, Number: sent}
			if !out.SendRecord(&records[i]) {
				return nil
			}
		}
	}
}

// textDecoder is the [handover.Decoder] of CSV and JSON.
type textDecoder struct {
	*layout
	decode recordDecoder
	rows   *block.Block
	// current is the record in rows.
	current *record.Record
}

func newTextDecoder(l *layout, decode recordDecoder, fieldsOf fieldLister) *textDecoder {
	d := &textDecoder{layout: l, decode: decode, rows: l.table.NewBlock(l.schema)}
	d.rows.Describe = func(_ int, bad *typemap.RowError) { _ = placed(inRecord(bad, d.current.Text), d.opts, d.current) }
	d.rows.Fields = func(int) iter.Seq[record.Field] { return fieldsOf(strings.Clone(d.current.Text)) }
	return d
}

func (d *textDecoder) Decode(r *record.Record) (*block.Block, error) {
	d.rows.Reset()
	d.current = r
	bad, err := d.decode(r.Text, d.rows)
	if err != nil {
		return nil, fatal(d.opts.Name, atLine(r.Line, err))
	}
	if bad != nil {
		d.rows.AddOrSetAside(nil, placed(bad, d.opts, r))
	}
	d.markLacking(d.rows)
	return d.rows, nil
}

// placed gives a bad row the place of its record.
func placed(bad *typemap.RowError, opts *Options, r *record.Record) *typemap.RowError {
	bad.File, bad.Line, bad.Row = opts.Name, r.Line, r.Number
	return bad
}
