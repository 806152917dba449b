// Package parquetwrite turns blocks into Parquet files, laid out as both clouds are known to read them:
// one row group, version 1 pages, plain or dictionary encoding, and Snappy.
package parquetwrite

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

const magic = "PAR1"

// File builds files of one schema, one after another. Any number of goroutines may call
// [File.Encode] at once, and one at a time the other methods.
type File struct {
	schema  []format.SchemaElement
	size    int
	habits  []habit
	columns []column
	rows    int64
	// pages has those of all columns, as they came. A file wants each column's together.
	pages   []byte
	encoder pageEncoder
}

// column is what the current file has of one column.
type column struct {
	pages               []extent
	nulls, uncompressed int64
	dictionary          dictionary
	// Readers expect no dictionary page after a plain one.
	plainPages, dictionaryPages int32
}

type extent struct{ from, to int }

// New returns an empty file. Size is about what a whole one will have.
func New(schema typemap.Schema, size int) *File {
	f := &File{size: size, schema: schemaElements(schema), habits: make([]habit, len(schema)), columns: make([]column, len(schema))}
	for i := range f.habits {
		f.habits[i].encoder.Store(1) // until the first trial ends
	}
	return f
}

// Pages is a block's rows, encoded as far as can be without the blocks before it. Its memory is for reuse.
type Pages struct {
	columns []page
	encoder pageEncoder
}

// page is one column of a block: a whole plain page, or the block's own dictionary.
type page struct {
	plain        extent // of the encoder's output
	uncompressed int
	entries      []int // the first row with each value
	indexes      []int32
	indexed      bool
}

// Encode does most of the work for a block.
func (f *File) Encode(b *block.Block, out *Pages) (err error) {
	out.columns, out.encoder.out = slices.Grow(out.columns[:0], len(b.Vectors))[:len(b.Vectors)], out.encoder.out[:0]
	for i := range b.Vectors {
		p, v, habit := &out.columns[i], &b.Vectors[i], &f.habits[i]
		trial := habit.nextIsTrial()
		if p.indexed = false; trial || !habit.varied.Load() {
			p.indexed = out.encoder.index(p, v, b.Len)
			habit.varied.Store(!p.indexed)
		}
		if !p.indexed {
			p.plain.from = len(out.encoder.out)
			if p.uncompressed, err = out.encoder.plainPage(v, b.Len, physicalType(v.Column.Type), habit.compressor(trial)); err != nil {
				return err
			}
			p.plain.to = len(out.encoder.out)
		}
	}
	return nil
}

// Add appends a block and its pages to the file.
func (f *File) Add(b *block.Block, pages *Pages) error {
	f.rows += int64(b.Len)
	for i := range f.columns {
		c, p, v := &f.columns[i], &pages.columns[i], &b.Vectors[i]
		var encoded []byte
		uncompressed, err := p.uncompressed, error(nil)
		f.encoder.out = f.encoder.out[:0]
		switch physical := physicalType(v.Column.Type); {
		case !p.indexed:
			encoded = pages.encoder.out[p.plain.from:p.plain.to]
			c.plainPages++
		case c.plainPages > 0 || !c.dictionary.takes(p):
			uncompressed, err = f.encoder.plainPage(v, b.Len, physical, f.habits[i].compressor(false))
			encoded = f.encoder.out
			c.plainPages++
		default:
			c.dictionary.merge(p, v, physical)
			uncompressed, err = f.encoder.indexPage(v, b.Len, p.indexes, len(c.dictionary.indexes))
			encoded = f.encoder.out
			c.dictionaryPages++
		}
		if err != nil {
			return err
		}
		c.pages = append(c.pages, f.keep(encoded))
		c.nulls, c.uncompressed = c.nulls+int64(countNulls(v, b.Len)), c.uncompressed+int64(uncompressed)
	}
	return nil
}

func (f *File) keep(page []byte) extent {
	from := len(f.pages)
	if size := from + len(page); size > cap(f.pages) {
		// It grows in few steps, up to a whole file and one block more.
		room := max(min(size+7*from, f.size+f.size/16), size+from/4)
		f.pages = append(make([]byte, 0, room), f.pages...)
	}
	f.pages = append(f.pages, page...)
	return extent{from, len(f.pages)}
}

// Rows returns the rows so far.
func (f *File) Rows() int64 { return f.rows }

// Size returns the bytes so far, with the dictionaries uncompressed and no footer.
func (f *File) Size() int64 {
	size := len(f.pages)
	for i := range f.columns {
		size += len(f.columns[i].dictionary.values)
	}
	return int64(size)
}

// Finish returns the whole file, in room if that is large enough, and starts the next.
func (f *File) Finish(room []byte) ([]byte, error) {
	if size := int(f.Size()) + (len(f.columns)+1)<<10; cap(room) < size {
		room = make([]byte, 0, size+size/32)
	}
	data := room[:0]
	data = append(data, magic...)
	group := format.RowGroup{NumRows: f.rows, FileOffset: int64(len(magic))}
	for i := range f.columns {
		meta, err := f.appendColumn(&data, i)
		if err != nil {
			return nil, err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize, group.TotalCompressedSize = group.TotalByteSize+meta.TotalUncompressedSize, group.TotalCompressedSize+meta.TotalCompressedSize
		f.columns[i] = column{pages: f.columns[i].pages[:0]}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		Version: 1, Schema: f.schema, NumRows: f.rows, RowGroups: []format.RowGroup{group}, CreatedBy: "landfall",
	})
	f.rows, f.pages = 0, f.pages[:0]
	return append(binary.LittleEndian.AppendUint32(append(data, footer...), uint32(len(footer))), magic...), err
}

func (f *File) appendColumn(data *[]byte, i int) (format.ColumnMetaData, error) {
	c, element, start := &f.columns[i], f.schema[i+1], int64(len(*data))
	meta := format.ColumnMetaData{
		Type: element.Type.V, Encoding: []format.Encoding{format.Plain, format.RLE}, PathInSchema: []string{element.Name}, Codec: format.Snappy,
		NumValues: f.rows, TotalUncompressedSize: c.uncompressed, Statistics: format.Statistics{NullCount: c.nulls},
	}
	if c.dictionaryPages > 0 {
		f.encoder.out = f.encoder.out[:0]
		uncompressed, err := f.encoder.dictionaryPage(&c.dictionary)
		if err != nil {
			return meta, err
		}
		*data = append(*data, f.encoder.out...)
		meta.DictionaryPageOffset, meta.TotalUncompressedSize = start, meta.TotalUncompressedSize+int64(uncompressed)
		meta.Encoding = append(meta.Encoding, format.RLEDictionary)
		meta.EncodingStats = []format.PageEncodingStats{
			{PageType: format.DictionaryPage, Encoding: format.Plain, Count: 1},
			{PageType: format.DataPage, Encoding: format.RLEDictionary, Count: c.dictionaryPages},
		}
	}
	if c.plainPages > 0 {
		meta.EncodingStats = append(meta.EncodingStats, format.PageEncodingStats{PageType: format.DataPage, Encoding: format.Plain, Count: c.plainPages})
	}
	meta.DataPageOffset = int64(len(*data))
	for _, page := range c.pages {
		*data = append(*data, f.pages[page.from:page.to]...)
	}
	meta.TotalCompressedSize = int64(len(*data)) - start
	return meta, nil
}
