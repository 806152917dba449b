package typemap

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// checkOwnMethods refuses a struct whose own method would lose fields, or show a hidden one. It sees each value, and so
// also those that an interface holds. It writes nothing.
func checkOwnMethods() *json.Marshalers {
	var promotions sync.Map // from a type to its error, or to nil
	return json.MarshalToFunc(func(_ *jsontext.Encoder, pointer any) error {
		value := reflect.ValueOf(pointer).Elem()
		t := value.Type()
		if t.Kind() != reflect.Struct || !marshalsItself(t) {
			return errors.ErrUnsupported
		}
		cached, known := promotions.Load(t)
		if !known {
			cached = checkPromotion(reflect.SliceOf(t), map[reflect.Type]bool{}) // as a member, and not as a column
			promotions.Store(t, cached)
		}
		if err, refused := cached.(error); refused {
			return err
		}
		if showsHiddenField(value) {
			return fmt.Errorf(`the method that marshals %s writes a field that is tagged land:"-": leave it out there, or remove the tag`, t)
		}
		return errors.ErrUnsupported
	})
}

// showsHiddenField reports whether an addressable struct marshals otherwise once its hidden fields are cleared.
func showsHiddenField(value reflect.Value) bool {
	hidden := hiddenFieldsOf(value.Type())
	if hidden == nil {
		return false
	}
	cleared := reflect.New(value.Type())
	cleared.Elem().Set(value)
	for _, index := range hidden {
		cleared.Elem().FieldByIndex(index).SetZero()
	}
	whole, wholeErr := stdjson.Marshal(value.Addr().Interface())
	return wholeErr == nil && !bytes.Equal(whole, marshalOrNil(cleared.Interface()))
}

func marshalOrNil(value any) []byte {
	defer func() { _ = recover() }() // its method may rely on a field that was cleared
	text, _ := stdjson.Marshal(value)
	return text
}

// hiddenFieldsOf returns the indexes of a struct's hidden fields that JSON would show, with those of the structs that it holds by value.
func hiddenFieldsOf(t reflect.Type) (indexes [][]int) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		switch {
		case !showsInJSON(field):
		case isHidden(field) && field.IsExported():
			indexes = append(indexes, field.Index)
		default:
			for _, inner := range hiddenFieldsOf(field.Type) {
				indexes = append(indexes, append([]int{field.Index[0]}, inner...))
			}
		}
	}
	return indexes
}
