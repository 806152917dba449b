package snowflake

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/sql/sqlscan"
	"github.com/landfall/landfall/typemap"
)

func toValue(src any, t typemap.Type) (typemap.Value, error) {
	if text, isText := src.(string); isText && t.Kind.Nested() {
		return memberValue(jsontext.Value(text), t)
	}
	return sqlscan.Value(src, t.Kind)
}

// memberValue reads an ARRAY or an OBJECT. Unlike [typemap.Type.ParseJSON], it keeps the null
// of a JSON member, which an object tells from a NULL by having the key.
func memberValue(raw jsontext.Value, t typemap.Type) (typemap.Value, error) {
	switch kind := raw.Kind(); {
	case t.Kind == typemap.JSON:
		return typemap.JSONValue(string(raw)), nil
	case kind == '[' && t.Elem().Kind != 0:
		return arrayValue(raw, t.Elem())
	case kind == '{' && t.Kind == typemap.Struct:
		return objectValue(raw, t.Fields())
	}
	return t.ParseJSON(string(raw), nil)
}

func arrayValue(raw jsontext.Value, element typemap.Type) (typemap.Value, error) {
	var elements []jsontext.Value
	err := json.Unmarshal(raw, &elements)
	values := make([]typemap.Value, len(elements))
	for i := 0; i < len(elements) && err == nil; i++ {
		values[i], err = memberValue(elements[i], element)
	}
	return typemap.ArrayValue(values...), err
}

func objectValue(raw jsontext.Value, fields typemap.Schema) (typemap.Value, error) {
	var members map[string]jsontext.Value
	err := json.Unmarshal(raw, &members)
	names, values := slices.Sorted(maps.Keys(members)), make([]typemap.Value, len(members))
	for i := 0; i < len(names) && err == nil; i++ {
		at := fields.Index(names[i])
		if at < 0 {
			return typemap.Value{}, fmt.Errorf("the type has no field %q", names[i])
		}
		values[i], err = memberValue(members[names[i]], fields[at].Type)
	}
	return typemap.StructValue(names, values...), err
}
