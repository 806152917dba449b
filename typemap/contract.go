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

// Compare returns a [*SchemaError] unless the stored columns are the declared
// ones, in any order. Without it a warehouse would cast, and round, silently.
func (d Dialect) Compare(declared Schema, stored []StoredColumn) error {
	unmatched := make(map[string]StoredColumn, len(stored))
	for _, c := range stored {
		unmatched[foldName(c.Name)] = c
	}
	var differences []Difference
	for _, c := range declared {
		want, err := d.SQLType(c.Type)
		if err != nil {
			return err
		}
		match := unmatched[foldName(c.Name)]
		delete(unmatched, foldName(c.Name))
		if have, _ := d.SQLType(match.Type); have != want {
			differences = append(differences, Difference{Column: c.Name, Declared: want, Stored: match.SQLType})
		}
	}
	for _, c := range stored {
		if _, extra := unmatched[foldName(c.Name)]; extra {
			differences = append(differences, Difference{Column: c.Name, Stored: c.SQLType})
		}
	}
	if differences != nil {
		return &SchemaError{Differences: differences}
	}
	return nil
}
