package typemap

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// isOpaque reports whether a type is a struct that can hold something, and always marshals as {}.
func isOpaque(t reflect.Type) bool {
	isMember := func(field reflect.StructField) bool {
		return field.IsExported() && (embeddedStruct(field) == nil || field.Tag != "")
	}
	return t.Kind() == reflect.Struct && t.Size() > 0 && !marshalsItself(t) && !slices.ContainsFunc(reflect.VisibleFields(t), isMember)
}

// refuseOpaque refuses such a struct unless it is zero, as an idle mutex is. It writes nothing.
func refuseOpaque() *json.Marshalers {
	var opaque sync.Map // from a type to a bool
	return json.MarshalToFunc(func(_ *jsontext.Encoder, pointer any) error {
		value := reflect.ValueOf(pointer).Elem()
		if value.Kind() != reflect.Struct {
			return errors.ErrUnsupported
		}
		cached, known := opaque.Load(value.Type())
		if !known {
			cached = isOpaque(value.Type())
			opaque.Store(value.Type(), cached)
		}
		if is, _ := cached.(bool); is && !value.IsZero() {
			return fmt.Errorf("a %s has no exported field, and would land as {}: "+
				"put its text or its fields in its place, give it a MarshalJSON method, or leave it out", value.Type())
		}
		return errors.ErrUnsupported
	})
}
