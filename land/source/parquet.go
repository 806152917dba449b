package source

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/landfall/landfall/internal/parquetread"
	"github.com/landfall/landfall/typemap"
)

type parquetReader struct {
	file    *parquetread.File
	header  header
	columns *columns
	spool   *os.File // a copy of a file that cannot seek
}

func newParquetReader(r io.Reader, columns *columns) (rowReader, error) {
	if columns.opts.whole {
		return nil, errors.New("a Parquet file has no payloads: read it with a schema")
	}
	p := &parquetReader{columns: columns}
	return p, p.open(r)
}

type randomAccess interface {
	io.ReaderAt
	io.Seeker
}

func (p *parquetReader) open(r io.Reader) (err error) {
	content, seeks := r.(randomAccess)
	if !seeks {
		if p.spool, err = os.CreateTemp("", "landfall-*.parquet"); err != nil {
			return err
		}
		if _, err := io.Copy(p.spool, r); err != nil {
			return err
		}
		content = p.spool
	}
	size, err := content.Seek(0, io.SeekEnd)
	if err == nil {
		p.file, err = parquetread.Open(content, size)
	}
	if err != nil {
		return fmt.Errorf("read as Parquet: %w", err)
	}
	p.header = header{names: p.file.Names, declared: len(p.file.Names)}
	return p.header.bind(p.columns)
}

func (p *parquetReader) next() (typemap.Row, error) {
	values, err := p.file.Next()
	if err != nil {
		return nil, err
	}
	row := p.columns.newRow()
	var bad *typemap.RowError
	for i, position := range p.header.positions {
		if position == unnamed {
			return nil, errors.New("a column has no name")
		}
		bad = fitCell(row, p.columns.schema, position, values[i], bad)
	}
	if bad != nil {
		return nil, bad
	}
	return row, nil
}

// fitCell sets a row's cell, and returns the row's first fault. A value that does
// not fit stays in the fault's Values as it came.
func fitCell(row typemap.Row, schema typemap.Schema, i int, v typemap.Value, first *typemap.RowError) *typemap.RowError {
	var err error
	if row[i], err = coerce(schema[i].Type, v); err == nil {
		return first
	}
	if row[i] = v; first == nil {
		first = &typemap.RowError{Column: schema[i].Name, Code: typemap.CodeValue, Values: row, Err: err}
	}
	return first
}

func (p *parquetReader) close() {
	if p.file != nil {
		p.file.Close()
	}
	if p.spool != nil {
		_, _ = p.spool.Close(), os.Remove(p.spool.Name()) // nothing depends on the copy
	}
}
