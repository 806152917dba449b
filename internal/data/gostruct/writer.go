package gostruct

import (
	"database/sql"
	"encoding"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"cloud.google.com/go/civil"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/gofield"
	"github.com/landfall/landfall/typemap"
)

var (
	errNull    = errors.New("the type has no NULL")
	errAltered = errors.New("the type would alter the value")
	// errHidesFromRule is for 00501 in an integer, if a rule would have seen the zeros.
	errHidesFromRule = errors.New("the type would alter what a rule sees")
)

// writer stores values of one column in one Go type.
type writer struct {
	// write takes a pointer to a zero value.
	write func(unsafe.Pointer, typemap.Value) error
	// exact is true if write refuses all that it would alter. Otherwise each value is read back and compared.
	exact    bool
	nullable bool
	// takesText is true of a string, which holds a value of any kind by its text.
	takesText bool
	// bounds is set for an integer that is narrower than its column.
	bounds *bounds
}

type bounds struct{ low, high int64 }

func (b *bounds) hold(n int64) bool { return b.low <= n && n <= b.high }

type members = []gofield.Field[typemap.Value]

// writerOf asks of a type what the encoder does, in the same order. Members are those of the struct inside a nested column.
func writerOf(t reflect.Type, column typemap.Type, inside members) writer {
	if w, ok := namedWriter(t); ok {
		return w
	}
	if w, ok := basicWriter(t, column); ok {
		return w
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return pointerWriter(t, writerOf(t.Elem(), column, inside))
	case t.PkgPath() == reflect.TypeFor[typemap.Value]().PkgPath() && isFlagged(t, "Set"):
		return patchWriter(t, writerOf(t.Field(0).Type, column, inside))
	case isFlagged(t, "Valid") && (t.PkgPath() == "database/sql" || t == reflect.TypeFor[decimal.NullDecimal]()):
		return nullWriter(t, writerOf(t.Field(0).Type, column, inside))
	case column.Kind == typemap.Struct && inside != nil:
		return structWriter(column, inside)
	case column.Kind.Nested() && (kind == reflect.Slice || kind == reflect.Array):
		return listWriter(t, writerOf(t.Elem(), column.Elem(), inside))
	case column.Kind == typemap.JSON && !implements[encoding.TextMarshaler](t), column.Kind.Nested():
		return jsonWriter(t)
	case kind == reflect.Struct && implements[sql.Scanner](t):
		return scanWriter(t)
	case implements[encoding.TextUnmarshaler](t):
		return textWriter(t)
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return bytesWriter()
	case isFlagged(t, "Valid"):
		return nullWriter(t, writerOf(t.Field(0).Type, column, inside))
	}
	return jsonWriter(t)
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// isFlagged reports whether a type is a struct of a value and a bool that says it is present.
func isFlagged(t reflect.Type, flag string) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == flag && t.Field(1).Type.Kind() == reflect.Bool
}

// plain is the writer of a type that holds every value of its column but NULL.
func plain[T any](of func(typemap.Value) T) writer {
	return writer{exact: true, write: func(p unsafe.Pointer, v typemap.Value) error {
		if v.IsNull() {
			return errNull
		}
		*(*T)(p) = of(v)
		return nil
	}}
}

func namedWriter(t reflect.Type) (writer, bool) {
	switch t {
	case reflect.TypeFor[time.Time]():
		return plain(typemap.Value.Time), true
	case reflect.TypeFor[civil.Date]():
		return plain(func(v typemap.Value) civil.Date { return civil.DateOf(v.Time()) }), true
	case reflect.TypeFor[civil.Time]():
		return plain(func(v typemap.Value) civil.Time { return civil.TimeOf(v.Time()) }), true
	case reflect.TypeFor[civil.DateTime]():
		return plain(func(v typemap.Value) civil.DateTime { return civil.DateTimeOf(v.Time()) }), true
	case reflect.TypeFor[decimal.Decimal]():
		return plain(typemap.Value.Decimal), true
	case reflect.TypeFor[json.RawMessage](), reflect.TypeFor[jsontext.Value]():
		return bytesWriter(), true
	}
	return writer{}, false
}

func basicWriter(t reflect.Type, column typemap.Type) (writer, bool) {
	switch t.Kind() {
	case reflect.Bool:
		return plain(typemap.Value.Bool), true
	case reflect.String:
		w := plain(typemap.Value.String)
		w.takesText = true
		return w, true
	case reflect.Float64:
		return plain(typemap.Value.Float64), true
	case reflect.Float32:
		w := plain(func(v typemap.Value) float32 { return float32(v.Float64()) })
		w.exact = false
		return w, true
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		high := int64(math.MaxInt64) >> (64 - t.Bits())
		return integerWriter(t, column, bounds{-high - 1, high}), true
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return integerWriter(t, column, bounds{0, math.MaxInt64 >> max(63-t.Bits(), 0)}), true
	}
	return writer{}, false
}

