package handover

import (
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// places returns, for each of the table's columns, the place of the source's column that has its name, or -1.
func (t Table) places(source []string) []int {
	byName := make(map[string]int, len(source))
	for i, name := range source {
		byName[rules.Fold(t.Rules.Name(name))] = i + 1
	}
	places := make([]int, len(t.Schema))
	for i, column := range t.Schema {
		places[i] = byName[rules.Fold(t.Rules.Name(column.Name))] - 1
	}
	return places
}

// ReportLacking takes the places, in a source's own schema, of the columns for which it had no field.
func (t Table) ReportLacking(source typemap.Schema, positions []int) {
	if t.Lacks == nil || len(positions) == 0 {
		return
	}
	if places := t.places(source.Names()); !slices.Contains(places, -1) {
		var moved []int
		for i, from := range places {
			if slices.Contains(positions, from) {
				moved = append(moved, i)
			}
		}
		positions = moved
	}
	t.Lacks(positions)
}

const waysToMatch = "give the source Table.Schema(), or match the names by a Rename rule"

// mapping is how a source's values reach a table's columns, in good rows and in bad.
type mapping struct {
	// order has the source's place for each of the table's columns, or -1. It is nil if the values go by position.
	order []int
	// unmatched is a column that only one of the two has, or empty.
	unmatched string
	// refusal is set if the values can go neither by name nor by position.
	refusal error
}

// mappingOf goes by name if one of the two has all the other's names. Otherwise it goes by position,
// unless that would take a value from the column or from the mask that has its name.
func (t Table) mappingOf(names []string) (m mapping) {
	places := t.places(names)
	shared := 0
	var moved, masked string
	for i, from := range places {
		if from < 0 {
			m.unmatched = t.Schema[i].Name
			continue
		}
		shared++
		if from != i {
			moved = names[from]
		}
	}
	for i, name := range names {
		if slices.Contains(places, i) {
			continue
		}
		m.unmatched = name
		if t.Rules.Hides(name) || t.Rules.IgnoresUndeclared() {
			masked = name
		}
	}
	switch {
	case shared == min(len(names), len(places)):
		if moved != "" || m.unmatched != "" {
			m.order = places
		}
	case moved != "":
		m.refusal = fmt.Errorf("the source's schema has the column %q in another place than the table, and only one of them has %q: %s",
			moved, m.unmatched, waysToMatch)
	case masked != "":
		m.refusal = fmt.Errorf("the table's rules mask the source's column %q, so it cannot land in another by position: %s",
			masked, waysToMatch)
	}
	return m
}

// Placer puts the columns of a source's blocks and rows in a table's order.
type Placer struct {
	// ByNameOnly refuses columns that are not the table's, in some order. Otherwise those
	// with other names go by position, unless a name shows that to be wrong.
	ByNameOnly bool

	// mapping is for a source with these names, and columns is what the last row had them from.
	names   []string
	columns *record.Columns
	mapping
}

// Block returns a block with the table's order.
func (p *Placer) Block(b *block.Block, t Table) (*block.Block, error) {
	if !p.isFor(b) {
		p.match(b.Names(), t)
	}
	order, err := p.orderIn(t)
	if order == nil {
		return b, err
	}
	return b.Reordered(order), nil
}

// Row is [Placer.Block] for a row that has come through a loop. One with no names is in the table's order already.
func (p *Placer) Row(row typemap.Row, t Table) (typemap.Row, error) {
	columns := record.ColumnsOf(row)
	if columns == nil {
		return row, nil
	}
	if columns != p.columns {
		p.match(columns.Names, t)
		p.columns = columns
	}
	order, err := p.orderIn(t)
	if order == nil {
		return row, err
	}
	if record.WasEdited(row) {
		return nil, errors.New("the source's schema has the table's columns in another order, and a loop has changed its row, " +
			"which could now be in either: give the source Table.Schema(), or yield a new row in the table's order")
	}
	placed := make(typemap.Row, len(order))
	for to, from := range order {
		placed[to] = row[from]
	}
	return placed, nil
}

// orderIn returns nil if the values stay where they are.
func (p *Placer) orderIn(t Table) ([]int, error) {
	fits := len(p.names) == len(t.Schema)
	switch {
	case p.ByNameOnly && p.unmatched != "", !fits && t.Rules.Masks():
		return nil, fmt.Errorf("only one of the source's schema and the table has the column %q: %s", p.unmatched, waysToMatch)
	case !fits: // each row is a bad one
		return nil, nil
	case p.refusal != nil:
		return nil, p.refusal
	}
	return p.order, nil
}

func (p *Placer) match(names []string, t Table) {
	p.columns = nil
	if !slices.Equal(names, p.names) {
		p.names = names
		p.mapping = t.mappingOf(names)
	}
}

func (p *Placer) isFor(b *block.Block) bool {
	return slices.EqualFunc(p.names, b.Vectors, func(name string, v block.Vector) bool { return name == v.Column.Name })
}
