package stage

import (
	"math/big"

	"github.com/parquet-go/parquet-go"

	"github.com/landfall/landfall/typemap"
)

// parquetNode returns the Parquet form of a type. Each is one that BigQuery,
// Snowflake and DuckDB all document. JSON is text, parsed later in SQL, because
// BigQuery cannot load JSON from Parquet.
func parquetNode(t typemap.Type) parquet.Node {
	switch t.Kind {
	case typemap.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case typemap.Int64:
		return parquet.Leaf(parquet.Int64Type)
	case typemap.Float64:
		return parquet.Leaf(parquet.DoubleType)
	case typemap.Decimal:
		return parquet.Decimal(t.Scale, t.Precision, decimalStorage(t))
	case typemap.Bytes:
		return parquet.Leaf(parquet.ByteArrayType)
	case typemap.Date:
		return parquet.Date()
	case typemap.Time:
		return parquet.TimeAdjusted(parquet.Microsecond, false)
	case typemap.DateTime, typemap.Timestamp:
		return parquet.TimestampAdjusted(parquet.Microsecond, t.Kind == typemap.Timestamp)
	default:
		return parquet.String()
	}
}

func decimalStorage(t typemap.Type) parquet.Type {
	switch {
	case t.Precision <= 9:
		return parquet.Int32Type
	case t.Precision <= 18:
		return parquet.Int64Type
	case t.Precision <= 38:
		return parquet.FixedLenByteArrayType(16)
	default:
		return parquet.FixedLenByteArrayType(32)
	}
}

// twosComplement returns a decimal's unscaled digits, big-endian.
func twosComplement(v typemap.Value, width int) []byte {
	out := make([]byte, width)
	small, large := v.Unscaled()
	if large == nil {
		for i := width - 1; i >= 0; i-- {
			out[i] = byte(small)
			small >>= 8
		}
		return out
	}
	if large.Sign() < 0 {
		large.Add(large, new(big.Int).Lsh(big.NewInt(1), uint(8*width)))
	}
	return large.FillBytes(out)
}

// orderedGroup keeps the schema's column order, which parquet.Group would sort.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// writerOptions lays a file out as both clouds are known to read it: version 1
// pages, plain or dictionary encoding, Snappy. Every column is optional, because
// BigQuery refuses to change a column's mode while loading.
func writerOptions(schema typemap.Schema, dictionary func(column int) bool) []parquet.WriterOption {
	root := orderedGroup{Group: parquet.Group{}}
	options := []parquet.WriterOption{
		parquet.DataPageVersion(1),
		parquet.DefaultEncoding(&parquet.Plain),
		// SkipPageBounds would be faster still, but writes a page index that is false.
		parquet.DataPageStatistics(false),
		parquet.WriteBufferSize(0),
	}
	for i, c := range schema {
		node := parquetNode(c.Type)
		if dictionary(i) {
			node = parquet.Encoded(node, &parquet.RLEDictionary)
		}
		root.Group[c.Name] = parquet.Optional(parquet.Compressed(node, new(thriftySnappy)))
		root.fields = append(root.fields, parquet.Group{c.Name: root.Group[c.Name]}.Fields()...)
	}
	return append(options, parquet.NewSchema("landfall", root))
}
