// Package gofield says where a Go row type keeps each column. Package typemap works that out,
// and package block reads by it.
package gofield

import (
	"reflect"
	"unsafe"
)

// Layout lists a row type's fields in the schema's order. V is typemap.Value.
type Layout[V any] struct {
	// Fields is nil for typemap.Row.
	Fields []Field[V]
	// Indirect is true if a row is a pointer to the struct.
	Indirect bool
}

// Field is one column of a struct.
type Field[V any] struct {
	Offset uintptr
	Type   reflect.Type
	Read   func(unsafe.Pointer) V
	// Members are the fields of the struct inside a nested column, past any pointers and lists.
	Members []Field[V]
	// AsJSON is set for a wrapper, such as pgtype.Text, that a table of format 1 may hold as JSON. It reads it that way.
	AsJSON func(unsafe.Pointer) V
	// InFormat2 is set if releases up to that format may have read another value: a json.Number in quotes, a nil net.IP as empty text.
	InFormat2 func(unsafe.Pointer) V
	// Corrected is true if a table of format 1 may hold other values in a column of the same type.
	Corrected bool
}
