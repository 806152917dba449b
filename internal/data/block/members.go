package block

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// Member is a field inside a column.
type Member = record.Member

// FindMissingMembers sets MissingMembers, for a source whose structs list their NULL fields too. A column may be nil.
func (b *Block) FindMissingMembers(columns []Column, rows int) {
	b.MissingMembers = nil
	for i, column := range columns {
		t := b.Vectors[i].Column.Type
		if column == nil || !t.Kind.Nested() {
			continue
		}
		search := newMemberSearch(t)
		for row := 0; row < rows && !search.isDone(); row++ {
			search.note(column.Value(row))
		}
		for _, path := range search.missing("") {
			b.MissingMembers = append(b.MissingMembers, Member{Column: i, Path: path})
		}
	}
}

// memberSearch is what some values have shown of a type's fields, or of its elements'.
type memberSearch struct {
	name string
	// found is true once the field has come, and opened once it has held a struct.
	found, opened bool
	fields        []memberSearch
}

func newMemberSearch(t typemap.Type) (s memberSearch) {
	for t.Elem().Kind != 0 {
		t = t.Elem()
	}
	for _, field := range t.Fields() {
		inner := newMemberSearch(field.Type)
		inner.name = field.Name
		s.fields = append(s.fields, inner)
	}
	return s
}

func (s *memberSearch) isDone() bool {
	return !slices.ContainsFunc(s.fields, func(field memberSearch) bool { return !field.found || !field.isDone() })
}

func (s *memberSearch) note(v typemap.Value) {
	isStruct := v.Kind() == typemap.Struct
	s.opened = s.opened || isStruct
	for name, member := range v.Members() {
		if !isStruct {
			s.note(member)
		} else if i := slices.IndexFunc(s.fields, func(field memberSearch) bool { return strings.EqualFold(field.name, name) }); i >= 0 {
			s.fields[i].found = true
			s.fields[i].note(member)
		}
	}
}

func (s *memberSearch) missing(path string) (paths []string) {
	for _, field := range s.fields {
		if inner := path + "." + field.name; field.found {
			paths = append(paths, field.missing(inner)...)
		} else if s.opened {
			paths = append(paths, inner)
		}
	}
	return paths
}
