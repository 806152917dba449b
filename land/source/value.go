package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/typemap"
)

// parse reads text as the options say that the file writes it.
func (o *Options) parse(t typemap.Type, text string) (_ typemap.Value, err error) {
	switch t.Kind {
	case typemap.Int64, typemap.Float64, typemap.Decimal:
		if text, err = o.plainNumber(text); err != nil {
			return typemap.Value{}, err
		}
	case typemap.Date:
		return parseTime(t, o.DateLayout, text)
	case typemap.DateTime, typemap.Timestamp:
		return parseTime(t, o.TimestampLayout, text)
	case typemap.Array, typemap.Struct, typemap.Table:
		return t.ParseJSON(text, &typemap.JSONOptions{ParseString: o.parse})
	}
	return t.Parse(text)
}

// plainNumber takes the grouping marks out of a number, and gives it a point.
func (o *Options) plainNumber(text string) (string, error) {
	if o.GroupMark != 0 && strings.ContainsRune(text, o.GroupMark) {
		whole, fraction, _ := strings.Cut(text, string(cmp.Or(o.DecimalMark, '.')))
		groups := strings.Split(strings.TrimLeft(whole, "+-"), string(o.GroupMark))
		if strings.ContainsRune(fraction, o.GroupMark) || !areThousands(groups) {
			return "", fmt.Errorf("%s is not grouped in thousands by %q", quote(text), o.GroupMark)
		}
		text = strings.ReplaceAll(text, string(o.GroupMark), "")
	}
	if o.DecimalMark != ',' {
		return text, nil
	}
	if strings.Contains(text, ".") {
		return "", fmt.Errorf("%s has a point, and the decimal mark is a comma: set Options.GroupMark if it groups thousands", quote(text))
	}
	return strings.Replace(text, ",", ".", 1), nil
}

// areThousands also takes India's groups of two, as in 12,34,567.
func areThousands(groups []string) bool {
	first, last := groups[0], groups[len(groups)-1]
	return 1 <= len(first) && len(first) <= 3 && first[0] != '0' && len(last) == 3 &&
		!slices.ContainsFunc(groups[1:len(groups)-1], func(group string) bool { return len(group) != len(groups[1]) || len(group) < 2 || len(group) > 3 })
}

func (o *Options) respellsValues() bool {
	return o.DecimalMark == ',' || o.GroupMark != 0 || o.DateLayout != "" || o.TimestampLayout != ""
}

// parseInto stores what parse would return, and reports whether it could do so quickly.
func (o *Options) parseInto(v *block.Vector, row int, text string) bool {
	if t := &v.Column.Type; t.Kind != typemap.String && o.respellsValues() {
		value, err := o.parse(*t, text)
		return err == nil && v.Set(row, value) == nil
	}
	return v.Parse(row, text)
}

// parseTime reads a layout, or with none ISO 8601 and the other spellings of a date that have only one reading.
func parseTime(t typemap.Type, layout, text string) (typemap.Value, error) {
	if layout != "" {
		return parseLayout(t, layout, text)
	}
	v, err := t.Parse(text)
	if err == nil {
		return v, nil
	}
	for _, date := range []string{"2006/1/2", "2006.1.2", "2 January 2006", "2 Jan 2006", "2-Jan-2006", "January 2, 2006", "Jan 2, 2006"} {
		for _, clock := range []string{"", " 15:04:05", " 15:04"} {
			if v, err := parseLayout(t, date+clock, text); err == nil {
				return v, nil
			}
		}
	}
	return v, err
}

// seen is what a CSV field, or a JSON string, says of an inferred column.
func (o *Options) seen(text string, isString bool) (s infer.Seen) {
	switch {
	case isString:
		s = infer.OfString(text)
	case o.DecimalMark != ',' && o.GroupMark == 0:
		s = infer.OfCell(text)
	default:
		number, err := o.plainNumber(text)
		if s = infer.OfCell(number); err != nil || number != text && !s.IsNumber() {
			s = infer.OfString(text)
		}
	}
	if o.DateLayout == "" && o.TimestampLayout == "" {
		return s
	}
	return underLayout(underLayout(s, typemap.Date, o.DateLayout, text), typemap.Timestamp, o.TimestampLayout, text)
}

func underLayout(s infer.Seen, kind typemap.Kind, layout, text string) infer.Seen {
	if layout == "" || text == "" {
		return s
	}
	_, err := parseLayout(typemap.Type{Kind: kind}, layout, text)
	return s.WithLayout(kind, err == nil)
}

func parseLayout(t typemap.Type, layout, text string) (typemap.Value, error) {
	parsed, err := time.ParseInLocation(layout, text, time.UTC)
	switch zone, offset := parsed.Zone(); {
	case err != nil:
		return typemap.Value{}, fmt.Errorf("%s is not a %s in the layout %q", quote(text), t, layout)
	case offset == 0 && zone != "" && zone != "UTC" && zone != "GMT": // package time would take it for UTC
		return typemap.Value{}, fmt.Errorf("%s names the zone %s, which has no one offset", quote(text), zone)
	case t.Kind == typemap.Timestamp:
		return t.Fit(typemap.TimestampValue(parsed))
	case offset != 0:
		return typemap.Value{}, fmt.Errorf("%s has a zone, which a %s would lose", quote(text), t)
	}
	return block.Coerce(t, typemap.DateTimeValue(civil.DateTimeOf(parsed)))
}
