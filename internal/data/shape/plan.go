// Package shape turns the rows of a batch into those of its staging table, and sums them up for pruning.
// It knows no SQL: package merge gives it a [Plan].
package shape

import (
	"slices"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/typemap"
)

// Plan says what a table's mode needs of each staged row. Nothing changes it.
type Plan struct {
	Dialect typemap.Dialect
	// Declared has the columns of incoming rows, and Lists those of them that land as child tables.
	Declared typemap.Schema
	Lists    nested.Children
	Key      typemap.Schema
	// NeverNull are the columns that every row must give, and NeededByDeletes those that a hard delete keeps.
	NeverNull, NeededByDeletes typemap.Schema
	// These hold one column, or none.
	Partition, HardDelete, Cursor typemap.Schema
	Unit                          summary.Unit
	// Bounded are the columns whose range the summary gives.
	Bounded typemap.Schema
	Scope   []ScopeColumn

	// Hashed rows gain _row_hash, made in HashForm, and then a column for each of OlderHashes.
	Hashed      bool
	HashForm    HashForm
	OlderHashes []OlderHash
	// AddsRowID and AddsPosition give each row a unique ID, and its place in the batch.
	AddsRowID, AddsPosition bool

	// Roles goes into each summary, so that it is never used under another plan.
	Roles string
	// PartitionLimit is the measure of [Stager.Fullness].
	PartitionLimit int64
	// CheckPartitions refuses a batch that is too wide, and CheckBatch one that the mode cannot take as a whole.
	CheckPartitions func(summary.Partitions) error
	CheckBatch      func(*summary.Summary) error
}

// HashForm is what a row's hash turns on, beside its values. Its fields are as in a ledger's rule.
type HashForm struct {
	Salt    int
	Format2 bool
}

// OlderHash is a rule that hashed stored rows before the table gained columns. A staged
// row is hashed by it too, or it would not be recognised among those rows.
type OlderHash struct {
	// Staged is the staging column that holds a row's hash by this rule.
	Staged  typemap.Column
	Columns typemap.Schema
	// Paths has the rule's columns and fields, as it lists them.
	Paths map[string]bool
	// EmptyAsNull has those of Paths at which an empty list was hashed as NULL.
	EmptyAsNull nested.EmptyLists
	HashForm
	// Until is the highest cursor that the rule hashed. It is NULL if that is not known.
	Until typemap.Value
}

// covers reports whether the rule may have hashed a stored row with this cursor.
func (h OlderHash) covers(cursor typemap.Value) bool {
	return h.Until.IsNull() || summary.Compare(cursor, h.Until) <= 0
}

// ScopeColumn is a column of a feed's scope.
type ScopeColumn struct {
	typemap.Column
	// Index is its place in a row, and Values are those that it allows, in order.
	Index  int
	Values []typemap.Value

	allows map[scopeKey]bool
}

// NewScopeColumn takes values of the column's type, in any order and with repeats.
func NewScopeColumn(column typemap.Column, index int, values []typemap.Value) ScopeColumn {
	c := ScopeColumn{Column: column, Index: index, allows: map[scopeKey]bool{}}
	for _, v := range values {
		if !c.holds(v) {
			c.Values = append(c.Values, v)
			c.allows[keyOf(v)] = true
		}
	}
	slices.SortFunc(c.Values, summary.Compare)
	return c
}

func (c ScopeColumn) holds(v typemap.Value) bool { return !v.IsNull() && c.allows[keyOf(v)] }

type scopeKey struct {
	text   string
	number int64
}

func keyOf(v typemap.Value) scopeKey {
	if v.Kind() == typemap.String {
		return scopeKey{text: v.Text()}
	}
	return scopeKey{number: v.Int64()}
}

func has(columns typemap.Schema, c typemap.Column) bool { return columns.Index(c.Name) >= 0 }
