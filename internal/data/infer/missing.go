package infer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// findMissing returns the stored columns that no row has a field for, if the batch has a new field that could be
// one of them under another name, or an earlier batch had and the column's field has not come since.
// By itself an absent field is no sign, as many sources leave out what is NULL.
// The members of a list's elements count likewise, and are named as in "items.note".
func (r resolver) findMissing(fields []*Field) (missing []string) {
	added := slices.DeleteFunc(slices.Clone(r.Schema), func(c typemap.Column) bool {
		isFirstFilled := has(r.Unfilled, c.Name) && fieldNamed(fields, c.Name) != nil
		return r.Knows(c.Name) && !isFirstFilled
	})
	for _, c := range r.Stored {
		_, declared := r.declared[rules.Fold(c.Name)]
		f := fieldNamed(fields, c.Name)
		if f == nil && (hasKindLike(added, c) || has(r.MissingBefore, c.Name) && !declared) {
			missing = append(missing, c.Name)
		}
		if i := r.Committed.Index(c.Name); i >= 0 {
			c.Type = r.Committed[i].Type
		}
		if at, lands := r.at[rules.Fold(c.Name)]; lands && !declared {
			missing = append(missing, r.missingInside(c.Name, c.Type, r.Schema[at].Type, f)...)
		}
	}
	return missing
}

// missingInside takes a stored type, what the batch makes of it, and its field, which is nil if no row has it.
func (r resolver) missingInside(path string, stored, grown typemap.Type, f *Field) (missing []string) {
	f = cmp.Or(f, new(Field))
	wasSurveyed := f.values() == 0 || f.element != nil || f.members != nil
	if !stored.Kind.Nested() || grown.Kind != stored.Kind || !wasSurveyed {
		return nil
	}
	if stored.Kind != typemap.Struct {
		return r.missingInside(path, stored.Elem(), grown.Elem(), f.element)
	}
	var members []*Field
	if f.members != nil {
		members, _ = f.members.byColumn(nil) // without rules no names collide
	}
	before, after := stored.Fields(), grown.Fields()
	added := slices.DeleteFunc(slices.Clone(after), func(c typemap.Column) bool {
		return before.Index(c.Name) >= 0 || fieldNamed(members, c.Name) == nil
	})
	for _, c := range before {
		i := after.Index(c.Name)
		if i < 0 {
			continue
		}
		inner, member := path+"."+c.Name, fieldNamed(members, c.Name)
		if member == nil && (hasKindLike(added, c) || has(r.MissingBefore, inner)) {
			missing = append(missing, inner)
		}
		missing = append(missing, r.missingInside(inner, c.Type, after[i].Type, member)...)
	}
	return missing
}

// fieldNamed returns nil if there is none.
func fieldNamed(fields []*Field, name string) *Field {
	if i := slices.IndexFunc(fields, func(f *Field) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return fields[i]
	}
	return nil
}

func hasKindLike(columns typemap.Schema, c typemap.Column) bool {
	return slices.ContainsFunc(columns, func(other typemap.Column) bool { return mayBeOne(other.Type.Kind, c.Type.Kind) })
}

// mayBeOne reports whether two batches of one field could be given these kinds.
func mayBeOne(a, b typemap.Kind) bool {
	numbers := []typemap.Kind{typemap.Int64, typemap.Decimal, typemap.Float64}
	return a == b || slices.Contains(numbers, a) && slices.Contains(numbers, b)
}
