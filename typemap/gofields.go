package typemap

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/landfall/landfall/internal/data/gofield"
)

// goFields is the columns of a Go struct, or the fields of one inside a column.
type goFields struct {
	schema Schema
	layout []gofield.Field[Value]
	depth  int
}

func (f *goFields) addAll(t reflect.Type, base uintptr) error {
	for field := range t.Fields() {
		tag := field.Tag.Get("land")
		var err error
		switch {
		case isHidden(field):
		case field.Anonymous && tag == "" && field.Type.Kind() == reflect.Pointer:
			err = errors.New("an embedded pointer cannot be flattened: embed the struct, or give the field a tag")
		case field.Anonymous && tag == "" && isFlattened(field):
			if err := f.addAll(field.Type, base+field.Offset); err != nil {
				return err
			}
		case field.IsExported():
			err = f.add(field, tag, base)
		case tag != "":
			err = errors.New("it has a land tag but is not exported")
		}
		if err != nil {
			return fmt.Errorf("field %s.%s: %w", t.Name(), field.Name, err)
		}
	}
	return nil
}

// isFlattened reports whether an embedded field gives its own fields as columns. An unexported struct does even if it
// has a MarshalText method: it cannot be a column itself, and Go promotes its fields.
func isFlattened(embedded reflect.StructField) bool {
	return isPlainStruct(embedded.Type) || !embedded.IsExported() && embedded.Type.Kind() == reflect.Struct
}

func (f *goFields) add(field reflect.StructField, tag string, base uintptr) error {
	column := Column{Name: field.Name, Description: field.Tag.Get("description")}
	if err := column.applyTag(tag); err != nil {
		return err
	}
	form, err := taggedForm(field.Type, column.Type, f.depth)
	if err != nil {
		return err
	}
	column.Type, column.Partial = form.columnType(column.Type), form.partial
	f.schema = append(f.schema, column)
	f.layout = append(f.layout, gofield.Field[Value]{
		Offset: base + field.Offset, Type: field.Type, Read: form.read, Members: form.members,
		AsJSON: form.asJSON, InFormat2: form.inFormat2, Corrected: form.corrected,
	})
	return nil
}

func (c *Column) applyTag(tag string) (err error) {
	parts := splitOutsideBrackets(tag)
	if parts[0] != "" {
		c.Name = parts[0]
	}
	typed := false
	for _, option := range parts[1:] {
		if option == "required" {
			c.Required = true
			continue
		}
		if length, ok := strings.CutPrefix(option, "size("); ok {
			option = "string(" + length
		}
		before := c.Type
		if c.Type, err = parseType(option, 0); err == nil && typed && (before.Kind.Nested() || c.Type.Kind.Nested()) {
			return errors.New("tag: it gives two types: put an element's inside, as in array<string(20)>")
		}
		if typed = true; err == nil && !c.Type.Kind.Nested() { // the Go type completes a nested one
			err = c.Type.Validate()
		}
		if err != nil {
			return fmt.Errorf("tag: %w", err)
		}
	}
	return nil
}

// taggedForm returns how a Go type lands under the type in its tag, which is zero if there is none.
func taggedForm(t reflect.Type, tagged Type, depth int) (goForm, error) {
	if tagged.Kind.Nested() {
		return nestedForm(t, tagged, depth)
	}
	form, err := formOf(t)
	if err != nil || tagged.Kind == 0 {
		return form, err
	}
	if form.asJSON != nil {
		form = form.tagged(tagged.Kind)
	}
	if !convertible(form.kind, tagged.Kind) {
		return goForm{}, fmt.Errorf("a %s cannot land exactly as %s", t, tagged)
	}
	return form, nil
}

// convertible lists the conversions that Type.Fit makes.
func convertible(from, to Kind) bool {
	return from == to || from == String || from == JSON && to == String || from == Int64 && to == Decimal || from == Decimal && to == Int64
}

func (f goForm) columnType(tagged Type) Type {
	switch {
	case f.kind.Nested():
		return f.nested
	case tagged.Kind == 0:
		return Type{Kind: f.kind}
	}
	return tagged
}
