package source

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/typemap"
)

// jsonValue reads one well-formed JSON value as type t, always from its text.
func (o *Options) jsonValue(raw string, t typemap.Type) (typemap.Value, error) {
	switch kind := jsontext.Value(raw[:1]).Kind(); {
	case kind == 'n':
		return typemap.Value{}, nil
	case kind == '"' && t.Kind != typemap.JSON:
		text, err := unquote(raw)
		if err != nil {
			return typemap.Value{}, err
		}
		return o.parse(t, text)
	case t.Kind.Nested():
		return o.parse(t, raw)
	case !takesJSON(t.Kind, kind):
		return typemap.Value{}, fmt.Errorf("a column of type %s cannot take %s", t, describeJSON(kind))
	}
	return t.Parse(raw)
}

// takesJSON keeps a number out of times, whose unit it does not give, and out
// of bytes, where its digits would pass for base64.
func takesJSON(column typemap.Kind, value jsontext.Kind) bool {
	switch column {
	case typemap.String, typemap.JSON:
		return true
	case typemap.Int64, typemap.Float64, typemap.Decimal:
		return value == '0'
	case typemap.Bool:
		return value == 't' || value == 'f' || value == '0'
	}
	return false
}

func describeJSON(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case '0':
		return "a number"
	}
	return kind.String()
}

func unquote(raw string) (string, error) {
	if !strings.Contains(raw, `\`) {
		return raw[1 : len(raw)-1], nil
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
	if err != nil {
		return "", errors.New("the string has invalid UTF-8 or half of a surrogate pair")
	}
	return string(text), nil
}

// jsonValueAt is [Options.jsonValue] for a column, which if it is inferred takes only what it would have been made for.
func (l *layout) jsonValueAt(position int, raw string) (typemap.Value, error) {
	t := l.schema[position].Type
	switch {
	case !l.checked[position] || raw == "null":
	case t.Kind.Nested():
		return infer.Convert(t, typemap.JSONValue(raw))
	default:
		if err := l.checkSeen(position, l.opts.seenInJSON(raw), strings.Trim(raw, `"`)); err != nil {
			return typemap.Value{}, err
		}
	}
	return l.opts.jsonValue(raw, t)
}

func (o *Options) seenInJSON(raw string) infer.Seen {
	if raw[0] == '"' {
		return o.seen(infer.Unquote(raw), true)
	}
	return infer.Of(typemap.JSONValue(raw))
}
