package handover

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// Adopt returns a bad row that may have come through a loop, with its values in the table's incoming columns.
// The error is fatal: the table refuses the header of the row's file.
func (d *Decoders) Adopt(bad typemap.RowError) (_ typemap.RowError, err error) {
	trace := record.TraceOf(&bad)
	record.SetTrace(&bad, nil)
	switch {
	case trace == nil:
	case trace.Record != nil:
		bad.Source = cmp.Or(bad.Source, trace.Record.Text)
		bad.Values, err = d.valuesOf(trace.Record)
	default:
		d.Table.place(&bad, trace)
	}
	return bad, err
}

// valuesOf returns what the table has columns for, or nil. The loop may have made quite other rows of the record's fellows.
func (d *Decoders) valuesOf(r *record.Record) (typemap.Row, error) {
	if d.ofBadRows == nil {
		d.ofBadRows = &Decoders{Table: d.Table}
		d.ofBadRows.Table.Lacks = nil
		d.ofWiderBadRows = &Decoders{Table: d.ofBadRows.Table}
		d.ofWiderBadRows.Table.Rules = rules.IgnoringUndeclared(d.Table.Rules)
	}
	b, err := d.ofBadRows.Decode(r)
	if err != nil && r.HeaderInDoubt() {
		return nil, err
	}
	if err != nil {
		b, err = d.ofWiderBadRows.Decode(r)
	}
	if err != nil || b.Len == 0 {
		return nil, nil //nolint:nilerr // The row is a bad one already.
	}
	if len(b.Aside) == 0 {
		return b.Row(nil, 0), nil
	}
	if bad := b.Aside[0].Bad; bad != nil {
		return bad.Values, nil
	}
	return b.Aside[0].Row, nil
}

// place maps a bad row's values as those of a good row with the same names. It leaves out what may be masked.
func (t Table) place(bad *typemap.RowError, trace *record.Trace) {
	m := t.mappingOf(trace.Names)
	bad.Values = nil
	if m.refusal != nil {
		if trace.Values != nil { // with no values, an erasure would not find the text
			bad.Source = ""
		}
		if t.Rules.Masks() {
			bad.Err = rules.Harmless{Err: fmt.Errorf("the cause is withheld, as %w", m.refusal)}
		}
		return
	}
	if trace.Values == nil {
		return
	}
	row := make(typemap.Row, len(t.Schema))
	for to, column := range t.Schema {
		from := to
		if m.order != nil {
			from = m.order[to]
		}
		if from < 0 || from >= min(len(trace.Names), len(trace.Values)) {
			continue
		}
		switch shown := !t.Rules.Hashes(column.Name) && !t.Rules.Drops(column.Name); {
		case shown && slices.Contains(trace.Hashed, trace.Names[from]):
			return
		case shown && from != to && from < len(t.Schema) && t.Rules.Hides(t.Schema[from].Name):
			// A loop that left the good rows as they were has put this field under a mask.
			bad.Err = rules.Harmless{Err: errors.New("the cause is withheld, as the source and the table order their columns differently")}
		default:
			row[to] = trace.Values[from]
		}
	}
	if m.order != nil || len(trace.Names) == len(t.Schema) || !t.Rules.Masks() { // or else a loop has moved them, who knows where
		bad.Values = row
	}
}
