package sqltext

import (
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/typemap"
)

// An array or a struct is staged as JSON text, and typed by the statement that moves it. So all
// warehouses load the same flat Parquet, and no loader's own reading of nested files can alter a value.

// nesting is how a dialect holds arrays and structs.
type nesting struct {
	// parse turns an expression of staged text into a type.
	parse func(s Syntax, expr string, t typemap.Type) string
	// scalar spells a member that is not NULL as JSON. fieldName spells a field's name.
	scalar    func(dst []byte, v typemap.Value) []byte
	fieldName func(name string) string
	// asJSONFormat gives the JSON text of a stored value.
	asJSONFormat string
	// equatable is nil if the types have equality.
	equatable func(s Syntax, expr string, t typemap.Type) string
	// readable selects a value in a form that the driver reads exactly. It is nil if the driver reads any.
	readable func(s Syntax, expr string, t typemap.Type) string
	// untyped is true if a column does not declare its members.
	untyped bool
	// nullIsEmpty is true if a NULL array is stored as an empty one.
	nullIsEmpty bool
	// extendFormat takes a table, a column and a type with more fields. It is empty if SQL cannot or need not add them.
	extendFormat string
}

// ParseNested turns an expression of [Syntax.NestedText] into an array or a struct.
func (s Syntax) ParseNested(expr string, t typemap.Type) string {
	return s.dialect().nesting.parse(s, expr, t)
}

// Readable selects a column so that a driver's Query gives back exactly what it holds.
func (s Syntax) Readable(expr string, t typemap.Type) string {
	switch readable := s.dialect().nesting.readable; {
	case t.Kind == typemap.JSON:
		return s.JSONText(expr)
	case t.Kind.Nested() && readable != nil:
		return readable(s, expr, t)
	}
	return expr
}

// NestedAsJSON gives the JSON text of a stored array or struct.
func (s Syntax) NestedAsJSON(expr string) string {
	return fmt.Sprintf(s.dialect().nesting.asJSONFormat, expr)
}

// HasMember is true where such a text, or a staged one, has a member of some name that is not NULL, at any depth.
func (s Syntax) HasMember(text, name string) string {
	label := string(appendJSONString(nil, strings.ToLower(name))) + ":"
	withValues := fmt.Sprintf("REPLACE(LOWER(COALESCE(%s, '')), %s, '')", text, s.String(label+"null"))
	return fmt.Sprintf("REPLACE(%s, %s, '') <> %[1]s", withValues, s.String(label))
}

// NestedText returns the function that gives the staged text of a fitted array or struct. NULL stays NULL.
func (s Syntax) NestedText() func(typemap.Value) typemap.Value {
	n := s.dialect().nesting
	return func(v typemap.Value) typemap.Value {
		if v.IsNull() {
			return v
		}
		return typemap.StringValue(string(n.appendValue(make([]byte, 0, 2*len(v.Text())+2), v)))
	}
}

// appendValue leaves out a struct's NULL fields, which no dialect can then take for JSON's null.
func (n nesting) appendValue(dst []byte, v typemap.Value) []byte {
	brackets := "[]"
	switch v.Kind() {
	case 0:
		return append(dst, "null"...)
	case typemap.Struct:
		brackets = "{}"
	case typemap.Array:
	default:
		return n.scalar(dst, v)
	}
	dst = append(dst, brackets[0])
	start := len(dst)
	for name, member := range v.Members() {
		if name != "" && member.IsNull() {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if name != "" {
			dst = append(appendJSONString(dst, n.fieldName(name)), ':')
		}
		dst = n.appendValue(dst, member)
	}
	return append(dst, brackets[1])
}

func appendJSONString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // fitted text is UTF-8
	return dst
}

// scalarText is text that each warehouse casts back to the value.
func scalarText(v typemap.Value) string {
	if v.Kind() == typemap.Float64 && math.IsInf(v.Float64(), 0) {
		return strings.ToLower(strings.TrimPrefix(v.String(), "+"))
	}
	return v.String()
}

// DeclaresMembers reports whether a column's type says what an array or a struct holds.
func (s Syntax) DeclaresMembers() bool { return !s.dialect().nesting.untyped }

// StoresNullArrays reports whether a table tells a NULL array from an empty one.
func (s Syntax) StoresNullArrays() bool { return !s.dialect().nesting.nullIsEmpty }

// AddFields returns the statements that give some columns of the table at a quoted path their
// types with more fields. It reports false if that takes the warehouse's API.
func (s Syntax) AddFields(path string, columns typemap.Schema) (statements []string, inSQL bool) {
	n := s.dialect().nesting
	if n.extendFormat == "" {
		return nil, n.untyped || len(columns) == 0
	}
	return Each(columns, func(c typemap.Column) string {
		return fmt.Sprintf(n.extendFormat, path, s.Ident(c.Name), s.Type(c.Type))
	}), true
}
