package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// findMissing returns the stored columns that no row has beside some new field that could be one of them under another name.
// Such a column stays missing in later batches until it comes beside each later column that could be it.
// By itself an absent field is no sign, as many sources leave out what is NULL.
// The members of a list's elements count likewise, and are named as in "items.note".
func (r resolver) findMissing(fields []*Field) (missing []string) {
	added := slices.DeleteFunc(slices.Clone(r.Schema), func(c typemap.Column) bool {
		isFirstFilled := has(r.Unfilled, c.Name) && fieldNamed(fields, c.Name) != nil
		return r.Knows(c.Name) && !isFirstFilled
	})
	for place, c := range r.Stored {
		_, declared := r.declared[rules.Fold(c.Name)]
		f := fieldNamed(fields, c.Name)
		isApart := func(other typemap.Column) bool {
			mayHoldIt := f == nil && other.Type.Kind == typemap.JSON && !declared // as when Flatten is left out
			return mayHoldIt || mayBeOne(other.Type.Kind, c.Type.Kind) && (f == nil || r.isApartFrom(fieldNamed(fields, other.Name), c.Name))
		}
		isStillMissing := has(r.MissingBefore, c.Name) && !declared && (f == nil || slices.ContainsFunc(r.Stored[place+1:], isApart))
		if isStillMissing || slices.ContainsFunc(added, isApart) {
			missing = append(missing, c.Name)
		}
		if at, lands := r.at[rules.Fold(c.Name)]; lands && !declared {
			confirmed := Without(r.Unfilled, c.Name, c.Type)
			missing = append(missing, r.missingInside(c.Name, confirmed, r.Schema[at].Type, f)...)
		}
	}
	return missing
}

// checkDeleteFlag refuses a new column that looks like the one which marks deletes, unless a first load has both.
func (r resolver) checkDeleteFlag(fields []*Field) error {
	flag := r.Roles.Flag
	if flag == "" || len(r.Stored) == 0 && fieldNamed(fields, flag) != nil {
		return nil
	}
	for _, c := range r.Schema {
		if c.Type.Kind == typemap.Bool && !r.Knows(c.Name) && !strings.EqualFold(c.Name, flag) && rules.Alike(c.Name, flag) {
			return fmt.Errorf("the field %q is new, and is named like %q, which marks the deletes: if it has taken that one's place, Rename it; "+
				"if not, declare it in Options.Schema", c.Name, flag)
		}
	}
	return nil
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
	for place, c := range before {
		i := after.Index(c.Name)
		if i < 0 {
			continue
		}
		inner, member := path+"."+c.Name, fieldNamed(members, c.Name)
		// Any list that held the member would stop the load, so two that are merely rare must not pass for one.
		isApart := func(other typemap.Column) bool {
			rival := fieldNamed(members, other.Name)
			return mayBeOne(other.Type.Kind, c.Type.Kind) &&
				(member == nil || r.isApartFrom(rival, c.Name) && member.objects+rival.objects == f.values())
		}
		isStillMissing := has(r.MissingBefore, inner) && (member == nil || slices.ContainsFunc(before[place+1:], isApart))
		if isStillMissing || slices.ContainsFunc(added, isApart) {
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

// mayBeOne reports whether a stored column's field could be given some kind, if a later batch were inferred by itself.
func mayBeOne(later, stored typemap.Kind) bool {
	var others []typemap.Kind
	switch stored {
	case typemap.Int64, typemap.Decimal, typemap.Float64:
		others = []typemap.Kind{typemap.Int64, typemap.Decimal, typemap.Float64}
	case typemap.String:
		others = []typemap.Kind{typemap.Date, typemap.Time, typemap.Timestamp}
	case typemap.JSON:
		others = []typemap.Kind{typemap.Array, typemap.Table}
	}
	return later == stored || slices.Contains(others, later)
}
