package source

import (
	"strings"

	"github.com/landfall/landfall/typemap"
)

const (
	slabValues = 512
	// spellingsPerColumn bounds the names remembered, whatever the file holds.
	spellingsPerColumn = 4
)

// columns finds a schema's columns by name, and allocates its rows.
type columns struct {
	schema typemap.Schema
	opts   *Options
	// positions holds each name in upper case, and as the file has spelled it.
	positions map[string]int
	slab      []typemap.Value
}

func newColumns(schema typemap.Schema, opts *Options) *columns {
	positions := make(map[string]int, 2*len(schema))
	for i, column := range schema {
		positions[strings.ToUpper(column.Name)] = i
	}
	return &columns{schema: schema, opts: opts, positions: positions}
}

func (c *columns) find(name string) (int, bool) {
	if position, ok := c.positions[name]; ok {
		return position, true
	}
	position, ok := c.positions[strings.ToUpper(name)]
	if ok && len(c.positions) < spellingsPerColumn*len(c.schema) {
		c.positions[strings.Clone(name)] = position
	}
	return position, ok
}

// newRow returns a row of NULLs whose capacity keeps append off its neighbour.
func (c *columns) newRow() typemap.Row {
	width := len(c.schema)
	if len(c.slab) < width {
		c.slab = make([]typemap.Value, max(1, slabValues/width)*width)
	}
	row := c.slab[:width:width]
	c.slab = c.slab[width:]
	return row
}
