package block

import (
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"cloud.google.com/go/civil"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/gofield"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/typemap"
)

// Filler puts rows of a Go type in blocks. It is safe for concurrent use.
type Filler[T any] struct {
	encoder  *typemap.Encoder[T]
	fields   []field // nil for typemap.Row
	indirect bool
	width    int
	// nested is true if a column is staged in another form, so that no row can go straight into a block.
	nested bool
}

// field is how one field of a struct is read.
type field struct {
	offset uintptr
	// direct is the Go type of the field, or of what it points to, if there is a quick way to read it.
	direct  directType
	pointer bool
	read    func(unsafe.Pointer) typemap.Value
	// asStored is true if read is not the encoder's own, but gives what an earlier release stored.
	asStored bool
	// A decimal between these has few enough digits for an int64.
	floor, ceiling decimal.Decimal
}

type directType uint8

const (
	anyType directType = iota
	int64Type
	int32Type
	float64Type
	boolType
	stringType
	parsedType // a string for a column of another type
	timeType
	dateType
	decimalType
)

// NewFiller returns a filler for a table's columns. They are the encoder's, but that some may be stored as JSON.
func NewFiller[T any](encoder *typemap.Encoder[T], schema typemap.Schema) *Filler[T] {
	layout := sealed.Open(encoder)
	f := &Filler[T]{encoder: encoder, indirect: layout.Indirect, width: len(schema)}
	f.nested = slices.ContainsFunc(schema, func(c typemap.Column) bool { return c.Type.Kind.Nested() })
	for i, source := range layout.Fields {
		f.fields = append(f.fields, newField(source, schema[i].Type))
	}
	return f
}

// KeepFormat2 makes a new filler read each field by [gofield.Field.InFormat2].
func (f *Filler[T]) KeepFormat2() {
	for i, source := range sealed.Open(f.encoder).Fields {
		if field := &f.fields[i]; source.InFormat2 != nil && !field.asStored {
			field.read, field.asStored = source.InFormat2, true
		}
	}
}

func newField(source gofield.Field[typemap.Value], column typemap.Type) field {
	f, t := field{offset: source.Offset, read: source.Read}, source.Type
	if source.AsJSON != nil && column.Kind == typemap.JSON {
		f.read, f.asStored = source.AsJSON, true
	}
	if f.pointer = t.Kind() == reflect.Pointer; f.pointer {
		t = t.Elem()
	}
	switch kind := column.Kind; {
	case kind == typemap.Int64 && (t.Kind() == reflect.Int64 || t.Kind() == reflect.Int && t.Size() == 8):
		f.direct = int64Type
	case kind == typemap.Int64 && t.Kind() == reflect.Int32:
		f.direct = int32Type
	case kind == typemap.Float64 && t.Kind() == reflect.Float64:
		f.direct = float64Type
	case kind == typemap.Bool && t.Kind() == reflect.Bool:
		f.direct = boolType
	case kind == typemap.String && t.Kind() == reflect.String:
		f.direct = stringType
	case t.Kind() == reflect.String:
		f.direct = parsedType
	case t == reflect.TypeFor[time.Time]():
		f.direct = timeType
	case t == reflect.TypeFor[civil.Date]():
		f.direct = dateType
	case kind == typemap.Decimal && t == reflect.TypeFor[decimal.Decimal]():
		f.direct, f.floor, f.ceiling = decimalType, decimal.New(math.MinInt64, int32(-column.Scale)), decimal.New(math.MaxInt64, int32(-column.Scale))
	}
	return f
}

// Fill puts a row in the block's slot, and reports whether each value fits as it is. It does not raise Len.
func (f *Filler[T]) Fill(b *Block, row *T) bool {
	if f.nested {
		return false
	}
	slot, base := b.Slot(), unsafe.Pointer(row)
	if f.fields == nil {
		return fillValues(b.Vectors[:f.width], slot, *(*typemap.Row)(base))
	}
	if f.indirect {
		if base = *(*unsafe.Pointer)(base); base == nil {
			return false
		}
	}
	fields, vectors := f.fields, b.Vectors[:len(f.fields)]
	for i := range fields {
		field, v := &fields[i], &vectors[i]
		p := unsafe.Add(base, field.offset)
		if field.pointer && field.direct != anyType {
			if p = *(*unsafe.Pointer)(p); p == nil {
				v.SetNull(slot)
				continue
			}
		}
		switch field.direct {
		case int64Type, float64Type:
			v.Present[slot], v.Numbers[slot] = 1, *(*int64)(p)
			continue
		case int32Type:
			v.Present[slot], v.Numbers[slot] = 1, int64(*(*int32)(p))
			continue
		case boolType:
			v.Present[slot], v.Numbers[slot] = 1, int64(*(*byte)(p))
			continue
		case stringType:
			if v.SetString(slot, *(*string)(p)) {
				continue
			}
		case parsedType:
			if v.Parse(slot, *(*string)(p)) {
				continue
			}
		case timeType:
			if t := (*time.Time)(p); v.setInstant(slot, t.Unix(), t.Nanosecond()) {
				continue
			}
		case dateType:
			d := (*civil.Date)(p)
			if days, ok := daysSince1970(d.Year, int(d.Month), d.Day); ok {
				v.Present[slot], v.Numbers[slot] = 1, days
				continue
			}
		case decimalType:
			if d := *(*decimal.Decimal)(p); field.isShort(d) && v.SetNumber(slot, d.CoefficientInt64()) {
				continue
			}
		}
		if !setPlain(v, slot, field.read(unsafe.Add(base, field.offset))) {
			return false
		}
	}
	return true
}

// isShort reports whether a decimal has the column's scale, and digits that fit an int64.
func (f *field) isShort(d decimal.Decimal) bool {
	if d.Exponent() != f.ceiling.Exponent() {
		return false
	}
	if d.Sign() < 0 {
		return d.Cmp(f.floor) >= 0
	}
	return d.Cmp(f.ceiling) <= 0
}

func fillValues(vectors []Vector, slot int, row typemap.Row) bool {
	if len(row) != len(vectors) {
		return false
	}
	for i := range row {
		if !setPlain(&vectors[i], slot, row[i]) {
			return false
		}
	}
	return true
}

func setPlain(v *Vector, slot int, value typemap.Value) bool {
	return !value.IsUnchanged() && v.Set(slot, value) == nil
}

// Values is [typemap.Encoder.Append], for a row that [Filler.Fill] did not take.
func (f *Filler[T]) Values(dst typemap.Row, row *T) (typemap.Row, error) {
	values, err := f.encoder.Append(dst[:0], row)
	if err != nil {
		return values, err
	}
	base := unsafe.Pointer(row)
	if f.indirect {
		base = *(*unsafe.Pointer)(base)
	}
	for i := range f.fields {
		if field := &f.fields[i]; field.asStored {
			values[i] = field.read(unsafe.Add(base, field.offset))
		}
	}
	return values, nil
}
