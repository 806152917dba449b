package source

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// parquetOrigin is the origin of the records of a Parquet file.
type parquetOrigin struct {
	opts   *Options
	names  []string
	shapes []fieldShape
	// ambiguous is why no field can be found by its name, or nil.
	ambiguous error
	// wider has the origins of records to which a field was added, by its name.
	wider sync.Map
}

// fieldShape is what a file's schema says of a field, and its values do not.
type fieldShape struct{ nested, zoneless bool }

func sendParquetRecords(r io.Reader, opts *Options, out handover.Output) error {
	var file parquetFile
	defer file.close()
	if err := file.open(r); err != nil {
		return err
	}
	o := &parquetOrigin{opts: opts}
	for _, field := range file.Fields {
		o.names = append(o.names, field.Name)
		o.shapes = append(o.shapes, fieldShape{nested: field.Nested(), zoneless: field.Zoneless()})
	}
	o.ambiguous = checkDistinct(o.names)
	for number := int64(0); ; {
		rows, err := file.Next()
		if err = cmp.Or(err, context.Cause(out.Context)); err != nil {
			return err
		}
		for row := range rows {
			number++
			values := make(typemap.Row, len(file.Fields))
			for i, field := range file.Fields {
				values[i] = field.Value(row)
			}
			if !out.SendRecord(&record.Record{Origin: o, Values: values, Number: number}) {
				return nil
			}
		}
	}
}

func (o *parquetOrigin) options() *Options { return o.opts }

func (o *parquetOrigin) File() any { return o.opts }

// Spell writes a record, which has no text of its own, as a JSON object of strings.
func (o *parquetOrigin) Spell(r *record.Record) string {
	members := map[string]*string{}
	for i, v := range r.Values[:min(len(r.Values), len(o.names))] {
		members[o.names[i]] = nil
		if !v.IsNull() {
			members[o.names[i]] = new(v.String())
		}
	}
	text, _ := json.Marshal(members) // strings cannot fail
	return string(text)
}

func (o *parquetOrigin) Surveyor(batch *infer.Batch, survey *infer.Survey) (func(*record.Record), error) {
	var whole []string
	for i, name := range o.names {
		if !o.shapes[i].nested || !batch.Flattens(name, 0) {
			survey.Field(name)
			whole = append(whole, name)
		}
	}
	var flattened *flattenedHeader
	if len(whole) == len(o.names) {
		batch.NoteHeader(whole)
	} else if witness := batch.NewWitness(); witness != nil {
		flattened = &flattenedHeader{witness: witness, has: map[string]bool{}}
	}
	add := valueSurveyor(batch, survey)
	var fields []*infer.Field
	addField := func(name string, v typemap.Value) {
		add(name, v)
		fields = append(fields, survey.Field(name))
	}
	return func(r *record.Record) {
		fields = fields[:0]
		for i, v := range r.Values {
			eachFlattened(batch, o.names[i], v, 0, addField)
		}
		survey.NoteTogether(fields)
		compareRow(batch, survey, o.names, func(field int) typemap.Value { return r.Values[field] })
		if flattened != nil {
			flattened.note(fields)
		}
	}, nil
}

// flattenedHeader stands for the header of a file whose structs are flattened, where only the rows show all the names.
type flattenedHeader struct {
	witness *infer.Witness
	names   []string
	has     map[string]bool
}

// note counts a row as having the fields of those before it too, as a NULL struct hides its members.
func (h *flattenedHeader) note(fields []*infer.Field) {
	for _, field := range fields {
		if !h.has[field.Name] {
			h.has[field.Name] = true
			h.names = append(h.names, field.Name)
		}
	}
	h.witness.NoteFields(h.names)
}

func (o *parquetOrigin) Decoder(table handover.Table) (handover.Decoder, error) {
	layout, err := layoutFor(nil, o.opts, table)
	if err != nil {
		return nil, fatal(o.opts.Name, err)
	}
	d := &parquetDecoder{layout: layout}
	fields := make([]typedField, len(o.names))
	for i, shape := range o.shapes {
		fields[i] = &recordField{values: &d.values, index: i, fieldShape: shape}
	}
	if d.rows, err = newTypedRows(o.names, fields, layout); err != nil {
		return nil, fatal(o.opts.Name, err)
	}
	return d, nil
}

type parquetDecoder struct {
	*layout
	rows   *typedRows
	values typemap.Row
}

func (d *parquetDecoder) Decode(r *record.Record) (*block.Block, error) {
	for i, v := range r.Values {
		isSetObject := v.Kind() == typemap.JSON && strings.HasPrefix(strings.TrimSpace(v.Text()), "{") // a file gives structs
		if name := d.rows.names[i]; isSetObject && d.table.Batch != nil && d.table.Batch.Flattens(name, 0) {
			return nil, fatal(d.opts.Name, fmt.Errorf("an object that is set in a Parquet row cannot be flattened: "+
				"set each of its members as a field, or declare %q as json", name))
		}
	}
	d.values = r.Values
	b := d.rows.fill(1)
	b.NumberBadRows(d.opts.Name, r.Number-1)
	d.markLacking(b)
	return b, nil
}

// recordField is one field of the record that is being decoded, as a column of one row.
type recordField struct {
	values *typemap.Row
	index  int
	fieldShape
	kind typemap.Kind
}

func (f *recordField) Nested() bool                 { return f.nested }
func (f *recordField) ReadAs(kind typemap.Kind)     { f.kind = kind }
func (*recordField) CopyTo(*block.Vector, int) bool { return false }

func (f *recordField) Value(int) typemap.Value {
	v := (*f.values)[f.index]
	if f.zoneless && v.Kind() == typemap.Timestamp && (f.kind == typemap.DateTime || f.kind == typemap.Date) {
		return block.InstantValue(typemap.DateTime, v.Time())
	}
	return v
}

func (o *parquetOrigin) get(r *record.Record, name string, t typemap.Type) (typemap.Value, error) {
	i := indexOfName(o.names, name)
	if i < 0 || o.ambiguous != nil {
		return typemap.Value{}, o.ambiguous
	}
	field := recordField{values: &r.Values, index: i, fieldShape: o.shapes[i], kind: t.Kind}
	return unfit(block.Coerce(t, field.Value(0)))
}

func (o *parquetOrigin) set(r *record.Record, name string, v typemap.Value) error {
	if o.ambiguous != nil {
		return o.ambiguous
	}
	i := indexOfName(o.names, name)
	r.Values = slices.Clone(r.Values)
	if i < 0 {
		r.Values = append(r.Values, v)
		r.Origin = o.with(name)
	} else {
		r.Values[i] = v
	}
	return nil
}

// with returns the origin of records that have one more field.
func (o *parquetOrigin) with(name string) any {
	wider, ok := o.wider.Load(name)
	if !ok {
		names, shapes := append(slices.Clip(o.names), name), append(slices.Clip(o.shapes), fieldShape{})
		wider, _ = o.wider.LoadOrStore(name, &parquetOrigin{opts: o.opts, names: names, shapes: shapes})
	}
	return wider
}
