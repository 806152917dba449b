package block

import (
	"fmt"
	"math"
	"time"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/typemap"
)

// SameNumbers reports whether a source's numbers, with times in microseconds, are those that [Vector.SetNumbers] takes.
func SameNumbers(from typemap.Kind, scale int, to typemap.Type) bool {
	return scale == to.Scale && (from == to.Kind || from == typemap.DateTime && to.Kind == typemap.Timestamp)
}

// SameText reports whether a source's bytes are those that [Vector.SetString] takes.
func SameText(from, to typemap.Kind) bool {
	switch to {
	case typemap.String, typemap.JSON:
		return from == typemap.String || from == typemap.Bytes || from == typemap.JSON
	case typemap.Bytes:
		return from == typemap.Bytes
	}
	return false
}

// TimeValue returns a time of day, a datetime or a timestamp, from a count of some unit up to a second.
func TimeValue(kind typemap.Kind, count int64, unit time.Duration) typemap.Value {
	perSecond := int64(time.Second / unit)
	seconds, nanos := count/perSecond, count%perSecond*int64(unit)
	const farOutOfRange = 1 << 40
	if seconds < -farOutOfRange || seconds > farOutOfRange {
		return typemap.Type{Kind: kind}.FromInt64(1 << 62)
	}
	if kind == typemap.Time {
		return typemap.Type{Kind: kind}.FromInt64(time.Unix(seconds, nanos).UnixMicro())
	}
	return InstantValue(kind, time.Unix(seconds, nanos))
}

// InstantValue returns a timestamp, or as a datetime its reading in UTC.
func InstantValue(kind typemap.Kind, t time.Time) typemap.Value {
	if kind == typemap.DateTime {
		return typemap.DateTimeValue(civil.DateTimeOf(t.UTC()))
	}
	return typemap.TimestampValue(t)
}

// UUIDValue returns the usual text of 16 bytes.
func UUIDValue(b []byte) typemap.Value {
	return typemap.StringValue(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
}

// HalfFloat reads IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction.
func HalfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1F), float64(bits&0x3FF)
	size := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent == 0x1F && fraction == 0:
		size = math.Inf(1)
	case exponent == 0x1F:
		return math.NaN()
	}
	return math.Copysign(size, float64(int16(bits)))
}
