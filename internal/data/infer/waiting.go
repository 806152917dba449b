package infer

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// WaitingPaths names the fields, at any depth, that have no column or member yet and that rows held as NULL or as an empty list.
// They are spelled as a ledger records them.
func (r *Reading) WaitingPaths() []string {
	return slices.Compact(slices.Sorted(slices.Values(r.waitingPaths)))
}

// noteWaiting takes a field that has no column or member.
func (r *Reading) noteWaiting(path string, f *Field) {
	path = strings.ToLower(path)
	r.waitingPaths = append(r.waitingPaths, path)
	if f.values() > 0 {
		r.waitingPaths = append(r.waitingPaths, tabledef.AsEmptyList(path))
	}
}

// noteWaitingInside takes a field and the type that it lands as.
func (r *Reading) noteWaitingInside(path string, f *Field, t typemap.Type) {
	switch {
	case t.Kind == typemap.Struct && f.members != nil:
		fields := t.Fields()
		members, _ := f.members.byColumn(nil) // without rules no names collide
		for _, member := range members {
			inner := path + "." + member.Name
			if i := fields.Index(member.Name); i >= 0 {
				r.noteWaitingInside(inner, member, fields[i].Type)
			} else if member.holdsNothing() {
				r.noteWaiting(inner, member)
			}
		}
	case t.Kind != typemap.Struct && t.Kind.Nested() && f.element != nil:
		r.noteWaitingInside(path, f.element, t.Elem())
	}
}

// holdsNothing reports whether each value was NULL or an empty list.
func (f *Field) holdsNothing() bool {
	if f.values() == 0 {
		return !f.blank
	}
	return f.fitting(asList) == f.values() && f.element != nil && f.element.values() == 0 && !f.element.null
}
