package landtest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
)

// WantRows checks that a table holds just these rows, in any order. T is a struct, tagged
// as for a [land.Table]. Only its columns are compared, so it may leave some out, or name
// one that Landfall adds, such as _load_id. Values are compared as the table stores them:
// times to the microsecond, decimals at any scale, and JSON in any key order. With no
// rows, the table may also be missing.
//
// A list that lands as a child table is compared through its digest in the parent. To see
// the child's own rows, name that table. On BigQuery a NULL array equals an empty one.
func WantRows[T any](t testing.TB, warehouse land.Warehouse, table string, want ...T) {
	t.Helper()
	switch diff, err := diffRows(t.Context(), warehouse, table, want); {
	case err != nil:
		t.Fatalf("landtest: table %s: %v", table, err)
	case diff != "":
		t.Errorf("table %s differs (-want +got):\n%s", table, diff)
	}
}

func diffRows[T any](ctx context.Context, warehouse land.Warehouse, table string, want []T) (string, error) {
	encoder, err := typemap.NewEncoder[T](nil)
	if err != nil {
		return "", err
	}
	name, err := resolve(warehouse, table)
	if err != nil {
		return "", err
	}
	declared := encoder.Schema()
	got, err := read(ctx, warehouse, name, func(stored typemap.Schema) (typemap.Schema, error) { return pickDeclared(declared, stored) })
	if errors.Is(err, land.ErrNotFound) && len(want) == 0 {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	wanted := contents{columns: got.columns, nullIsEmpty: got.nullIsEmpty}
	filler := block.NewFiller(encoder, got.columns) // it knows the wrappers that are stored as JSON
	for i := range want {
		row, err := filler.Values(nil, &want[i])
		if err == nil {
			err = digestLists(declared, row)
		}
		if err == nil {
			err = wanted.add(row)
		}
		if err != nil {
			return "", wantedRowError(i, err)
		}
	}
	return wanted.diff(got), nil
}

func wantedRowError(index int, err error) error { return fmt.Errorf("wanted row %d: %w", index+1, err) }

// pickDeclared returns the stored column for each declared one.
func pickDeclared(declared, stored typemap.Schema) (picked typemap.Schema, _ error) {
	for _, column := range nested.Flatten(declared) {
		i := stored.Index(column.Name)
		if i < 0 {
			return nil, fmt.Errorf("it has no column %q, only %s: compare with a struct that leaves out what is not stored, such as a HardDelete flag", column.Name, strings.Join(stored.Names(), ", "))
		}
		found := stored[i]
		if found.Type == (typemap.Type{Kind: column.Type.Kind}) && column.Type.Kind.Nested() { // the table does not show its members
			found.Type = column.Type
		}
		picked = append(picked, found)
	}
	return picked, nil
}

// digestLists puts in a row what a parent holds in place of each list.
func digestLists(declared typemap.Schema, row typemap.Row) error {
	for i, column := range declared {
		if column.Type.Kind != typemap.Table {
			continue
		}
		list, err := column.Fit(row[i], "")
		if err != nil {
			return err
		}
		row[i] = nested.Digest(list)
	}
	return nil
}
