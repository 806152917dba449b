package block

import (
	"cmp"
	"fmt"
	"math"
	"math/big"

	"github.com/landfall/landfall/internal/data/jsonform"
	"github.com/landfall/landfall/typemap"
)

// CoerceCell sets a row's cell, and returns the row's first fault. A value that does
// not fit stays in the fault's Values as it came.
func CoerceCell(row typemap.Row, column *typemap.Column, i int, v typemap.Value, first *typemap.RowError) *typemap.RowError {
	var err error
	if row[i], err = Coerce(column.Type, v); err == nil {
		return first
	}
	if row[i] = v; first == nil {
		first = &typemap.RowError{Column: column.Name, Code: typemap.CodeValue, Values: row, Err: err}
	}
	return first
}

// Coerce fits a typed source's value to its column. Floats and integers convert where that is exact, and a
// float never becomes a decimal. A value of any other kind goes by its text, as if a CSV file held it.
// The members of an array or a struct convert by the same rules.
func Coerce(t typemap.Type, v typemap.Value) (typemap.Value, error) {
	if v.Kind().Nested() {
		return coerceNested(t, v)
	}
	if v.Kind() == typemap.DateTime && t.Kind == typemap.Timestamp {
		return typemap.TimestampValue(v.Time()), nil
	}
	fitted, err := t.Fit(v)
	switch from := v.Kind(); {
	case err == nil || from == t.Kind || from > typemap.Table || t.Kind == typemap.Bytes || from == typemap.Float64 && t.Kind == typemap.Decimal:
		return fitted, err
	case from == typemap.Float64 && t.Kind == typemap.Int64:
		if f := v.Float64(); f == math.Trunc(f) && -(1<<63) <= f && f < 1<<63 {
			return typemap.Int64Value(int64(f)), nil
		}
		return typemap.Value{}, fmt.Errorf("%s is not a whole number that int64 holds", v)
	case t.Kind == typemap.Float64 && (from == typemap.Int64 || from == typemap.Decimal) && v.Decimal().IsInteger():
		if f, accuracy := new(big.Float).SetInt(v.Decimal().BigInt()).Float64(); accuracy == big.Exact {
			return typemap.Float64Value(f), nil
		}
		return typemap.Value{}, fmt.Errorf("float64 cannot hold %s: declare a decimal", v)
	case from == typemap.Bytes:
		return t.Parse(v.Text())
	}
	return t.Parse(v.String())
}

// coerceNested takes an array or a struct.
func coerceNested(t typemap.Type, v typemap.Value) (_ typemap.Value, err error) {
	switch {
	case t.Kind == typemap.JSON || t.Kind == typemap.String:
		fitted, err := t.Fit(typemap.JSONValue(string(jsonform.AppendValue(nil, v))))
		if err != nil {
			err = cmp.Or(jsonform.Check(v), err)
		}
		return fitted, err
	case !t.Kind.Nested() || (t.Kind == typemap.Struct) != (v.Kind() == typemap.Struct):
		return t.Fit(v) // which says why not
	}
	if fitted, err := t.Fit(v); err == nil {
		return fitted, nil
	}
	var names []string
	var members []typemap.Value
	fields := t.Fields()
	for name, member := range v.Members() {
		if t.Kind != typemap.Struct {
			if member, err = Coerce(t.Elem(), member); err != nil {
				return typemap.Value{}, fmt.Errorf("element %d: %w", len(members)+1, err)
			}
		} else if i := fields.Index(name); i >= 0 {
			if member, err = Coerce(fields[i].Type, member); err != nil {
				return typemap.Value{}, fmt.Errorf("field %q: %w", fields[i].Name, err)
			}
		}
		names, members = append(names, name), append(members, member)
	}
	if t.Kind == typemap.Struct {
		return t.Fit(typemap.StructValue(names, members...))
	}
	return t.Fit(typemap.ArrayValue(members...))
}
