package handover

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// A bad row makes no column and decides no type, so the table's inferred columns may have no place for some of its values.
// A reject that is spelled from those columns must still show them, or its correction would land without them.

// noteUnplaced does so for the bad rows of a source's block.
func (t Table) noteUnplaced(b *block.Block) {
	for _, aside := range b.Aside {
		if aside.Bad != nil {
			record.SetUnplaced(aside.Bad, t.unplaced(aside.Bad, b, aside.Index))
		}
	}
}

// unplaced takes a bad row with its values in the table's columns, and its record's place in a block.
func (t Table) unplaced(bad *typemap.RowError, b *block.Block, index int) record.Unplaced {
	keepsText := bad.Source != "" && !t.Rules.Masks()
	if keepsText || b.Fields == nil || len(bad.Values) != len(t.Schema) {
		return record.Unplaced{}
	}
	values := map[string]string{}
	var withheld []string
	for field := range b.Fields(index) {
		if !t.lacks(bad.Values, field) || t.Inferred == nil && !t.isOtherUndeclared(field.Name, bad, b) {
			continue
		}
		name, text := t.Rules.Name(field.Name), field.Value.String()
		if !t.Rules.Masks() {
			values[name] = text
			continue
		}
		values[name] = record.NotKept
		if !t.Rules.Hides(field.Name) {
			withheld = append(withheld, rules.Fold(name)+"="+text)
		}
	}
	if len(values) == 0 {
		return record.Unplaced{}
	}
	if withheld == nil {
		return record.Unplaced{Values: values}
	}
	slices.Sort(withheld)
	return record.Unplaced{Values: values, Digest: rules.DigestOf(withheld)}
}

// lacks reports whether a field has a value that should land, and that is not in a row.
func (t Table) lacks(row typemap.Row, field record.Field) bool {
	if field.Value.IsNull() || field.Name == "" || t.Rules.Drops(field.Name) {
		return false
	}
	if i := t.columnFor(field.Name); i >= 0 {
		return row[i].IsNull()
	}
	isEmpty := field.Value.Kind() != typemap.String && strings.Trim(field.Value.String(), "[]{} ") == ""
	return !isEmpty && !t.Rules.IgnoresUndeclared()
}

// isOtherUndeclared is for a table that declares its columns. There a correction asks for each value that could not be read,
// and for the field at fault, but knows of no other field that the source's schema lacks.
func (t Table) isOtherUndeclared(field string, bad *typemap.RowError, b *block.Block) bool {
	isField := func(column string) bool { return t.Rules.Same(strings.TrimSpace(column), strings.TrimSpace(field)) }
	return !isField(bad.Column) && !slices.ContainsFunc(b.Names(), isField)
}
