// Package gostruct reads rows into Go structs: the reverse of a [typemap.Encoder].
// A value that its field would not give back as it came makes the row a bad one.
package gostruct

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/gofield"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/typemap"
)

// Decoder fills values of T. It is safe for concurrent use.
type Decoder[T any] struct {
	fields   []field
	indirect bool
}

type field struct {
	gofield.Field[typemap.Value]
	writer
	column typemap.Column
	// skipped is true if the column is not read, so that the field keeps its zero value.
	skipped bool
	// step is the rule that sees the field's values first, or nil.
	step *rules.Step
}

// NewDecoder takes the encoder of any type but typemap.Row. It leaves alone the fields that the rules drop.
func NewDecoder[T any](encoder *typemap.Encoder[T], set *rules.Set) *Decoder[T] {
	layout, schema := sealed.Open(encoder), encoder.Schema()
	d := &Decoder[T]{indirect: layout.Indirect}
	for i, f := range layout.Fields {
		column := schema[i]
		d.fields = append(d.fields, field{
			Field: f, writer: writerOf(f.Type, column.Type, f.Members), column: column,
			skipped: set.Drops(column.Name), step: set.FirstStep(column.Name),
		})
	}
	return d
}

// CheckDropped refuses a dropped field whose zero value would pass for one of the source's.
func (d *Decoder[T]) CheckDropped() error {
	for _, f := range d.fields {
		if !f.skipped {
			continue
		}
		if zero := f.Read(reflect.New(f.Type).UnsafePointer()); !zero.IsNull() && !zero.IsUnchanged() {
			return fmt.Errorf("a rule drops %q, so it is not read, and a Go %s cannot be NULL: use a pointer, or take the field out of the struct",
				f.column.Name, f.Type)
		}
	}
	return nil
}

// Decode fills a zero T with a row of the encoder's columns. Its error quotes no value.
func (d *Decoder[T]) Decode(dst *T, row typemap.Row) *typemap.RowError {
	if len(row) != len(d.fields) {
		return &typemap.RowError{Code: typemap.CodeMalformed, Err: rules.Harmless{Err: fmt.Errorf("%d values for %d columns", len(row), len(d.fields))}}
	}
	base := unsafe.Pointer(dst)
	if d.indirect {
		target := reflect.New(reflect.TypeFor[T]().Elem()).UnsafePointer()
		*(*unsafe.Pointer)(base) = target
		base = target
	}
	for i := range d.fields {
		f := &d.fields[i]
		if f.skipped {
			continue
		}
		if err := f.set(unsafe.Add(base, f.Offset), row[i]); err != nil {
			return f.refusal(row, i, err)
		}
	}
	return nil
}

// CheckFormat2 takes a T that Decode has filled. It refuses the row if [gofield.Field.InFormat2] would give back other values.
func (d *Decoder[T]) CheckFormat2(filled *T, row typemap.Row) *typemap.RowError {
	base := unsafe.Pointer(filled)
	if d.indirect {
		base = *(*unsafe.Pointer)(base)
	}
	for i := range d.fields {
		f := &d.fields[i]
		p := unsafe.Add(base, f.Offset)
		if !f.skipped && f.InFormat2 != nil && !same(f.InFormat2(p), f.Read(p)) {
			return f.refusal(row, i, errAlteredByFormat2)
		}
	}
	return nil
}

var errAlteredByFormat2 = errors.New("an earlier release wrote this value in another way")

