package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/typemap"
)

// File returns the rows of the named file. Each iteration opens the file, reads
// it from the start and closes it, also when the caller stops early.
//
// With a nil schema the columns are the table's: those that it declares, or that it infers. A loop before the load
// then gets rows that carry their fields' names, for [Field]. With a schema it gets rows of those columns,
// which the table's rules have not renamed or left out: for that, see land.Table.Bind.
func File(fsys fs.FS, name string, schema typemap.Schema, opts *Options) iter.Seq2[typemap.Row, error] {
	options, schema := opts.named(name), slices.Clone(schema)
	return func(yield func(typemap.Row, error) bool) {
		file, err := fsys.Open(name)
		if err != nil {
			yield(nil, fatal("", err))
			return
		}
		defer func() { _ = file.Close() }() // every read has been checked
		if out := handover.OutputOf(yield); out.Surveys() {
			err = surveyFile(file, func() (fs.File, error) { return fsys.Open(name) }, options, out)
		} else {
			err = sendRows(file, schema, &options, out)
		}
		yieldFatal(yield, options.Name, err)
	}
}

// Read returns the rows in r, which it does not close. It needs [Options.Format]
// or [Options.Name], unless r has a Name method, as an [*os.File] does.
//
// The iterator works once. A second iteration yields an error, so that a retry
// cannot take a drained reader for an empty file. A load that infers its columns copies r to a temporary file.
func Read(r io.Reader, schema typemap.Schema, opts *Options) iter.Seq2[typemap.Row, error] {
	var name string
	if file, ok := r.(interface{ Name() string }); ok {
		name = file.Name()
	}
	options, schema := opts.named(name), slices.Clone(schema)
	var used atomic.Bool
	return func(yield func(typemap.Row, error) bool) {
		var err error
		switch out := handover.OutputOf(yield); {
		case used.Swap(true):
			err = errors.New("the reader has been read already: source.File can start again")
		case out.Surveys():
			err = surveyReader(r, options, out)
		default:
			err = sendRows(r, schema, &options, out)
		}
		yieldFatal(yield, options.Name, err)
	}
}

// blockReader reads one format.
type blockReader interface {
	// next returns a block that is good until the next call, or at the end a bare io.EOF.
	next() (*block.Block, error)
	close()
}

// sendRows reads a whole file. It returns nil if the output wants no more.
func sendRows(r io.Reader, schema typemap.Schema, opts *Options, out handover.Output) error {
	if out.Infers() || schema == nil && out.Schema == nil {
		return sendRecords(r, opts, out)
	}
	layout, err := layoutFor(schema, opts, out.Table)
	if err != nil {
		return err
	}
	blocks, err := newBlockReader(r, layout, out)
	if blocks != nil {
		defer blocks.close()
	}
	var rows int64
	for err == nil {
		var b *block.Block
		if b, err = blocks.next(); err != nil {
			break
		}
		b.NumberBadRows(opts.Name, rows)
		layout.markLacking(b)
		if rows += int64(b.Len); !out.Send(b) {
			return nil
		}
	}
	if err != io.EOF { // not errors.Is: a dropped connection may wrap io.EOF
		return err
	}
	if rows > 0 {
		layout.reportLacking()
	}
	return nil
}

// layoutFor takes the load's columns in place of a nil schema.
func layoutFor(schema typemap.Schema, opts *Options, table handover.Table) (*layout, error) {
	if schema == nil || table.Inferred != nil {
		schema = table.Schema
	}
	return newLayout(table.Rules.ForReading(schema, opts.format() != Parquet), opts, table), cmp.Or(opts.validate(), schema.Validate())
}

func newBlockReader(r io.Reader, layout *layout, out handover.Output) (blockReader, error) {
	opts := layout.opts
	if opts.format() == Parquet {
		return newParquetReader(r, layout)
	}
	reader := &textReader{input: &input{Reader: r}, layout: layout, out: out}
	lines, err := openLines(out.Context, reader.input, opts)
	switch {
	case err != nil:
		return nil, err
	case opts.whole && opts.format() == CSV:
		return reader, reader.startCSVPayloads(lines)
	case opts.format() == CSV:
		return reader, reader.startCSV(lines)
	}
	return reader, reader.startJSON(lines)
}

// openLines returns a file's text, from the first line that is not to be skipped.
func openLines(ctx context.Context, file *input, opts *Options) (*lineReader, error) {
	text, err := decodeText(file, opts.Encoding)
	if err != nil {
		return nil, atLine(1, err)
	}
	lines := newLineReader(&cancellable{ctx: ctx, text: text})
	lines.allowCarriageReturns()
	for range opts.SkipLines {
		if _, err := lines.next(); err != nil {
			return nil, err
		}
	}
	return lines, nil
}
