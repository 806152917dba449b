package block

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

// DecimalWidth returns the bytes of a decimal that is too wide for an int64, and otherwise 0.
// They are those of Arrow's two wide decimals, which every reader of Parquet knows.
func DecimalWidth(t typemap.Type) int {
	switch {
	case t.Precision <= 18:
		return 0
	case t.Precision <= 38:
		return 16
	}
	return 32
}

// setWideDecimal stores unscaled digits in two's complement, big-endian.
func (v *Vector) setWideDecimal(row int, fitted typemap.Value) {
	small, large := fitted.Unscaled()
	v.setShortInWide(row, small)
	if large == nil {
		return
	}
	if large.Sign() < 0 {
		large.Add(large, new(big.Int).Lsh(big.NewInt(1), uint(8*v.Width)))
	}
	large.FillBytes(v.Bytes(row))
}

// SetScaled stores a decimal whose unscaled digits have fewer places than a column of 16 bytes has, and reports whether it could.
func (v *Vector) SetScaled(row int, n int64, places int) bool {
	const int64Digits = 19
	t := &v.Column.Type
	shift, size := t.Scale-places, uint64(max(n, -n))
	if v.Width != 16 || shift < 0 || shift > int64Digits || n == math.MinInt64 || t.Precision-shift < int64Digits && size >= powerOfTen(t.Precision-shift) {
		return false
	}
	high, low := bits.Mul64(size, powerOfTen(shift))
	if n < 0 {
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		high, _ = bits.Sub64(0, high, borrow)
	}
	start := v.Ends[row]
	v.extend(start, start+v.Width)
	binary.BigEndian.PutUint64(v.Text[start:], high)
	binary.BigEndian.PutUint64(v.Text[start+8:], low)
	v.Present[row], v.Ends[row+1] = 1, len(v.Text)
	return true
}

// powerOfTen goes up to 19, which a float64 holds exactly.
func powerOfTen(n int) uint64 { return uint64(math.Pow10(n)) }

func (v *Vector) setShortInWide(row int, unscaled int64) {
	start := v.Ends[row]
	v.extend(start, start+v.Width)
	for i := len(v.Text) - 1; i >= start; i-- {
		v.Text[i] = byte(unscaled)
		unscaled >>= 8
	}
	v.Present[row], v.Ends[row+1] = 1, len(v.Text)
}

// WideDecimal reads unscaled digits in two's complement, big-endian.
func WideDecimal(digits []byte, scale int) typemap.Value {
	if n, ok := ShortDecimal(digits); ok {
		return typemap.DecimalValue(decimal.New(n, int32(-scale)))
	}
	n := new(big.Int).SetBytes(digits)
	if n.BitLen() == 8*len(digits) {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(n.BitLen())))
	}
	return typemap.DecimalValue(decimal.NewFromBigInt(n, int32(-scale)))
}

// ShortDecimal is [WideDecimal] for digits that fit an int64.
func ShortDecimal(digits []byte) (n int64, fits bool) {
	if len(digits) > 0 {
		n = int64(int8(digits[0])) >> 7
	}
	for _, digit := range digits {
		if n<<8>>8 != n {
			return 0, false
		}
		n = n<<8 | int64(digit)
	}
	return n, true
}
