package typemap

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"

	"cloud.google.com/go/civil"
)

const (
	secondsPerDay = 24 * 60 * 60
	// All three warehouses hold the years 1 to 9999.
	minSecond = -62135596800
	maxSecond = 253402300799
)

// Value is one cell of a row. The zero Value is NULL.
//
// Constructors never fail: input that no column can hold, such as 30 February,
// gives a Value that [Type.Fit] refuses, so that the error can name its row
// and column. An accessor's result is meaningful only for its own kind.
type Value struct {
	kind Kind
	// extra is a decimal's exponent, or a timestamp's nanoseconds below the microsecond.
	// Package internal/data/record copies this layout, and marks some NULL, text, nested and invalid values here.
	extra int32
	n     int64
	// s is text, bytes, the digits of a decimal too large for n, or the members of an array or a struct.
	s string
}

// Row holds one value for each column of a [Schema], in its order.
type Row []Value

// Unchanged returns the value that tells an upsert to keep what the column
// holds. It differs from NULL, which clears it. See [Column.Partial].
func Unchanged() Value { return Value{kind: unchanged} }

func invalidValue(format string, args ...any) Value {
	return Value{kind: invalid, s: fmt.Sprintf(format, args...)}
}

// BoolValue returns a [Bool] value.
func BoolValue(b bool) Value {
	if b {
		return Value{kind: Bool, n: 1}
	}
	return Value{kind: Bool}
}

// Int64Value returns an [Int64] value.
func Int64Value(n int64) Value { return Value{kind: Int64, n: n} }

// Float64Value returns a [Float64] value.
func Float64Value(f float64) Value { return Value{kind: Float64, n: int64(math.Float64bits(f))} }

// StringValue returns a [String] value.
func StringValue(s string) Value { return Value{kind: String, s: s} }

// BytesValue returns a [Bytes] value that holds a copy of b.
func BytesValue(b []byte) Value { return Value{kind: Bytes, s: string(b)} }

// JSONValue returns a [JSON] value that holds the given document.
func JSONValue(text string) Value { return Value{kind: JSON, s: text} }

// DateValue returns a [Date] value.
func DateValue(d civil.Date) Value {
	t := d.In(time.UTC)
	// Every month has 28 days, which spares most dates the way back.
	if plain := 1 <= d.Month && d.Month <= 12 && 1 <= d.Day && d.Day <= 28; d.Year < 1 || d.Year > 9999 || !plain && civil.DateOf(t) != d {
		return invalidValue("%s is not a date in the years 1 to 9999", d)
	}
	return Value{kind: Date, n: t.Unix() / secondsPerDay}
}

// TimeValue returns a [Time] value, cut to the microsecond.
func TimeValue(t civil.Time) Value {
	if !t.IsValid() {
		return invalidValue("%s is not a time of day", t)
	}
	seconds := int64(t.Hour*3600 + t.Minute*60 + t.Second)
	return Value{kind: Time, n: seconds*1e6 + int64(t.Nanosecond/1e3)}
}

// DateTimeValue returns a [DateTime] value.
func DateTimeValue(dt civil.DateTime) Value {
	if !dt.IsValid() {
		return invalidValue("%s is not a date and time", dt)
	}
	return instantValue(DateTime, dt.In(time.UTC))
}

// TimestampValue returns a [Timestamp] value. It keeps t's nanoseconds, for
// watermarks; a column stores microseconds.
func TimestampValue(t time.Time) Value { return instantValue(Timestamp, t) }

func instantValue(kind Kind, t time.Time) Value {
	second, nanos := t.Unix(), t.Nanosecond()
	if second < minSecond || second > maxSecond {
		return invalidValue("%s is outside the years 1 to 9999", t.UTC().Format(time.RFC3339))
	}
	return Value{kind: kind, n: second*1e6 + int64(nanos/1e3), extra: int32(nanos % 1e3)}
}

// Kind returns the value's kind, which is zero for NULL.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.kind == 0 }

// IsUnchanged reports whether v is [Unchanged].
func (v Value) IsUnchanged() bool { return v.kind == unchanged }

// Bool reports whether v is the [Bool] true.
func (v Value) Bool() bool { return v.kind == Bool && v.n != 0 }

// Int64 returns an [Int64]. For a [Date] it returns the days since 1970, for a
// [Time] the microseconds since midnight, and for a [DateTime] or [Timestamp]
// the microseconds since 1970. For an [Array] it returns the number of elements.
func (v Value) Int64() int64 { return v.n }

// Float64 returns a [Float64].
func (v Value) Float64() float64 { return math.Float64frombits(uint64(v.n)) }

// Text returns the content of a [String], [Bytes] or [JSON].
func (v Value) Text() string { return v.s }

// Time returns a [Timestamp] in UTC. A [Date] or [DateTime] is read as UTC, and
// a [Time] as a time on 1 January 1970.
func (v Value) Time() time.Time {
	if v.kind == Date {
		return time.Unix(v.n*secondsPerDay, 0).UTC()
	}
	return time.UnixMicro(v.n).Add(time.Duration(v.extra)).UTC()
}

// Equal reports whether two values have one kind and one content. Decimals are
// equal whatever their scale, and NULL equals NULL.
func (v Value) Equal(other Value) bool {
	if v.kind == Decimal && other.kind == Decimal {
		return v.Decimal().Equal(other.Decimal())
	}
	if v.kind.Nested() {
		return v.membersEqual(other)
	}
	if v.kind == other.kind && (v.kind == String || v.kind == JSON) {
		return v.s == other.s
	}
	return v == other || v.kind == 0 && other.kind == 0
}

// String returns the text that [Type.Parse] reads back, or "NULL". For an array or a struct that is JSON.
func (v Value) String() string {
	switch v.kind {
	case 0:
		return "NULL"
	case Bool:
		return strconv.FormatBool(v.Bool())
	case Int64:
		return strconv.FormatInt(v.n, 10)
	case Float64:
		return strconv.FormatFloat(v.Float64(), 'g', -1, 64)
	case Decimal:
		return v.decimalText()
	case Bytes:
		return base64.StdEncoding.EncodeToString([]byte(v.s))
	case Date:
		return v.Time().Format(time.DateOnly)
	case Time:
		return v.Time().Format("15:04:05.999999")
	case DateTime:
		return v.Time().Format("2006-01-02T15:04:05.999999999")
	case Timestamp:
		return v.Time().Format(time.RFC3339Nano)
	case Array, Struct:
		return string(v.appendJSON(nil))
	case unchanged:
		return "UNCHANGED"
	default:
		return v.s
	}
}