func (f *field) refusal(row typemap.Row, i int, cause error) *typemap.RowError {
	bad := &typemap.RowError{Column: f.column.Name, Code: typemap.CodeValue, Values: row}
	switch {
	case errors.Is(cause, errAlteredByFormat2):
		cause = fmt.Errorf("an earlier release has hashed this table's rows, so a Go %s is written as it was then, which would alter this value: "+
			"use a pointer to a string, or for JSON a json.RawMessage", f.Type)
	case row[i].IsNull():
		bad.Code, cause = typemap.CodeNull, fmt.Errorf("it is NULL or missing, which a Go %s cannot hold: use a pointer", f.Type)
	case errors.Is(cause, errNull):
		cause = fmt.Errorf("a member is NULL or missing, which its place in a Go %s cannot hold: use a pointer there", f.Type)
	case errors.Is(cause, errHidesFromRule):
		cause = fmt.Errorf("a Go %s would change this value before the column's rule has seen it: use a string", f.Type)
	case f.column.Type.Kind == typemap.JSON:
		cause = fmt.Errorf("a Go %s would lose, add or alter a member of this JSON: use a json.RawMessage, which keeps it as it is", f.Type)
	default: // the cause may quote the value
		cause = fmt.Errorf("a Go %s cannot hold this value exactly: use a type that can", f.Type)
	}
	bad.Err = rules.Harmless{Err: cause}
	return bad
}

func (f *field) set(p unsafe.Pointer, v typemap.Value) error {
	if err := f.store(p, v); err != nil {
		return err
	}
	if f.step != nil && !f.step.TakesAlike(f.column.Type, v, f.Read(p)) {
		return errHidesFromRule
	}
	return nil
}

func (f *field) store(p unsafe.Pointer, v typemap.Value) error {
	v, err := f.converted(v)
	if err != nil {
		return err
	}
	if err := f.write(p, v); err != nil || f.exact {
		return err
	}
	back := f.Read(p)
	if back.Kind() != v.Kind() || back.Kind().Nested() {
		if back, err = f.column.Type.Fit(back); err != nil {
			return err
		}
	}
	if !same(back, v) {
		return errAltered
	}
	return nil
}

// converted returns a value in the column's kind. It comes in another if a rule must see it first, or from a source with its own schema.
func (f *field) converted(v typemap.Value) (typemap.Value, error) {
	t := f.column.Type
	switch kind := v.Kind(); {
	case v.IsNull(), v.IsUnchanged() && f.column.Partial, kind == t.Kind && !kind.Nested():
		return v, nil
	case kind > typemap.Table:
		return v, errAltered
	case f.takesText && !kind.Nested() && (kind == typemap.String || f.step.ReadsText()):
		return v, nil
	case t.Kind == typemap.Decimal: // the load holds it to the declared digits, after any rule
		t = widestDecimal()
	}
	if !f.step.ReadsText() {
		return t.Fit(v) // as the load would
	}
	converted, err := block.Coerce(t, v)
	if err == nil && v.Kind() == typemap.Decimal && t.Kind == typemap.Float64 && !printsAs(converted.Float64(), v.Decimal()) {
		err = errAltered
	}
	return converted, err
}

// widestDecimal returns the type that takes a number whose digits are not declared.
func widestDecimal() typemap.Type {
	return typemap.Type{Kind: typemap.Decimal, Precision: 76, Scale: 38}
}

// Passes reports whether each good row of a block would come out of a T as it went in, so that a load can take the block instead.
func (d *Decoder[T]) Passes(b *block.Block) bool {
	if len(b.Vectors) != len(d.fields) {
		return false
	}
	for _, aside := range b.Aside {
		if aside.Bad == nil {
			return false
		}
	}
	if slices.ContainsFunc(b.Lacking, func(i int) bool { return d.fields[i].column.Partial }) {
		return false
	}
	for i := range d.fields {
		if f := &d.fields[i]; !f.skipped && !f.passes(b, &b.Vectors[i]) {
			return false
		}
	}
	return true
}

func (f *field) passes(b *block.Block, v *block.Vector) bool {
	if v.Column.Type != f.column.Type || !f.exact {
		return false
	}
	if f.nullable && f.bounds == nil {
		return true
	}
	aside := b.Aside
	for row, present := range v.Present[:b.Len] {
		switch {
		case len(aside) > 0 && aside[0].Index == row:
			aside = aside[1:]
		case present == 0 && !f.nullable:
			return false
		case f.bounds != nil && !f.bounds.hold(v.Numbers[row]):
			return false
		}
	}
	return true
}
