package typemap

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/go-json-experiment/json"

	"github.com/landfall/landfall/internal/data/gofield"
)

// nestedForm is the form of a Go type that is tagged as an array, a struct or a table.
func nestedForm(t reflect.Type, tagged Type, depth int) (goForm, error) {
	switch shape := shapeOf(t); {
	case depth >= maxNesting: // as a type that holds itself does
		return goForm{}, errTooDeep()
	case isHolder(t):
		return holderForm(t, func(held reflect.Type) (goForm, error) { return nestedForm(held, tagged, depth) })
	case shape == Struct && tagged.Kind == Struct:
		return structForm(t, tagged, depth)
	case shape == Array && tagged.Kind != Struct:
		return listForm(t, tagged, depth)
	}
	// Text, a map or a document is read as JSON.
	form, err := formOf(t)
	switch {
	case err != nil:
		return goForm{}, err
	case form.kind != String && form.kind != JSON || shapeOf(t) != 0:
		return goForm{}, fmt.Errorf("a %s cannot land exactly as %s", t, tagged.Kind)
	case !tagged.hasMembers():
		return goForm{}, fmt.Errorf("a %s does not show its members: give them in the tag, as in array<string> or struct<name:string>", t)
	}
	form.kind, form.nested, form.asJSON = tagged.Kind, tagged, nil
	return form, nil
}

// shapeOf returns Array for a Go list and Struct for a Go struct, unless it stands for one value.
func shapeOf(t reflect.Type) Kind {
	for isHolder(t) && t.Kind() != reflect.Pointer || t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		} else {
			t = t.Field(0).Type
		}
	}
	_, named := namedForm(t)
	switch kind := t.Kind(); {
	case named || implements[encoding.TextMarshaler](t):
	case kind == reflect.Slice || kind == reflect.Array:
		return Array
	case kind == reflect.Struct:
		if _, wrapper := wrapperForm(t); !wrapper && (hasExportedFields(t) || !implements[json.Marshaler](t)) {
			return Struct
		}
	}
	return 0
}

func listForm(t reflect.Type, tagged Type, depth int) (goForm, error) {
	element := tagged.Elem()
	if isBytes := t.Elem().Kind() == reflect.Slice && t.Elem().Elem().Kind() == reflect.Uint8; element.Kind == 0 && !isBytes {
		element.Kind = shapeOf(t.Elem())
	}
	form, err := taggedForm(t.Elem(), element, depth+1)
	switch {
	case err != nil:
		return goForm{}, err
	case form.partial:
		return goForm{}, errPatchInside()
	case form.kind == Decimal && element.Kind == 0:
		return goForm{}, fmt.Errorf("give the digits of the elements, as in %s<decimal(12,2)>", tagged.Kind)
	}
	nested := ArrayOf(form.columnType(element))
	nested.Kind = tagged.Kind
	list := goForm{kind: nested.Kind, nested: nested, members: form.members, read: listReader(t, form.read)}
	if form.inFormat2 != nil {
		list.inFormat2 = listReader(t, form.inFormat2)
	}
	return list, nil
}

func listReader(t reflect.Type, readElement reader) reader {
	size := t.Elem().Size()
	return func(p unsafe.Pointer) Value {
		list := reflect.NewAt(t, p).Elem()
		if t.Kind() == reflect.Slice {
			if p = list.UnsafePointer(); list.IsNil() {
				return Value{}
			}
		}
		var elements packer
		for i := range list.Len() {
			elements.add("", readElement(unsafe.Add(p, uintptr(i)*size)))
		}
		return elements.value(Array)
	}
}

func structForm(t reflect.Type, tagged Type, depth int) (goForm, error) {
	fields := goFields{depth: depth + 1}
	if err := fields.addAll(t, 0); err != nil {
		return goForm{}, err
	}
	nested := StructOf(fields.schema...)
	switch {
	case slices.ContainsFunc(fields.schema, func(c Column) bool { return c.Partial }):
		return goForm{}, errPatchInside()
	case fields.schema == nil:
		return goForm{}, fmt.Errorf("a %s has no field that lands", t)
	case tagged.hasMembers() && tagged != nested:
		return goForm{}, fmt.Errorf("a %s is %s: write only \"struct\", and tag its fields", t, nested)
	}
	form := goForm{kind: Struct, nested: nested, members: fields.layout, read: structReader(fields.schema, fields.layout)}
	inFormat2 := slices.Clone(fields.layout)
	for i, field := range inFormat2 {
		if field.InFormat2 != nil {
			inFormat2[i].Read = field.InFormat2
		}
	}
	form.inFormat2 = structReader(fields.schema, inFormat2)
	return form, nil
}

func structReader(schema Schema, layout []gofield.Field[Value]) reader {
	return func(p unsafe.Pointer) Value {
		var members packer
		for i, field := range layout {
			members.add(schema[i].Name, field.Read(unsafe.Add(p, field.Offset)))
		}
		return members.value(Struct)
	}
}

func errPatchInside() error {
	return errors.New("only a whole column can be left unchanged, so a Patch cannot be inside one")
}
