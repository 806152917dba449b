package source

import (
	"errors"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// jsonOrigin is the origin of the records of a JSON file. That of maps has no options, so that all maps share one.
type jsonOrigin struct{ file *Options }

func sendJSONRecords(file *input, lines *lineReader, opts *Options, out handover.Output) error {
	chunks, err := newJSONChunker(file, lines)
	if err != nil {
		return err
	}
	return sendChunks(chunks, jsonOrigin{opts}, isBlankJSON, out)
}

func isBlankJSON(record string) bool { return trimSpace(strings.TrimPrefix(record, "\uFEFF")) == "" }

func (o jsonOrigin) options() *Options {
	if o.file == nil {
		return &Options{Format: JSON}
	}
	return o.file
}

func (o jsonOrigin) File() any { return o.file }

func (o jsonOrigin) Surveyor(batch *infer.Batch, survey *infer.Survey) (func(*record.Record), error) {
	note := newObjectSplitter(batch).survey(survey, o.options())
	return func(r *record.Record) { note(r.Text) }, nil
}

func (o jsonOrigin) Decoder(table handover.Table) (handover.Decoder, error) {
	layout, err := layoutFor(nil, o.options(), table)
	if err != nil {
		return nil, fatal(o.options().Name, err)
	}
	return newTextDecoder(layout, layout.newJSONDecoder(), layout.jsonFields), nil
}

// members takes a record apart, or says why the load would refuse it.
func (o jsonOrigin) members(s *objectSplitter, r *record.Record) ([]member, error) {
	members, ok := s.split(r.Text)
	first, second := repeatedName(len(members), func(i int) string { return members[i].name })
	switch {
	case ok && second < 0:
		return members, nil
	case ok:
		return nil, repeatedKey(members[first].name, members[first].name, members[second].name)
	}
	noColumns := newLayout(nil, o.options(), handover.Table{Rules: rules.IgnoringUndeclared(nil)})
	if _, bad := newObjectDecoder(noColumns.columns()).decode(strings.TrimPrefix(r.Text, "\uFEFF")); bad != nil {
		bad.Values = nil
		return nil, bad
	}
	return nil, malformed("", errors.New("invalid JSON"))
}

func (o jsonOrigin) get(r *record.Record, name string, t typemap.Type) (typemap.Value, error) {
	members, err := o.members(newObjectSplitter(nil), r)
	for _, m := range members {
		if strings.EqualFold(m.name, name) {
			return unfit(o.options().jsonValue(m.raw, t))
		}
	}
	return typemap.Value{}, err
}

func (o jsonOrigin) set(r *record.Record, name string, v typemap.Value) error {
	if old := r.InFormat2(); old != r {
		if err := o.set(old, name, v); err != nil {
			return err
		}
		r.Format2Text = old.Text
	}
	s := newObjectSplitter(nil)
	members, err := o.members(s, r)
	if err != nil {
		return err
	}
	raw, err := o.options().spellJSON(v)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(members, func(m member) bool { return strings.EqualFold(m.name, name) }); i >= 0 {
		members[i].raw = raw
	} else {
		members = append(members, member{name, raw})
	}
	text, ok := s.join(members) // the splitter is not used again, so the text lasts
	if !ok {
		return malformed("", errors.New("a field's name is not UTF-8"))
	}
	r.Text = text
	return nil
}
