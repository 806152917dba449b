package typemap

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

const (
	int64Digits = 18
	// maxExponent bounds the digits that rescaling or printing can create.
	maxExponent = 1000
)

// DecimalValue returns a [Decimal] value.
func DecimalValue(d decimal.Decimal) Value {
	switch exponent := d.Exponent(); {
	case d.IsZero() && (exponent > 0 || exponent < -maxExponent):
		return Value{kind: Decimal}
	case exponent < -maxExponent || exponent > maxExponent:
		return invalidValue("a decimal with exponent %d is out of range", exponent)
	case d.NumDigits() <= int64Digits:
		return Value{kind: Decimal, n: d.CoefficientInt64(), extra: exponent}
	default:
		return Value{kind: Decimal, s: d.Coefficient().String(), extra: exponent}
	}
}

// Decimal returns a [Decimal] or an [Int64] as a decimal.
func (v Value) Decimal() decimal.Decimal {
	if _, large := v.Unscaled(); large != nil {
		return decimal.NewFromBigInt(large, v.extra)
	}
	return decimal.New(v.n, v.extra)
}

// Unscaled returns a [Decimal]'s digits without the point: in small when they
// number at most 18, else in large. After [Type.Fit] the scale is the type's.
func (v Value) Unscaled() (small int64, large *big.Int) {
	if v.s == "" {
		return v.n, nil
	}
	large, _ = new(big.Int).SetString(v.s, 10)
	return 0, large
}

func (v Value) decimalText() string { return v.Decimal().StringFixed(max(0, -v.extra)) }

// fitDecimal rescales a decimal or an integer to t's scale.
func (t Type) fitDecimal(v Value) (Value, error) {
	shift := int(v.extra) + t.Scale
	if room := min(t.Precision, int64Digits) - shift; v.s == "" && shift >= 0 && room > 0 {
		if limit := powerOfTen(room); -limit < v.n && v.n < limit {
			return Value{kind: Decimal, n: v.n * powerOfTen(shift), extra: int32(-t.Scale)}, nil
		}
	}
	unscaled := v.Decimal().Shift(int32(t.Scale))
	if !unscaled.IsInteger() {
		return Value{}, fmt.Errorf("%s has more than the %d decimal places of %s", excerpt(v.String()), t.Scale, t)
	}
	if unscaled.Abs().GreaterThanOrEqual(decimal.New(1, int32(t.Precision))) {
		return Value{}, fmt.Errorf("%s is too large for %s", excerpt(v.String()), t)
	}
	return DecimalValue(decimal.NewFromBigInt(unscaled.BigInt(), int32(-t.Scale))), nil
}

func powerOfTen(n int) int64 {
	power := int64(1)
	for range n {
		power *= 10
	}
	return power
}

// wholeNumber turns 62.0 into 62, and refuses 62.5.
func wholeNumber(v Value) (Value, error) {
	d := v.Decimal()
	if !d.IsInteger() {
		return Value{}, fmt.Errorf("%s is not a whole number", excerpt(v.String()))
	}
	n := d.BigInt()
	if !n.IsInt64() {
		return Value{}, fmt.Errorf("%s is too large for int64", excerpt(v.String()))
	}
	return Int64Value(n.Int64()), nil
}

func parseDecimal(text string) (Value, bool) {
	if whole, fraction, _ := strings.Cut(text, "."); len(text) <= int64Digits && whole != "" && whole != "-" && whole != "+" && !strings.ContainsAny(fraction, "+-") {
		// Digits that fit an int64 need no big number.
		if n, err := strconv.ParseInt(whole+fraction, 10, 64); err == nil {
			return Value{kind: Decimal, n: n, extra: int32(-len(fraction))}, true
		}
	}
	// The library would read ".-5" as -0.05.
	if len(text) > maxExponent || strings.Contains(text, ".-") || strings.Contains(text, ".+") {
		return Value{}, false
	}
	d, err := decimal.NewFromString(text)
	return DecimalValue(d), err == nil
}
