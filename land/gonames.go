package land

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/typemap"
)

// goNamesOf returns the other names by which a rule might try to find each column of a struct. The encoder may be nil.
func goNamesOf[T any](encoder *typemap.Encoder[T]) (names []rules.GoNames) {
	if encoder == nil {
		return nil
	}
	row := reflect.TypeFor[T]()
	if row.Kind() == reflect.Pointer {
		row = row.Elem()
	}
	if row.Kind() != reflect.Struct {
		return nil
	}
	for _, column := range sealed.Open(encoder).Fields {
		types := map[reflect.Type]bool{}
		found := rules.GoNames{Own: namesAt(row, column.Offset, column.Type), Inner: namesInside(column.Type, types)}
		for t := range types {
			found.HasMap = found.HasMap || t.Kind() == reflect.Map || t.Kind() == reflect.Interface || t == reflect.TypeFor[json.RawMessage]()
		}
		names = append(names, found)
	}
	return names
}

// namesAt finds a field by its offset and type, also in an embedded struct.
func namesAt(t reflect.Type, offset uintptr, of reflect.Type) []string {
	for field := range t.Fields() {
		switch {
		case field.Offset == offset && field.Type == of:
			return namesOf(field)
		case field.Type.Kind() == reflect.Struct && field.Offset <= offset && offset < field.Offset+field.Type.Size():
			return namesAt(field.Type, offset-field.Offset, of)
		}
	}
	return nil
}

func namesOf(field reflect.StructField) []string {
	names := []string{field.Name}
	for _, key := range []string{"land", "json", "db"} {
		name, _, _ := strings.Cut(field.Tag.Get(key), ",")
		names = append(names, name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || name == "-" })
}

// namesInside lists the fields of the structs that land inside a column of some type, at any depth. It adds each type on the way to seen.
func namesInside(t reflect.Type, seen map[reflect.Type]bool) (names []string) {
	isText := reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]()) // as a date is
	if seen[t] || isText {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return namesInside(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("land") != "-" && (field.IsExported() || field.Anonymous) {
				names = slices.Concat(names, namesOf(field), namesInside(field.Type, seen))
			}
		}
	}
	return names
}
