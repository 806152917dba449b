package rules

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

const maxDigits = 38

// Step is a rule that changes a value.
type Step struct {
	// meaning is what a ledger records of it.
	meaning string
	// lands gives the column's type after the step. apply takes a value that is not NULL, and its column's type before.
	lands          func(typemap.Type) (typemap.Type, error)
	apply          func(typemap.Type, typemap.Value) (typemap.Value, error)
	hashes, rounds bool
	// callsUser is true if apply runs the caller's function, of which nothing is known.
	callsUser bool
	// withExponents is set for a hash. It is the same hash as format 2 made it, and is its own withExponents.
	withExponents *Step
	// sealer is set for the hash that a rule has.
	sealer *sealer
}

// ReadsText reports whether the step takes values of any kind, and not only those of its column's. It is false of nil.
func (s *Step) ReadsText() bool { return s != nil && !s.hashes }

// TakesAlike reports whether the step surely makes the same of two values of a column. It is true of nil.
func (s *Step) TakesAlike(t typemap.Type, a, b typemap.Value) bool {
	switch {
	case s == nil, a == b:
		return true
	case a.IsNull() || b.IsNull():
		return a.IsNull() && b.IsNull()
	case s.callsUser:
		return a.String() == b.String()
	}
	x, errX := s.apply(t, a)
	y, errY := s.apply(t, b)
	return errX == nil && errY == nil && x.Equal(y)
}

// Parse reads a value's text with a function.
func Parse(column string, as typemap.Type, parse func(string) (typemap.Value, error)) Rule {
	if err := as.Validate(); err != nil || parse == nil {
		return Rule{Column: column, Invalid: errors.Join(errors.New("parsing needs a type and a function"), err)}
	}
	return Rule{Column: column, Step: &Step{
		meaning: "parsed as " + as.String(), callsUser: true,
		lands: func(typemap.Type) (typemap.Type, error) { return as, nil },
		apply: func(_ typemap.Type, v typemap.Value) (typemap.Value, error) {
			if _, err := (typemap.Type{Kind: v.Kind()}).Fit(v); v.Kind() > typemap.Table { // such as 30 February
				return typemap.Value{}, err
			}
			return parse(strings.Clone(v.String()))
		},
	}}
}

// Epoch reads a count of some unit since 1970.
func Epoch(column string, unit time.Duration) Rule {
	if unit <= 0 {
		return Rule{Column: column, Invalid: errors.New("an epoch needs a unit, such as time.Second")}
	}
	r := Parse(column, typemap.Type{Kind: typemap.Timestamp}, func(text string) (typemap.Value, error) {
		count, err := number(typemap.StringValue(text))
		if err != nil || count.IsNull() {
			return count, err
		}
		seconds := count.Decimal().Mul(decimal.New(int64(unit), -9))
		if seconds.Abs().GreaterThan(decimal.New(1, 12)) {
			return typemap.Value{}, fmt.Errorf("%s times %s is outside the years 1 to 9999: check the unit", count, unit)
		}
		whole := seconds.Floor()
		return typemap.TimestampValue(time.Unix(whole.IntPart(), seconds.Sub(whole).Shift(9).IntPart())), nil
	})
	r.Step.meaning = "parsed as an epoch in " + unit.String()
	r.Step.callsUser = false
	return r
}

// Round rounds half away from zero, as the warehouses do.
func Round(column string, scale int) Rule {
	if scale < 0 || scale >= maxDigits {
		return Rule{Column: column, Invalid: fmt.Errorf("a scale runs from 0 to %d", maxDigits-1)}
	}
	return Rule{Column: column, Step: &Step{
		meaning: fmt.Sprint("rounded to the scale ", scale), rounds: true,
		lands: func(t typemap.Type) (typemap.Type, error) {
			switch {
			case t.Kind == typemap.Decimal && t.Scale >= scale, t.Kind == typemap.Int64 && scale == 0:
				return t, nil
			case t.Kind == typemap.Float64 || t.Kind == typemap.String:
				return typemap.Type{Kind: typemap.Decimal, Precision: maxDigits, Scale: scale}, nil
			}
			return t, fmt.Errorf("a column of type %s cannot be rounded to %d places", t, scale)
		},
		apply: func(_ typemap.Type, v typemap.Value) (typemap.Value, error) {
			n, err := number(v)
			if err != nil || n.IsNull() {
				return n, err
			}
			return typemap.DecimalValue(n.Decimal().Round(int32(scale))), nil
		},
	}}
}

// number reads a decimal, and a float by the digits that it prints with. Blank text is NULL.
func number(v typemap.Value) (typemap.Value, error) {
	const longest, widestExponent = 400, 400 // these hold any float, and keep the arithmetic quick
	text := strings.TrimSpace(v.String())
	if text == "" {
		return typemap.Value{}, nil
	}
	d, err := decimal.NewFromString(text[:min(len(text), longest)])
	if err != nil || len(text) > longest || d.Exponent() > widestExponent || d.Exponent() < -widestExponent {
		return typemap.Value{}, fmt.Errorf("%.60q is not a number", text)
	}
	return typemap.DecimalValue(d), nil
}
