package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/jsonform"
	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/typemap"
)

// cursor walks a table in key order.
type cursor struct {
	table
	next func() (typemap.Row, error, bool)
	row  typemap.Row // nil at the end
	err  error
}

func (t table) open(ctx context.Context) (*cursor, func()) {
	next, stop := iter.Pull2(t.inKeyOrder(ctx))
	c := &cursor{table: t, next: next}
	c.advance()
	return c, stop
}

func (c *cursor) advance() {
	row, err, more := c.next()
	if err == nil && more && c.row != nil && c.compareKeys(row, c.row) < 0 {
		err = fmt.Errorf("key %q comes after %q: a collation orders it otherwise than by its bytes", c.keyOf(row), c.keyOf(c.row))
	}
	if c.row = slices.Clone(row); err != nil {
		c.row, c.err = nil, fmt.Errorf("%s: %w", c.name, err)
	}
}

// take passes over the rows with a key, and returns the last of them.
func (c *cursor) take(key typemap.Row) (last typemap.Row, rows int64) {
	for ; c.row != nil && c.compareKeys(c.row, key) == 0; c.advance() {
		last, rows = c.row, rows+1
	}
	return last, rows
}

func (o Options) keyOf(row typemap.Row) (key []string) {
	for _, name := range o.Key {
		key = append(key, row[o.Schema.Index(name)].String())
	}
	return key
}

func (o Options) compareKeys(a, b typemap.Row) int {
	for _, name := range o.Key {
		i := o.Schema.Index(name)
		if order := compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

func compare(a, b typemap.Value) int {
	switch kind := a.Kind(); {
	case kind != b.Kind(): // one is NULL
		return cmp.Compare(kind, b.Kind())
	case kind == typemap.Decimal:
		return a.Decimal().Cmp(b.Decimal())
	case kind == typemap.String || kind == typemap.Bytes:
		return strings.Compare(a.Text(), b.Text())
	case kind == typemap.Bool:
		return strings.Compare(a.String(), b.String())
	}
	return cmp.Compare(a.Int64(), b.Int64())
}

// same takes two values of a type. With nullIsEmpty, one of the warehouses stores a NULL array as an empty one.
func same(t typemap.Type, a, b typemap.Value, nullIsEmpty bool) bool {
	if a.Equal(b) {
		return true
	}
	form := rowset.Form{NullIsEmpty: nullIsEmpty, JSON: jsonform.Canonical}
	return form.Of(t, a).Equal(form.Of(t, b))
}

func (r *Report) compareRows(ctx context.Context, left, right table) error {
	l, stopLeft := left.open(ctx)
	defer stopLeft()
	rc, stopRight := right.open(ctx)
	defer stopRight()
	r.DifferentColumns = map[string]int64{}
	nullIsEmpty := !left.sql.StoresNullArrays() || !right.sql.StoresNullArrays()
	for (l.row != nil || rc.row != nil) && cmp.Or(l.err, rc.err) == nil {
		key := l.row
		if key == nil || rc.row != nil && l.compareKeys(rc.row, key) < 0 {
			key = rc.row
		}
		var rows Pair[typemap.Row]
		var counts Pair[int64]
		rows.Left, counts.Left = l.take(key)
		rows.Right, counts.Right = rc.take(key)
		var columns map[string]Pair[string]
		if counts == (Pair[int64]{1, 1}) {
			if columns = r.compareColumns(l.Schema, rows, nullIsEmpty); columns == nil {
				continue
			}
		}
		if r.DifferentKeys++; len(r.Differences) < l.MaxDifferences {
			r.Differences = append(r.Differences, Difference{Key: l.keyOf(key), Rows: counts, Columns: columns})
		}
	}
	return cmp.Or(l.err, rc.err)
}

func (r *Report) compareColumns(schema typemap.Schema, rows Pair[typemap.Row], nullIsEmpty bool) (different map[string]Pair[string]) {
	for i, c := range schema {
		if same(c.Type, rows.Left[i], rows.Right[i], nullIsEmpty) {
			continue
		}
		if different == nil {
			different = map[string]Pair[string]{}
		}
		different[c.Name] = Pair[string]{rows.Left[i].String(), rows.Right[i].String()}
		r.DifferentColumns[c.Name]++
	}
	return different
}
