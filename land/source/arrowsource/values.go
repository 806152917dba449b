package arrowsource

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/jsonform"
	"github.com/landfall/landfall/typemap"
)

// reader returns an element of an array. The value shares no memory with it.
type reader func(i int) typemap.Value

// readerOf takes an array whose type typeOf accepts.
func readerOf(values arrow.Array) reader {
	switch a := values.(type) {
	case *array.Null:
		return func(int) typemap.Value { return typemap.Value{} }
	case *array.RunEndEncoded:
		read := readerOf(a.Values())
		return func(i int) typemap.Value { return read(a.GetPhysicalIndex(i)) }
	}
	read := presentReader(values)
	return func(i int) typemap.Value {
		if values.IsNull(i) {
			return typemap.Value{}
		}
		return read(i)
	}
}

func presentReader(values arrow.Array) reader {
	switch a := values.(type) {
	case array.ExtensionArray:
		return extensionReader(a)
	case *array.Dictionary:
		read := readerOf(a.Dictionary())
		return func(i int) typemap.Value { return read(a.GetValueIndex(i)) }
	case *array.Map:
		return mapReader(a)
	case array.ListLike:
		return listReader(a)
	case *array.Struct:
		return structReader(a)
	case *array.Boolean:
		return func(i int) typemap.Value { return typemap.BoolValue(a.Value(i)) }
	case interface{ Value(int) string }:
		return func(i int) typemap.Value { return typemap.StringValue(string(block.AsBytes(a.Value(i)))) }
	case interface{ Value(int) []byte }:
		return func(i int) typemap.Value { return typemap.BytesValue(a.Value(i)) }
	}
	if read := timeReader(values); read != nil {
		return read
	}
	if t, ok := values.DataType().(arrow.DecimalType); ok {
		return decimalReader(values, -t.GetScale())
	}
	return numberReader(values)
}

func extensionReader(a array.ExtensionArray) reader {
	read := readerOf(a.Storage())
	switch a.ExtensionType().ExtensionName() {
	case uuidExtension:
		return func(i int) typemap.Value { return block.UUIDValue([]byte(read(i).Text())) }
	case jsonExtension:
		return func(i int) typemap.Value { return typemap.JSONValue(read(i).Text()) }
	case boolExtension:
		return func(i int) typemap.Value { return typemap.BoolValue(read(i).Int64() != 0) }
	}
	return read
}

func numberReader(values arrow.Array) reader {
	switch a := values.(type) {
	case *array.Int8:
		return integers(a.Values())
	case *array.Int16:
		return integers(a.Values())
	case *array.Int32:
		return integers(a.Values())
	case *array.Int64:
		return integers(a.Values())
	case *array.Uint8:
		return integers(a.Values())
	case *array.Uint16:
		return integers(a.Values())
	case *array.Uint32:
		return integers(a.Values())
	case *array.Uint64:
		return func(i int) typemap.Value { return typemap.DecimalValue(decimal.NewFromUint64(a.Value(i))) }
	case *array.Float16:
		return func(i int) typemap.Value { return typemap.Float64Value(block.HalfFloat(a.Value(i).Uint16())) }
	case *array.Float32:
		return func(i int) typemap.Value { return typemap.Float64Value(float64(a.Value(i))) }
	case *array.Float64:
		return func(i int) typemap.Value { return typemap.Float64Value(a.Value(i)) }
	}
	// Only another implementation of Array gets here. Its rows are refused.
	return func(int) typemap.Value { return typemap.Type{}.FromInt64(0) }
}

func integers[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](values []T) reader {
	return func(i int) typemap.Value { return typemap.Int64Value(int64(values[i])) }
}

func decimalReader(values arrow.Array, exponent int32) reader {
	return func(i int) typemap.Value {
		var d decimal.Decimal
		switch a := values.(type) {
		case *array.Decimal32:
			d = decimal.New(int64(a.Value(i)), exponent)
		case *array.Decimal64:
			d = decimal.New(int64(a.Value(i)), exponent)
		case *array.Decimal128:
			d = decimal.NewFromBigInt(a.Value(i).BigInt(), exponent)
		case *array.Decimal256:
			d = decimal.NewFromBigInt(a.Value(i).BigInt(), exponent)
		}
		return typemap.DecimalValue(d)
	}
}

// timeReader returns nil for an array of anything else.
func timeReader(values arrow.Array) reader {
	var unit time.Duration
	if t, ok := values.DataType().(arrow.TemporalWithUnit); ok {
		unit = t.TimeUnit().Multiplier()
	}
	switch a := values.(type) {
	case *array.Date32:
		return func(i int) typemap.Value { return typemap.Type{Kind: typemap.Date}.FromInt64(int64(a.Value(i))) }
	case *array.Date64: // it goes by its text, which a date refuses unless it is midnight
		return func(i int) typemap.Value {
			const millisPerDay = 86_400_000
			if n := int64(a.Value(i)); n%millisPerDay == 0 {
				return typemap.Type{Kind: typemap.Date}.FromInt64(n / millisPerDay)
			}
			return block.TimeValue(typemap.DateTime, int64(a.Value(i)), time.Millisecond)
		}
	case *array.Time32:
		return func(i int) typemap.Value { return block.TimeValue(typemap.Time, int64(a.Value(i)), unit) }
	case *array.Time64:
		return func(i int) typemap.Value { return block.TimeValue(typemap.Time, int64(a.Value(i)), unit) }
	case *array.Timestamp:
		t, _ := typeOf(a.DataType())
		return func(i int) typemap.Value { return block.TimeValue(t.Kind, int64(a.Value(i)), unit) }
	case *array.Duration:
		exponent := int32(math.Round(math.Log10(unit.Seconds())))
		return func(i int) typemap.Value { return typemap.DecimalValue(decimal.New(int64(a.Value(i)), exponent)) }
	}
	return nil
}

func listReader(a array.ListLike) reader {
	element := readerOf(a.ListValues())
	return func(i int) typemap.Value { return typemap.ArrayValue(element.between(a.ValueOffsets(i))...) }
}

// mapReader gives a struct, whose names are the keys.
func mapReader(a *array.Map) reader {
	key, item := readerOf(a.Keys()), readerOf(a.Items())
	return func(i int) typemap.Value {
		var names []string
		for _, k := range key.between(a.ValueOffsets(i)) {
			names = append(names, jsonform.KeyName(k))
		}
		return typemap.StructValue(names, item.between(a.ValueOffsets(i))...)
	}
}

func structReader(a *array.Struct) reader {
	t, _ := a.DataType().(*arrow.StructType)
	names, fields := make([]string, a.NumField()), make([]reader, a.NumField())
	for n := range fields {
		names[n], fields[n] = t.Field(n).Name, readerOf(a.Field(n))
	}
	return func(i int) typemap.Value {
		values := make([]typemap.Value, len(fields))
		for n, read := range fields {
			values[n] = read(i)
		}
		return typemap.StructValue(names, values...)
	}
}

func (read reader) between(from, to int64) []typemap.Value {
	values := make([]typemap.Value, to-from)
	for i := range values {
		values[i] = read(int(from) + i)
	}
	return values
}
