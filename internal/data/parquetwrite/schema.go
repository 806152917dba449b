package parquetwrite

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// schemaElements gives each type a form that BigQuery, Snowflake and DuckDB all document. JSON is text,
// parsed later in SQL, because BigQuery cannot load JSON from Parquet. Every column is optional,
// because BigQuery refuses to change a column's mode while loading.
func schemaElements(schema typemap.Schema) []format.SchemaElement {
	elements := []format.SchemaElement{{Name: "landfall", NumChildren: thrift.New(int32(len(schema)))}}
	micros := format.TimeUnit{Value: new(format.MicroSeconds)}
	for _, c := range schema {
		e := format.SchemaElement{Name: c.Name, Type: thrift.New(physicalType(c.Type)), RepetitionType: thrift.New(format.Optional)}
		annotate := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
			e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
		}
		switch t := c.Type; t.Kind {
		case typemap.Int64:
			annotate(&format.IntType{BitWidth: 64, IsSigned: true}, deprecated.Int64)
		case typemap.Decimal:
			annotate(&format.DecimalType{Scale: int32(t.Scale), Precision: int32(t.Precision)}, deprecated.Decimal)
			e.Scale, e.Precision = thrift.New(int32(t.Scale)), thrift.New(int32(t.Precision))
			if width := block.DecimalWidth(t); width > 0 {
				e.TypeLength = thrift.New(int32(width))
			}
		case typemap.String, typemap.JSON:
			annotate(new(format.StringType), deprecated.UTF8)
		case typemap.Date:
			annotate(new(format.DateType), deprecated.Date)
		case typemap.Time:
			annotate(&format.TimeType{Unit: micros}, deprecated.TimeMicros)
		case typemap.DateTime, typemap.Timestamp:
			annotate(&format.TimestampType{IsAdjustedToUTC: t.Kind == typemap.Timestamp, Unit: micros}, deprecated.TimestampMicros)
		}
		elements = append(elements, e)
	}
	return elements
}

func physicalType(t typemap.Type) format.Type {
	switch {
	case t.Kind == typemap.Bool:
		return format.Boolean
	case t.Kind == typemap.Float64:
		return format.Double
	case t.Kind == typemap.Date, t.Kind == typemap.Decimal && t.Precision <= 9:
		return format.Int32
	case block.DecimalWidth(t) > 0:
		return format.FixedLenByteArray
	case t.Kind == typemap.String, t.Kind == typemap.Bytes, t.Kind == typemap.JSON:
		return format.ByteArray
	}
	return format.Int64
}
