package source

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/gostruct"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// Field gets and sets one field of rows that carry their fields' names, as those of [File], [Read] and [Maps]
// do when the schema is nil and a loop takes them. It is safe for concurrent use.
//
// Its errors quote no value. A [*typemap.RowError] is a bad row, to be yielded in the row's place.
type Field[T any] struct {
	name   string
	column typemap.Type
	encode func(T) typemap.Value
	// isText is true if T is a string, or holds one. Its values are then as the file spells them.
	isText  bool
	decode  func(typemap.Value) (T, *typemap.RowError)
	invalid error
}

// NewField takes the source's name for a field, in any case: rules apply later, in the load.
// T is any type that a row struct's field may have.
func NewField[T any](name string) Field[T] {
	type anyHolder struct{ Value T }
	type decimalHolder struct {
		Value T `land:",decimal(76,38)"`
	}
	f := Field[T]{name: name}
	f.invalid = useHolder(&f, func(h *anyHolder) *T { return &h.Value })
	if f.invalid != nil && useHolder(&f, func(h *decimalHolder) *T { return &h.Value }) == nil {
		f.invalid = nil
	}
	f.isText = f.column.Kind == typemap.String && holdsString(reflect.TypeFor[T]())
	if name == "" {
		f.invalid = errors.New("it needs a name")
	}
	return f
}

func holdsString(t reflect.Type) bool {
	switch {
	case t.Kind() == reflect.Pointer:
		return holdsString(t.Elem())
	case t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Type.Kind() == reflect.Bool: // such as sql.NullString
		return holdsString(t.Field(0).Type)
	}
	return t == reflect.TypeFor[string]()
}

// useHolder converts a field's values as those of the one field of a struct H.
func useHolder[T, H any](f *Field[T], held func(*H) *T) error {
	encoder, err := typemap.NewEncoder[H](nil)
	if err != nil {
		return err
	}
	decoder := gostruct.NewDecoder(encoder, nil)
	f.column = encoder.Schema()[0].Type
	f.encode = func(value T) typemap.Value {
		var holder H
		*held(&holder) = value
		row, _ := encoder.Append(nil, &holder) // only a nil pointer fails
		return row[0]
	}
	f.decode = func(v typemap.Value) (T, *typemap.RowError) {
		var holder H
		if bad := decoder.Decode(&holder, typemap.Row{v}); bad != nil {
			return *new(T), bad
		}
		return *held(&holder), nil
	}
	return nil
}

// origin is what a [Field] needs of a record's origin. An error that is a bad row has yet to be given its place.
type origin interface {
	options() *Options
	// get returns NULL for a field that the record lacks, and errUnfit for one that is not of the type.
	get(r *record.Record, name string, t typemap.Type) (typemap.Value, error)
	// set changes a copy of a record, and leaves alone what that shares with the original.
	set(r *record.Record, name string, v typemap.Value) error
}

var errUnfit = errors.New("the value does not fit")

// Get reads the field as a column of T's type would take it, under the source's options. A value that T
// cannot hold exactly is a bad row. So is one that is NULL or missing, unless T has a NULL, as a pointer does.
//
// A field that a CSV header lacks is a fatal error, until Get has found another there or a load has taken the header.
func (f Field[T]) Get(row typemap.Row) (T, error) {
	var zero T
	r, from, err := f.recordOf(row)
	if err != nil {
		return zero, err
	}
	v, err := from.get(r, f.name, f.column)
	if errors.Is(err, errUnfit) {
		err = f.badValue(fmt.Errorf("the value is no %s, or not written as the source's options say", f.column.Kind))
	}
	if err != nil {
		return zero, inPlace(err, from, r)
	}
	if v.Kind() == typemap.Decimal { // without the zeros that the widest type has added
		v = typemap.DecimalValue(decimal.RequireFromString(v.Decimal().String()))
	}
	value, bad := f.decode(v)
	if bad != nil {
		bad.Column = f.name
		return zero, inPlace(bad, from, r)
	}
	return value, nil
}

