package stage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/big"
	"time"

	"cloud.google.com/go/civil"
	"github.com/parquet-go/parquet-go"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

// Read verifies a part's content and yields its rows. The schema is the manifest's.
func (p Part) Read(data []byte, schema typemap.Schema) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		if err := p.read(data, schema, yield); err != nil {
			yield(nil, err)
		}
	}
}

func (p Part) read(data []byte, schema typemap.Schema, yield func(typemap.Row, error) bool) error {
	if err := p.Verify(data); err != nil {
		return err
	}
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil || len(file.Schema().Fields()) != len(schema) {
		return errors.Join(fmt.Errorf("%w: %s is not Parquet with the manifest's columns", ErrCorrupt, p.Name), err)
	}
	reader := parquet.NewReader(file)
	defer reader.Close() //nolint:errcheck // It reads from memory.
	buffer := make([]parquet.Row, 256)
	for {
		n, err := reader.ReadRows(buffer)
		for _, cells := range buffer[:n] {
			row := make(typemap.Row, len(schema))
			for i, cell := range cells {
				row[i] = logicalValue(schema[i].Type, cell)
			}
			if !yield(row, nil) {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", p.Name, err)
		}
	}
}

// logicalValue is the reverse of storage.value.
func logicalValue(t typemap.Type, cell parquet.Value) typemap.Value {
	if cell.IsNull() {
		return typemap.Value{}
	}
	switch t.Kind {
	case typemap.Bool:
		return typemap.BoolValue(cell.Boolean())
	case typemap.Int64:
		return typemap.Int64Value(cell.Int64())
	case typemap.Float64:
		return typemap.Float64Value(cell.Double())
	case typemap.Decimal:
		return typemap.DecimalValue(decimal.NewFromBigInt(unscaled(cell), int32(-t.Scale)))
	case typemap.Bytes:
		return typemap.BytesValue(cell.ByteArray())
	case typemap.JSON:
		return typemap.JSONValue(string(cell.ByteArray()))
	case typemap.Date:
		return typemap.DateValue(civil.Date{Year: 1970, Month: time.January, Day: 1}.AddDays(int(cell.Int32())))
	case typemap.Time:
		return typemap.TimeValue(civil.TimeOf(time.UnixMicro(cell.Int64()).UTC()))
	case typemap.DateTime:
		return typemap.DateTimeValue(civil.DateTimeOf(time.UnixMicro(cell.Int64()).UTC()))
	case typemap.Timestamp:
		return typemap.TimestampValue(time.UnixMicro(cell.Int64()))
	default:
		return typemap.StringValue(string(cell.ByteArray()))
	}
}

func unscaled(cell parquet.Value) *big.Int {
	switch cell.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(cell.Int32()))
	case parquet.Int64:
		return big.NewInt(cell.Int64())
	}
	digits := cell.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if n.BitLen() == 8*len(digits) {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(n.BitLen())))
	}
	return n
}
