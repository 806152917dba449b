package source

import (
	"strings"
	"sync/atomic"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// spellingsPerColumn bounds the names remembered, whatever the file holds.
const spellingsPerColumn = 4

// The positions of a field that has no column.
const (
	// unnamed is that of one whose header cell is empty.
	unnamed = -1 - iota
	// leftOut is that of one that is not read.
	leftOut
	// ignored is leftOut for one that no rule names, and so could be a column's under a new name. Only [columns.place] gives it.
	ignored
	// unplaced is that of a new one that the table may not gain, so that a value makes its row a bad one.
	unplaced
)

// layout is the columns that one reading fills. Its goroutines share it.
type layout struct {
	schema typemap.Schema
	opts   *Options
	table  handover.Table
	// byName has each column's position by its folded name in the table.
	byName map[string]int
	// checked is true for the inferred columns whose values must each be looked at, and given for those that the file has a field for.
	checked []bool
	given   []atomic.Bool
	// expected is true for those that are missing, and not merely NULL, if it has none.
	expected  []atomic.Bool
	hasHeader bool
	// ignores is [block.Block.Ignores].
	ignores atomic.Bool
	// inKey is true for the inferred columns of the key.
	inKey []bool
	// patches has the columns that a record leaves unchanged if it has no field for them.
	patches []int
}

func newLayout(schema typemap.Schema, opts *Options, table handover.Table) *layout {
	l := &layout{schema: schema, opts: opts, table: table, byName: make(map[string]int, len(schema)), given: make([]atomic.Bool, len(schema))}
	l.expected = make([]atomic.Bool, len(schema))
	for i, column := range schema {
		name := table.Rules.Name(column.Name)
		l.byName[rules.Fold(name)], l.checked = i, append(l.checked, table.Inferred.Checks(name))
		l.inKey = append(l.inKey, table.Inferred.InKey(name))
	}
	for _, column := range table.Schema {
		if table.Patches && column.Partial {
			if i, ok := l.byName[rules.Fold(table.Rules.Name(column.Name))]; ok {
				l.patches = append(l.patches, i)
			}
		}
	}
	return l
}

// checkSeen holds a value, given with its text, to its inferred column.
func (l *layout) checkSeen(position int, seen infer.Seen, text string) error {
	if l.inKey[position] {
		return seen.CheckKey(l.schema[position].Type, text)
	}
	return seen.Check(l.schema[position].Type, text)
}

// needsNoColumn reports whether a row can land although a field of it is unplaced.
func (l *layout) needsNoColumn(field string, v typemap.Value) bool {
	return l.table.Inferred.WaitsIfEmpty(l.table.Rules.Name(field), v)
}

// Lacking returns the columns that no field was for.
func (l *layout) Lacking() []int { return l.appendLacking(nil) }

func (l *layout) reportLacking() { l.table.ReportLacking(l.schema, l.Lacking()) }

func (l *layout) markLacking(b *block.Block) {
	b.Lacking = l.appendLacking(b.Lacking[:0])
	b.Missing = l.appendMissing(b.Missing[:0], b.Lacking)
	b.Ignores = l.ignores.Load()
}

func (l *layout) appendLacking(positions []int) []int {
	for i := range l.given {
		if !l.given[i].Load() {
			positions = append(positions, i)
		}
	}
	return positions
}

// ruleHint is for an error that a rule could mend, if the rules were known here.
func (l *layout) ruleHint() string {
	if l.table.Schema != nil {
		return ""
	}
	return " (with a loop before the load, rules need Table.Read or a nil schema)"
}

// columns finds a layout's columns by name, for one goroutine.
type columns struct {
	*layout
	// positions holds names as the file has spelled them.
	positions map[string]int
	// byRow is that of the block that JSON records go to, and rows counts that block's, with the one that is being read.
	byRow block.FieldsByRow
	rows  int
	// ignoredInRow and lackingInRow are of that record. The names are good only while it is being read.
	ignoredInRow []string
	lackingInRow []int
}

func (l *layout) columns() *columns {
	return &columns{layout: l, positions: map[string]int{}, byRow: block.FieldsByRow{GivenUntil: make([]int, len(l.schema))}}
}

// find reports false for a field that the file must not have.
func (c *columns) find(field string) (int, bool) {
	position, ok := c.place(field)
	if position == ignored {
		position = leftOut
	}
	return position, ok
}

// place is [columns.find] for a caller that tells an ignored field from a dropped one.
func (c *columns) place(field string) (int, bool) {
	if position, ok := c.positions[field]; ok {
		return position, true
	}
	name := c.table.Rules.Name(field)
	position, ok := c.byName[rules.Fold(name)]
	switch {
	case c.table.Rules.Drops(field), !ok && (c.table.Rules.IgnoresUndeclared() || c.table.Inferred.Waits(name)):
		position = leftOut
	case !ok && c.table.Inferred != nil:
		position = unplaced
	case !ok:
		return 0, false
	}
	if !ok && c.table.Rules.IgnoresUndeclared() && !c.table.Rules.Drops(field) {
		c.expectInPlaceOf(field)
		position = ignored
	}
	const fewest = 256
	if len(c.positions) < fewest+spellingsPerColumn*len(c.schema) {
		c.positions[strings.Clone(field)] = position
	}
	return position, true
}