// Set returns the row as if the source had had the value, in this field or in a new one after its last.
// It leaves the given row alone. A value that the source's options cannot spell exactly is a bad row.
func (f Field[T]) Set(row typemap.Row, value T) (typemap.Row, error) {
	r, from, err := f.recordOf(row)
	if err != nil {
		return nil, err
	}
	v := f.encode(value)
	if v.IsUnchanged() {
		return row, nil
	}
	if !f.isText && from.options().misreads(v) {
		cause := errors.New("the new value has a number or a date as text, which the source's marks or layouts would read as another: " +
			"use a decimal.Decimal, a json.RawMessage with unquoted numbers, or a string that is written as in the file")
		return nil, inPlace(f.badValue(cause), from, r)
	}
	changed := new(*r)
	err = errUnfit
	if isWellFormed(v) {
		err = from.set(changed, f.name, v)
	}
	if errors.Is(err, errUnfit) {
		err = f.badValue(errors.New("the new value is invalid, or would not stay as it is under the source's options, such as a layout or Nulls"))
	}
	if err != nil {
		return nil, inPlace(err, from, r)
	}
	return changed.Row(), nil
}

// isWellFormed is false for 30 February, and for broken JSON, which could spill into a record's other fields.
func isWellFormed(v typemap.Value) bool {
	if v.Kind() == typemap.JSON {
		_, err := typemap.Type{Kind: typemap.JSON}.Fit(v)
		return err == nil
	}
	return v.Kind() <= typemap.Table
}

func (f Field[T]) recordOf(row typemap.Row) (*record.Record, origin, error) {
	if f.invalid != nil {
		return nil, nil, fmt.Errorf("field %q: %w", f.name, f.invalid)
	}
	if f.decode == nil {
		return nil, nil, errors.New("make a field with source.NewField")
	}
	if r := record.Of(row); r != nil {
		if from, ok := r.Origin.(origin); ok {
			return r, from, nil
		}
	}
	return nil, nil, fmt.Errorf("field %q: the row carries no names: take it from source.File, source.Read or source.Maps with a nil schema, "+
		"or find the column with Schema.Index", f.name)
}

func (f Field[T]) badValue(cause error) error {
	return &typemap.RowError{Column: f.name, Code: typemap.CodeValue, Err: rules.Harmless{Err: cause}}
}

// inPlace gives an error the place of its record. The text and the values are for the load to add, which knows what to mask.
func inPlace(err error, from origin, r *record.Record) error {
	if bad := rules.BadRow(err); bad != nil {
		bad.Source, bad.Values = "", nil
		record.SetTrace(bad, &record.Trace{Record: r})
		return placed(bad, from.options(), r)
	}
	if _, hasLine := errors.AsType[*lineError](err); !hasLine {
		err = atLine(r.Line, err)
	}
	return fatal(from.options().Name, err)
}

// unfit hides why a value was refused, as that may quote a masked one.
func unfit(v typemap.Value, err error) (typemap.Value, error) {
	if err != nil {
		return typemap.Value{}, errUnfit
	}
	return v, nil
}

// repeatedName returns the places of two names that a load would take for one, or -1 twice.
func repeatedName(count int, nameAt func(int) string) (first, second int) {
	seen := make(map[string]int, count)
	for i := range count {
		name := rules.Fold(nameAt(i))
		if earlier, ok := seen[name]; ok && name != "" {
			return earlier, i
		}
		seen[name] = i
	}
	return -1, -1
}

// checkDistinct takes a file's names. It quotes none, as they may be a row's values.
func checkDistinct(names []string) error {
	if first, second := repeatedName(len(names), func(i int) string { return names[i] }); second >= 0 {
		return fmt.Errorf("fields %d and %d have the same name: rename or remove one", first+1, second+1)
	}
	return nil
}

func indexOfName(names []string, name string) int {
	for i, other := range names {
		if strings.EqualFold(other, name) {
			return i
		}
	}
	return -1
}