func integerWriter(t reflect.Type, column typemap.Type, within bounds) writer {
	if column.Kind == typemap.Decimal {
		return writer{write: func(p unsafe.Pointer, v typemap.Value) error {
			if v.IsNull() {
				return errNull
			}
			whole := v.Decimal().BigInt()
			if whole.Sign() < 0 {
				storeInteger(p, t.Size(), whole.Int64())
			} else {
				storeInteger(p, t.Size(), int64(whole.Uint64()))
			}
			return nil
		}}
	}
	size := t.Size()
	w := writer{exact: true, write: func(p unsafe.Pointer, v typemap.Value) error {
		switch {
		case v.IsNull():
			return errNull
		case !within.hold(v.Int64()):
			return errAltered
		}
		storeInteger(p, size, v.Int64())
		return nil
	}}
	if within.low != math.MinInt64 {
		w.bounds = &within
	}
	return w
}

func storeInteger(p unsafe.Pointer, size uintptr, n int64) {
	switch size {
	case 1:
		*(*int8)(p) = int8(n)
	case 2:
		*(*int16)(p) = int16(n)
	case 4:
		*(*int32)(p) = int32(n)
	default:
		*(*int64)(p) = n
	}
}

// orNull is the writer of a type whose zero value is NULL.
func orNull(write func(unsafe.Pointer, typemap.Value) error) writer {
	return writer{nullable: true, write: func(p unsafe.Pointer, v typemap.Value) error {
		if v.IsNull() {
			return nil
		}
		return write(p, v)
	}}
}

func bytesWriter() writer {
	w := orNull(func(p unsafe.Pointer, v typemap.Value) error {
		if v.Kind().Nested() {
			v = typemap.JSONValue(v.String())
		}
		*(*[]byte)(p) = []byte(v.Text())
		return nil
	})
	w.exact = true
	return w
}

// holding returns the writer of a type that holds another's value, or with its zero value NULL.
func holding(held writer, write func(unsafe.Pointer, typemap.Value) error) writer {
	held.write, held.nullable = orNull(write).write, true
	return held
}

func pointerWriter(t reflect.Type, held writer) writer {
	elem := t.Elem()
	return holding(held, func(p unsafe.Pointer, v typemap.Value) error {
		target := reflect.New(elem).UnsafePointer()
		*(*unsafe.Pointer)(p) = target
		return held.write(target, v)
	})
}

func nullWriter(t reflect.Type, held writer) writer {
	flag := t.Field(1).Offset
	return holding(held, func(p unsafe.Pointer, v typemap.Value) error {
		*(*bool)(unsafe.Add(p, flag)) = true
		return held.write(p, v)
	})
}

func patchWriter(t reflect.Type, held writer) writer {
	w, flag := held, t.Field(1).Offset
	w.write = func(p unsafe.Pointer, v typemap.Value) error {
		if v.IsUnchanged() {
			return nil
		}
		*(*bool)(unsafe.Add(p, flag)) = true
		return held.write(p, v)
	}
	return w
}

func structWriter(column typemap.Type, inside members) writer {
	fields := column.Fields()
	writers := make([]writer, len(inside))
	for i, member := range inside {
		writers[i] = writerOf(member.Type, fields[i].Type, member.Members)
	}
	return writer{write: func(p unsafe.Pointer, v typemap.Value) error {
		if v.IsNull() {
			return errNull
		}
		values := make(typemap.Row, len(fields))
		for name, member := range v.Members() {
			values[fields.Index(name)] = member // the value has been fitted to the column
		}
		for i, w := range writers {
			if err := w.write(unsafe.Add(p, inside[i].Offset), values[i]); err != nil {
				return err
			}
		}
		return nil
	}}
}

func listWriter(t reflect.Type, element writer) writer {
	return orNull(func(p unsafe.Pointer, v typemap.Value) error {
		list, length := reflect.NewAt(t, p).Elem(), int(v.Int64())
		if t.Kind() == reflect.Slice {
			list.Set(reflect.MakeSlice(t, length, length))
		} else if t.Len() != length {
			return errAltered
		}
		i := 0
		for _, member := range v.Members() {
			if err := element.write(list.Index(i).Addr().UnsafePointer(), member); err != nil {
				return err
			}
			i++
		}
		return nil
	})
}

// The next three leave NULL as the zero value, and reading back tells whether that is NULL.

func jsonWriter(t reflect.Type) writer {
	return orNull(func(p unsafe.Pointer, v typemap.Value) error {
		return json.NewDecoder(strings.NewReader(v.String())).Decode(reflect.NewAt(t, p).Interface())
	})
}

func textWriter(t reflect.Type) writer {
	return orNull(func(p unsafe.Pointer, v typemap.Value) error {
		target, _ := reflect.TypeAssert[encoding.TextUnmarshaler](reflect.NewAt(t, p))
		return target.UnmarshalText([]byte(v.String()))
	})
}

func scanWriter(t reflect.Type) writer {
	return orNull(func(p unsafe.Pointer, v typemap.Value) error {
		target, _ := reflect.TypeAssert[sql.Scanner](reflect.NewAt(t, p))
		switch v.Kind() {
		case typemap.Bool:
			return target.Scan(v.Bool())
		case typemap.Int64:
			return target.Scan(v.Int64())
		case typemap.Float64:
			return target.Scan(v.Float64())
		case typemap.Bytes:
			return target.Scan([]byte(v.Text()))
		case typemap.Date, typemap.DateTime, typemap.Timestamp:
			return target.Scan(v.Time())
		}
		return target.Scan(v.String())
	})
}
