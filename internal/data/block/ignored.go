package block

import (
	"maps"
	"slices"
	"strings"
)

// IgnoredFields has, for each field that was left out for having no column, the columns that no row had beside it.
// The field could be any of those under a new name.
type IgnoredFields map[string][]int

// Note takes a field and the columns that some rows with that field have all lacked. It keeps neither argument.
func (f IgnoredFields) Note(name string, lacking []int) {
	const mostFields = 1000 // objects that are keyed by ID bring new ones without end
	apart, seen := f[name]
	switch {
	case !seen && len(f) < mostFields:
		f[strings.Clone(name)] = slices.Clone(lacking)
	case len(apart) > 0:
		kept := slices.DeleteFunc(apart, func(i int) bool { return !slices.Contains(lacking, i) })
		if len(kept) < len(apart) {
			f[strings.Clone(name)] = kept // an assignment replaces the key too
		}
	}
}

// Add takes those of other rows.
func (f IgnoredFields) Add(other IgnoredFields) {
	for name, lacking := range other {
		f.Note(name, lacking)
	}
}

// Clone never returns nil.
func (f IgnoredFields) Clone() IgnoredFields {
	clone := IgnoredFields{}
	clone.Add(f)
	return clone
}

// Equal reports whether both have the same fields and columns.
func (f IgnoredFields) Equal(other IgnoredFields) bool { return maps.EqualFunc(f, other, slices.Equal) }

// Displaced returns the columns whose place some field may have taken. It can repeat one.
func (f IgnoredFields) Displaced() []int { return slices.Concat(slices.Collect(maps.Values(f))...) }

// reordered is as in [Block.Reordered].
func (f IgnoredFields) reordered(order []int) IgnoredFields {
	moved := f.Clone()
	for _, apart := range moved {
		for i, from := range apart {
			apart[i] = slices.Index(order, from)
		}
	}
	return moved
}
