package source

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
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
		if out := handover.OutputOf(yield); out.Surveys() {
			err = surveyMaps(asJSON(rows), out)
		} else {
			err = sendRecords(asJSON(rows), schema, out, yield)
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

// withNumbers keeps a decimal and a json.Number from being written as strings. It leaves the caller's values alone.
// It reports false at the first value that nests deeper than JSON may, as a map that holds itself does.
func withNumbers(value any, depth int) (_ any, ok bool) {
	const deepest = 500
	ok = depth <= deepest
	switch value := value.(type) {
	case decimal.Decimal:
		return json.RawMessage(typemap.DecimalValue(value).String()), ok
	case json.Number:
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

// sendRecords gives out each row as it comes, since the next may be long in coming.
func sendRecords(records iter.Seq2[string, error], schema typemap.Schema, out handover.Output, yield func(typemap.Row, error) bool) error {
	layout, err := layoutFor(schema, &Options{Format: JSON}, out.Table)
	if err != nil {
		return err
	}
	decode, b := layout.newJSONDecoder(), out.NewBlock(layout.schema)
	hasRows := false
	for record, err := range records {
		if b.Reset(); err == nil {
			hasRows = true
			if bad, _ := decode(record, b); bad != nil { // JSON has no fatal record
				err = bad
			}
		}
		if err == nil && !out.Send(b) || err != nil && !yield(nil, err) {
			return nil
		}
	}
	if hasRows {
		layout.reportLacking()
	}
	return nil
}

// spooled is what a source of maps yielded, if that was no row.
type spooled struct {
	Reached *watermark.Mark   `json:",omitempty"`
	Moved   *watermark.Moved  `json:",omitempty"`
	Bad     *typemap.RowError `json:",omitempty"`
	Message string            `json:",omitempty"`
}

// surveyMaps keeps each row as a line of JSON, and anything else as one after a "!".
func surveyMaps(records iter.Seq2[string, error], out handover.Output) error {
	survey := out.Batch.NewSurvey()
	note := newObjectSplitter(out.Batch).survey(survey, new(Options))
	spool, err := out.Batch.Spool(func(file io.Writer) error {
		w := bufio.NewWriterSize(file, bufferBytes)
		for record, err := range records {
			if err == nil {
				note(record)
			} else if record, err = spoolLine(err); err != nil {
				return err
			}
			if _, err := w.WriteString(record + "\n"); cmp.Or(err, survey.Err(), context.Cause(out.Context)) != nil {
				return cmp.Or(err, survey.Err(), context.Cause(out.Context))
			}
		}
		return w.Flush()
	})
	if err != nil {
		return err
	}
	return out.Batch.Add(func(yield func(typemap.Row, error) bool) {
		yieldFatal(yield, "", sendRecords(unspool(spool), nil, handover.OutputOf(yield), yield))
	}, false, survey)
}

// spoolLine returns a fatal error as it is.
func spoolLine(yielded error) (string, error) {
	var entry spooled
	if reached, isSignal := yielded.(watermark.Reached); isSignal {
		entry.Reached = &reached.Mark
	} else if moved, isSignal := yielded.(watermark.Moved); isSignal {
		entry.Moved = &moved
	} else if bad := rules.BadRow(yielded); bad != nil {
		entry.Bad, entry.Message = new(*bad), fmt.Sprint(bad.Err)
		entry.Bad.Err, entry.Bad.Values = nil, nil
	} else {
		return "", yielded
	}
	text, err := json.Marshal(entry)
	return "!" + string(text), err
}

func unspool(spool io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for lines := newLineReader(spool); ; {
			line, err := lines.next()
			if err == io.EOF {
				return
			}
			if text, isOther := strings.CutPrefix(line, "!"); isOther {
				err = unspoolLine(text)
			}
			if !yield(line, err) {
				return
			}
		}
	}
}

func unspoolLine(text string) error {
	var entry spooled
	switch err := json.Unmarshal([]byte(text), &entry); {
	case err != nil:
		return err
	case entry.Moved != nil:
		return *entry.Moved
	case entry.Bad == nil:
		return watermark.Reached{Mark: *cmp.Or(entry.Reached, new(watermark.Mark))}
	}
	entry.Bad.Err = errors.New(entry.Message)
	return entry.Bad
}
