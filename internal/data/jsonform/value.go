package jsonform

import (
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
