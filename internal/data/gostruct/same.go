package gostruct

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

// same reports whether a field has given back the value that it was given. A document may be spelled in another way.
func same(back, given typemap.Value) bool {
	switch kind := given.Kind(); {
	case back.Equal(given):
		return true
	case kind != back.Kind():
		return false
	case kind == typemap.Float64:
		return math.IsNaN(back.Float64()) && math.IsNaN(given.Float64())
	case kind == typemap.JSON:
		a, okA := parseJSON(back.Text())
		b, okB := parseJSON(given.Text())
		return okA && okB && sameJSON(a, b)
	case kind.Nested():
		return slices.EqualFunc(membersOf(back), membersOf(given), same) // both have been fitted to one type
	}
	return false
}

func membersOf(v typemap.Value) (all []typemap.Value) {
	for _, member := range v.Members() {
		all = append(all, member)
	}
	return all
}

func parseJSON(text string) (document any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&document)
	return document, err == nil
}

// sameJSON compares numbers by all their digits, and tells a missing member from a null one.
func sameJSON(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameJSON)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameJSON)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && sameNumber(string(a), string(b))
	}
	return a == b
}

func sameNumber(a, b string) bool {
	const widestExponent = 1000 // past which a comparison is slow, and no Go number holds the value
	x, errX := decimal.NewFromString(a)
	y, errY := decimal.NewFromString(b)
	tame := max(x.Exponent(), -x.Exponent(), y.Exponent(), -y.Exponent()) <= widestExponent
	return a == b || errX == nil && errY == nil && tame && x.Equal(y)
}

// printsAs reports whether a float's shortest digits are those of a decimal.
func printsAs(f float64, d decimal.Decimal) bool {
	return !math.IsInf(f, 0) && decimal.NewFromFloat(f).Equal(d)
}
