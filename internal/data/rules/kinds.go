package rules

import (
	"slices"

	"github.com/landfall/landfall/typemap"
)

// InKindsOf returns an incoming row with the kinds of a schema from [Set.ForReading], or why it cannot have them.
// It leaves the given row alone.
func (s *Set) InKindsOf(schema typemap.Schema, row typemap.Row) (typemap.Row, *typemap.RowError) {
	converted, copied := row, false
	for i, v := range row {
		column := &schema[i]
		if v.IsNull() || v.IsUnchanged() || v.Kind() == column.Type.Kind && !v.Kind().Nested() {
			continue
		}
		if !copied {
			converted, copied = slices.Clone(row), true
		}
		var err error
		if converted[i], err = s.inKindOf(column, v); err != nil {
			return nil, &typemap.RowError{Column: column.Name, Code: typemap.CodeValue, Values: row, Err: err}
		}
	}
	return converted, nil
}

// inKindOf converts as the load would: by a value's text, if that is what the column's first rule reads.
func (s *Set) inKindOf(column *typemap.Column, v typemap.Value) (typemap.Value, error) {
	switch {
	case s.Drops(column.Name):
		return typemap.Value{}, nil
	case v.Kind() > typemap.Table || !s.FirstStep(column.Name).ReadsText():
		return column.Type.Fit(v)
	case column.Type.Kind == typemap.String:
		return typemap.StringValue(v.String()), nil
	}
	n, err := number(v)
	if err != nil {
		return n, err
	}
	return column.Type.Fit(n)
}
