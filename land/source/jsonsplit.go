package source

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/typemap"
)

// objectSplitter takes a record apart with no schema, and flattens the objects inside it if the load does.
type objectSplitter struct {
	// batch is nil if nothing is to be flattened.
	batch *infer.Batch
	valueSizer
	members []member
	names   []string
	flat    []byte
}

// member has its value as JSON text.
type member struct{ name, raw string }

func newObjectSplitter(batch *infer.Batch) *objectSplitter {
	return &objectSplitter{batch: batch, valueSizer: valueSizer{options: lenientJSON()}}
}

// split reports false for a record that is not one well-formed object. The members are good until the next call.
func (s *objectSplitter) split(record string) ([]member, bool) {
	s.members = s.members[:0]
	ok := s.addMembers(trimSpace(strings.TrimPrefix(record, "\uFEFF")), "", 0)
	return s.members, ok
}

func (s *objectSplitter) addMembers(rest, prefix string, depth int) bool {
	for opener := byte('{'); rest != "" && rest[0] == opener; opener = ',' {
		if rest = trimSpace(rest[1:]); opener == '{' && strings.HasPrefix(rest, "}") {
			break
		}
		var key, raw string
		if key, rest = s.cutValue(rest); !strings.HasPrefix(key, `"`) || !strings.HasPrefix(rest, ":") {
			return false
		}
		if raw, rest = s.cutValue(trimSpace(rest[1:])); raw == "" {
			return false
		}
		name := prefix + infer.Unquote(key)
		if raw[0] == '{' && s.batch != nil && s.batch.Flattens(name, depth) {
			s.addMembers(raw, name+".", depth+1) // it has been seen to be well formed
		} else {
			s.members = append(s.members, member{name, raw})
		}
		if strings.HasPrefix(rest, "}") {
			break
		}
	}
	return strings.HasPrefix(rest, "}") && trimSpace(rest[1:]) == ""
}

func (s *objectSplitter) cutValue(text string) (value, rest string) {
	if text == "" {
		return "", ""
	}
	size := s.valueSize(text)
	return text[:size], trimSpace(text[size:])
}

// flatten returns a record with dotted names, which is good until the next call. It leaves a broken one as it is.
func (s *objectSplitter) flatten(record string) string {
	if members, ok := s.split(record); ok {
		if flat, ok := s.join(members); ok {
			return flat
		}
	}
	return record
}

// join returns an object that is good until the next call. It reports false if a name is not UTF-8.
func (s *objectSplitter) join(members []member) (string, bool) {
	s.flat = append(s.flat[:0], '{')
	for i, m := range members {
		if i > 0 {
			s.flat = append(s.flat, ',')
		}
		var err error
		if s.flat, err = jsontext.AppendQuote(s.flat, m.name); err != nil {
			return "", false
		}
		s.flat = append(append(s.flat, ':'), m.raw...)
	}
	s.flat = append(s.flat, '}')
	return block.AsString(s.flat), true
}

// survey notes a record's values. A broken one is left to the second pass.
func (s *objectSplitter) survey(survey *infer.Survey, opts *Options) func(record string) {
	var last []*infer.Field // most records have the fields of the one before
	var lastCount int
	witness := s.batch.NewWitness()
	return func(record string) {
		members, ok := s.split(record)
		if ok && witness != nil {
			s.show(witness)
		}
		if ok || !isBlankJSON(record) {
			survey.Rows++
		}
		if !ok {
			return
		}
		differs := len(members) != lastCount
		lastCount = len(members)
		for i := range members {
			if i == len(last) {
				last = append(last, survey.Field(members[i].name))
			} else if last[i].Name != members[i].name {
				last[i] = survey.Field(members[i].name)
				differs = true
			}
			if raw := members[i].raw; raw[0] == '[' || raw == "null" {
				survey.Add(last[i], typemap.JSONValue(raw))
			} else {
				last[i].Note(opts.seenInJSON(raw))
			}
		}
		if differs {
			survey.NoteTogether(last[:len(members)])
		}
		if survey.Compares() {
			for i, m := range members {
				if m.raw != "null" && m.raw != `""` {
					last[i].NoteText(m.raw)
				}
			}
			survey.EndRecord()
		}
	}
}

// show tells a witness of the record that has just been split.
func (s *objectSplitter) show(witness *infer.Witness) {
	s.names = s.names[:0]
	for _, m := range s.members {
		s.names = append(s.names, m.name)
	}
	witness.NoteFields(s.names)
	witness.NoteValues(len(s.members), func(field int) string { return s.members[field].raw })
	for _, m := range s.members {
		if m.raw[0] == '{' || m.raw[0] == '[' {
			witness.NoteNested(m.name, typemap.JSONValue(m.raw))
		}
	}
}
