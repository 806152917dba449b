package handover

import (
	"cmp"
	"slices"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// Adopt returns a bad row that may have come through a loop, with its values in the table's incoming columns.
func (d *Decoders) Adopt(bad typemap.RowError) typemap.RowError {
	trace := record.TraceOf(&bad)
	record.SetTrace(&bad, nil)
	switch {
	case trace == nil:
	case trace.Record != nil:
		bad.Source = cmp.Or(bad.Source, trace.Record.Text)
		bad.Values = d.valuesOf(trace.Record)
	default:
		bad.Values = d.Table.valuesByName(trace)
	}
	return bad
}

// valuesOf returns what the table has columns for, or nil. The loop may have made quite other rows of the record's fellows.
func (d *Decoders) valuesOf(r *record.Record) typemap.Row {
	if d.ofBadRows == nil {
		d.ofBadRows = &Decoders{Table: d.Table}
		d.ofBadRows.Table.Rules = rules.IgnoringUndeclared(d.Table.Rules)
		d.ofBadRows.Table.Lacks = nil
	}
	b, err := d.ofBadRows.Decode(r)
	if err != nil || b.Len == 0 {
		return nil
	}
	if len(b.Aside) == 0 {
		return b.Row(nil, 0)
	}
	if bad := b.Aside[0].Bad; bad != nil {
		return bad.Values
	}
	return b.Aside[0].Row
}

// valuesByName returns nil if the table would show a value that the row's own table hashes.
func (t Table) valuesByName(trace *record.Trace) (row typemap.Row) {
	for i, from := range t.places(trace.Names) {
		if from < 0 || from >= len(trace.Values) {
			continue
		}
		if name := trace.Names[from]; slices.Contains(trace.Hashed, name) && !t.Rules.Hashes(name) && !t.Rules.Drops(name) {
			return nil
		}
		if row == nil {
			row = make(typemap.Row, len(t.Schema))
		}
		row[i] = trace.Values[from]
	}
	return row
}

// Settles reports whether an error is only a doubt about a header, which the table's columns remove.
func (d *Decoders) Settles(err error) bool {
	doubt := record.DoubtIn(err)
	if doubt == nil {
		return false
	}
	origin, ok := doubt.Origin.(Origin)
	if !ok {
		return false
	}
	_, err = origin.Decoder(d.Table)
	return err == nil
}
