package parquetread

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/format"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// form is what a column's stored values mean.
type form struct {
	physical format.Type
	// width is the bytes of a fixed-length array.
	width int
	kind  typemap.Kind
	scale int
	// unit is that of a time or a timestamp.
	unit           time.Duration
	unsigned, uuid bool
}

func formOf(e format.SchemaElement) (form, error) {
	f := form{physical: e.Type.V, width: int(e.TypeLength.V)}
	integer, array, fixed := f.physical == format.Int32 || f.physical == format.Int64, f.physical == format.ByteArray, f.physical == format.FixedLenByteArray
	switch f.physical {
	case format.Boolean:
		f.kind = typemap.Bool
	case format.Int32, format.Int64:
		f.kind = typemap.Int64
	case format.Float, format.Double:
		f.kind = typemap.Float64
	case format.Int96:
		f.kind, f.width = typemap.Timestamp, 12
	case format.ByteArray, format.FixedLenByteArray:
		f.kind = typemap.Bytes
	}
	suits := true
	switch logical := logicalType(e).(type) {
	case *format.StringType, *format.JsonType, *format.EnumType:
		f.kind, suits = typemap.String, array || fixed
	case *format.UUIDType:
		f.kind, f.uuid, suits = typemap.String, true, fixed && f.width == 16
	case *format.Float16Type:
		f.kind, suits = typemap.Float64, fixed && f.width == 2
	case *format.DecimalType:
		f.kind, f.scale, suits = typemap.Decimal, int(logical.Scale), integer || array || fixed
	case *format.IntType:
		f.unsigned, suits = !logical.IsSigned, integer
	case *format.DateType:
		f.kind, suits = typemap.Date, integer
	case *format.TimeType:
		f.kind, f.unit, suits = typemap.Time, logical.Unit.Value.Duration(), integer
	case *format.TimestampType:
		if f.kind, f.unit, suits = typemap.DateTime, logical.Unit.Value.Duration(), integer; logical.IsAdjustedToUTC {
			f.kind = typemap.Timestamp
		}
	}
	if !suits || f.kind == 0 || fixed && f.width < 1 {
		return f, fmt.Errorf("column %q is %s annotated as %v, which is not a known type", e.Name, f.physical, logicalType(e))
	}
	return f, nil
}

func (f *form) holdsText() bool {
	return f.physical == format.ByteArray || f.physical == format.FixedLenByteArray || f.physical == format.Int96
}

// value returns an entry of a page that is not NULL.
func (f *form) value(p *values, i int) typemap.Value {
	if f.holdsText() {
		return f.ofBytes(p.bytes(i))
	}
	switch n := p.numbers[i]; {
	case f.kind == typemap.Decimal:
		return typemap.DecimalValue(decimal.New(n, int32(-f.scale)))
	case f.unit != 0:
		return block.TimeValue(f.kind, n, f.unit)
	case f.unsigned && f.physical == format.Int32:
		return typemap.Int64Value(int64(uint32(n)))
	case f.unsigned && n < 0:
		return typemap.DecimalValue(decimal.NewFromUint64(uint64(n)))
	default:
		return typemap.Type{Kind: f.kind}.FromInt64(n)
	}
}

func (f *form) ofBytes(b []byte) typemap.Value {
	switch {
	case f.uuid:
		return block.UUIDValue(b)
	case f.kind == typemap.String:
		return typemap.StringValue(string(b))
	case f.kind == typemap.Decimal:
		return block.WideDecimal(b, f.scale)
	case f.kind == typemap.Float64:
		return typemap.Float64Value(block.HalfFloat(binary.LittleEndian.Uint16(b)))
	case f.physical == format.Int96: // Spark's timestamp: nanoseconds into a Julian day
		const unixEpochDay = 2440588
		day := int64(int32(binary.LittleEndian.Uint32(b[8:]))) - unixEpochDay
		return block.InstantValue(f.kind, time.Unix(day*86400, int64(binary.LittleEndian.Uint64(b))))
	}
	return typemap.BytesValue(b)
}
