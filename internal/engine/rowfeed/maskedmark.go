package rowfeed

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// textOf is empty for a time.
func textOf(mark watermark.Mark) string {
	if mark.Kind() == watermark.KindInt {
		return strconv.FormatInt(mark.Int(), 10)
	}
	return mark.Token()
}

// checkMaskedMarks is [Feeder.checkMasked] for named marks, whose names are stored too.
func (f *Feeder[T]) checkMaskedMarks(marks map[string]watermark.Mark) error {
	for name, mark := range marks {
		if err := cmp.Or(f.checkMasked(name), f.checkMasked(textOf(mark))); err != nil {
			return err
		}
	}
	return nil
}

// checkMasked refuses a position that is a masked value of the row before it.
// A seed's is stored encrypted under a hash's key, but any other is for all to read.
func (f *Feeder[T]) checkMasked(position string) error {
	// A page's number or an offset can equal a small value by chance. A hashed field is often a key, so there chance is less likely.
	const shortest, shortestDroppedNumber = 4, 7
	in, plan := f.Intake, f.Intake.Opts.Rules
	isStoredInClear := (in.Seed == nil || !plan.Seals()) && in.Shard == nil && !in.Opts.Spec.PerLoad.Backfill
	if f.lastRecord == nil || !isStoredInClear || len(position) < shortest {
		return nil
	}
	fields := f.fieldsWith(position)
	if len(fields) == 0 || slices.ContainsFunc(fields, func(field string) bool { return !plan.Drops(field) && !plan.Hashes(field) }) {
		return nil // a value that an unmasked field has too is no secret
	}
	isSmallNumber := len(position) < shortestDroppedNumber && strings.Trim(position, "0123456789") == ""
	if isSmallNumber && !slices.ContainsFunc(fields, plan.Hashes) {
		return nil
	}
	return fmt.Errorf("the source's position is a value of the masked field %q, and the watermark or its marks would hold it in clear: "+
		"report another position, such as a time, or if the field is no secret, leave it out of the source's rows", plan.Name(fields[0]))
}

// fieldsWith names the fields that have some value in the last row.
func (f *Feeder[T]) fieldsWith(text string) (fields []string) {
	plan, last := f.Intake.Opts.Rules, f.values
	if f.asRows != nil && len(last) == 0 {
		last = f.asRows.values
	}
	for i, v := range last[:min(len(last), len(plan.In))] {
		if !v.IsNull() && v.String() == text {
			fields = append(fields, plan.In[i].Name)
		}
	}
	return append(fields, f.lastRecord.fieldsWith(text, plan.Drops)...)
}

// lastRecord has the source's text of the last row, as a source does not read a dropped field into the row itself.
type lastRecord struct {
	text      []byte
	described typemap.RowError
}

// keepFrom does nothing for a nil lastRecord.
func (r *lastRecord) keepFrom(b *block.Block) {
	if r != nil && b.Len > 0 && b.Describe != nil {
		b.Describe(b.Len-1, &r.described)
		r.text = append(r.text[:0], r.described.Source...)
	}
}

// fieldsWith names the fields of a JSON record that have some value. One inside a dropped field goes by that field's name.
func (r *lastRecord) fieldsWith(text string, isDropped func(field string) bool) (fields []string) {
	if !bytes.HasPrefix(bytes.TrimSpace(r.text), []byte("{")) {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(r.text))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return fields
		}
		if token.String() != text {
			continue
		}
		var path []string
		for name := range decoder.StackPointer().Tokens() {
			path = append(path, name)
			if isDropped(strings.Join(path, ".")) {
				break
			}
		}
		fields = append(fields, strings.Join(path, "."))
	}
}
