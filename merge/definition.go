package merge

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// definition adds what all modes share to what the mode says of itself.
func (b *Builder) definition() tabledef.Definition {
	d := b.strategy.define()
	d.Key, d.Identity, d.Version = b.definedColumns(b.traits.key), b.definedColumns(b.traits.unique), b.definedColumns(b.version)
	d.Hashed, d.HardDelete = b.traits.hashed, optionalName(b.hardDelete)
	if b.cursor != nil {
		d.Cursor = b.definedColumns(b.cursor)[0]
	}
	return d
}

func (b *Builder) definedColumns(columns typemap.Schema) (defined []tabledef.Column) {
	for _, c := range columns {
		defined = append(defined, tabledef.Column{Name: strings.ToLower(c.Name), Type: b.sql.Type(c.Type)})
	}
	return defined
}

// optionalName is the lower-case name of one column, or empty for none.
func optionalName(column typemap.Schema) string {
	if len(column) == 0 {
		return ""
	}
	return strings.ToLower(column[0].Name)
}

// sortedNames is for a set of columns whose order means nothing. It is never nil.
func sortedNames(columns typemap.Schema) []string {
	names := sqltext.Each(columns.Names(), strings.ToLower)
	slices.Sort(names)
	return names
}
