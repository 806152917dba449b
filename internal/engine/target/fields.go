package target

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// extendedColumns returns an existing table's columns as they are once its structs have all the
// fields that the contract lets them gain, and the columns that gain some.
func (t *Table) extendedColumns() (columns []typemap.StoredColumn, extended typemap.Schema) {
	declared := slices.DeleteFunc(t.Opts.SQL.TargetSchema(), func(c typemap.Column) bool { return !c.Type.Kind.Nested() })
	columns = slices.Clone(t.Info.Columns)
	for i := range columns {
		stored := &columns[i]
		at := declared.Index(stored.Name)
		if at < 0 {
			continue
		}
		if recorded, err := typemap.ParseType(t.Ledger.Head.Members[t.columnKey(stored.Name)]); err == nil && t.Ledger.Head.Bound() && recorded.Kind == stored.Type.Kind {
			stored.Type = recorded
		}
		// An error comes again when all the columns are compared.
		if change, _ := t.Opts.Spec.Dialect.Compare(declared[at:at+1], columns[i:i+1], t.Opts.Spec.Contract); change.Extend != nil {
			stored.Type, extended = change.Extend[0].Type, append(extended, change.Extend...)
		}
	}
	return columns, extended
}

func (t *Table) columnKey(column string) string { return tabledef.ColumnKey(t.Name().Table, column) }

// StoredTypes returns [tabledef.Stored.Types], as they are once any fields have been added.
func (t *Table) StoredTypes() map[string]typemap.Type {
	types := map[string]typemap.Type{}
	for _, child := range t.children {
		maps.Copy(types, child.StoredTypes())
	}
	if t.Info == nil {
		return types
	}
	declared := t.Opts.SQL.TargetSchema()
	columns, _ := t.extendedColumns()
	for _, c := range columns {
		if i := declared.Index(c.Name); c.Type.Kind.Nested() && c.Type.Validate() == nil && i >= 0 && declared[i].Type != c.Type {
			types[t.columnKey(c.Name)] = c.Type
		}
	}
	return types
}

// storedPaths names the target's columns and fields as a hash rule does. Where the table does not show a column's fields, the schema stands in.
func (t *Table) storedPaths() (paths []string) {
	if t.Info == nil {
		return nil
	}
	declared := t.Opts.Spec.Schema
	flat := nested.Flatten(declared)
	for _, c := range t.Info.Columns {
		name, stored := c.Name, c.Type
		if i := flat.Index(name); i >= 0 && (declared[i].Type.Kind == typemap.Table || stored.Validate() != nil) {
			name, stored = declared[i].Name, declared[i].Type
		}
		paths = append(paths, nested.Paths(name, stored)...)
	}
	return paths
}

// PendingFields returns statements that show what [Table.AddFields] would do.
func (t *Table) PendingFields() (statements []merge.Statement) {
	for _, table := range t.existing() {
		_, extended := table.extendedColumns()
		own, _ := table.Opts.Upkeep.AddFields(extended)
		statements = append(statements, own...)
	}
	return statements
}

// AddFields gives the structs of the target and its child tables the fields that they lack. It
// cannot wait until the batch is classified, as that may compare whole structs.
func (t *Table) AddFields(ctx context.Context) error {
	if t.PendingFields() == nil {
		return nil
	}
	// Another load may have added other fields since the target was described, and this DDL must not drop them.
	if err := t.Describe(ctx); err != nil {
		return err
	}
	for _, table := range t.existing() {
		if err := table.addOwnFields(ctx); err != nil {
			return fmt.Errorf("add fields to %s: %w", table.Name(), err)
		}
	}
	if err := t.Describe(ctx); err != nil {
		return err
	}
	if t.PendingFields() != nil {
		return fmt.Errorf("%w: the fields that were added do not show yet", driver.ErrTransient)
	}
	_, err := t.Alterations(t.Ledger.Head.Unmanaged)
	return err
}

func (t *Table) addOwnFields(ctx context.Context) error {
	_, extended := t.extendedColumns()
	statements, inSQL := t.Opts.Upkeep.AddFields(extended)
	if inSQL {
		return t.Conn.Exec(ctx, statements...)
	}
	if adder, ok := driver.As[driver.FieldAdder](t.Conn.Session); ok {
		return adder.AddFields(ctx, t.Name(), extended)
	}
	return errors.ErrUnsupported
}

// existing returns those of the target and its child tables that exist.
func (t *Table) existing() []*Table {
	return slices.DeleteFunc(append([]*Table{t}, t.children...), func(table *Table) bool { return table.Info == nil })
}
