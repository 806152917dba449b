// Package rules applies a table's column rules: to the names of a source's fields, to its rows,
// and to its bad rows, which must give no masked value away.
package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// Rule is land.Rule. Just one group of its fields is set.
type Rule struct {
	// Column is a source's name for a column, or the table's.
	Column string

	RenameTo                          *string
	SnakeCase, IgnoreUndeclared, Drop bool
	Step                              *Step
	// Invalid is what is wrong with the rule's arguments.
	Invalid error
}

// Set is a table's rules. A nil Set has none. It is safe for concurrent use.
type Set struct {
	// The keys are folded names: of a source's fields in renames, and otherwise as [Set.key] gives them.
	renames map[string]string
	dropped map[string]bool
	steps   map[string][]*Step
	// secrets are the rules that drop or hash.
	secrets []Rule

	snakeCase, ignoreUndeclared, flatten bool
}

// Fold spells a name so that those that differ only in case are equal.
func Fold(name string) string { return strings.ToUpper(name) }

// Compile checks rules against each other. With flatten, the dots in a name stand for nesting.
func Compile(all []Rule, flatten bool) (*Set, error) {
	if len(all) == 0 && !flatten {
		return nil, nil //nolint:nilnil // It is the empty Set.
	}
	s := &Set{renames: map[string]string{}, dropped: map[string]bool{}, steps: map[string][]*Step{}, flatten: flatten}
	for _, add := range []func(Rule) error{s.addName, s.addValue} { // a value's rule finds its column by the final names
		for _, r := range all {
			if err := add(r); err != nil {
				return nil, fmt.Errorf("the rule for column %q: %w", r.Column, err)
			}
		}
	}
	return s, nil
}

// IgnoringUndeclared returns the rules for a reading that wants no field but those that it declares.
func IgnoringUndeclared(s *Set) *Set {
	var ignoring Set
	if s != nil {
		ignoring = *s
	}
	ignoring.ignoreUndeclared = true
	return &ignoring
}

func (s *Set) addName(r Rule) error {
	s.snakeCase, s.ignoreUndeclared = s.snakeCase || r.SnakeCase, s.ignoreUndeclared || r.IgnoreUndeclared
	switch {
	case r == Rule{}:
		return errors.New("make it with a function of package land")
	case r.RenameTo == nil:
		return r.Invalid
	}
	// The new name stands for itself, so that a schema or a rule can use either.
	for _, name := range []string{r.Column, *r.RenameTo} {
		if other, taken := s.renames[Fold(name)]; taken && other != *r.RenameTo {
			return fmt.Errorf("%q would name both %q and %q", name, other, *r.RenameTo)
		}
		s.renames[Fold(name)] = *r.RenameTo
	}
	return nil
}

func (s *Set) addValue(r Rule) error {
	name := s.key(r.Column)
	if r.Step == nil && !r.Drop {
		return nil
	}
	if s.Hashes(r.Column) || r.Step != nil && s.dropped[name] || r.Drop && s.steps[name] != nil {
		return errors.New("a dropped column takes no other rule, and a hashed one none after the hash")
	}
	if r.Drop {
		s.dropped[name] = true
	} else {
		s.steps[name] = append(s.steps[name], r.Step)
	}
	if r.Drop || r.Step.hashes {
		s.secrets = append(s.secrets, r)
	}
	return nil
}

// Name returns the column that a source's field lands in.
func (s *Set) Name(field string) string {
	if s == nil {
		return field
	}
	if to, renamed := s.renames[Fold(field)]; renamed {
		return to
	}
	if s.flatten {
		field = strings.ReplaceAll(field, ".", "__")
	}
	if s.snakeCase {
		field = snakeCase(field)
	}
	if to, renamed := s.renames[Fold(field)]; renamed {
		return to
	}
	return field
}

// key finds a field's rules. Snake case puts an underscore by a capital, and a rule can be in any case, so with it
// a lone underscore inside a name does not count. All others do: "_id" is not "id", nor "user__id" "user_id".
func (s *Set) key(field string) string {
	name := Fold(s.Name(field))
	if s == nil || !s.snakeCase {
		return name
	}
	var key strings.Builder
	for i := range len(name) {
		if name[i] != '_' || i == 0 || i == len(name)-1 || name[i-1] == '_' || name[i+1] == '_' {
			key.WriteByte(name[i])
		}
	}
	return key.String()
}

// Same reports whether a rule for the one field is a rule for the other.
func (s *Set) Same(a, b string) bool { return s.key(a) == s.key(b) }

// Renames reports whether a field has a rule of its own that names its column.
func (s *Set) Renames(field string) bool {
	return s != nil && s.renames[Fold(field)] != "" && Fold(s.Name(field)) != Fold(field)
}

// RenamedTo lists, in lower case and in order, the other fields that a rule lands in a column.
func (s *Set) RenamedTo(column string) (fields []string) {
	if s == nil {
		return nil
	}
	for from, to := range s.renames {
		if from != Fold(to) && s.Same(to, column) {
			fields = append(fields, strings.ToLower(from))
		}
	}
	slices.Sort(fields)
	return fields
}

// IgnoresUndeclared reports whether a field with no column is left out.
func (s *Set) IgnoresUndeclared() bool { return s != nil && s.ignoreUndeclared }

// Drops reports whether a field is left out.
func (s *Set) Drops(field string) bool { return s != nil && s.dropped[s.key(field)] }

// Converts reports whether a rule decides a field's value and type.
func (s *Set) Converts(field string) bool { return s.stepsOf(field) != nil }

// Masks reports whether some field must appear nowhere.
func (s *Set) Masks() bool { return s != nil && (s.secrets != nil || s.ignoreUndeclared) }

// Hides reports whether a rule drops or hashes a field, or anything inside it.
func (s *Set) Hides(field string) bool {
	return s.Drops(field) || s.Hashes(field) || slices.ContainsFunc(s.Secrets(), func(secret string) bool { return s.isInside(secret, field) })
}

// ChangesValues reports whether some rule drops, hashes, parses or rounds.
func (s *Set) ChangesValues() bool { return s.Masks() || s != nil && len(s.steps) > 0 }

// Secrets names the fields that are dropped or hashed, as their rules do.
func (s *Set) Secrets() (fields []string) {
	if s != nil {
		for _, r := range s.secrets {
			fields = append(fields, r.Column)
		}
	}
	return fields
}

// FirstStep returns the step that sees a field's values as the source gives them, or nil.
func (s *Set) FirstStep(field string) *Step {
	if steps := s.stepsOf(field); steps != nil {
		return steps[0]
	}
	return nil
}

func (s *Set) stepsOf(field string) []*Step {
	if s == nil || len(s.steps) == 0 {
		return nil
	}
	return s.steps[s.key(field)]
}

// ForReading gives each column whose values a rule must see first a type that takes them as they are.
// A source of text reads a number as a decimal, so that its own marks apply.
func (s *Set) ForReading(schema typemap.Schema, fromText bool) typemap.Schema {
	schema = slices.Clone(schema)
	for i, c := range schema {
		switch steps := s.stepsOf(c.Name); {
		case steps == nil || steps[0].hashes:
		case steps[0].rounds && fromText:
			schema[i].Type = typemap.Type{Kind: typemap.Decimal, Precision: 76, Scale: 38}
		default:
			schema[i].Type = typemap.Type{Kind: typemap.String}
		}
	}
	return schema
}
