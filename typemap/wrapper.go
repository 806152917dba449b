package typemap

import (
	"database/sql/driver"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"cloud.google.com/go/civil"
	"github.com/go-json-experiment/json"
)

// wrapperForm is that of a struct that stands for one value: one with a Value method,
// as the types that sqlc generates have, or a value and a Valid flag that marshal as one.
func wrapperForm(t reflect.Type) (form goForm, ok bool) {
	switch {
	case t.Kind() != reflect.Struct:
	case implements[driver.Valuer](t):
		form.kind, ok = valuerKind(t)
		form.read = func(p unsafe.Pointer) Value { return readValuer(t, p, form.kind) }
	case t.NumField() == 2 && t.Field(1).Name == "Valid" && hasValidFlag(t) && implements[json.Marshaler](t):
		var err error
		form, err = flaggedForm(t, Value{}, formOf)
		ok = err == nil && form.kind != JSON
	}
	if asJSON, err := jsonForm(t); ok && err == nil {
		form.asJSON = asJSON.read
	}
	return form, ok
}

// tagged returns a wrapper's form in a column of a declared kind. A string column takes any value's text.
func (f goForm) tagged(kind Kind) goForm {
	read := f.read
	switch kind {
	case JSON:
		f.kind, f.read = JSON, f.asJSON
	case String:
		f.kind, f.corrected, f.read = String, true, func(p unsafe.Pointer) Value {
			v := read(p)
			if v.kind == 0 || v.kind >= unchanged {
				return v
			}
			return StringValue(v.String())
		}
	}
	f.asJSON, f.inFormat2 = nil, nil
	return f
}

func hasValidFlag(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	flag, found := t.FieldByName("Valid")
	return found && flag.Type.Kind() == reflect.Bool
}

// valuerKind asks a sample what it holds. It reports false for a struct that is to land as JSON.
func valuerKind(t reflect.Type) (Kind, bool) {
	fromPgtype := strings.HasSuffix(t.PkgPath(), "/pgtype")
	if kind := map[string]Kind{"Date": Date, "Timestamp": DateTime, "Time": Time}[t.Name()]; kind != 0 && fromPgtype {
		return kind, true // database/sql has no such types
	}
	exported := slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return !f.IsExported() || f.Anonymous })
	if hasValidFlag(t) {
		exported = exported[1:]
	}
	// Its value may leave some fields out. Those of pgtype are known not to.
	if len(exported) > 1 && !fromPgtype {
		return 0, false
	}
	switch value := sampleValue(t).(type) {
	case bool:
		return Bool, true
	case int64, int32, int16, uint32, uint64:
		return Int64, true
	case float64, float32:
		return Float64, true
	case time.Time:
		return Timestamp, true
	case string:
		return String, hasValidFlag(t) || !isJSONDocument(value)
	case []byte:
		return Bytes, hasValidFlag(t) && !isJSONDocument(string(value))
	}
	return String, !hasJSONContent(t)
}

func isJSONDocument(text string) bool {
	return text == "null" || strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// sampleValue returns the value of a zero struct that is marked valid, or nil.
func sampleValue(t reflect.Type) driver.Value {
	defer func() { _ = recover() }() // a zero struct may be of no use to its methods
	sample := reflect.New(t)
	if hasValidFlag(t) {
		sample.Elem().FieldByName("Valid").SetBool(true)
	}
	valuer, _ := reflect.TypeAssert[driver.Valuer](sample)
	value, _ := valuer.Value()
	return value
}

func readValuer(t reflect.Type, p unsafe.Pointer, kind Kind) Value {
	valuer, _ := reflect.TypeAssert[driver.Valuer](reflect.NewAt(t, p))
	value, err := valuer.Value()
	if err != nil {
		return invalidValue("%v", err)
	}
	switch value := value.(type) {
	case nil:
		return Value{}
	case bool:
		return BoolValue(value)
	case int64, int32, int16:
		return Int64Value(reflect.ValueOf(value).Int())
	case uint32, uint64:
		return unsignedValue(reflect.ValueOf(value).Uint())
	case float64, float32:
		return Float64Value(reflect.ValueOf(value).Float())
	case string:
		return StringValue(value)
	case []byte:
		if kind == Bytes {
			return BytesValue(value)
		}
		return StringValue(string(value))
	case time.Time:
		switch kind {
		case Date:
			return DateValue(civil.DateOf(value))
		case DateTime:
			return DateTimeValue(civil.DateTimeOf(value))
		}
		return TimestampValue(value)
	}
	return invalidValue("%s gave a %T, which is no driver.Value", t, value)
}

// nullableTextForm is that of a type such as uuid.NullUUID, which marshals NULL as some text.
func nullableTextForm(t reflect.Type) goForm {
	form := textForm(t)
	readText := form.read
	form.corrected, form.read = true, func(p unsafe.Pointer) Value {
		if readValuer(t, p, String).IsNull() {
			return Value{}
		}
		return readText(p)
	}
	return form
}
