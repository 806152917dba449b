package block

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/landfall/landfall/typemap"
)

const (
	// lengthBytes come before each string, as in Parquet's plain encoding.
	lengthBytes = 4
	// quickBytes is a length that is under every limit of size.
	quickBytes = 1 << 20
)

// Vector is one column of a block. Rows are set in order. Setting one again forgets the later ones.
type Vector struct {
	Column typemap.Column
	// Present is 1 for a value and 0 for NULL, as Parquet's definition levels are.
	Present []byte
	// Numbers has what [typemap.Value.Int64] returns, a float's bits, or a decimal's unscaled digits. It is 0 for NULL.
	Numbers []int64
	// Text has strings, bytes, JSON and wide decimals in Parquet's plain encoding. Row i runs from Ends[i] to Ends[i+1].
	Text []byte
	Ends []int
	// Width is the bytes of a decimal that is too wide for Numbers, and otherwise 0.
	Width int

	// nanos are below the microsecond. They are not stored, but watermarks and row hashes have them.
	nanos []int16
	// members holds arrays and structs, which only a source's block has.
	members   []typemap.Value
	dialect   typemap.Dialect
	low, high int64
	// quickLength is the most bytes of text that surely fit.
	quickLength int
}

func newVector(column typemap.Column, dialect typemap.Dialect) Vector {
	v := Vector{Column: column, Width: DecimalWidth(column.Type), dialect: dialect, quickLength: min(cmp.Or(column.Type.Length, quickBytes), quickBytes)}
	v.low, v.high = column.Type.Int64Range()
	switch kind := column.Type.Kind; {
	case kind == typemap.DateTime || kind == typemap.Timestamp:
		v.nanos = []int16{}
	case kind.Nested():
		v.members = []typemap.Value{}
	case v.Width > 0 || kind == typemap.String || kind == typemap.Bytes || kind == typemap.JSON:
		v.Ends = []int{0}
	}
	return v
}

// HoldsText reports whether the values are in Text, and not in Numbers.
func (v *Vector) HoldsText() bool { return v.Ends != nil }

func (v *Vector) resize(rows int) {
	v.Present = resized(v.Present, rows)
	if v.HoldsText() {
		v.Ends = resized(v.Ends, rows+1)
	} else {
		v.Numbers = resized(v.Numbers, rows)
	}
	if v.nanos != nil {
		v.nanos = resized(v.nanos, rows)
	}
	if v.members != nil {
		v.members = resized(v.members, rows)
	}
}

func resized[T any](old []T, n int) []T {
	grown := make([]T, n)
	copy(grown, old)
	return grown
}

// Set fits a value to the column, and stores it. The error is a [*typemap.RowError].
func (v *Vector) Set(row int, value typemap.Value) error {
	kind := value.Kind()
	if kind != v.Column.Type.Kind || kind == typemap.Decimal || v.HoldsText() || kind.Nested() {
		var err error
		if value, err = v.Column.Fit(value, v.dialect); err != nil {
			return err
		}
	}
	v.setFitted(row, value)
	return nil
}

func (v *Vector) setFitted(row int, value typemap.Value) {
	switch {
	case value.IsNull():
		v.SetNull(row)
	case v.Width > 0:
		v.setWideDecimal(row, value)
	case v.HoldsText():
		v.setText(row, value.Text())
	case v.members != nil:
		v.Present[row], v.members[row] = 1, value
	default:
		if v.Present[row], v.Numbers[row] = 1, value.Int64(); v.nanos != nil {
			v.nanos[row] = int16(value.Time().Nanosecond() % 1e3)
		}
	}
}

// SetNull stores NULL, even in a required column.
func (v *Vector) SetNull(row int) {
	if v.Present[row] = 0; v.HoldsText() {
		v.Text, v.Ends[row+1] = v.Text[:v.Ends[row]], v.Ends[row]
	} else {
		v.Numbers[row] = 0
	}
}

// SetNumber stores a number as Numbers holds it, and reports whether the type has such a value.
func (v *Vector) SetNumber(row int, n int64) bool {
	if n < v.low || n > v.high {
		return false
	}
	if v.Width > 0 {
		v.setShortInWide(row, n)
		return true
	}
	if v.Present[row], v.Numbers[row] = 1, n; v.nanos != nil {
		v.nanos[row] = 0
	}
	return true
}

