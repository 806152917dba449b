package typemap

import (
	"encoding"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A field tagged `land:"-"` is left out of JSON too. Package json knows only its own tags, so a
// struct with such a field is marshalled as a twin type, of the same layout, that has those.

func isHidden(field reflect.StructField) bool { return field.Tag.Get("land") == "-" }

func marshalsItself(t reflect.Type) bool {
	return implements[json.Marshaler](t) || implements[json.MarshalerTo](t) || implements[encoding.TextMarshaler](t)
}

// marshalsOnlyByPointer is true of a type whose method is passed over where a value has no address, as in a map.
func marshalsOnlyByPointer(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && marshalsItself(t) && !t.Implements(reflect.TypeFor[json.Marshaler]()) && !t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// withPointerMethods calls the method of such a type if it has unexported fields, which would be lost: a big.Int would land as {}.
func withPointerMethods() *json.Marshalers {
	var needed sync.Map // from a type to a bool
	return json.MarshalToFunc(func(encoder *jsontext.Encoder, pointer any) error {
		t := reflect.TypeOf(pointer).Elem()
		if t.Kind() != reflect.Struct {
			return errors.ErrUnsupported
		}
		cached, known := needed.Load(t)
		if !known {
			isUnexported := func(field reflect.StructField) bool { return !field.IsExported() }
			cached = marshalsOnlyByPointer(t) && slices.ContainsFunc(reflect.VisibleFields(t), isUnexported)
			needed.Store(t, cached)
		}
		if isNeeded, _ := cached.(bool); isNeeded {
			return callOwnMethod(encoder, pointer)
		}
		return errors.ErrUnsupported
	})
}

// callOwnMethod takes a pointer to such a type.
func callOwnMethod(encoder *jsontext.Encoder, pointer any) error {
	switch value := pointer.(type) {
	case json.MarshalerTo:
	case json.Marshaler:
		text, err := value.MarshalJSON()
		if err != nil {
			return err
		}
		return encoder.WriteValue(text)
	case encoding.TextMarshaler:
		text, err := value.MarshalText()
		if err != nil {
			return err
		}
		return encoder.WriteToken(jsontext.String(string(text)))
	}
	return errors.ErrUnsupported
}

// hidesFields reports whether a type's JSON would show a hidden field, and whether that of some value might, or lose an unexported one.
func hidesFields(t reflect.Type, seen map[reflect.Type]bool) (surely, maybe bool) {
	if seen[t] || marshalsItself(t) {
		return false, marshalsOnlyByPointer(t) || hiddenFieldsOf(t) != nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		return false, true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return hidesFields(t.Elem(), seen)
	case reflect.Struct:
		maybe = isOpaque(t)
		for field := range t.Fields() {
			if showsInJSON(field) && isHidden(field) {
				return true, true
			}
			if showsInJSON(field) {
				inner, innerMaybe := hidesFields(field.Type, seen)
				surely, maybe = surely || inner, maybe || innerMaybe
			}
		}
	}
	return surely, maybe
}

func showsInJSON(field reflect.StructField) bool {
	return (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-"
}

func withoutHiddenFields() *json.Marshalers {
	var twins sync.Map // from a type to its twin, or to nil if it needs none
	return json.MarshalToFunc(func(encoder *jsontext.Encoder, pointer any) error {
		value := reflect.ValueOf(pointer)
		t := value.Type().Elem()
		if t.Kind() != reflect.Struct {
			return errors.ErrUnsupported
		}
		cached, known := twins.Load(t)
		if !known {
			if twin, hides := twinOf(t, nil); hides && (!marshalsItself(t) || marshalsOnlyByPointer(t)) {
				cached = twin
			}
			twins.Store(t, cached)
		}
		if twin, needed := cached.(reflect.Type); needed && marshalsItself(t) {
			return callOwnMethod(encoder, pointer)
		} else if needed {
			return json.MarshalEncode(encoder, reflect.NewAt(twin, value.UnsafePointer()).Interface())
		}
		return errors.ErrUnsupported
	})
}

// twinOf also reports whether the struct, or one that it embeds, has a hidden field. Outer lists those that embed it.
func twinOf(t reflect.Type, outer []reflect.Type) (_ reflect.Type, hides bool) {
	var fields []reflect.StructField
	for field := range t.Fields() {
		// Reflection makes no field that is embedded or unexported.
		twin := reflect.StructField{Name: "Landfall__" + strconv.Itoa(len(fields)), Type: field.Type, Tag: field.Tag}
		embedded := embeddedStruct(field)
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case isHidden(field) || !showsInJSON(field) || embedded == t || slices.Contains(outer, embedded):
			twin.Tag, hides = `json:"-"`, hides || isHidden(field) && showsInJSON(field)
		case embedded != nil && name == "":
			inner, innerHides := twinOf(embedded, append(outer, t))
			if twin.Type, twin.Tag, hides = inner, `json:",embed"`, hides || innerHides; field.Type.Kind() == reflect.Pointer {
				twin.Type = reflect.PointerTo(inner)
			}
		case field.IsExported():
			twin.Name = field.Name
		case embedded == nil:
			twin.Tag = `json:"-"`
		default: // package json cannot pass an unexported field to a marshaler, so this needs the twin too
			hides = true
		}
		fields = append(fields, twin)
	}
	return reflect.StructOf(fields), hides
}

func embeddedStruct(field reflect.StructField) reflect.Type {
	t := field.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if !field.Anonymous || t.Kind() != reflect.Struct {
		return nil
	}
	return t
}
