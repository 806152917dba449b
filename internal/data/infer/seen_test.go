package infer

import (
	"testing"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

// What inference says of a number must agree with what a column does with it.
func FuzzNumbers(f *testing.F) {
	for _, text := range []string{"0", "10", "10.50", "0.05", "1.", "-0.0", "1e-5", "1.5E300", "9223372036854775808", "0.1234567890123456789", "100000000000000000000.5", "1.0e400"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		seen, isNumber, _ := ofNumber(text)
		if quick, ok := ofShortNumber(text); ok && quick != seen {
			t.Fatalf("%q: the quick way gave %+v, and the other %+v", text, quick, seen)
		}
		if !isNumber {
			return
		}
		if _, err := wideDecimal().Parse(text); (err == nil) != (seen.fits&asWideDecimal != 0) && seen.whole+seen.scale > 0 {
			t.Fatalf("%q: %+v, but a wide decimal gives %v", text, seen, err)
		}
		if seen.fits&asFloat != 0 {
			v, err := typemap.Type{Kind: typemap.Float64}.Parse(text)
			if err != nil || !decimal.RequireFromString(v.String()).Equal(decimal.RequireFromString(text)) {
				t.Fatalf("%q reads back from a float as %v: %v", text, v, err)
			}
		}
	})
}
