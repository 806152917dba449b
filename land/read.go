package land

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

// Read returns the rows of a CSV, JSON or Parquet file as the table's own, for a load or for a loop before one:
//
//	for payment, err := range payments.Read(file, nil) { ... }
//
// It is [Table.Bind] of [source.Read], and like that works once, and does not close the reader.
func (t *Table[T]) Read(r io.Reader, opts *source.Options, filled ...string) iter.Seq2[T, error] {
	return t.Bind(source.Read(r, nil, opts), filled...)
}

// Bind reads a source, such as [source.File] or [source.Maps] with a nil schema, by the table's columns and rules.
// A loop between it and a load changes only the speed. A dropped field is not read, and the other rules
// change values later, in the load. A bad row's error shows no masked value. A source with a schema of its own
// must have the table's columns, in any order, and for a table of structs no loop before it.
//
// A struct takes each value exactly, or the row is a bad one. So a field that may be NULL or missing, as one
// that the loop fills or a rule drops, needs a type that has a NULL, such as a pointer. A [typemap.Patch] that
// the source has no field for stays unset. A [typemap.Row] has the columns and kinds of
// [Table.Schema], or is a bad row. If the table infers its columns, each row carries its fields' names: see [source.Field].
//
// Behind a loop, nothing tells a field that the source is missing from a NULL, which would clear a stored value. So the
// iterator fails with [ErrMissingField] before it gives a loop such a row. Name in filled the columns that the source
// need not have: those that the loop fills, and those for which NULL is right. A table that infers refuses such names.
func (t *Table[T]) Bind(rows iter.Seq2[typemap.Row, error], filled ...string) iter.Seq2[T, error] {
	columns := t.table.Columns
	if columns.Infer == nil {
		return rowfeed.Bind(rows, t.encoder, rowfeed.Bound{
			Rules: columns.Rules, Dialect: t.table.Settings.Spec.Dialect, Filled: filled,
			Format2: func() (bool, error) { return hasFormat2Rows(t.table) },
		})
	}
	if len(filled) > 0 {
		return func(yield func(T, error) bool) {
			yield(*new(T), errors.New("a table that infers its columns takes no names of filled ones: have the loop set each by a source.Field, to nil if it has no value"))
		}
	}
	records, _ := any(rowfeed.Records(rows)).(iter.Seq2[T, error]) // only a table of typemap.Row infers
	return records
}

// hasFormat2Rows reads the ledger for a loop, which cannot ask its load. An iterator has no context.
func hasFormat2Rows(table *pipeline.Table) (has bool, err error) {
	if !table.Options.Layout.Hashed || table.LacksFormat2.Load() {
		return false, nil
	}
	ctx := context.Background()
	err = inspect(ctx, table, func(r inspection) error {
		if err := r.Target.Describe(ctx); err != nil {
			return err
		}
		rules := r.Target.Head().Hashes
		has = tabledef.HasFormat2Rows(rules)
		table.LacksFormat2.Store(rules != nil && !has)
		return nil
	})
	if errors.Is(err, errors.ErrUnsupported) { // an offline warehouse has no tables
		return false, nil
	}
	return has && err == nil, err
}
