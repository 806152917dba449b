package source

import (
	"iter"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// A row has only what its table's columns take. These give a load the record's own fields, for [block.Block.Fields].

// fieldLister takes a record apart, once it is asked to. A broken record has no fields.
type fieldLister func(text string) iter.Seq[record.Field]

func (l *layout) csvFields(h header, syntax *csvSyntax) fieldLister {
	return func(line string) iter.Seq[record.Field] {
		return func(yield func(record.Field) bool) {
			c := &csvDecoder{layout: l, header: h, syntax: syntax}
			if c.record.split(line, syntax, len(h.names)) != nil {
				return
			}
			for i, cell := range c.record.fields[:min(len(c.record.fields), len(h.names))] {
				text, null := c.text(cell, 0)
				if !null && !yield(l.opts.textField(h.names[i], text)) {
					return
				}
			}
		}
	}
}

// jsonFields is a [fieldLister].
func (l *layout) jsonFields(object string) iter.Seq[record.Field] {
	return func(yield func(record.Field) bool) {
		members, _ := newObjectSplitter(l.table.Batch).split(object)
		for _, m := range members {
			field := record.Field{Name: m.name, Value: typemap.JSONValue(m.raw)}
			if m.raw[0] == '"' {
				field = l.opts.textField(m.name, infer.Unquote(m.raw))
			}
			if m.raw != "null" && !yield(field) {
				return
			}
		}
	}
}

func (o *Options) textField(name, text string) record.Field {
	field := record.Field{Name: name, Value: typemap.StringValue(text)}
	if o.DateLayout == "" && o.TimestampLayout == "" {
		return field
	}
	for _, kind := range []typemap.Kind{typemap.Timestamp, typemap.Date} {
		if v, err := o.parse(typemap.Type{Kind: kind}, strings.TrimSpace(text)); err == nil {
			field.Time = v
			break
		}
	}
	return field
}

// fieldsAt reads the values at once, as the file moves on to other rows.
func (p *typedRows) fieldsAt(index int) iter.Seq[record.Field] {
	var fields []record.Field
	add := func(name string, v typemap.Value) { fields = append(fields, record.Field{Name: name, Value: v}) }
	for i, field := range p.fields {
		if batch := p.columns.table.Batch; batch != nil {
			eachFlattened(batch, p.names[i], field.Value(index), 0, add)
		} else {
			add(p.names[i], field.Value(index))
		}
	}
	return slices.Values(fields)
}
