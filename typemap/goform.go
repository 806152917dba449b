package typemap

import (
	"database/sql/driver"
	"encoding"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"cloud.google.com/go/civil"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/gofield"
)

// reader reads the Go value at a pointer. Reflection chooses it once per field.
type reader func(unsafe.Pointer) Value

// goForm is how one Go type lands.
type goForm struct {
	kind Kind
	// nested is the whole type, if kind is a nested one.
	nested Type
	// members is as in [gofield.Field].
	members []gofield.Field[Value]
	partial bool
	read    reader
	// asJSON, inFormat2 and corrected are as in [gofield.Field].
	asJSON    reader
	inFormat2 reader
	corrected bool
}

// wrapped returns the form of a type that holds this one, given how it reaches the inner value.
func (f goForm) wrapped(wrap func(inner reader) reader) goForm {
	if f.read = wrap(f.read); f.asJSON != nil {
		f.asJSON = wrap(f.asJSON)
	}
	if f.inFormat2 != nil {
		f.inFormat2 = wrap(f.inFormat2)
	}
	return f
}

func formOf(t reflect.Type) (goForm, error) {
	if form, ok := namedForm(t); ok {
		return form, nil
	}
	if form, ok := basicForm(t.Kind()); ok {
		return form, nil
	}
	if isHolder(t) {
		return holderForm(t, formOf)
	}
	if err := checkPromotion(t, map[reflect.Type]bool{}); err != nil {
		return goForm{}, err
	}
	switch text := implements[encoding.TextMarshaler](t); {
	case text && implements[driver.Valuer](t) && hasValidFlag(t):
		return nullableTextForm(t), nil
	case text:
		return textForm(t), nil
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return byteSliceForm(Bytes), nil
	}
	if form, ok := wrapperForm(t); ok {
		return form, nil
	}
	return jsonForm(t)
}

func namedForm(t reflect.Type) (goForm, bool) {
	switch t {
	case reflect.TypeFor[time.Time]():
		return directForm(Timestamp, TimestampValue), true
	case reflect.TypeFor[civil.Date]():
		return directForm(Date, DateValue), true
	case reflect.TypeFor[civil.Time]():
		return directForm(Time, TimeValue), true
	case reflect.TypeFor[civil.DateTime]():
		return directForm(DateTime, DateTimeValue), true
	case reflect.TypeFor[decimal.Decimal]():
		return directForm(Decimal, DecimalValue), true
	case reflect.TypeFor[stdjson.RawMessage](), reflect.TypeFor[jsontext.Value]():
		return byteSliceForm(JSON), true
	}
	return goForm{}, false
}

func basicForm(kind reflect.Kind) (goForm, bool) {
	form, ok := map[reflect.Kind]goForm{
		reflect.Bool:    directForm(Bool, BoolValue),
		reflect.String:  directForm(String, StringValue),
		reflect.Float64: directForm(Float64, Float64Value),
		reflect.Float32: directForm(Float64, func(f float32) Value { return Float64Value(float64(f)) }),
		reflect.Int:     integerForm[int](),
		reflect.Int8:    integerForm[int8](),
		reflect.Int16:   integerForm[int16](),
		reflect.Int32:   integerForm[int32](),
		reflect.Int64:   integerForm[int64](),
		reflect.Uint8:   integerForm[uint8](),
		reflect.Uint16:  integerForm[uint16](),
		reflect.Uint32:  integerForm[uint32](),
		reflect.Uint:    directForm(Int64, func(n uint) Value { return unsignedValue(uint64(n)) }),
		reflect.Uint64:  directForm(Int64, unsignedValue),
	}[kind]
	return form, ok
}

func directForm[T any](kind Kind, value func(T) Value) goForm {
	return goForm{kind: kind, read: func(p unsafe.Pointer) Value { return value(*(*T)(p)) }}
}

func integerForm[T int | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32]() goForm {
	return goForm{kind: Int64, read: func(p unsafe.Pointer) Value { return Int64Value(int64(*(*T)(p))) }}
}

// unsignedValue gives a decimal past int64, which only a decimal column takes.
func unsignedValue(n uint64) Value {
	if n > math.MaxInt64 {
		return DecimalValue(decimal.NewFromUint64(n))
	}
	return Int64Value(int64(n))
}

func byteSliceForm(kind Kind) goForm {
	return directForm(kind, func(b []byte) Value {
		if b == nil {
			return Value{}
		}
		return Value{kind: kind, s: string(b)}
	})
}

// isHolder reports whether a type holds one value of another, or none.
func isHolder(t reflect.Type) bool { return t.Kind() == reflect.Pointer || isPatch(t) || isNullable(t) }

// formFinder gives the form of what a holder holds.
type formFinder func(reflect.Type) (goForm, error)