// SetNumbers is [Vector.SetNumber] for the first rows. Present may be nil if none is NULL.
func (v *Vector) SetNumbers(numbers []int64, present []byte) bool {
	if v.HoldsText() {
		for i, n := range numbers {
			if present != nil && present[i] == 0 {
				v.SetNull(i)
			} else if !v.SetNumber(i, n) {
				return false
			}
		}
		return true
	}
	stored, flags, low, high := v.Numbers[:len(numbers)], v.Present[:len(numbers)], v.low, v.high
	for i, n := range numbers {
		flag := byte(1)
		if present != nil {
			flag = present[i]
		}
		if n &= -int64(flag); n < low || n > high {
			return false
		}
		stored[i], flags[i] = n, flag
	}
	clear(v.nanos)
	return true
}

// setInstant takes seconds since 1970.
func (v *Vector) setInstant(row int, seconds int64, nanos int) bool {
	const firstSecond, lastSecond = -62135596800, 253402300799 // of the years 1 to 9999
	if seconds < firstSecond || seconds > lastSecond {
		return false
	}
	v.Present[row], v.Numbers[row], v.nanos[row] = 1, seconds*1e6+int64(uint32(nanos)/1e3), int16(uint32(nanos)%1e3)
	return true
}

// SetString stores the content of a string, bytes or JSON column, and reports whether it fits. It keeps no reference to it.
func (v *Vector) SetString(row int, text string) bool {
	switch kind := v.Column.Type.Kind; {
	case len(text) <= v.quickLength && kind != typemap.JSON:
		return v.setText(row, text) || kind == typemap.Bytes || utf8.ValidString(text)
	case kind == typemap.Bytes:
		return v.Set(row, typemap.BytesValue([]byte(text))) == nil
	}
	return v.Set(row, typemap.StringValue(text)) == nil
}

// setText reports whether the text is ASCII. It looks while it copies, which for
// short strings takes half as long as doing one after the other.
func (v *Vector) setText(row int, text string) (ascii bool) {
	start := v.Ends[row]
	end := start + lengthBytes + len(text)
	v.extend(start, end)
	v.Present[row], v.Ends[row+1] = 1, end
	binary.LittleEndian.PutUint32(v.Text[start:], uint32(len(text)))

	var bits uint64
	from, to := AsBytes(text), v.Text[start+lengthBytes:]
	switch n := len(from); {
	case n >= 16: // the last move overlaps the one before
		for at := 0; at < n-16; at += 16 {
			bits |= move16((*[16]byte)(to[at:]), (*[16]byte)(from[at:]))
		}
		bits |= move16((*[16]byte)(to[n-16:]), (*[16]byte)(from[n-16:]))
	case n >= 4: // four moves of four bytes, which may all overlap
		bits = move4(to, from, 0) | move4(to, from, min(4, n-4)) | move4(to, from, min(8, n-4)) | move4(to, from, n-4)
	default:
		for i, b := range from {
			to[i], bits = b, bits|uint64(b)
		}
	}
	return bits&0x8080808080808080 == 0
}

func move16(to, from *[16]byte) (bits uint64) {
	*to = *from
	return binary.LittleEndian.Uint64(from[:]) | binary.LittleEndian.Uint64(from[8:])
}

func move4(to, from []byte, at int) (bits uint64) {
	word := binary.LittleEndian.Uint32(from[at:])
	binary.LittleEndian.PutUint32(to[at:], word)
	return uint64(word)
}

// extend makes Text end at end, and keeps its first bytes.
func (v *Vector) extend(keep, end int) {
	if end > cap(v.Text) {
		v.Text = append(make([]byte, 0, end+keep), v.Text[:keep]...)
	}
	v.Text = v.Text[:end]
}

func (v *Vector) copyFrom(row int, source *Vector, from, to int) {
	copy(v.Present[row:], source.Present[from:to])
	if v.nanos != nil {
		copy(v.nanos[row:], source.nanos[from:to])
	}
	if !v.HoldsText() {
		copy(v.Numbers[row:], source.Numbers[from:to])
		return
	}
	start, text := v.Ends[row], source.Text[source.Ends[from]:source.Ends[to]]
	v.extend(start, start+len(text))
	copy(v.Text[start:], text)
	ends, shift := v.Ends[row+1:], start-source.Ends[from]
	for i, end := range source.Ends[from+1 : to+1] {
		ends[i] = end + shift
	}
}

