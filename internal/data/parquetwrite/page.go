package parquetwrite

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/landfall/landfall/internal/data/block"
)

// pageEncoder appends pages to out. Each method returns the size that its page would have uncompressed.
type pageEncoder struct {
	out []byte

	// The rest is memory to use again.
	runs, body, compressed []byte
	slots                  []uint16
	header                 format.PageHeader
	headerBytes            bytes.Buffer
	headerEncoder          *thrift.Encoder
}

func countNulls(v *block.Vector, rows int) int { return bytes.Count(v.Present[:rows], []byte{0}) }

func (e *pageEncoder) plainPage(v *block.Vector, rows int, physical format.Type, compress compressor) (int, error) {
	if err := e.startBody(v, rows); err != nil {
		return 0, err
	}
	e.body = appendPlain(e.body, v, 0, rows, physical)
	return e.dataPage(v, rows, format.Plain, compress)
}

func (e *pageEncoder) indexPage(v *block.Vector, rows int, indexes []int32, entries int) (_ int, err error) {
	if err := e.startBody(v, rows); err != nil {
		return 0, err
	}
	encoding := rle.Encoding{BitWidth: max(1, bits.Len(uint(entries-1)))}
	if e.runs, err = encoding.EncodeInt32(e.runs, indexes); err != nil {
		return 0, err
	}
	e.body = append(append(e.body, byte(encoding.BitWidth)), e.runs...)
	return e.dataPage(v, rows, format.RLEDictionary, quickSnappy)
}

// startBody writes which rows are NULL.
func (e *pageEncoder) startBody(v *block.Vector, rows int) (err error) {
	encoding := rle.Encoding{BitWidth: 1}
	e.runs, err = encoding.EncodeLevels(e.runs, v.Present[:rows])
	e.body = append(binary.LittleEndian.AppendUint32(e.body[:0], uint32(len(e.runs))), e.runs...)
	return err
}

func (e *pageEncoder) dataPage(v *block.Vector, rows int, encoding format.Encoding, compress compressor) (int, error) {
	e.header = format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(rows), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(countNulls(v, rows))},
	})}
	return e.finishPage(e.body, compress)
}

func (e *pageEncoder) dictionaryPage(d *dictionary) (int, error) {
	e.header = format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{
		NumValues: int32(len(d.indexes)), Encoding: format.Plain,
	})}
	return e.finishPage(d.values, quickSnappy)
}

func (e *pageEncoder) finishPage(body []byte, compress compressor) (int, error) {
	e.compressed = compress(e.compressed, body)
	e.header.UncompressedPageSize, e.header.CompressedPageSize = int32(len(body)), int32(len(e.compressed))
	e.header.CRC = int32(crc32.ChecksumIEEE(e.compressed))
	if e.headerBytes.Reset(); e.headerEncoder == nil {
		e.headerEncoder = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&e.headerBytes))
	}
	err := e.headerEncoder.Encode(&e.header)
	e.out = append(append(e.out, e.headerBytes.Bytes()...), e.compressed...)
	return e.headerBytes.Len() + len(body), err
}

// appendPlain appends the values of some rows, without the NULLs.
func appendPlain(dst []byte, v *block.Vector, from, to int, physical format.Type) []byte {
	if v.HoldsText() {
		return append(dst, v.Text[v.Ends[from]:v.Ends[to]]...)
	}
	// A NULL is written too, and then overwritten, which is quicker than a branch that cannot be predicted.
	numbers, present, size := v.Numbers[from:to], v.Present[from:to], 0
	dst = slices.Grow(dst, 8*len(numbers))
	out := dst[len(dst) : len(dst)+8*len(numbers)]
	switch physical {
	case format.Boolean:
		clear(out[:(len(numbers)+7)/8])
		for i, n := range numbers {
			out[size>>3] |= byte(n) << (size & 7)
			size += int(present[i])
		}
		size = (size + 7) / 8
	case format.Int32:
		for i, n := range numbers {
			binary.LittleEndian.PutUint32(out[size:], uint32(n))
			size += 4 * int(present[i])
		}
	default:
		for i, n := range numbers {
			binary.LittleEndian.PutUint64(out[size:], uint64(n))
			size += 8 * int(present[i])
		}
	}
	return dst[:len(dst)+size]
}
