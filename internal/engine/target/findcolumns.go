package target

import (
	"context"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// FindColumns is for an inferring table whose ledger records no columns, as the target's own do not show its lists. It takes them from
// the ledger that the bookkeeping is about to move from, or else from the child tables. The place is as for [Table.OtherLedger].
func (t *Table) FindColumns(ctx context.Context, place, partitionColumn string) error {
	t.foundColumns = nil
	if t.Info == nil || t.Ledger.Head.Inferred != nil {
		return nil
	}
	if !t.Ledger.Head.Bound() {
		other, err := t.OtherLedger(ctx, place)
		if err != nil {
			return err
		}
		if other != nil && other.Ledger.Head.Inferred != nil {
			t.foundColumns = other.RecordedColumns()
			return nil
		}
	}
	children, err := t.OwnedChildren(ctx)
	for _, child := range children {
		name, _ := nested.ListOfDigest(child.Digest())
		if !strings.EqualFold(name, child.Suffix) || t.hasForgotten(child) {
			continue
		}
		if list := listType(child, children, partitionColumn); list.Validate() == nil {
			t.foundColumns = append(t.foundColumns, typemap.Column{Name: name, Type: list})
		}
	}
	return err
}

func (t *Table) hasForgotten(child Child) bool {
	head := t.Ledger.Head
	return slices.ContainsFunc(head.FormerChildren, named(child.Suffix)) && tabledef.FindChild(head.Children, strings.ToLower(child.Suffix)) < 0
}

// listType returns the type of the list that a child table holds. It is not valid if the tables do not show all of it.
func listType(child Child, all []Child, partitionColumn string) typemap.Type {
	if child.Info == nil {
		return typemap.Type{}
	}
	parents := append(slices.Clone(child.Keys()), partitionColumn)
	var fields typemap.Schema
	for _, c := range child.Info.Columns {
		if nested.IsPositionColumn(c.Name) || strings.EqualFold(c.Name, child.Digest()) || slices.ContainsFunc(parents, named(c.Name)) {
			continue
		}
		field := typemap.Column{Name: c.Name, Type: c.Type}
		for _, parent := range parents {
			if parent != "" && strings.EqualFold(c.Name, child.Suffix+"_"+parent) { // it had to give way to the parent's column
				field.Name = parent
			}
		}
		if inner, isCount := nested.ListOfCount(c.Name); isCount {
			below := slices.IndexFunc(all, func(other Child) bool { return strings.EqualFold(other.Suffix, child.Suffix+"__"+inner) })
			if below >= 0 {
				field = typemap.Column{Name: inner, Type: listType(all[below], all, partitionColumn)}
			}
		}
		if field.Type.Validate() != nil {
			return typemap.Type{}
		}
		fields = append(fields, field)
	}
	if len(fields) == 1 && strings.EqualFold(fields[0].Name, nested.ValueColumn) {
		return typemap.TableOf(fields[0].Type)
	}
	return typemap.TableOf(typemap.StructOf(fields...))
}
