package handover

import (
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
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

// Placer puts the columns of a source's blocks in a table's order.
type Placer struct {
	// The other fields are for blocks with these names.
	names []string
	// order is nil if no column moves.
	order []int
	// unmatched is a column that only one of the two has, or empty. misplaced is then one that both have, in different places.
	unmatched, misplaced string
}

// ByName refuses a block whose columns are not the table's, in some order.
func (p *Placer) ByName(b *block.Block, t Table) (*block.Block, error) {
	p.match(b, t)
	if p.unmatched != "" {
		return nil, fmt.Errorf("only one of the source's schema and the table has the column %q: "+
			"give the source Table.Schema(), or match the names by a Rename rule", p.unmatched)
	}
	return p.ByNameOrPlace(b, t)
}

// ByNameOrPlace also takes a block with other names, by position, unless a name shows that to be wrong.
func (p *Placer) ByNameOrPlace(b *block.Block, t Table) (*block.Block, error) {
	p.match(b, t)
	switch {
	case p.misplaced != "":
		return nil, fmt.Errorf("the source's schema has the column %q in another place than the table, and only one of them has %q: "+
			"give the source Table.Schema(), or match the names by a Rename rule", p.misplaced, p.unmatched)
	case p.order != nil:
		return b.Reordered(p.order), nil
	}
	return b, nil
}

func (p *Placer) match(b *block.Block, t Table) {
	if p.isFor(b) {
		return
	}
	*p = Placer{names: b.Names()}
	places := t.places(p.names)
	moved := ""
	for i, from := range places {
		if from < 0 {
			p.unmatched = t.Schema[i].Name
		} else if from != i {
			moved = p.names[from]
		}
	}
	for i, name := range p.names {
		if !slices.Contains(places, i) {
			p.unmatched = name
		}
	}
	switch {
	case moved == "":
	case p.unmatched == "":
		p.order = places
	case len(p.names) == len(places): // or else each row is a bad one
		p.misplaced = moved
	}
}

func (p *Placer) isFor(b *block.Block) bool {
	if len(p.names) != len(b.Vectors) {
		return false
	}
	for i, name := range p.names {
		if name != b.Vectors[i].Column.Name {
			return false
		}
	}
	return true
}
