package loadsql

import (
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
)

// Layout is what a spec comes to: what a load or a repair must know of the target.
type Layout struct {
	tabledef.Layout
	// Tombstones, Rejects and the Traces of erasures are tables beside the ledger, made when first needed.
	Tombstones, Rejects, Traces merge.Name
	// Partition is the spec's, with its defaults.
	Partition merge.Partition
	// Children are the child tables, each before its own children.
	Children []ChildLayout
}

// ChildLayout describes a child table.
type ChildLayout struct {
	tabledef.ChildLayout
	// Spec has the table's name, columns and partitions. No load takes it.
	Spec merge.Spec
}

// Layout returns the target's layout.
func (b *Builder) Layout() Layout {
	p := sealed.Open(b.Builder)
	layout := Layout{Layout: p.Layout(), Tombstones: p.TombstonesName(), Rejects: p.RejectsName(), Partition: p.Partition()}
	layout.Traces = p.TracesName()
	for spec, child := range p.Children() {
		layout.Children = append(layout.Children, ChildLayout{ChildLayout: child, Spec: spec})
	}
	return layout
}
