package infer

import (
	"fmt"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// A column is added before the transaction that fills it, so a load that fails can leave one with a guessed type.
// No warehouse can drop a column only if it is still empty, and a rival may be about to fill it. So that is left to a person.

// checkUnfilled keeps a type that no commit has confirmed from making bad rows, and notes the columns that stay unconfirmed.
func (r resolver) checkUnfilled(fields []*Field) error {
	for _, path := range r.Unfilled {
		name, _, isMember := strings.Cut(path, ".")
		key := rules.Fold(name)
		at, lands := r.at[key]
		if _, declared := r.declared[key]; declared || !lands {
			continue
		}
		f, stored := descend(fieldNamed(fields, name), r.Schema[at].Type, strings.Split(path, ".")[1:])
		if f == nil || f.values() == 0 {
			r.StillUnfilled = append(r.StillUnfilled, path)
			continue
		}
		own, err := r.newType(f, inValue), error(nil)
		if !isMember {
			own, err = r.firstType(f)
		}
		if err != nil || own.Kind == 0 || r.Rules.Converts(name) {
			continue
		}
		for own.Kind == typemap.Array && stored.Kind == typemap.Array {
			f, own, stored = f.element, own.Elem(), stored.Elem()
		}
		if own.Kind == stored.Kind {
			continue
		}
		if f.fitting(takenBy(stored)) < f.values() {
			return fmt.Errorf("the column %q is %s and these rows need %s, and it was added by hand or by a load that did not commit: "+
				"if it is empty, drop it from the table and load again; to keep it, declare %q in Options.Schema", path, stored, own, name)
		}
		r.Warnings = append(r.Warnings, fmt.Sprintf("the column %q is %s, as it was added by hand or by a load that did not commit, "+
			"though these rows would have made it %s", path, stored, own))
	}
	return nil
}

// descend follows the names of members from a column's field and its type. The field is nil if no row has it.
func descend(f *Field, t typemap.Type, path []string) (*Field, typemap.Type) {
	switch {
	case f == nil || len(path) == 0:
		return f, t
	case t.Kind == typemap.Array:
		return descend(f.element, t.Elem(), path)
	case t.Kind != typemap.Struct || f.members == nil || t.Fields().Index(path[0]) < 0:
		return nil, t
	}
	members, _ := f.members.byColumn(nil) // without rules no names collide
	return descend(fieldNamed(members, path[0]), t.Fields()[t.Fields().Index(path[0])].Type, path[1:])
}

// Unconfirmed names the stored columns that the last commit lacked, and at any depth their members, as in "items.note".
// A member comes after the column that holds it.
func Unconfirmed(stored, committed typemap.Schema) (paths []string) {
	for _, c := range stored {
		var confirmed typemap.Schema
		if i := committed.Index(c.Name); i >= 0 {
			confirmed = membersOf(committed[i].Type)
		} else {
			paths = append(paths, c.Name)
		}
		for _, inner := range Unconfirmed(membersOf(c.Type), confirmed) {
			paths = append(paths, c.Name+"."+inner)
		}
	}
	return paths
}

// membersOf returns those of a struct, or of a list's elements. It is nil for any other type.
func membersOf(t typemap.Type) typemap.Schema {
	switch {
	case t.Kind == typemap.Struct:
		return t.Fields()
	case t.Kind.Nested():
		return membersOf(t.Elem())
	}
	return nil
}

// Without returns the type of a column or a member, less the members that some paths name.
func Without(paths []string, path string, t typemap.Type) typemap.Type {
	switch t.Kind {
	case typemap.Array:
		return typemap.ArrayOf(Without(paths, path, t.Elem()))
	case typemap.Struct:
		var kept typemap.Schema
		for _, member := range t.Fields() {
			if inner := path + "." + member.Name; !has(paths, inner) {
				member.Type = Without(paths, inner, member.Type)
				kept = append(kept, member)
			}
		}
		if kept != nil {
			return typemap.StructOf(kept...)
		}
	}
	return t
}
