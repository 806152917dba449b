package source

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/jsonform"
	"github.com/landfall/landfall/typemap"
)

// These write a value as a file with some options would, for [Field.Set]. They return errUnfit if it would then read as another.

// spellTime returns any other value's own text.
func (o *Options) spellTime(v typemap.Value) (string, error) {
	var layout string
	switch v.Kind() {
	case typemap.Date:
		layout = o.DateLayout
	case typemap.DateTime, typemap.Timestamp:
		layout = o.TimestampLayout
	}
	if layout == "" {
		return v.String(), nil
	}
	text := v.Time().Format(layout)
	if back, err := parseLayout(typemap.Type{Kind: v.Kind()}, layout, text); err != nil || !back.Equal(v) {
		return "", errUnfit
	}
	return text, nil
}

func (o *Options) spellJSON(v typemap.Value) (string, error) {
	switch kind := v.Kind(); {
	case kind == typemap.Float64 && (math.IsNaN(v.Float64()) || math.IsInf(v.Float64(), 0)):
		v = typemap.StringValue(v.String())
	case kind == typemap.Date, kind == typemap.DateTime, kind == typemap.Timestamp:
		text, err := o.spellTime(v)
		if err != nil {
			return "", err
		}
		v = typemap.StringValue(text)
	}
	return string(jsonform.AppendValue(nil, v)), nil
}

func (o *Options) spellCSV(v typemap.Value, syntax *csvSyntax) (csvField, error) {
	if v.IsNull() {
		return csvField{}, nil
	}
	text, err := o.spellTime(v)
	kind := v.Kind()
	if (kind == typemap.Float64 || kind == typemap.Decimal) && o.DecimalMark == ',' {
		text = strings.Replace(text, ".", ",", 1)
	}
	meansNull := text == "" || slices.Contains(o.Nulls, text)
	if err != nil || meansNull && kind != typemap.String && kind != typemap.Bytes {
		return csvField{}, errUnfit
	}
	quoted := meansNull || strings.ContainsAny(text, "\"\r\n"+syntax.separator) || strings.TrimSpace(text) != text
	return csvField{text: text, quoted: quoted}, nil
}

// misreads reports whether some text in a value is a number or a time, which the options would read as another.
// That is so of the decimals and dates inside a document, as no type says there what they are.
func (o *Options) misreads(v typemap.Value) bool {
	switch kind := v.Kind(); {
	case !o.respellsValues() || o.format() == Parquet:
		return false
	case kind == typemap.String:
		return o.misreadsText(v.Text())
	case kind != typemap.JSON && !kind.Nested():
		return false
	}
	document := v.String()
	if o.format() == CSV && o.misreadsText(strings.TrimSpace(document)) { // a cell that is one number
		return true
	}
	for decoder := jsontext.NewDecoder(strings.NewReader(document)); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if token.Kind() == '"' && o.misreadsText(token.String()) {
			return true
		}
	}
}

func (o *Options) misreadsText(text string) bool {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		number, err := o.plainNumber(text)
		return err == nil && number != text
	}
	for _, kind := range []typemap.Kind{typemap.Date, typemap.DateTime, typemap.Timestamp} {
		t := typemap.Type{Kind: kind}
		if meant, err := t.Parse(text); err == nil {
			if read, err := o.parse(t, text); err == nil && !read.Equal(meant) {
				return true
			}
		}
	}
	return false
}

// join is the reverse of [csvRecord.split].
func (s *csvSyntax) join(fields []csvField) string {
	var line strings.Builder
	for i, field := range fields {
		if i > 0 {
			line.WriteString(s.separator)
		}
		if i > 0 && s.spaced {
			line.WriteByte(' ')
		}
		text := field.text
		if s.swapped {
			text = swapEndings(text)
		}
		if field.quoted && s.backslashes {
			text = strings.ReplaceAll(text, `\`, `\\`)
		}
		if field.quoted {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		line.WriteString(text)
	}
	return line.String()
}
