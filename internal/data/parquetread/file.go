// Package parquetread reads a Parquet file by columns, as values of the types that the file
// itself declares. A list is read as an array, and a map as a struct.
package parquetread

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/landfall/landfall/internal/data/block"
)

const (
	maxFooterBytes = 256 << 20
	// A batch ends at either limit.
	batchCells = 64 << 10
	batchText  = 1 << 20
)

// File is an open file. Its fields hold one batch of rows at a time.
type File struct {
	Fields []*Field

	unread int64
	batch  int
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+format, args...)
}

// contain is needed because the library's decoders panic on some damaged files.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged("%v", cause)
	}
}

// Open reads a file's footer.
func Open(r io.ReaderAt, size int64) (_ *File, err error) {
	defer contain(&err)
	meta, err := readFooter(r, size)
	if err != nil {
		return nil, err
	}
	root, err := parseSchema(meta.Schema)
	if err != nil {
		return nil, err
	}
	f := new(File)
	for _, group := range meta.RowGroups {
		if f.unread += group.NumRows; group.NumRows < 0 || f.unread < 0 || len(group.Columns) != len(root.leaves) {
			return nil, damaged("a row group does not agree with the schema")
		}
	}
	if f.unread > 0 && root.leaves == nil {
		return nil, errors.New("it has no columns")
	}
	codecs := newCodecs()
	for i, leaf := range root.leaves {
		leaf.pages = pageReader{file: r, size: size, groups: meta.RowGroups, column: i, codecs: codecs}
	}
	for _, child := range root.children {
		f.Fields = append(f.Fields, newField(child))
	}
	return f, nil
}

func readFooter(r io.ReaderAt, size int64) (*format.FileMetaData, error) {
	const tailBytes = 8
	tail := make([]byte, tailBytes)
	if _, err := io.ReadFull(io.NewSectionReader(r, max(size-tailBytes, 0), tailBytes), tail); err != nil && size >= tailBytes {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	switch magic := string(tail[4:]); {
	case magic == "PARE":
		return nil, errors.New("it is encrypted")
	case magic != "PAR1":
		return nil, errors.New("it does not end as a Parquet file does: it is cut short, or in another format")
	case length > min(size-tailBytes, maxFooterBytes):
		return nil, damaged("its footer would have %d bytes", length)
	}
	footer, meta := make([]byte, length), new(format.FileMetaData)
	if _, err := io.ReadFull(io.NewSectionReader(r, size-tailBytes-length, length), footer); err != nil {
		return nil, err
	}
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(meta); err != nil {
		return nil, damaged("its footer: %v", err)
	}
	if meta.EncryptionAlgorithm.Value != nil {
		return nil, errors.New("it is encrypted")
	}
	return meta, nil
}

// Next moves the fields to the next batch, and returns how many rows that has, or a bare io.EOF.
func (f *File) Next() (rows int, _ error) {
	if f.unread -= int64(f.batch); f.unread == 0 {
		f.batch = 0
		return 0, io.EOF
	}
	var spent []*Field
	for _, field := range f.Fields {
		if field.at += f.batch; field.at == field.atHand() {
			spent = append(spent, field)
		}
	}
	errs := make([]error, len(spent))
	block.Each(len(spent), f.unread > 1000, func(i int) { errs[i] = spent[i].load(f.unread) })
	for i, err := range errs {
		if err != nil {
			return 0, fmt.Errorf("column %q: %w", spent[i].Name, err)
		}
	}
	f.batch = int(min(f.unread, int64(max(batchCells/len(f.Fields), 16))))
	for _, field := range f.Fields {
		f.batch = field.ready(f.batch)
	}
	return f.batch, nil
}

// Unread counts the rows from the current batch on, which before the first is all that the file has.
func (f *File) Unread() int64 { return f.unread }
