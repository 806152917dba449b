package summary

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/landfall/landfall/typemap"
)

const maxBoundBytes = 256

// Bound is the lowest and highest value of a column in a set of rows.
type Bound struct {
	Column    typemap.Column
	Low, High typemap.Value
}

// Add widens the bound to hold a value. It ignores NULL.
func (r *Bound) Add(v typemap.Value) {
	if v.IsNull() {
		return
	}
	if r.Low.IsNull() || Compare(v, r.Low) < 0 {
		r.Low = v
	}
	if r.High.IsNull() || Compare(v, r.High) > 0 {
		r.High = v
	}
}

// Compare orders two values of one kind: an integer, a decimal, a string, a date or a time.
func Compare(a, b typemap.Value) int {
	if a.Kind() == typemap.Decimal {
		return a.Decimal().Cmp(b.Decimal())
	}
	if a.Kind() == typemap.String {
		return strings.Compare(a.Text(), b.Text())
	}
	return cmp.Compare(a.Int64(), b.Int64())
}

// CompareRows orders two versions, whose columns may also be of bytes.
func CompareRows(a, b typemap.Row) int {
	return slices.CompareFunc(a, b, func(x, y typemap.Value) int {
		if x.Kind() == typemap.Bytes {
			return strings.Compare(x.Text(), y.Text())
		}
		return Compare(x, y)
	})
}

// Usable is false for a bound that is empty or would make an unwieldy literal.
func (r Bound) Usable() bool {
	text := r.Low.Text() + r.High.Text()
	return !r.Low.IsNull() && len(text) <= maxBoundBytes && !strings.ContainsFunc(text, unicode.IsControl)
}
