// Package parquetread reads a Parquet file of flat columns as values of the
// types that the file itself declares.
package parquetread

import (
	"encoding/binary"
	"fmt"
	"io"
	"math/big"
	"time"

	"cloud.google.com/go/civil"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

// File is an open file.
type File struct {
	Names []string

	reader   *parquet.GenericReader[any]
	decoders []func(parquet.Value) typemap.Value
	buffer   []parquet.Row
	unread   []parquet.Row
	err      error // what ended the last read
}

// Open reads a file's footer.
func Open(r io.ReaderAt, size int64) (_ *File, err error) {
	defer contain(&err)
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	f := &File{buffer: make([]parquet.Row, 256)}
	for _, field := range file.Schema().Fields() {
		if !field.Leaf() || field.Repeated() {
			return nil, fmt.Errorf("column %q is nested: write it as JSON text", field.Name())
		}
		f.Names, f.decoders = append(f.Names, field.Name()), append(f.decoders, decoder(field.Type()))
	}
	f.reader = parquet.NewGenericReader[any](file)
	return f, nil
}

// contain is needed because the library panics on some damaged files.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}

// Next returns a new row, or io.EOF.
func (f *File) Next() (_ typemap.Row, err error) {
	defer contain(&err)
	for len(f.unread) == 0 {
		if f.err != nil {
			return nil, f.err
		}
		var n int
		n, f.err = f.reader.ReadRows(f.buffer)
		f.unread = f.buffer[:n]
	}
	row := make(typemap.Row, len(f.Names))
	for i, cell := range f.unread[0] {
		if !cell.IsNull() {
			row[i] = f.decoders[i](cell)
		}
	}
	f.unread = f.unread[1:]
	return row, nil
}

// Close frees the reader's buffers.
func (f *File) Close() { _ = f.reader.Close() } // it wrote nothing

func decoder(t parquet.Type) func(parquet.Value) typemap.Value {
	logical := t.LogicalType()
	if logical == nil {
		return physical
	}
	switch logical := logical.Value.(type) {
	case *format.StringType, *format.JsonType, *format.EnumType:
		return func(v parquet.Value) typemap.Value { return typemap.StringValue(string(v.ByteArray())) }
	case *format.UUIDType:
		return func(v parquet.Value) typemap.Value {
			b := v.ByteArray()
			return typemap.StringValue(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
		}
	case *format.DecimalType:
		return func(v parquet.Value) typemap.Value {
			return typemap.DecimalValue(decimal.NewFromBigInt(unscaled(v), -logical.Scale))
		}
	case *format.IntType:
		if !logical.IsSigned {
			return unsigned
		}
	case *format.DateType:
		return func(v parquet.Value) typemap.Value {
			return typemap.DateValue(civil.DateOf(time.Unix(integer(v)*86400, 0).UTC()))
		}
	case *format.TimeType:
		return func(v parquet.Value) typemap.Value { return typemap.TimeValue(civil.TimeOf(instant(v, logical.Unit))) }
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return func(v parquet.Value) typemap.Value { return typemap.TimestampValue(instant(v, logical.Unit)) }
		}
		return func(v parquet.Value) typemap.Value {
			return typemap.DateTimeValue(civil.DateTimeOf(instant(v, logical.Unit)))
		}
	}
	return physical
}

func physical(v parquet.Value) typemap.Value {
	switch v.Kind() {
	case parquet.Boolean:
		return typemap.BoolValue(v.Boolean())
	case parquet.Int32, parquet.Int64:
		return typemap.Int64Value(integer(v))
	case parquet.Float:
		return typemap.Float64Value(float64(v.Float()))
	case parquet.Double:
		return typemap.Float64Value(v.Double())
	case parquet.Int96: // Spark's timestamp: nanoseconds into a Julian day
		const unixEpochDay = 2440588
		b := v.ByteArray()
		day := int64(binary.LittleEndian.Uint32(b[8:])) - unixEpochDay
		return typemap.TimestampValue(time.Unix(day*86400, int64(binary.LittleEndian.Uint64(b))))
	default:
		return typemap.BytesValue(v.ByteArray())
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func unsigned(v parquet.Value) typemap.Value {
	if v.Kind() == parquet.Int32 {
		return typemap.Int64Value(int64(v.Uint32()))
	}
	return typemap.DecimalValue(decimal.NewFromUint64(v.Uint64()))
}

func instant(v parquet.Value, unit format.TimeUnit) time.Time {
	perSecond := int64(time.Second / unit.Value.Duration())
	n := integer(v)
	return time.Unix(n/perSecond, n%perSecond*(1e9/perSecond)).UTC()
}

func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	digits := v.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && n.BitLen() == 8*len(digits) {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(n.BitLen())))
	}
	return n
}
