package landtest

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/internal/rowset"
	"github.com/landfall/landfall/internal/session"
	"github.com/landfall/landfall/internal/upkeep"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// contents is some columns of a table, with each value spelled in one way.
type contents struct {
	columns typemap.Schema
	rows    [][]string
}

// read returns the columns that pick chooses, of those whose types Landfall has.
func read(ctx context.Context, warehouse land.Warehouse, table merge.Name, pick func(typemap.Schema) (typemap.Schema, error)) (c contents, err error) {
	err = session.With(ctx, table.String(), warehouse.Connect, func(s driver.Session) error {
		info, err := s.Describe(ctx, table)
		if err != nil {
			return err
		}
		for _, stored := range info.Columns {
			if stored.Type.Kind != 0 {
				c.columns = append(c.columns, typemap.Column{Name: stored.Name, Type: stored.Type})
			}
		}
		if c.columns, err = pick(c.columns); err != nil {
			return err
		}
		for row, err := range s.Query(ctx, upkeep.SelectAll(warehouse.Dialect(), table, info.Partition, c.columns)) {
			if err == nil {
				err = c.add(row)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return c, err
}

func (c *contents) add(row typemap.Row) error {
	cells := make([]string, len(row))
	for i, column := range c.columns {
		v, err := column.Fit(row[i], "")
		if err != nil {
			return err
		}
		cells[i] = spell(v)
	}
	c.rows = append(c.rows, cells)
	return nil
}

func spell(v typemap.Value) string {
	switch v.Kind() {
	case typemap.String, typemap.Bytes:
		return "'" + v.String() + "'" // not to be taken for NULL
	case typemap.JSON: // jsonform.Canonical would round long fractions, and so hide a difference
		document := jsontext.Value(v.Text())
		_ = document.Format(jsontext.ReorderRawObjects(true)) // an error leaves it as it is
		return string(document)
	}
	return rowset.Stored(v).String()
}

// diff shows the rows that only one side has.
func (c contents) diff(got contents) string {
	surplus := map[string]int{}
	for _, row := range c.rows {
		surplus[fmt.Sprintf("%q", row)]++
	}
	for _, row := range got.rows {
		surplus[fmt.Sprintf("%q", row)]--
	}
	return cmp.Diff(c.unmatched(surplus, +1), got.unmatched(surplus, -1))
}

func (c contents) unmatched(surplus map[string]int, side int) []map[string]string {
	named := []map[string]string{}
	for _, row := range slices.SortedFunc(slices.Values(c.rows), slices.Compare) {
		if id := fmt.Sprintf("%q", row); surplus[id]*side > 0 {
			surplus[id] -= side
			cells := map[string]string{}
			for i, column := range c.columns {
				cells[column.Name] = row[i]
			}
			named = append(named, cells)
		}
	}
	return named
}
