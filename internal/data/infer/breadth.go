package infer

import (
	"cmp"
	"slices"
)

// Objects that are keyed by ID bring new fields without end, and at each depth of a list. So a survey
// bounds the fields inside all its lists together. Past that bound it gives up on the broadest lists, which then land as JSON.

// mostNestedFields is, by default, as many as a table can have on BigQuery.
func (o Options) mostNestedFields() int { return max(10*o.MaxColumns, 10_000) }

// nestedFields counts those that have been seen inside a field.
func (f *Field) nestedFields() (count int) {
	if f.element != nil {
		count += f.element.nestedFields()
	}
	if f.members != nil {
		for _, member := range f.members.fields {
			count += 1 + member.nestedFields()
		}
	}
	return count
}

// limitBreadth is for the survey of whole rows. It frees half the room at once, so that it seldom has to count.
func (s *Survey) limitBreadth() {
	limit := s.options.mostNestedFields()
	if s.depth > 0 || *s.nested <= limit {
		return
	}
	sizes := make(map[*Field]int, len(s.fields))
	*s.nested = 0
	for _, f := range s.fields {
		sizes[f] = f.nestedFields()
		*s.nested += sizes[f]
	}
	broadestFirst := slices.SortedStableFunc(slices.Values(s.fields), func(a, b *Field) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, f := range broadestFirst {
		if *s.nested <= limit/2 {
			return
		}
		*s.nested -= sizes[f]
		f.element = nil
		f.tooBroad = true
	}
}

// isFull reports whether the survey can take no more fields. One row can bring many before [Survey.limitBreadth] is called.
func (s *Survey) isFull() bool {
	return len(s.fields) >= s.options.MaxColumns || s.depth > 0 && *s.nested >= 2*s.options.mostNestedFields()
}
