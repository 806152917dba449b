package nested

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// Child is a table that holds the elements of a list.
type Child struct {
	// Suffix follows the parent table's name and "__". It joins the names of the lists down to this one.
	Suffix string
	// Column is the place in the parent's schema of the outermost of those lists.
	Column int
	// Above is the child whose elements hold the list, or -1 if the parent does. Length is its column that counts the list.
	Above  int
	Length string
	// Positions number the element in each list, from the outermost in, and from 1. Fields are the rest of a row.
	Positions, Fields typemap.Schema

	isStruct bool
	// below has, for each field, the child that holds its list, or 0 if it is no table.
	below []int
}

// Children lists the child tables of a schema, each before its own children.
type Children []Child

// ChildrenOf takes a valid schema.
func ChildrenOf(schema typemap.Schema) (children Children) {
	for i, c := range schema {
		if c.Type.Kind == typemap.Table {
			children.add(Child{Suffix: c.Name, Column: i, Above: -1}, c.Type.Elem())
		}
	}
	return children
}

// add takes a child whose Positions are its ancestors'.
func (cs *Children) add(child Child, element typemap.Type) {
	number := typemap.Type{Kind: typemap.Int64}
	ancestors, index := child.Positions, len(*cs)
	child.Positions = append(slices.Clone(ancestors), typemap.Column{Name: PositionColumn, Type: number})
	if child.Fields, child.isStruct = element.Fields(), element.Kind == typemap.Struct; !child.isStruct {
		child.Fields = typemap.Schema{{Name: ValueColumn, Type: element}}
	}
	child.below = make([]int, len(child.Fields))
	*cs = append(*cs, child)
	for i, field := range child.Fields {
		if field.Type.Kind != typemap.Table {
			continue
		}
		child.below[i], child.Fields[i].Name, child.Fields[i].Type = len(*cs), countPrefix+field.Name, number
		cs.add(Child{
			Suffix: child.Suffix + "__" + field.Name, Column: child.Column, Above: index, Length: child.Fields[i].Name,
			Positions: append(slices.Clone(ancestors), typemap.Column{Name: PositionColumn + "_" + child.Suffix, Type: number}),
		}, field.Type.Elem())
	}
}

// Name returns the suffix as a ledger records it.
func (c Child) Name() string { return strings.ToLower(c.Suffix) }

// Rows calls take with the rows that a fitted list gives a child and its descendants. Each row is
// start, and then the child's Positions and Fields.
func (cs Children) Rows(child int, list typemap.Value, start typemap.Row, take func(child int, row typemap.Row)) {
	c, position := &cs[child], int64(0)
	for _, element := range list.Members() {
		position++
		row := append(append(make(typemap.Row, 0, len(start)+1+len(c.Fields)), start...), typemap.Int64Value(position))
		place := len(row)
		if !c.isStruct {
			take(child, append(row, element))
			continue
		}
		for _, field := range element.Members() {
			if below := c.below[len(row)-place]; below > 0 && !field.IsNull() {
				cs.Rows(below, field, row[:place], take)
				field = typemap.Int64Value(field.Int64())
			}
			row = append(row, field)
		}
		take(child, row)
	}
}
