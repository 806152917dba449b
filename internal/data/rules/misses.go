package rules

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/typemap"
)

// GoNames are what a Go struct calls one of its columns, and the fields inside it.
type GoNames struct {
	Own, Inner []string
	// HasMap is true if only its values show all of those fields.
	HasMap bool
}

// CheckDeclared refuses a rule that drops a declared column which it does not name, or that misses one which it seems to be for.
// goNames has an entry for each column of a struct, and is nil for other rows.
func (s *Set) CheckDeclared(declared typemap.Schema, goNames []GoNames) error {
	for _, field := range s.Secrets() {
		if field == "" {
			continue
		}
		if i := slices.IndexFunc(declared, func(c typemap.Column) bool { return s.Same(c.Name, field) }); i >= 0 {
			if column := declared[i].Name; s.Drops(column) && !s.isSpelledOut(column) {
				return fmt.Errorf("under SnakeCase the rule for %q would drop the column %q: if that is meant, name it so; %s",
					field, column, keepApart(field))
			}
			continue
		}
		for i, c := range declared {
			var names GoNames
			if i < len(goNames) {
				names = goNames[i]
			}
			if err := s.checkMiss(field, c, names); err != nil {
				return err
			}
		}
	}
	return s.CheckTwins(declared.Names())
}

func keepApart(field string) string {
	return fmt.Sprintf("if it is for another field of the source, give that a name of its own by Rename(%q, ...), and mask that name", field)
}

// checkMiss takes a masked field that is no declared column.
func (s *Set) checkMiss(field string, c typemap.Column, names GoNames) error {
	if s.Drops(c.Name) || s.Hashes(c.Name) {
		return nil
	}
	isField := func(name string) bool { return sameWords(name, field) }
	own := append([]string{c.Name, s.Name(c.Name)}, names.Own...)
	var inner []string
	if c.Type.Kind == typemap.JSON || c.Type.Kind.Nested() {
		inner = slices.Clone(names.Inner)
	}
	for _, path := range nested.Paths("column", c.Type)[1:] {
		inner = append(inner, Leaf(path))
	}
	startsThere := slices.ContainsFunc(names.Own, func(name string) bool { return IsInside(field, name) })
	switch {
	case slices.ContainsFunc(own, isField), !s.Renames(c.Name) && IsInside(c.Name, field):
		return fmt.Errorf("the rule for %q finds no column, and %q would land in clear: name that in the rule; %s", field, c.Name, keepApart(field))
	case slices.ContainsFunc(inner, isField), startsThere && len(inner) > 0:
		return fmt.Errorf("the rule for %q finds no column, and cannot reach the field of that name inside %q: "+
			`leave the field out of its type, as by the tag land:"-"; %s`, field, c.Name, keepApart(field))
	case s.RenamedTo(field) != nil: // which says that it is a field of the source
	case slices.ContainsFunc(own, func(name string) bool { return isMisspelt(field, name) }),
		c.Type.Kind == typemap.String && slices.ContainsFunc(names.Own, func(name string) bool { return Alike(field, name) }):
		return fmt.Errorf("the rule for %q finds no column, and %q has a like name: if it is for that, name it so; %s", field, c.Name, keepApart(field))
	case names.HasMap:
		return fmt.Errorf("the rule for %q finds no column, and cannot reach a key of the map or document in %q: delete it from there; %s",
			field, c.Name, keepApart(field))
	}
	return nil
}

// isMisspelt overlooks short names, as "data" and "date", and numbered ones, as "address1" and "address2".
func isMisspelt(field, name string) bool {
	const shortest = 5
	a, b := strings.TrimRightFunc(Letters(field), unicode.IsDigit), strings.TrimRightFunc(Letters(name), unicode.IsDigit)
	return len(b) >= shortest && strings.Trim(a, "_") != strings.Trim(b, "_") && isSlipOf([]rune(a), []rune(b))
}

// isSpelledOut reports whether some mask names a field with no more than its case and the marks between its words changed.
func (s *Set) isSpelledOut(field string) bool {
	isSign := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) && !strings.ContainsRune(" _-.", r)
	}
	return slices.ContainsFunc(s.Secrets(), func(secret string) bool {
		losesSign := s.snakeCase && !s.Renames(secret) && strings.ContainsFunc(secret, isSign)
		return Fold(secret) == Fold(field) || !losesSign && Fold(s.Name(secret)) == Fold(s.Name(field))
	})
}

// CheckTwins refuses a rule that finds two fields of one source, as under SnakeCase one for "userid" also finds "user_id".
func (s *Set) CheckTwins(fields []string) error {
	found := map[string]string{}
	for _, field := range fields {
		if !s.Drops(field) && !s.Converts(field) {
			continue
		}
		other, taken := found[s.key(field)]
		found[s.key(field)] = field
		if !taken || Fold(other) == Fold(field) || Fold(s.Name(other)) == Fold(s.Name(field)) {
			continue
		}
		if !s.Drops(field) || !s.isSpelledOut(field) || !s.isSpelledOut(other) {
			return fmt.Errorf("under SnakeCase a rule for %q is also one for %q: give one of them another name by Rename", other, field)
		}
	}
	return nil
}