// Bytes returns a row of Text, without its length.
func (v *Vector) Bytes(row int) []byte {
	if text := v.Text[v.Ends[row]:v.Ends[row+1]]; len(text) == 0 || v.Width > 0 {
		return text
	}
	return v.Text[v.Ends[row]+lengthBytes : v.Ends[row+1]]
}

// AsString reads bytes as a string, which is good only until they change.
func AsString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// AsBytes reads a string as bytes, which must not be changed.
func AsBytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// Value returns a row's value.
func (v *Vector) Value(row int) typemap.Value {
	switch t := v.Column.Type; {
	case v.Present[row] == 0:
		return typemap.Value{}
	case v.Width > 0:
		return WideDecimal(v.Bytes(row), t.Scale)
	case t.Kind == typemap.Bytes:
		return typemap.BytesValue(v.Bytes(row))
	case v.HoldsText():
		return v.textValue(string(v.Bytes(row)))
	case v.members != nil:
		return v.members[row]
	case v.nanos == nil || v.nanos[row] == 0:
		return t.FromInt64(v.Numbers[row])
	}
	return InstantValue(v.Column.Type.Kind, time.UnixMicro(v.Numbers[row]).Add(time.Duration(v.nanos[row])))
}

// WholeMicrosecondsUntil returns where a run of instants ends that have no digits below the microsecond.
func (v *Vector) WholeMicrosecondsUntil(from, to int) int {
	if finer := slices.IndexFunc(v.nanos[from:to], func(nanos int16) bool { return nanos != 0 }); finer >= 0 {
		return from + finer
	}
	return to
}

// Peek is [Vector.Value] for a value that is dropped before the block changes.
func (v *Vector) Peek(row int) typemap.Value {
	if v.isString() && v.Present[row] == 1 {
		return v.textValue(AsString(v.Bytes(row)))
	}
	return v.Value(row)
}

func (v *Vector) isString() bool {
	return v.Column.Type.Kind == typemap.String || v.Column.Type.Kind == typemap.JSON
}

func (v *Vector) textValue(text string) typemap.Value {
	if v.Column.Type.Kind == typemap.JSON {
		return typemap.JSONValue(text)
	}
	return typemap.StringValue(text)
}

// copyValues puts some rows' values in every stride-th place. Their strings share one allocation.
func (v *Vector) copyValues(dst typemap.Row, stride, from, to int) {
	var text string
	if v.isString() {
		text = string(v.Text[v.Ends[from]:v.Ends[to]])
	}
	for row := from; row < to; row++ {
		if text == "" || v.Present[row] == 0 {
			dst[(row-from)*stride] = v.Value(row)
		} else {
			dst[(row-from)*stride] = v.textValue(text[v.Ends[row]-v.Ends[from]+lengthBytes : v.Ends[row+1]-v.Ends[from]])
		}
	}
}

// Extremes returns the lowest and the highest value of some rows, or NULLs if all are NULL.
// The column holds integers, times or strings.
func (v *Vector) Extremes(from, to int) (low, high typemap.Value) {
	for from < to && v.Present[from] == 0 {
		from++
	}
	if from == to {
		return low, high
	}
	lowest, highest := from, from
	for row := from + 1; row < to; row++ {
		switch {
		case v.Present[row] == 0:
		case v.less(highest, row):
			highest = row
		case v.less(row, lowest):
			lowest = row
		}
	}
	return v.Value(lowest), v.Value(highest)
}

func (v *Vector) less(a, b int) bool {
	if v.HoldsText() {
		if v.Column.Type.Kind == typemap.Decimal && v.Bytes(a)[0] != v.Bytes(b)[0] { // the first byte has the sign
			return int8(v.Bytes(a)[0]) < int8(v.Bytes(b)[0])
		}
		return AsString(v.Bytes(a)) < AsString(v.Bytes(b))
	}
	return v.Numbers[a] < v.Numbers[b] || v.nanos != nil && v.Numbers[a] == v.Numbers[b] && v.nanos[a] < v.nanos[b]
}
