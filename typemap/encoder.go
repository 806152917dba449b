package typemap

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/landfall/landfall/internal/data/gofield"
	"github.com/landfall/landfall/internal/sealed"
)

// Patch is a struct field that a row may leave [Unchanged], which its zero
// value does. Use Patch[*T] for a column that a row can also set to NULL.
type Patch[T any] struct {
	Value T
	Set   bool
}

// Set returns a [Patch] that sets its column to value.
func Set[T any](value T) Patch[T] { return Patch[T]{Value: value, Set: true} }

// Encoder turns values of T into rows. It is safe for concurrent use.
type Encoder[T any] struct {
	sealedLayout

	schema Schema
	layout gofield.Layout[Value]
}

// sealedLayout tells package land where T keeps each column, so that it can read rows in place.
type sealedLayout = sealed.Box[gofield.Layout[Value]]

// NewEncoder compiles an encoder for T, which is a struct, a pointer to one, [Row], or
// [json.RawMessage] for one JSON column named "payload".
//
// Row needs a schema. A struct takes nil and brings its own: each exported
// field is a column, and embedded structs are flattened. The tag
// `land:"name,option,..."` names a column, and `land:"-"` leaves a field out.
// The options are "required", "size(n)" for a string's length, and a type as
// [ParseType] reads it, which a decimal must give.
//
// Pointers, nil slices and maps, and database/sql's Null types give NULL. Types
// with a MarshalText method, other than numbers and strings, land as strings.
// A struct with a Value method, such as pgtype.Text, lands as the value that
// it gives. Other lists, maps and structs land as JSON, without any field tagged `land:"-"`.
//
// The options "array", "struct" and "table" make a list or a struct a typed one, whose members are
// tagged as columns are. Where an element needs arguments, write "array<decimal(12,2)>".
func NewEncoder[T any](schema Schema) (*Encoder[T], error) {
	e := &Encoder[T]{schema: slices.Clone(schema)}
	t := reflect.TypeFor[T]()
	if e.layout.Indirect = t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct; e.layout.Indirect {
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[Row]():
		if schema == nil {
			return nil, errors.New("schema: rows of type typemap.Row need one")
		}
	case t.Kind() != reflect.Struct && t != reflect.TypeFor[json.RawMessage]():
		return nil, fmt.Errorf("schema: a row must be a struct, a pointer to one, a typemap.Row or a json.RawMessage, not %s", t)
	case schema != nil:
		return nil, fmt.Errorf("schema: %s brings its own, so give none", t)
	case t.Kind() != reflect.Struct:
		e.schema = Schema{{Name: "payload", Type: Type{Kind: JSON}}}
		e.layout.Fields = []gofield.Field[Value]{{Type: t, Read: byteSliceForm(JSON).read}}
	default:
		var fields goFields
		if err := fields.addAll(t, 0); err != nil {
			return nil, fmt.Errorf("schema: %w", err)
		}
		e.schema, e.layout.Fields = fields.schema, fields.layout
	}
	if err := e.schema.Validate(); err != nil {
		return nil, err
	}
	e.sealedLayout = sealed.Seal(e.layout)
	return e, nil
}

// Schema returns the columns that the encoder fills.
func (e *Encoder[T]) Schema() Schema { return slices.Clone(e.schema) }

// Append appends row's values to dst, one for each column. They are not yet
// checked: see [Column.Fit]. The error is a [*RowError].
func (e *Encoder[T]) Append(dst Row, row *T) (Row, error) {
	pointer := unsafe.Pointer(row)
	if e.layout.Fields == nil {
		values := *(*Row)(pointer)
		if len(values) != len(e.schema) {
			return dst, &RowError{Code: CodeMalformed, Err: fmt.Errorf("%d values for %d columns", len(values), len(e.schema))}
		}
		return append(dst, values...), nil
	}
	if e.layout.Indirect {
		if pointer = *(*unsafe.Pointer)(pointer); pointer == nil {
			return dst, &RowError{Code: CodeMalformed, Err: errors.New("the row is a nil pointer")}
		}
	}
	for i := range e.layout.Fields {
		field := &e.layout.Fields[i]
		dst = append(dst, field.Read(unsafe.Add(pointer, field.Offset)))
	}
	return dst, nil
}
