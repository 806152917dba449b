package typemap

import (
	"cmp"
	"fmt"
	"strings"
)

// StoredColumn is a column as a warehouse describes it.
type StoredColumn struct {
	Name string
	// Type is zero when no logical type equals the stored one.
	Type Type
	// SQLType is the warehouse's own name for the type, for messages.
	SQLType  string
	Required bool
}

// Difference is one column on which a schema and a table disagree.
type Difference struct {
	Column string
	// Declared and Stored are SQL types. One is empty if that side lacks the column.
	Declared, Stored string
}

// SchemaError lists the differences between a schema and an existing table.
type SchemaError struct {
	Differences []Difference
}

func (e *SchemaError) Error() string {
	lines := make([]string, len(e.Differences))
	for i, d := range e.Differences {
		lines[i] = fmt.Sprintf("column %q is %s in the schema and %s in the table",
			d.Column, cmp.Or(d.Declared, "missing"), cmp.Or(d.Stored, "missing"))
	}
	return "the schema differs from the table: " + strings.Join(lines, "; ")
}

// Contract says how a table may differ from a schema. The zero Contract allows no
// difference, and none allows a column to be dropped or narrowed.
type Contract struct {
	// AddColumns adds each declared column that the table lacks, as a nullable one.
	AddColumns bool
	// Widen alters a column to a declared type that holds all its values: a longer
	// string, a decimal with no fewer digits on either side, or a decimal in place of
	// an int64. It also accepts a column that is wider than declared.
	Widen bool
	// OtherColumns leaves alone the table's columns that are not declared.
	OtherColumns bool
}

// Alteration lists the columns to add to a table, and those to widen.
type Alteration struct {
	Add, Widen Schema
}

// Compare returns what the contract lets a table be changed by, to match the
// declared columns in any order, or else a [*SchemaError]. Without it a warehouse
// would cast, and round, silently.
func (d Dialect) Compare(declared Schema, stored []StoredColumn, contract Contract) (change Alteration, _ error) {
	unmatched := make(map[string]StoredColumn, len(stored))
	for _, c := range stored {
		unmatched[foldName(c.Name)] = c
	}
	var differences []Difference
	for _, c := range declared {
		want, err := d.SQLType(c.Type)
		if err != nil {
			return Alteration{}, err
		}
		match, exists := unmatched[foldName(c.Name)]
		delete(unmatched, foldName(c.Name))
		switch have, _ := d.SQLType(match.Type); {
		case have == want, contract.Widen && match.Type.holds(c.Type):
		case !exists && contract.AddColumns:
			change.Add = append(change.Add, c)
		case contract.Widen && d.canWiden(match.Type, c.Type):
			change.Widen = append(change.Widen, c)
		default:
			differences = append(differences, Difference{Column: c.Name, Declared: want, Stored: match.SQLType})
		}
	}
	for _, c := range stored {
		if _, extra := unmatched[foldName(c.Name)]; extra && !contract.OtherColumns {
			differences = append(differences, Difference{Column: c.Name, Stored: c.SQLType})
		}
	}
	if differences != nil {
		return Alteration{}, &SchemaError{Differences: differences}
	}
	return change, nil
}

// holds reports whether t takes every value of a narrower type.
func (t Type) holds(narrower Type) bool {
	if narrower.Kind == Int64 {
		narrower = Type{Kind: Decimal, Precision: int64Digits + 1}
	}
	switch {
	case t.Kind != narrower.Kind:
		return false
	case t.Kind == String:
		return t.Length == 0 || narrower.Length > 0 && narrower.Length <= t.Length
	}
	return t.Kind == Decimal && t.Scale >= narrower.Scale && t.Precision-t.Scale >= narrower.Precision-narrower.Scale
}

// canWiden allows for Snowflake, which cannot change a scale.
func (d Dialect) canWiden(from, to Type) bool {
	return to.holds(from) && (d.Base() != Snowflake || from.Scale == to.Scale)
}
