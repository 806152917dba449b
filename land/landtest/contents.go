package landtest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// contents is some columns of a table, with each value spelled in one way.
type contents struct {
	columns typemap.Schema
	// nullIsEmpty is true if the warehouse stores a NULL array as an empty one.
	nullIsEmpty bool
	rows        [][]string
}

// read returns the columns that pick chooses, of those whose types Landfall has.
func read(ctx context.Context, warehouse land.Warehouse, table merge.Name, pick func(typemap.Schema) (typemap.Schema, error)) (c contents, err error) {
	c.nullIsEmpty = !sqltext.Syntax{Dialect: warehouse.Dialect()}.StoresNullArrays()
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
		for i, column := range c.columns {
			if column.Type.Kind.Nested() && column.Type.Validate() != nil { // neither the table nor pick gave its members
				c.columns[i].Type = typemap.Type{Kind: typemap.JSON}
			}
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
		cells[i] = spell(rowset.Form{NullIsEmpty: c.nullIsEmpty, JSON: inKeyOrder}.Of(column.Type, v))
	}
	c.rows = append(c.rows, cells)
	return nil
}

func spell(v typemap.Value) string {
	var members []string
	for name, member := range v.Members() {
		members = append(members, sqltext.When(name != "", name+": ")+spell(member))
	}
	switch v.Kind() {
	case typemap.String, typemap.Bytes:
		return "'" + strings.ReplaceAll(v.String(), "'", "''") + "'" // not to be taken for NULL, or for several members
	case typemap.Array:
		return "[" + sqltext.List(members...) + "]"
	case typemap.Struct:
		return "{" + sqltext.List(members...) + "}"
	}
	return rowset.Stored(v).String()
}

// inKeyOrder is not jsonform.Canonical, which would round long fractions, and so hide a difference.
func inKeyOrder(text string) string {
	document := jsontext.Value(text)
	_ = document.Format(jsontext.ReorderRawObjects(true)) // an error leaves it as it is
	return string(document)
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
