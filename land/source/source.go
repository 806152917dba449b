package source

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/landfall/landfall/typemap"
)

// File returns the rows of the named file. Each iteration opens the file, reads
// it from the start and closes it, also when the caller stops early.
func File(fsys fs.FS, name string, schema typemap.Schema, opts *Options) iter.Seq2[typemap.Row, error] {
	options, schema := opts.named(name), slices.Clone(schema)
	return func(yield func(typemap.Row, error) bool) {
		file, err := fsys.Open(name)
		if err != nil {
			yield(nil, fatal("", err))
			return
		}
		defer func() { _ = file.Close() }() // every read has been checked
		yieldRows(file, schema, &options, yield)
	}
}

// Read returns the rows in r, which it does not close. It needs [Options.Format]
// or [Options.Name], unless r has a Name method, as an [*os.File] does.
//
// The iterator works once. A second iteration yields an error, so that a retry
// cannot take a drained reader for an empty file.
func Read(r io.Reader, schema typemap.Schema, opts *Options) iter.Seq2[typemap.Row, error] {
	var name string
	if file, ok := r.(interface{ Name() string }); ok {
		name = file.Name()
	}
	options, schema := opts.named(name), slices.Clone(schema)
	var used atomic.Bool
	return func(yield func(typemap.Row, error) bool) {
		if used.Swap(true) {
			yield(nil, fatal(options.Name, errors.New("the reader has been read already: source.File can start again")))
			return
		}
		yieldRows(r, schema, &options, yield)
	}
}

// rowReader reads one format.
type rowReader interface {
	// next returns a bad row as a bare *typemap.RowError, and the end as a bare io.EOF.
	next() (typemap.Row, error)
}

func yieldRows(r io.Reader, schema typemap.Schema, opts *Options, yield func(typemap.Row, error) bool) {
	rows, err := newRowReader(r, schema, opts)
	if closer, ok := rows.(interface{ close() }); ok {
		defer closer.close()
	}
	for number := int64(1); err == nil; number++ {
		var row typemap.Row
		row, err = rows.next()
		if bad, ok := err.(*typemap.RowError); ok {
			bad.File, bad.Row, err = opts.Name, number, nil
			if !yield(nil, bad) {
				return
			}
		} else if err == nil && !yield(row, nil) {
			return
		}
	}
	// Not errors.Is: a dropped connection may wrap io.EOF.
	if err != io.EOF {
		yield(nil, fatal(opts.Name, err))
	}
}

func newRowReader(r io.Reader, schema typemap.Schema, opts *Options) (rowReader, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if err := schema.Validate(); err != nil && !opts.whole {
		return nil, err
	}
	if opts.format() == Parquet {
		return newParquetReader(r, newColumns(schema, opts))
	}
	text, err := decodeText(r, opts.Encoding)
	if err != nil {
		return nil, atLine(1, err)
	}
	lines := newLineReader(text)
	for range opts.SkipLines {
		if _, err := lines.next(); err != nil {
			return nil, err
		}
	}
	switch {
	case opts.whole && opts.format() == CSV:
		return newCSVPayloads(lines, opts)
	case opts.whole:
		return newJSONReader(lines, func() recordDecoder { return wholeRecord })
	case opts.format() == CSV:
		return newCSVReader(lines, newColumns(schema, opts), opts)
	}
	return newJSONReader(lines, func() recordDecoder { return newObjectDecoder(newColumns(schema, opts)).decode })
}
