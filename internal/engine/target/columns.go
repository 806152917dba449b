package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// StoredColumns returns the columns that inference starts from, or nil if there is no target, and
// names those that no inferring load has had.
func (t *Table) StoredColumns(roles infer.Roles) (stored typemap.Schema, unrecorded []string) {
	recorded := t.RecordedColumns()
	if recorded == nil {
		recorded = t.foundColumns
	}
	if t.Info == nil && t.Ledger.Head.Bound() { // an operator needs them to reset the ledger
		return recorded, nil
	}
	if t.Info == nil {
		return nil, nil
	}
	stored = typemap.Schema{}
	bookkeeping := append(slices.Clone(roles.Added), sqltext.LoadIDColumn, sqltext.RowHashColumn, sqltext.LastRepeatColumn)
	if HasColumn(t.Info, sqltext.RowHashColumn) && recorded.Index(sqltext.RowIDColumn) < 0 { // or else the source has a field of that name
		bookkeeping = append(bookkeeping, sqltext.RowIDColumn)
	}
	flat := nested.Flatten(recorded)
	for _, described := range t.Info.Columns {
		c, i := typemap.Column{Name: described.Name, Type: described.Type}, flat.Index(described.Name)
		if i >= 0 {
			c.Name = recorded[i].Name
		}
		// A warehouse can spell two logical types alike, so the ledger's is the better, as long as it still is the column's.
		switch name := strings.ToLower(described.Name); {
		case t.Ledger.Head.Renamed[name] != "", slices.ContainsFunc(bookkeeping, named(name)):
			continue
		case i >= 0 && (t.isStoredAs(flat[i], described) || t.lacksHashedFields(recorded[i], described)):
			c.Type = recorded[i].Type
		case c.Type.Validate() != nil, strings.HasPrefix(name, nested.DigestColumn(typemap.Column{}).Name):
			continue
		case c.Type.Kind == typemap.DateTime && t.isStoredAs(typemap.Column{Name: c.Name, Type: typemap.Type{Kind: typemap.Timestamp}}, described):
			c.Type.Kind = typemap.Timestamp
		}
		c.Required = described.Required && !slices.ContainsFunc(roles.Key, named(c.Name))
		if stored = append(stored, c); i < 0 {
			unrecorded = append(unrecorded, c.Name)
		}
	}
	return append(stored, t.missingHashedColumns(recorded, stored)...), unrecorded
}

// missingHashedColumns returns those that a backup lacks. Row hashes cover them, so the next load must add them again.
func (t *Table) missingHashedColumns(recorded, stored typemap.Schema) typemap.Schema {
	if !t.Ledger.Head.Bound() || t.Ledger.Head.Hashes == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(recorded), func(c typemap.Column) bool { return stored.Index(c.Name) >= 0 })
}

// lacksHashedFields is as [Table.missingHashedColumns], for the fields inside a column.
func (t *Table) lacksHashedFields(recorded typemap.Column, described typemap.StoredColumn) bool {
	if !t.Ledger.Head.Bound() || t.Ledger.Head.Hashes == nil || !recorded.Type.Kind.Nested() {
		return false
	}
	_, err := t.Opts.Spec.Dialect.Compare(typemap.Schema{recorded}, []typemap.StoredColumn{described}, typemap.Contract{AddColumns: true})
	return err == nil
}

func named(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(other, name) }
}

// RecordedColumns returns those of the last inferring load that committed.
func (t *Table) RecordedColumns() (columns typemap.Schema) {
	for _, c := range t.Ledger.Head.Inferred {
		if logical, err := typemap.ParseType(c.Type); err == nil { // a type that does not parse leaves its column as it is described
			columns = append(columns, typemap.Column{Name: c.Name, Type: logical})
		}
	}
	return columns
}

