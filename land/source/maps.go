package source

import (
	"iter"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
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

// sendMapRows gives out each row as it comes, since the next may be long in coming.
func sendMapRows(records iter.Seq2[*record.Record, error], schema typemap.Schema, out handover.Output, yield func(typemap.Row, error) bool) error {
	layout, err := layoutFor(schema, &Options{Format: JSON}, out.Table)
	if err != nil {
		return err
	}
	decode, b := layout.newJSONDecoder(), out.NewBlock(layout.schema)
	var current string
	b.Describe = func(_ int, bad *typemap.RowError) { bad.Source = current }
	b.Fields = func(int) iter.Seq[record.Field] { return layout.jsonFields(current) }
	fill := func(text string) (good bool) {
		b.Reset()
		current = text
		if bad, _ := decode(text, b); bad != nil { // JSON has no fatal record
			b.AddOrSetAside(nil, bad)
		}
		layout.markLacking(b)
		return len(b.Aside) == 0 || b.Aside[0].Bad == nil
	}
	send := func(r *record.Record) bool {
		var format2 typemap.Row
		if behindLoop := out.Schema == nil; behindLoop && r.Format2Text != "" && fill(r.Format2Text) {
			format2 = onlyRow(b)
		}
		if fill(r.Text) && format2 != nil {
			return yield(record.WithFormat2(onlyRow(b), format2), nil)
		}
		return out.Send(b)
	}
	hasRows := false
	for r, err := range records {
		if err == nil {
			hasRows = true
			if r, err = out.Respelled(r); err != nil {
				return err
			}
		}
		if err == nil && !send(r) || err != nil && !yield(nil, err) {
			return nil
		}
	}
	if hasRows {
		layout.reportLacking()
	}
	return nil
}

func onlyRow(b *block.Block) typemap.Row {
	for row := range b.Rows() {
		return slices.Clone(row)
	}
	return nil
}

// sendMapRecords is for a table whose columns are not known here.
func sendMapRecords(records iter.Seq2[*record.Record, error], out handover.Output, yield func(typemap.Row, error) bool) {
	for r, err := range records {
		var more bool
		if err == nil {
			more = out.SendRecord(r)
		} else {
			more = yield(nil, err)
		}
		if !more {
			return
		}
	}
}