func holderForm(t reflect.Type, formOf formFinder) (goForm, error) {
	switch {
	case t.Kind() == reflect.Pointer:
		return pointerForm(t, formOf)
	case isPatch(t):
		form, err := flaggedForm(t, Unchanged(), formOf)
		form.partial = true
		return form, err
	}
	return flaggedForm(t, Value{}, formOf)
}

func pointerForm(t reflect.Type, formOf formFinder) (goForm, error) {
	if t.Elem().Kind() == reflect.Pointer {
		return goForm{}, fmt.Errorf("%s is a pointer to a pointer", t)
	}
	form, err := formOf(t.Elem())
	return form.wrapped(func(readTarget reader) reader {
		return func(p unsafe.Pointer) Value {
			if target := *(*unsafe.Pointer)(p); target != nil {
				return readTarget(target)
			}
			return Value{}
		}
	}), err
}

// flaggedForm reads a struct of a value and a bool that says it is present.
func flaggedForm(t reflect.Type, absent Value, formOf formFinder) (goForm, error) {
	form, err := formOf(t.Field(0).Type)
	flag := t.Field(1).Offset
	return form.wrapped(func(readPresent reader) reader {
		return func(p unsafe.Pointer) Value {
			if *(*bool)(unsafe.Add(p, flag)) {
				return readPresent(p)
			}
			return absent
		}
	}), err
}

func isPatch(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[Value]().PkgPath() && strings.HasPrefix(t.Name(), "Patch[")
}

func isNullable(t reflect.Type) bool {
	return t == reflect.TypeFor[decimal.NullDecimal]() ||
		t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null")
}

func isPlainStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !isPatch(t) && !isNullable(t) && !implements[encoding.TextMarshaler](t)
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func textForm(t reflect.Type) goForm {
	marshal := func(p unsafe.Pointer) Value {
		marshaler, _ := reflect.TypeAssert[encoding.TextMarshaler](reflect.NewAt(t, p))
		text, err := marshaler.MarshalText()
		if err != nil {
			return invalidValue("%v", err)
		}
		return StringValue(string(text))
	}
	if !isNilable(t) {
		return goForm{kind: String, read: marshal}
	}
	return goForm{kind: String, inFormat2: marshal, read: func(p unsafe.Pointer) Value {
		if reflect.NewAt(t, p).Elem().IsNil() { // a nil net.IP would marshal as empty text
			return Value{}
		}
		return marshal(p)
	}}
}

func isNilable(t reflect.Type) bool {
	return t.Kind() == reflect.Slice || t.Kind() == reflect.Map || t.Kind() == reflect.Interface
}

// marshalNumber writes encoding/json's Number as a number. Package json knows only its own, and would quote this one.
func marshalNumber(encoder *jsontext.Encoder, number stdjson.Number) error {
	return jsonv1.Number(number).MarshalJSONTo(encoder)
}

// marshalTime writes a time in UTC if its zone's offset has seconds, as many had before 1940. RFC 3339 would drop those, and so shift it.
func marshalTime(encoder *jsontext.Encoder, t time.Time) error {
	if _, offset := t.Zone(); offset%60 == 0 {
		return errors.ErrUnsupported
	}
	return json.MarshalEncode(encoder, t.UTC())
}

func jsonForm(t reflect.Type) (goForm, error) {
	if !isNilable(t) && t.Kind() != reflect.Array && !hasJSONContent(t) {
		return goForm{}, fmt.Errorf("no column type holds a %s", t)
	}
	var hiding, unexported *json.Marshalers
	hides, mayHide := hidesFields(t, map[reflect.Type]bool{})
	if mayHide {
		hiding = json.JoinMarshalers(checkOwnMethods(), withoutHiddenFields())
		unexported = json.JoinMarshalers(withPointerMethods(), refuseOpaque())
	}
	exact := json.JoinMarshalers(json.MarshalToFunc(marshalNumber), json.MarshalToFunc(marshalTime), hiding, unexported)
	return goForm{kind: JSON, corrected: hides, read: marshalingReader(t, exact), inFormat2: marshalingReader(t, hiding)}, nil
}

func marshalingReader(t reflect.Type, marshalers *json.Marshalers) reader {
	nilable := isNilable(t)
	// As encoding/json, except that broken UTF-8 is refused, not replaced.
	options := json.JoinOptions(
		jsonv1.DefaultOptionsV1(), jsontext.AllowInvalidUTF8(false), jsontext.EscapeForHTML(false), json.WithMarshalers(marshalers))
	return func(p unsafe.Pointer) Value {
		value := reflect.NewAt(t, p)
		if nilable && value.Elem().IsNil() {
			return Value{}
		}
		text, err := json.Marshal(value.Interface(), options)
		if err != nil {
			return invalidValue("%v", err)
		}
		return JSONValue(string(text))
	}
}

// hasJSONContent is false for a struct that would always land as {}.
func hasJSONContent(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && (hasExportedFields(t) || implements[json.Marshaler](t))
}

func hasExportedFields(t reflect.Type) bool {
	return slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}
