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

// Masked reports of each of a source's columns whether a rule drops or hashes it, by its name or where it lands by position.
func (t Table) Masked(names []string) []bool {
	masked := make([]bool, len(names))
	if !t.Rules.Masks() {
		return masked
	}
	hasMask := func(name string) bool { return t.Rules.Drops(name) || t.Rules.Hashes(name) }
	byPosition := t.mappingOf(names).order == nil
	for i, name := range names {
		masked[i] = hasMask(name) || byPosition && i < len(t.Schema) && hasMask(t.Schema[i].Name)
	}
	return masked
}

// Placer puts the columns of a source's blocks in a table's order.
type Placer struct {
	// mapping is for blocks with these names.
	names []string
	mapping
}

// ByName refuses a block whose columns are not the table's, in some order.
func (p *Placer) ByName(b *block.Block, t Table) (*block.Block, error) {
	p.match(b, t)
	if p.unmatched != "" {
		return nil, p.notTheSame()
	}
	return p.ByNameOrPlace(b, t)
}

// ByNameOrPlace also takes a block with other names, by position, unless a name shows that to be wrong.
func (p *Placer) ByNameOrPlace(b *block.Block, t Table) (*block.Block, error) {
	p.match(b, t)
	fits := len(p.names) == len(t.Schema)
	switch {
	case !fits && t.Rules.Masks():
		return nil, p.notTheSame()
	case !fits: // each row is a bad one
		return b, nil
	case p.refusal != nil:
		return nil, p.refusal
	case p.order != nil:
		return b.Reordered(p.order), nil
	}
	t.noteUnplaced(b)
	return b, nil
}

func (p *Placer) notTheSame() error {
	return fmt.Errorf("only one of the source's schema and the table has the column %q: %s", p.unmatched, waysToMatch)
}

func (p *Placer) match(b *block.Block, t Table) {
	if !p.isFor(b) {
		p.names = b.Names()
		p.mapping = t.mappingOf(p.names)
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
