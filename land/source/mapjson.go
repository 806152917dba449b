package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/gofield"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/typemap"
)

// asJSON returns each map as a record of JSON.
func asJSON(rows iter.Seq2[map[string]any, error]) iter.Seq2[*record.Record, error] {
	return func(yield func(*record.Record, error) bool) {
		encoder, _ := typemap.NewEncoder[mapHolder](nil) // the type is fixed
		column := sealed.Open(encoder).Fields[0]
		for row, err := range rows {
			var r *record.Record
			if err == nil {
				r, err = spellMap(column, row)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// mapHolder has a map written as a JSON column's value is, and so without any field that is tagged to be left out.
type mapHolder struct{ Map any }

func spellMap(column gofield.Field[typemap.Value], row map[string]any) (*record.Record, error) {
	var walk mapWalk
	holder := mapHolder{walk.withNumbers(row, 0)}
	if walk.tooDeep {
		return nil, malformed("", errors.New("the row nests too deep"))
	}
	value := column.Read(unsafe.Pointer(&holder.Map))
	if value.Kind() != typemap.JSON {
		return nil, &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("the row is no JSON object: %s", value)}
	}
	r := &record.Record{Origin: jsonOrigin{}, Text: value.Text()}
	if walk.hasOtherTypes {
		if old := column.InFormat2(unsafe.Pointer(&holder.Map)); old.Kind() == typemap.JSON && old.Text() != r.Text {
			r.Format2Text = old.Text()
		}
	}
	return r, nil
}

// mapWalk is what has been seen in a map's values.
type mapWalk struct {
	// tooDeep is true if a value nests deeper than JSON may, as a map that holds itself does.
	tooDeep bool
	// hasOtherTypes is true if a value is not of a type that every release has written alike.
	hasOtherTypes bool
}

// withNumbers keeps a decimal from being written as a string. It leaves the caller's values alone.
func (w *mapWalk) withNumbers(value any, depth int) any {
	const deepest = 500
	w.tooDeep = w.tooDeep || depth > deepest
	if w.tooDeep {
		return nil
	}
	switch value := value.(type) {
	case decimal.Decimal:
		return json.RawMessage(typemap.DecimalValue(value).String())
	case json.Number: // an empty one is then refused, where encoding/json would write 0
		return json.RawMessage(value)
	case map[string]any:
		value = maps.Clone(value)
		for name, member := range value {
			value[name] = w.withNumbers(member, depth+1)
		}
		return value
	case []any:
		value = slices.Clone(value)
		for i, member := range value {
			value[i] = w.withNumbers(member, depth+1)
		}
		return value
	case nil, string, bool, float64, int, int64, time.Time, []string, []byte, json.RawMessage:
	default:
		w.hasOtherTypes = true
	}
	return value
}
