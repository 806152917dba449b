package typemap

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
)

// maxJSONDepth is BigQuery's limit, the lowest of the three.
const maxJSONDepth = 500

// checkJSON also refuses a repeated member name, which warehouses drop.
func checkJSON(text string) error {
	if err := checkSize(text, maxTextBytes); err != nil {
		return err
	}
	if len(text) <= 2*maxJSONDepth && jsontext.Value(text).IsValid() {
		return nil
	}
	return walkJSON(text, func(jsontext.Token) error { return nil })
}

func walkJSON(text string, visit func(jsontext.Token) error) error {
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return fmt.Errorf("invalid JSON: %w", err)
		}
		if err := visit(token); err != nil {
			return err
		}
		if decoder.StackDepth() > maxJSONDepth {
			return fmt.Errorf("JSON nests deeper than %d levels", maxJSONDepth)
		}
		if decoder.StackDepth() == 0 {
			break
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("invalid JSON: text follows the first value")
	}
	return nil
}

// checkJSONNumbers refuses a number that the warehouse's JSON type would alter.
// DuckDB keeps the text, so it alters none.
func (d Dialect) checkJSONNumbers(text string) error {
	if d != BigQuery && d.Base() != Snowflake {
		return nil
	}
	return walkJSON(text, func(token jsontext.Token) error {
		if token.Kind() != '0' || d.keepsJSONNumber(token.String()) {
			return nil
		}
		return fmt.Errorf("%s would round the JSON number %s: land the document in a string column, or as raw text",
			d.Base(), excerpt(token.String()))
	})
}

func (d Dialect) keepsJSONNumber(number string) bool {
	if !strings.ContainsAny(number, "eE") {
		digits := len(number) - strings.Count(number, "-") - strings.Count(number, ".")
		if digits <= 15 || d != BigQuery && digits <= 38 {
			return true
		}
		_, signedErr := strconv.ParseInt(number, 10, 64)
		_, unsignedErr := strconv.ParseUint(number, 10, 64)
		if signedErr == nil || unsignedErr == nil {
			return true
		}
	}
	return survivesFloat(number)
}

// survivesFloat reports whether a number prints as itself from a float64.
func survivesFloat(number string) bool {
	f, err := strconv.ParseFloat(number, 64)
	exact, ok := parseDecimal(number)
	return err == nil && ok && exact.kind == Decimal && exact.Decimal().Equal(decimal.NewFromFloat(f))
}
