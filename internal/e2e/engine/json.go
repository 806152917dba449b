package engine

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// NormalJSON rewrites a document as both warehouses store it: without spaces,
// with sorted keys, and with each number as the given function leaves it.
func NormalJSON(text string, number func(decimal.Decimal, string) (decimal.Decimal, error)) (string, error) {
	if !json.Valid([]byte(text)) {
		return "", errors.New("syntax error while parsing JSON")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var document any
	failure := decoder.Decode(&document)
	var visit func(any) any
	visit = func(node any) any {
		switch node := node.(type) {
		case map[string]any:
			for key := range node {
				node[key] = visit(node[key])
			}
		case []any:
			for i := range node {
				node[i] = visit(node[i])
			}
		case json.Number:
			kept, err := number(decimal.RequireFromString(string(node)), string(node))
			failure = errors.Join(failure, err)
			return json.Number(kept.String())
		}
		return node
	}
	out, err := json.Marshal(visit(document))
	return string(out), errors.Join(failure, err)
}

// ThroughFloat returns a number as a float64 holds it.
func ThroughFloat(text string) (decimal.Decimal, error) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return decimal.Zero, err
	}
	return decimal.NewFromFloat(f), nil
}
