// Package arrowsource lands Arrow record batches, as ADBC drivers, Flight and the
// cloud clients give them. Values move by columns, and each is checked.
package arrowsource

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// A slice of a batch aims at these limits.
const (
	sliceCells = 64 << 10
	sliceText  = 1 << 20
)

// Schema derives a table's columns. None is required, since many producers mark nullable columns wrongly.
// Lists, maps and structs are JSON: give [Read] an array, a struct or a table in the place of one to land it typed.
// Intervals and unions are refused.
func Schema(source *arrow.Schema) (schema typemap.Schema, _ error) {
	if source == nil {
		return nil, errors.New("arrow: no schema")
	}
	for _, field := range source.Fields() {
		t, err := typeOf(field.Type)
		if err != nil {
			return nil, fmt.Errorf("arrow: column %q: %w", field.Name, err)
		}
		schema = append(schema, typemap.Column{Name: field.Name, Type: t})
	}
	return schema, schema.Validate()
}

// Read returns a reader's rows in the columns of a schema: that of [Schema], or one of your own.
// Fields match columns by name, ignoring case. A missing field is NULL, and an undeclared one is an error.
//
// It does not release the reader. The iterator works once: a second iteration yields an error, so that
// a retry cannot take a drained reader for an empty one.
func Read(reader array.RecordReader, schema typemap.Schema) iter.Seq2[typemap.Row, error] {
	schema = slices.Clone(schema)
	var used atomic.Bool
	return func(yield func(typemap.Row, error) bool) {
		err := errors.New("the reader has been read already")
		if !used.Swap(true) {
			err = send(reader, schema, handover.OutputOf(yield))
		}
		if err != nil {
			yield(nil, fmt.Errorf("arrow: %w", readerError(err)))
		}
	}
}

// readerError keeps a reader that fails with another source's bad row from passing for one bad row.
func readerError(err error) error {
	if _, ok := errors.AsType[*typemap.RowError](err); ok {
		return errors.New(err.Error())
	}
	return err
}

func send(reader array.RecordReader, schema typemap.Schema, out handover.Output) error {
	if reader == nil {
		return errors.New("no reader")
	}
	if out.Infers() {
		return errors.New("batches bring their own types: declare the table with Schema, and leave Options.Infer out")
	}
	if err := schema.Validate(); err != nil {
		return err
	}
	schema = out.Rules.ForReading(schema, false)
	named := slices.Clone(schema)
	for i, c := range named {
		named[i].Name = out.Rules.Name(c.Name)
	}
	b, columns := out.NewBlock(schema), make([]block.Column, len(schema))
	most, step, sent := max(sliceCells/len(schema), 16), 16, int64(0)
	for reader.Next() {
		batch := reader.RecordBatch()
		bound, err := bind(batch, named, out.Rules)
		if err != nil {
			return err
		}
		b.Lacking = lacking(bound)
		b.Missing = b.Lacking
		b.Ignores = slices.ContainsFunc(batch.Schema().Fields(), func(f arrow.Field) bool {
			return !out.Rules.Drops(f.Name) && named.Index(out.Rules.Name(f.Name)) < 0
		})
		if sent == 0 && batch.NumRows() > 0 {
			out.ReportLacking(schema, b.Lacking)
		}
		for from := 0; from < int(batch.NumRows()); from += b.Len {
			for i, c := range bound {
				if columns[i] = nil; c != nil {
					c.from, columns[i] = from, c
				}
			}
			b.Fields = func(index int) iter.Seq[record.Field] { return droppedFields(batch, from+index, out.Rules) }
			b.FillColumns(columns, min(step, int(batch.NumRows())-from))
			b.NumberBadRows("", sent)
			if sent += int64(b.Len); !out.Send(b) {
				return nil
			}
			step = max(1, min(most, 4*step, b.Len*sliceText/(b.TextBytes()+1)))
		}
	}
	return reader.Err()
}

// droppedFields returns those of one row, which outlast the batch.
func droppedFields(batch arrow.RecordBatch, row int, set *rules.Set) iter.Seq[record.Field] {
	var fields []record.Field
	for i, values := range batch.Columns() {
		name := batch.ColumnName(i)
		if _, err := typeOf(values.DataType()); err == nil && set.Drops(name) {
			fields = append(fields, record.Field{Name: name, Value: readerOf(values)(row)})
		}
	}
	return slices.Values(fields)
}

func lacking(columns []*column) (positions []int) {
	for i, c := range columns {
		if c == nil {
			positions = append(positions, i)
		}
	}
	return positions
}

// bind returns a batch's arrays in the schema's order, with nil for those that it lacks.
func bind(batch arrow.RecordBatch, schema typemap.Schema, set *rules.Set) ([]*column, error) {
	columns := make([]*column, len(schema))
	for i, values := range batch.Columns() {
		name, position := set.Name(batch.ColumnName(i)), i
		if i >= len(schema) || schema[i].Name != name {
			position = schema.Index(name)
		}
		switch {
		case set.Drops(name), position < 0 && set.IgnoresUndeclared():
			continue
		case position < 0:
			return nil, fmt.Errorf("column %q is not in the schema: declare it, or leave it out of the batches", name)
		case columns[position] != nil:
			return nil, fmt.Errorf("two fields name the column %q", schema[position].Name)
		}
		t, err := typeOf(values.DataType())
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
		columns[position] = &column{values: values, native: t, read: readerOf(values)}
	}
	return columns, nil
}
