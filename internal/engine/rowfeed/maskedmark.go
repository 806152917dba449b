package rowfeed

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// A page's number or an offset can equal a small value by chance, and a token can contain a short one.
// A hashed field is often a key, so there chance is less likely.
const (
	shortestPosition      = 4
	shortestDroppedNumber = 7
	shortestInsideToken   = 8
)

// checkMasked refuses a signal whose position shows a masked value of the row before it.
// A seed's is stored encrypted under a hash's key, but any other is for all to read.
func (f *Feeder[T]) checkMasked(signal error) error {
	in, plan := f.Intake, f.Intake.Opts.Rules
	if isStoredInClear := (in.Seed == nil || !plan.Seals()) && in.Shard == nil && !in.Opts.Spec.PerLoad.Backfill; !isStoredInClear {
		return nil
	}
	return f.LastRow.checkSignal(signal, plan, func(string) bool { return true })
}

// checkSignal looks for the values of those masked fields that a function chooses. Any other error than a signal passes.
func (r *LastRow) checkSignal(yielded error, plan *rules.Plan, isSought func(field string) bool) error {
	var marks []watermark.Mark
	switch signal := yielded.(type) { //nolint:errorlint // Only a bare one is a signal.
	case watermark.Reached:
		marks = append(marks, signal.Mark)
	case watermark.Moved:
		for name, mark := range signal.To { // the names are stored too
			marks = append(marks, watermark.Token(name), mark)
		}
	}
	for _, mark := range marks {
		if err := r.checkMark(mark, plan, isSought); err != nil {
			return err
		}
	}
	return nil
}

func (r *LastRow) checkMark(mark watermark.Mark, plan *rules.Plan, isSought func(field string) bool) error {
	if r == nil || mayBeChance(mark, true) {
		return nil
	}
	var masked, others []record.Field
	for _, field := range r.plainValues(mark.Token(), plan.Set) {
		switch {
		case !plan.Drops(field.Name) && !plan.Hashes(field.Name):
			others = append(others, field)
		case isSought(field.Name):
			masked = append(masked, field)
		}
	}
	// A value that an unmasked field has too is no secret.
	if slices.ContainsFunc(others, func(other record.Field) bool { return isValueOf(mark, other) }) {
		return nil
	}
	for _, field := range masked {
		isWhole := isValueOf(mark, field) && !mayBeChance(mark, plan.Hashes(field.Name))
		if isWhole || isSecretInside(mark.Token(), field.Value.String(), others) {
			return fmt.Errorf("the source's position has a value of the masked field %q, and the watermark or its marks would hold it in clear: "+
				"report another position, or if the field is no secret, leave it out of the source's rows or set it to NULL there", plan.Name(field.Name))
		}
	}
	return nil
}

func mayBeChance(mark watermark.Mark, isHashed bool) bool {
	text := mark.Token()
	switch mark.Kind() {
	case watermark.KindTime:
		return false
	case watermark.KindInt:
		text = strconv.FormatInt(mark.Int(), 10)
	}
	isSmallNumber := len(text) < shortestDroppedNumber && strings.Trim(text, "0123456789") == ""
	return len(text) < shortestPosition || isSmallNumber && !isHashed
}

// isValueOf reads a field as the mark's kind, however the source spells it.
func isValueOf(mark watermark.Mark, field record.Field) bool {
	text := field.Value.String()
	switch mark.Kind() {
	case watermark.KindInt:
		n, err := typemap.Type{Kind: typemap.Int64}.Fit(typemap.StringValue(strings.TrimSpace(text)))
		return err == nil && n.Int64() == mark.Int()
	case watermark.KindTime:
		at, ok := timeOf(field)
		return ok && at.Truncate(time.Microsecond).Equal(mark.Time().Truncate(time.Microsecond))
	}
	return text == mark.Token()
}

func timeOf(field record.Field) (_ time.Time, ok bool) {
	text := cmp.Or(field.Time, field.Value).String()
	for _, kind := range []typemap.Kind{typemap.Timestamp, typemap.DateTime, typemap.Date} {
		if v, err := (typemap.Type{Kind: kind}).Parse(text); err == nil {
			return v.Time(), true
		}
	}
	return time.Time{}, false
}

// isSecretInside is for a token that is made of several values, as that of a page often is.
func isSecretInside(token, value string, unmasked []record.Field) bool {
	return len(value) >= shortestInsideToken && strings.Contains(token, value) &&
		!slices.ContainsFunc(unmasked, func(field record.Field) bool { return strings.Contains(field.Value.String(), value) })
}

// LastRow is the latest that a table was given. It outlasts a [Feeder], as a cut can come between a row and its position.
// The methods of a nil LastRow keep nothing.
type LastRow struct {
	schema typemap.Schema
	values typemap.Row
	// fields are the source's own, as a source does not read a dropped field into the row itself.
	fields iter.Seq[record.Field]
}

// keepValues takes an incoming row, which stays as it is until the next call.
func (r *LastRow) keepValues(schema typemap.Schema, values typemap.Row) {
	if r != nil {
		r.schema = schema
		r.values = values
	}
}

func (r *LastRow) keepFields(b *block.Block) {
	if r != nil && b.Len > 0 && b.Fields != nil {
		r.fields = b.Fields(b.Len - 1)
	}
}

// plainValues returns each of the row's, at any depth. One inside a masked field goes by that field's name.
// An object may be keyed by a value, so a member's name counts if it is the position's whole token.
func (r *LastRow) plainValues(token string, set *rules.Set) (fields []record.Field) {
	var whole []record.Field
	for i, v := range r.values[:min(len(r.values), len(r.schema))] {
		whole = append(whole, record.Field{Name: r.schema[i].Name, Value: v})
	}
	if r.fields != nil {
		whole = slices.AppendSeq(whole, r.fields)
	}
	for _, field := range whole {
		switch kind := field.Value.Kind(); {
		case kind == typemap.JSON, kind.Nested():
			fields = append(fields, valuesInside(field, token, set)...)
		case !field.Value.IsNull():
			fields = append(fields, field)
		}
	}
	return fields
}

func valuesInside(outer record.Field, wholeToken string, set *rules.Set) (fields []record.Field) {
	decoder := jsontext.NewDecoder(strings.NewReader(outer.Value.String()), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return fields
		}
		text := token.String()
		container, length := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && length%2 == 1
		if kind := token.Kind(); kind != '"' && kind != '0' || isName && text != wholeToken {
			continue
		}
		name := outer.Name
		for member := range decoder.StackPointer().Tokens() {
			if !set.Drops(name) && !set.Hashes(name) {
				name += "." + member
			}
		}
		fields = append(fields, record.Field{Name: name, Value: typemap.StringValue(text)})
	}
}
