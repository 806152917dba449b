package block

import (
	"slices"

	"github.com/landfall/landfall/typemap"
)

// Names returns those of the block's columns.
func (b *Block) Names() []string {
	names := make([]string, len(b.Vectors))
	for i := range names {
		names[i] = b.Vectors[i].Column.Name
	}
	return names
}

// Reordered returns a view, only to be read, whose column i is the block's column order[i].
func (b *Block) Reordered(order []int) *Block {
	view := *b
	view.Vectors = make([]Vector, len(order))
	view.texts, view.Lacking, view.Missing, view.MissingMembers = nil, nil, nil, nil
	view.ByRow = b.ByRow.reordered(order)
	for i, from := range order {
		view.Vectors[i] = b.Vectors[from]
		if view.Vectors[i].HoldsText() {
			view.texts = append(view.texts, &view.Vectors[i])
		}
		if slices.Contains(b.Lacking, from) {
			view.Lacking = append(view.Lacking, i)
		}
		if slices.Contains(b.Missing, from) {
			view.Missing = append(view.Missing, i)
		}
	}
	for _, member := range b.MissingMembers {
		if member.Column = slices.Index(order, member.Column); member.Column >= 0 {
			view.MissingMembers = append(view.MissingMembers, member)
		}
	}
	view.Aside = slices.Clone(b.Aside)
	for i := range view.Aside {
		aside := &view.Aside[i]
		aside.Row = reordered(aside.Row, order)
		if aside.Bad != nil {
			aside.Bad = new(*aside.Bad)
			aside.Bad.Values = reordered(aside.Bad.Values, order)
		}
	}
	return &view
}

func reordered(row typemap.Row, order []int) typemap.Row {
	if len(row) != len(order) {
		return nil
	}
	moved := make(typemap.Row, len(order))
	for i, from := range order {
		moved[i] = row[from]
	}
	return moved
}
