package infer

import (
	"math/big"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// A field's old name and its new one never come in one record. So a survey notes which stored names each field has come beside.

// storedNames numbers the names of a table's columns and members, from 1. Surveys share it, and only read it.
type storedNames struct {
	rules *rules.Set
	// numbers is by folded name.
	numbers map[string]int
}

func (n storedNames) add(columns typemap.Schema) {
	for _, c := range columns {
		if key := rules.Fold(c.Name); n.numbers[key] == 0 {
			n.numbers[key] = len(n.numbers) + 1
		}
		n.add(membersOf(c.Type))
	}
}

// storedNumber returns 0 for a field whose name the table does not have.
func (s *Survey) storedNumber(field string) int {
	if s.depth == 0 {
		field = s.stored.rules.Name(field)
	}
	return s.stored.numbers[rules.Fold(field)]
}

// NoteTogether takes the fields of one record. A source with a header need not call it.
func (s *Survey) NoteTogether(fields []*Field) {
	s.together.SetInt64(0)
	for _, f := range fields {
		s.together.SetBit(&s.together, f.storedNumber, 1)
	}
	for _, f := range fields {
		f.noteBeside(&s.together)
	}
}

// NoteAllTogether is [Survey.NoteTogether] for a survey of one file, whose rows all have the same fields.
func (s *Survey) NoteAllTogether() { s.NoteTogether(s.fields) }

// endList counts the members of all of a list's elements as one record's, since elements of several kinds can share a list.
func (s *Survey) endList() {
	s.NoteTogether(s.inList)
	s.inList = s.inList[:0]
}

func (f *Field) noteBeside(numbers *big.Int) {
	if f.beside == nil {
		f.beside = new(big.Int)
	}
	f.beside.Or(f.beside, numbers)
}

// isApartFrom reports whether the field has come, and never in one record with a stored column or member.
func (r resolver) isApartFrom(f *Field, stored string) bool {
	return f != nil && f.beside != nil && f.beside.Bit(r.storedNames.numbers[rules.Fold(stored)]) == 0
}
