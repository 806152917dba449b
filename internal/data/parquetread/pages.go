package parquetread

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	maxPageBytes  = 512 << 20
	maxPageValues = 32 << 20
)

// pageReader reads the pages of one column, through all row groups.
type pageReader struct {
	file   io.ReaderAt
	size   int64
	column int
	codecs *codecs
	// groups are those not yet begun.
	groups []format.RowGroup

	// What the current group has left.
	values, rows int64
	codec        format.CompressionCodec
	input        *bufio.Reader
	headers      *thrift.Decoder

	header        format.PageHeader
	stored, plain []byte
}

// startGroup moves to the next row group that has rows, and reports false if none is left.
func (r *pageReader) startGroup() (bool, error) {
	for len(r.groups) > 0 && r.groups[0].NumRows == 0 {
		r.groups = r.groups[1:]
	}
	if len(r.groups) == 0 {
		return false, nil
	}
	chunk := &r.groups[0].Columns[r.column]
	start := chunk.MetaData.DataPageOffset
	if at := chunk.MetaData.DictionaryPageOffset; at > 0 && (at < start || start == 0) {
		start = at
	}
	r.values, r.rows, r.codec, r.groups = chunk.MetaData.NumValues, r.groups[0].NumRows, chunk.MetaData.Codec, r.groups[1:]
	if chunk.FilePath != "" {
		return false, errors.New("its rows are in another file")
	}
	if start <= 0 || start >= r.size || r.values < r.rows {
		return false, damaged("a column chunk's place or count is impossible")
	}
	if r.input == nil {
		r.input = bufio.NewReaderSize(nil, 1<<10)
		r.headers = thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r.input))
	}
	r.input.Reset(io.NewSectionReader(r.file, start, r.size-start))
	return true, nil
}

// next reads a page as it is stored, and checks any checksum.
func (r *pageReader) next() error {
	r.header = format.PageHeader{}
	if err := r.headers.Decode(&r.header); err != nil {
		return damaged("a page's header: %v", err)
	}
	stored, plain := int(r.header.CompressedPageSize), int(r.header.UncompressedPageSize)
	switch {
	case stored < 0 || plain < 0 || int64(stored) > r.size:
		return damaged("a page would have %d bytes", stored)
	case max(stored, plain) > maxPageBytes:
		return fmt.Errorf("a page is over the limit of %d MiB", maxPageBytes>>20)
	}
	r.stored = slices.Grow(r.stored[:0], stored)[:stored]
	if _, err := io.ReadFull(r.input, r.stored); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return damaged("a page is cut short")
	} else if err != nil {
		return err
	}
	if r.header.CRC != 0 && uint32(r.header.CRC) != crc32.ChecksumIEEE(r.stored) {
		return damaged("a page does not match its checksum")
	}
	return nil
}

// decompress returns the page from an offset on. That is good until the next page is read.
func (r *pageReader) decompress(from int) (_ []byte, err error) {
	size := int(r.header.UncompressedPageSize) - from
	if r.codec == format.Uncompressed || size == 0 { // some writers do not compress nothing
		return r.stored[from:][:min(size, len(r.stored)-from)], nil
	}
	r.plain, err = r.codecs.decode(r.codec, r.plain, r.stored[from:], size)
	if err != nil || len(r.plain) != size {
		return nil, errors.Join(fmt.Errorf("a page of %d bytes cannot be had from its %s", size, r.codec), err)
	}
	return r.plain, nil
}
