package tabledef

import "github.com/landfall/landfall/typemap"

// Stored is what a load's SQL must know of a table beyond its options. The zero
// value is a table that has always had the options and the columns of today.
type Stored struct {
	// Hashes lists each rule that wrote some of the target's row hashes, oldest first. Each
	// covers more columns than the one before, and the last, by which new rows are
	// hashed, covers the whole schema. Nil stands for one rule without a salt.
	Hashes []HashRule
	// TombstoneSuffix ends the name of a tombstone table that took the place of an unfit one.
	TombstoneSuffix string
	// MissingColumns are declared, and not yet in the target. The queries before a commit
	// read them as NULL, so that a batch can be refused before the target is altered.
	MissingColumns []string
	// HasLastRepeat is true if the target has the column that a history with Track adds.
	HasLastRepeat bool
	// Types has, by [ColumnKey], each array or struct that is stored with other members than
	// it is declared with, or in another order.
	Types map[string]typemap.Type
}

// HashRule is one way of computing _row_hash.
type HashRule struct {
	// Columns are sorted, and in lower case. Each field of a struct is listed too, as "ship.city".
	Columns []string `json:"columns"`
	// Salt, unless it is 0, makes the rule's hashes differ from those of every other rule,
	// even for a row that is NULL in the columns that they do not share.
	Salt int `json:"salt,omitzero"`
	// Until is the highest cursor of any row that the rule wrote, as typemap.Value.String
	// spells it. Later rows need no hash by this rule. It is empty if that is not known.
	Until string `json:"until,omitzero"`
	// EmptyAsNull lists those of Columns whose empty lists were left out of the hashes, as they showed no type yet.
	EmptyAsNull []string `json:"empty_as_null,omitzero"`
	// Format2 is true if a release up to that format hashed rows by the rule. Some Go values had another text then,
	// and JSON was hashed as it was spelled.
	Format2 bool `json:"format_2,omitzero"`
	// Unused is true if the rule is known to have hashed no row.
	Unused bool `json:"unused,omitzero"`
}
