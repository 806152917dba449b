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
	trace, unplaced := record.TraceOf(&bad), record.UnplacedOf(&bad)
	record.SetTrace(&bad, nil)
	switch {
	case trace == nil:
		record.SetUnplaced(&bad, unplaced)
	case trace.Record != nil:
		bad.Source = cmp.Or(bad.Source, trace.Record.Text)
		err = d.readInto(&bad, trace.Record)
	default:
		d.Table.place(&bad, d.Table.rechecked(&bad, trace))
	}
	return bad, err
}

// rechecked returns a trace without the values that a shift of its line could have taken from under a mask.
func (t Table) rechecked(bad *typemap.RowError, trace *record.Trace) *record.Trace {
	if trace.Recheck == nil || !t.Rules.Masks() {
		return trace
	}
	own := trace.Recheck(t.Masked) // a mask makes no bad line good
	bad.Column, bad.Code, bad.Err = own.Column, own.Code, own.Err
	return &record.Trace{Names: trace.Names, Values: own.Values}
}

// CheckShift returns a bad row for one that has come through a loop, if its source would have made one had it known the masks.
func (t Table) CheckShift(row typemap.Row) error {
	if !t.Rules.Masks() {
		return nil
	}
	recheck, r := record.RecheckOf(row)
	if recheck == nil {
		return nil
	}
	bad := recheck(t.Masked)
	if bad == nil {
		return nil
	}
	bad.Line, bad.Row = r.Line, r.Number
	return bad
}

// readInto gives a bad row the values of its record that the table has columns for. The loop may have made quite other rows of the
// record's fellows. If the table finds a fault in one of them, the row takes that: a value that cannot be read is only in its message.
func (d *Decoders) readInto(bad *typemap.RowError, r *record.Record) error {
	bad.Values = nil
	if d.ofBadRows == nil {
		d.ofBadRows = &Decoders{Table: d.Table}
		d.ofBadRows.Table.Lacks = nil
		d.ofWiderBadRows = &Decoders{Table: d.ofBadRows.Table}
		d.ofWiderBadRows.Table.Rules = rules.IgnoringUndeclared(d.Table.Rules)
	}
	b, err := d.ofBadRows.Decode(r)
	if err != nil && r.HeaderInDoubt() {
		return err
	}
	hasOtherFields := err != nil || d.Table.Inferred != nil && len(d.Table.Inferred.Waiting()) > 0
	if err != nil {
		b, err = d.ofWiderBadRows.Decode(r)
	}
	switch {
	case err != nil || b.Len == 0: // the row is a bad one already
	case len(b.Aside) == 0:
		bad.Values = b.Row(nil, 0)
	case b.Aside[0].Bad == nil:
		bad.Values = b.Aside[0].Row
	case d.Table.columnFor(b.Aside[0].Bad.Column) < 0:
		bad.Values = b.Aside[0].Bad.Values
		hasOtherFields = true
	default:
		own := b.Aside[0].Bad
		bad.Values, bad.Column, bad.Code, bad.Err = own.Values, own.Column, own.Code, own.Err
	}
	if hasOtherFields {
		d.Table.keepOtherFields(bad, r)
	}
	if bad.Values != nil && d.Table.Inferred != nil { // with declared columns, the loop may have used up the other fields
		record.SetUnplaced(bad, d.Table.unplaced(bad, b, 0))
	}
	return nil
}

// columnFor returns the place of a field's column, or -1.
func (t Table) columnFor(field string) int {
	return slices.IndexFunc(t.Schema, func(c typemap.Column) bool { return t.Rules.Same(c.Name, field) })
}

// keepOtherFields is for a bad row whose record has fields with no column. Only its text can hold those. A table
// that masks keeps no text, as such a field could be a masked one under another name, so its reject is marked as incomplete.
func (t Table) keepOtherFields(bad *typemap.RowError, r *record.Record) {
	if t.Rules.Masks() {
		record.SetTrace(bad, &record.Trace{Incomplete: true})
	} else if origin, ok := r.Origin.(interface{ Spell(*record.Record) string }); ok && bad.Source == "" {
		bad.Source = origin.Spell(r)
	}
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
