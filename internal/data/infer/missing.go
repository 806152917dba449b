package infer

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// findMissing returns the stored columns that no row has a field for, if the batch has a new field that could be
// one of them under another name, or an earlier batch had and the column's field has not come since.
// By itself an absent field is no sign, as many sources leave out what is NULL.
func (r resolver) findMissing(fields []*Field) (missing []string) {
	var newKinds []typemap.Kind
	for _, c := range r.Schema {
		if !r.Knows(c.Name) {
			newKinds = append(newKinds, c.Type.Kind)
		}
	}
	for _, c := range r.Stored {
		isField := func(f *Field) bool { return strings.EqualFold(f.Name, c.Name) }
		_, declared := r.declared[rules.Fold(c.Name)]
		mayBeRenamed := slices.ContainsFunc(newKinds, func(kind typemap.Kind) bool { return mayBeOne(kind, c.Type.Kind) }) ||
			has(r.MissingBefore, c.Name) && !declared
		if mayBeRenamed && !slices.ContainsFunc(fields, isField) {
			missing = append(missing, c.Name)
		}
	}
	return missing
}

// mayBeOne reports whether two batches of one field could be given these kinds.
func mayBeOne(a, b typemap.Kind) bool {
	numbers := []typemap.Kind{typemap.Int64, typemap.Decimal, typemap.Float64}
	return a == b || slices.Contains(numbers, a) && slices.Contains(numbers, b)
}