// WithoutUnfilled returns the columns for the ledger to record. A column or a member that a failed load may have left waits for its first value.
func (t *Table) WithoutUnfilled(columns []tabledef.Column, unfilled []string) []tabledef.Column {
	columns = slices.Clone(columns)
	for i, c := range columns {
		if logical, err := typemap.ParseType(c.Type); err == nil && unfilled != nil {
			columns[i].Type = infer.Without(unfilled, c.Name, logical).String()
		}
	}
	return slices.DeleteFunc(columns, func(c tabledef.Column) bool {
		return slices.ContainsFunc(unfilled, named(c.Name)) && t.RecordedColumns().Index(c.Name) < 0
	})
}

func (t *Table) isStoredAs(c typemap.Column, described typemap.StoredColumn) bool {
	_, err := t.Opts.Spec.Dialect.Compare(typemap.Schema{c}, []typemap.StoredColumn{described}, typemap.Contract{})
	return err == nil
}

// SchemaChange is one way in which a load changes a table's columns.
type SchemaChange struct {
	// Text is what results and the ledger say of it.
	Text string
	// Adds is true if the stored rows have no value for what it brings.
	Adds bool
}

func added(prefix string, c typemap.Column) SchemaChange {
	return SchemaChange{Text: fmt.Sprintf("added %s%s %s", prefix, c.Name, c.Type), Adds: true}
}

func widened(prefix string, c typemap.Column) SchemaChange {
	return SchemaChange{Text: fmt.Sprintf("widened %s%s to %s", prefix, c.Name, c.Type)}
}

// SchemaChanges says how a commit changes the columns of a table that was there before it.
// It passes over the unfilled ones, as in [Table.WithoutUnfilled].
func (t *Table) SchemaChanges(unfilled []string) (changes []SchemaChange) {
	if t.Info == nil || t.wasMissing && !t.committedTo {
		return nil
	}
	recorded := t.RecordedColumns()
	if !t.Opts.Infers || recorded == nil {
		return t.pendingChanges("")
	}
	// The ledger also shows a change that an earlier try made, and did not commit.
	for _, c := range t.Opts.Spec.Schema {
		if slices.ContainsFunc(unfilled, named(c.Name)) {
			continue
		}
		c.Type = infer.Without(unfilled, c.Name, c.Type)
		if i := recorded.Index(c.Name); i < 0 {
			changes = append(changes, added("", c))
		} else if recorded[i].Type != c.Type {
			changes = append(changes, widened("", c))
		}
	}
	return changes
}

func (t *Table) pendingChanges(prefix string) (changes []SchemaChange) {
	if t.Info == nil {
		return []SchemaChange{{Text: "added the table " + t.Name().Table, Adds: true}}
	}
	declared := nested.Flatten(t.Opts.Spec.Schema)
	declared = slices.DeleteFunc(t.Opts.SQL.TargetSchema(), func(c typemap.Column) bool { return declared.Index(c.Name) < 0 })
	columns, extended := t.extendedColumns()
	change, _ := t.Opts.Spec.Dialect.Compare(declared, columns, typemap.Contract{AddColumns: true, Widen: true, OtherColumns: true}) // the load refuses any other difference
	for _, c := range change.Add {
		changes = append(changes, added(prefix, c))
	}
	for _, c := range slices.Concat(change.Widen, extended) {
		changes = append(changes, widened(prefix, c))
	}
	for _, child := range t.children {
		changes = append(changes, child.pendingChanges(child.Name().Table+".")...)
	}
	return changes
}

// CheckRenames refuses a load that would part a renamed column's values from its later ones.
func (t *Table) CheckRenames() error {
	for from, to := range t.Ledger.Head.Renamed {
		if t.Opts.Spec.Schema.Index(from) >= 0 {
			return tabledef.Changed(fmt.Sprintf("The name of a renamed column (which the rule Rename(%q, %q) would keep)", from, to), to, from)
		}
		if HasColumn(t.Info, from) && !HasColumn(t.Info, to) {
			return fmt.Errorf("the renaming of column %q to %q is unfinished: %s", from, to, wayout.FinishRename)
		}
	}
	return nil
}
