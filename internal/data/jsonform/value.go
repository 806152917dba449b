package jsonform

import (
	"fmt"
	"math"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/typemap"
)

// AppendValue appends a value of a nested column. Numbers keep all their digits, and bytes and times
// are strings. What JSON cannot hold, such as NaN, spoils the document, so that its row is refused.
func AppendValue(dst []byte, v typemap.Value) []byte {
	switch v.Kind() {
	case 0:
		return append(dst, "null"...)
	case typemap.Bool, typemap.Int64, typemap.Float64, typemap.Decimal, typemap.JSON:
		return append(dst, v.String()...)
	case typemap.String, typemap.Bytes, typemap.Date, typemap.Time, typemap.DateTime, typemap.Timestamp:
		return appendString(dst, v.String())
	case typemap.Array:
		return appendMembers(dst, v, "[]")
	case typemap.Struct:
		return appendMembers(dst, v, "{}")
	}
	return append(append(append(dst, '<'), v.String()...), '>')
}

// Check names the member, if there is one, by which [AppendValue] would spoil its document.
func Check(v typemap.Value) error {
	switch kind := v.Kind(); {
	case kind == typemap.Float64 && (math.IsNaN(v.Float64()) || math.IsInf(v.Float64(), 0)):
		return fmt.Errorf("JSON has no number %s: declare the column as an array or a struct", v)
	case kind == typemap.String, kind > typemap.Table: // the second is a value that no column holds, and Fit says why
		_, err := typemap.Type{Kind: typemap.String}.Fit(v)
		return err
	}
	position := 0
	for name, member := range v.Members() {
		position++
		switch err := Check(member); {
		case err == nil:
		case v.Kind() == typemap.Struct:
			return fmt.Errorf("field %q: %w", name, err)
		default:
			return fmt.Errorf("element %d: %w", position, err)
		}
	}
	return nil
}

func appendMembers(dst []byte, v typemap.Value, brackets string) []byte {
	dst = append(dst, brackets[0])
	start := len(dst)
	for name, member := range v.Members() {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if v.Kind() == typemap.Struct {
			dst = append(appendString(dst, name), ':')
		}
		dst = AppendValue(dst, member)
	}
	return append(dst, brackets[1])
}

// appendString appends text in quotes. If it is not UTF-8 the document is spoiled, as a replacement character would alter it.
func appendString(dst []byte, text string) []byte {
	quoted, err := jsontext.AppendQuote(dst, text)
	if err != nil {
		return append(dst, "\"\xff\""...)
	}
	return quoted
}

// KeyName spells a map's key as the name of a member.
func KeyName(key typemap.Value) string {
	if key.IsNull() || key.Kind().Nested() {
		return string(AppendValue(nil, key))
	}
	return key.String()
}
