package infer

import (
	"slices"

	"github.com/landfall/landfall/internal/data/rules"
)

// While a source renames a field, it often gives both names, with the same value or with NULL in one.
// So a survey compares the values of each masked field with those of any new field of a like name.

// lookalike is such a pair. Its fields have the values of the record that is being read.
type lookalike struct{ masked, other *Field }

// comparison is what a field's values have shown beside those of the masked fields that it is like.
type comparison struct {
	// text is the value in the record that is being read, or empty.
	text string
	// differs and repeats are true once a record has had a value in both fields: another one, or the same.
	differs, repeats bool
}

// pairUp takes a field that has just been added.
func (s *Survey) pairUp(f *Field) {
	set := s.stored.rules
	if s.depth > 0 || len(set.Secrets()) == 0 {
		return
	}
	isMasked := func(f *Field) bool { return set.Drops(f.Name) || set.Hashes(f.Name) }
	for _, earlier := range s.fields {
		pair := lookalike{masked: f, other: earlier}
		if isMasked(earlier) {
			pair = lookalike{masked: earlier, other: f}
		}
		if isMasked(pair.masked) && !isMasked(pair.other) && pair.other.storedNumber == 0 && rules.Alike(pair.other.Name, pair.masked.Name) {
			s.lookalikes = append(s.lookalikes, pair)
		}
	}
}

// Compares reports whether the survey needs [Field.NoteText] and [Survey.EndRecord].
func (s *Survey) Compares() bool { return s.lookalikes != nil }

// NoteText takes the field's value in the record that is being read, if that is not NULL.
func (f *Field) NoteText(text string) { f.compared.text = text }

// EndRecord compares the texts that have been noted since the last call.
func (s *Survey) EndRecord() {
	for _, pair := range s.lookalikes {
		if masked, other := pair.masked.compared.text, &pair.other.compared; masked != "" && other.text != "" {
			other.differs = other.differs || masked != other.text
			other.repeats = other.repeats || masked == other.text
		}
	}
	for _, pair := range s.lookalikes {
		pair.masked.compared.text, pair.other.compared.text = "", ""
	}
}

// doubtOfLookalike says why a new field that has come beside a masked one of a like name may hold its values, or is empty.
func (r resolver) doubtOfLookalike(field, masked string) string {
	isPair := func(pair lookalike) bool { return pair.other.Name == field && r.Rules.Same(pair.masked.Name, masked) }
	i := slices.IndexFunc(r.survey.lookalikes, isPair)
	if i < 0 || r.Knows(field) {
		return ""
	}
	switch other := r.survey.lookalikes[i].other; {
	case other.compared.repeats:
		return "the names are alike, and a row has the same value in both"
	case !other.compared.differs && other.values() > 0:
		return "the names are alike, and no row has a value in both"
	}
	return ""
}
