package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// Maps returns rows that come as maps, such as the records of an API. Each is read as the JSON that
// encoding/json would write for it, but that a decimal.Decimal is a number. So a float64 is the number
// that it prints as, and bytes are base64. Keys count as first seen in their sorted order.
//
// The schema is as for [File]. Errors, bad rows, [watermark.Reached] and [watermark.Moved] pass through.
func Maps(rows iter.Seq2[map[string]any, error], schema typemap.Schema) iter.Seq2[typemap.Row, error] {
	schema = slices.Clone(schema)
	return func(yield func(typemap.Row, error) bool) {
		var err error
		if out := handover.OutputOf(yield); out.Infers() || schema == nil && out.Schema == nil {
			sendMapRecords(asJSON(rows), out, yield)
		} else {
			err = sendMapRows(asJSON(rows), schema, out, yield)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func asJSON(rows iter.Seq2[map[string]any, error]) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		encoder, _ := typemap.NewEncoder[mapHolder](nil) // the type is fixed
		for row, err := range rows {
			var record string
			if err == nil {
				record, err = spellMap(encoder, row)
			}
			if !yield(record, err) {
				return
			}
		}
	}
}

// mapHolder has a map written as a JSON column's value is, and so without any field that is tagged to be left out.
type mapHolder struct{ Map any }

func spellMap(encoder *typemap.Encoder[mapHolder], row map[string]any) (string, error) {
	exact, ok := withNumbers(row, 0)
	if !ok {
		return "", malformed("", errors.New("the row nests too deep"))
	}
	values, _ := encoder.Append(nil, &mapHolder{exact}) // only a nil pointer fails
	if values[0].Kind() != typemap.JSON {
		return "", &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("the row is no JSON object: %s", values[0])}
	}
	return values[0].Text(), nil
}

// withNumbers keeps a decimal from being written as a string. It leaves the caller's values alone.
// It reports false at the first value that nests deeper than JSON may, as a map that holds itself does.
func withNumbers(value any, depth int) (_ any, ok bool) {
	const deepest = 500
	ok = depth <= deepest
	switch value := value.(type) {
	case decimal.Decimal:
		return json.RawMessage(typemap.DecimalValue(value).String()), ok
	case json.Number: // an empty one is then refused, where encoding/json would write 0
		return json.RawMessage(value), ok
	case map[string]any:
		value = maps.Clone(value)
		for name, member := range value {
			if ok {
				value[name], ok = withNumbers(member, depth+1)
			}
		}
		return value, ok
	case []any:
		value = slices.Clone(value)
		for i := 0; ok && i < len(value); i++ {
			value[i], ok = withNumbers(value[i], depth+1)
		}
		return value, ok
	}
	return value, ok
}

// sendMapRows gives out each row as it comes, since the next may be long in coming.
func sendMapRows(records iter.Seq2[string, error], schema typemap.Schema, out handover.Output, yield func(typemap.Row, error) bool) error {
	layout, err := layoutFor(schema, &Options{Format: JSON}, out.Table)
	if err != nil {
		return err
	}
	decode, b := layout.newJSONDecoder(), out.NewBlock(layout.schema)
	var current string
	b.Describe = func(_ int, bad *typemap.RowError) { bad.Source = current }
	hasRows := false
	for record, err := range records {
		if b.Reset(); err == nil {
			hasRows = true
			current = record
			if bad, _ := decode(record, b); bad != nil { // JSON has no fatal record
				b.AddOrSetAside(nil, bad)
			}
		}
		layout.markLacking(b)
		if err == nil && !out.Send(b) || err != nil && !yield(nil, err) {
			return nil
		}
	}
	if hasRows {
		layout.reportLacking()
	}
	return nil
}

// sendMapRecords is for a table whose columns are not known here.
func sendMapRecords(texts iter.Seq2[string, error], out handover.Output, yield func(typemap.Row, error) bool) {
	for text, err := range texts {
		var more bool
		if err == nil {
			more = out.SendRecord(&record.Record{Origin: jsonOrigin{}, Text: text})
		} else {
			more = yield(nil, err)
		}
		if !more {
			return
		}
	}
}
