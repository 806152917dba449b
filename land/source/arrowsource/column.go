package arrowsource

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// column is a [block.Column] of an array, from some row on.
type column struct {
	values arrow.Array
	native typemap.Type
	read   reader
	from   int

	present []byte
	numbers []int64
}

func (c *column) Value(row int) typemap.Value { return c.read(c.from + row) }

func (c *column) CopyTo(v *block.Vector, rows int) bool {
	switch a := c.values.(type) {
	case array.ExtensionArray:
		return false
	case interface{ Value(int) string }:
		return c.copyText(v, rows, a.Value)
	case interface{ Value(int) []byte }:
		return c.copyText(v, rows, func(i int) string { return block.AsString(a.Value(i)) })
	case *array.Dictionary:
		if entries, ok := a.Dictionary().(*array.String); ok && entries.NullN() == 0 {
			return c.copyText(v, rows, func(i int) string { return entries.Value(a.GetValueIndex(i)) })
		}
		return false
	}
	if !block.SameNumbers(c.native.Kind, c.native.Scale, v.Column.Type) {
		return false
	}
	numbers := c.asNumbers(c.from, c.from+rows)
	return numbers != nil && v.SetNumbers(numbers, c.flags(rows))
}

func (c *column) copyText(v *block.Vector, rows int, text func(int) string) bool {
	if !block.SameText(c.native.Kind, v.Column.Type.Kind) {
		return false
	}
	present := c.flags(rows)
	for row := range rows {
		if present != nil && present[row] == 0 {
			v.SetNull(row)
		} else if !v.SetString(row, text(c.from+row)) {
			return false
		}
	}
	return true
}

// flags returns a byte for each row's validity, or nil if all are valid.
func (c *column) flags(rows int) []byte {
	bitmap, start := c.values.NullBitmapBytes(), c.values.Data().Offset()+c.from
	if len(bitmap) == 0 {
		return nil
	}
	c.present = append(c.present[:0], make([]byte, rows)...)
	for row := range c.present {
		c.present[row] = bitmap[(start+row)>>3] >> ((start + row) & 7) & 1
	}
	return c.present
}

// asNumbers returns some rows as [block.Vector.SetNumbers] takes them, or nil if that is not quickly done.
func (c *column) asNumbers(from, to int) []int64 {
	if unit, ok := c.values.DataType().(arrow.TemporalWithUnit); ok && unit.TimeUnit() != arrow.Microsecond {
		return nil
	}
	if t, ok := c.values.DataType().(arrow.DecimalType); ok && t.GetScale() < 0 {
		return nil
	}
	c.numbers = append(c.numbers[:0], make([]int64, to-from)...)
	switch a := c.values.(type) {
	case *array.Int64, *array.Float64, *array.Timestamp, *array.Time64, *array.Decimal64:
		return arrow.GetValues[int64](a.Data(), 1)[from:to]
	case *array.Int32, *array.Date32, *array.Decimal32:
		for i, n := range arrow.GetValues[int32](a.Data(), 1)[from:to] {
			c.numbers[i] = int64(n)
		}
	case *array.Boolean:
		for i := range c.numbers {
			if a.Value(from + i) {
				c.numbers[i] = 1
			}
		}
	case *array.Decimal128:
		for i, n := range a.Values()[from:to] {
			if c.numbers[i] = int64(n.LowBits()); n.HighBits() != c.numbers[i]>>63 {
				return nil
			}
		}
	default:
		return nil
	}
	return c.numbers
}
