package parquetread

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// values are the entries of a page, or of a dictionary.
type values struct {
	count int
	// levels are the definition levels. A required column has none.
	levels []byte
	// numbers has integers, bools and the bits of float64s, and spans has all else as places in text.
	numbers []int64
	spans   []span
	text    []byte
}

type span struct{ from, to uint32 }

func (v *values) bytes(i int) []byte { return v.text[v.spans[i].from:v.spans[i].to] }

// decoder is the memory that decoding uses again.
type decoder struct {
	bytes    []byte
	offsets  []uint32
	int32s   []int32
	floats   []float32
	float64s []float64
}

// decode reads the first count values.
func (d *decoder) decode(out *values, f *form, name format.Encoding, body []byte, count int) (err error) {
	if err := d.checkDeltas(name, body, count); err != nil {
		return err
	}
	out.numbers, out.spans = out.numbers[:0], out.spans[:0]
	switch encoding := parquet.LookupEncoding(name); f.physical {
	case format.Boolean:
		err = d.decodeBools(out, name, body, count)
	case format.Int32:
		d.int32s, err = encoding.DecodeInt32(d.int32s, body)
		out.numbers = convert(out.numbers, d.int32s, func(n int32) int64 { return int64(n) })
	case format.Int64:
		out.numbers, err = encoding.DecodeInt64(out.numbers, body)
	case format.Float:
		d.floats, err = encoding.DecodeFloat(d.floats, body)
		out.numbers = convert(out.numbers, d.floats, func(f float32) int64 { return int64(math.Float64bits(float64(f))) })
	case format.Double:
		d.float64s, err = encoding.DecodeDouble(d.float64s, body)
		out.numbers = convert(out.numbers, d.float64s, func(f float64) int64 { return int64(math.Float64bits(f)) })
	case format.ByteArray:
		err = d.decodeArrays(out, name, body, count)
	default:
		if out.text = body; name != format.Plain {
			d.bytes, err = encoding.DecodeFixedLenByteArray(d.bytes, body, f.width)
			out.text = d.bytes
		}
		for at := f.width; at <= len(out.text) && len(out.spans) < count; at += f.width {
			out.spans = append(out.spans, span{uint32(at - f.width), uint32(at)})
		}
	}
	if err != nil {
		return fmt.Errorf("a page of %s in %s cannot be read: %w", f.physical, name, err)
	}
	if len(out.numbers)+len(out.spans) < count {
		return damaged("a page has fewer than its %d values", count)
	}
	out.numbers, out.spans = out.numbers[:min(count, len(out.numbers))], out.spans[:min(count, len(out.spans))]
	return nil
}

func convert[T any](dst []int64, src []T, number func(T) int64) []int64 {
	dst = slices.Grow(dst, len(src))[:len(src)]
	for i, value := range src {
		dst[i] = number(value)
	}
	return dst
}

func (d *decoder) decodeBools(out *values, name format.Encoding, body []byte, count int) (err error) {
	if name != format.Plain {
		d.bytes, _, err = cutLevels(d.bytes, body, name, 1, count)
		out.numbers = convert(out.numbers, d.bytes, func(flag byte) int64 { return int64(flag) })
		return err
	}
	out.numbers = slices.Grow(out.numbers, min(count, 8*len(body)))[:min(count, 8*len(body))]
	for i := range out.numbers {
		out.numbers[i] = int64(body[i>>3] >> (i & 7) & 1)
	}
	return nil
}

func (d *decoder) decodeArrays(out *values, name format.Encoding, body []byte, count int) (err error) {
	if name != format.Plain {
		d.bytes, d.offsets, err = parquet.LookupEncoding(name).DecodeByteArray(d.bytes, body, d.offsets)
		for i := 1; i < len(d.offsets); i++ {
			out.spans = append(out.spans, span{d.offsets[i-1], d.offsets[i]})
		}
		if out.text = d.bytes; len(d.bytes) > maxPageBytes {
			return fmt.Errorf("it is over the limit of %d MiB", maxPageBytes>>20)
		}
		return err
	}
	out.text, out.spans = body, slices.Grow(out.spans, min(count, len(body)/4))
	for at := 0; at+4 <= len(body) && len(out.spans) < count; {
		from := at + 4
		if at = from + int(binary.LittleEndian.Uint32(body[at:])); at <= len(body) {
			out.spans = append(out.spans, span{uint32(from), uint32(at)})
		}
	}
	return nil
}

// lookUp reads count indexes, and gives out their values.
func (d *decoder) lookUp(out, dictionary *values, body []byte, count int) (err error) {
	if len(body) == 0 {
		return damaged("a page has no indexes")
	}
	encoding := rle.Encoding{BitWidth: int(body[0])}
	if d.int32s, err = encoding.DecodeInt32(d.int32s, trimRuns(body[1:], encoding.BitWidth, count)); err != nil || len(d.int32s) < count {
		return damaged("a page's indexes cannot be read")
	}
	var known bool
	if out.text = dictionary.text; len(dictionary.spans) > 0 {
		out.spans, known = gather(out.spans, dictionary.spans, d.int32s[:count])
	} else {
		out.numbers, known = gather(out.numbers, dictionary.numbers, d.int32s[:count])
	}
	if !known {
		return damaged("an index is past the end of its dictionary")
	}
	return nil
}

func gather[T any](dst, entries []T, indexes []int32) (_ []T, known bool) {
	dst = slices.Grow(dst[:0], len(indexes))[:len(indexes)]
	for i, index := range indexes {
		if uint(index) >= uint(len(entries)) {
			return dst, false
		}
		dst[i] = entries[index]
	}
	return dst, true
}

// trimRuns returns the runs that hold count values, and stops at one that claims far more.
// The library would make room for whatever a run claims. It also stops at an empty run, which the format forbids, and
// whose value the library would take for the next header.
func trimRuns(runs []byte, width, count int) []byte {
	const padding = 1 << 10
	end := 0
	for count > 0 && end < len(runs) {
		header, n := binary.Uvarint(runs[end:])
		if n <= 0 || header>>1 == 0 || header>>1 > uint64(count+padding) {
			break
		}
		length, size := int(header>>1), (width+7)/8
		if header&1 == 1 { // packed, in groups of eight
			length, size = 8*length, length*width
		}
		end, count = min(end+n+size, len(runs)), count-length
	}
	return runs[:end]
}
