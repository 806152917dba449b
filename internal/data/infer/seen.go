package infer

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// fit is a set of the types that keep a value as it is.
type fit uint32

const (
	asBool fit = 1 << iota
	asInt64
	asWideInteger
	asWideDecimal
	asFloat
	asDate
	asTime
	asDateTime
	asTimestamp
	asBytes
	asText
	asJSON
	asList
	asObject
	// No new column is made for these two: any number, and text with a date and a time but no zone.
	asNumber
	asWallClock
	// respelled is no type. It marks a value that only text spells as its source does.
	respelled
)

// Every number with a fraction gets one scale, as Snowflake cannot change it later. This one leaves
// 20 digits before the point, which hold any int64.
const wideDigits, wideScale = 38, 18

func wideInteger() typemap.Type { return typemap.Type{Kind: typemap.Decimal, Precision: wideDigits} }

func wideDecimal() typemap.Type {
	return typemap.Type{Kind: typemap.Decimal, Precision: wideDigits, Scale: wideScale}
}

// Seen is what one value says of its column. The zero Seen is an empty text, which only a text column tells from NULL.
type Seen struct {
	fits fit
	// whole and scale count a number's digits on each side of the point, and length the bytes of text.
	whole, scale, length int32
}

// OfText is for text that is only ever text.
func OfText(text string) Seen { return Seen{fits: asText | asJSON, length: int32(len(text))} }

// OfCell is for a CSV field, which has no type of its own.
func OfCell(text string) Seen {
	if s, ok := ofShortNumber(text); ok {
		return s
	}
	switch text {
	case "":
		return Seen{}
	case "true", "false", "True", "False", "TRUE", "FALSE":
		return OfText(text).with(asBool)
	}
	if s := OfString(text); s.fits != asText|asJSON || text[0] != '-' && text[0]-'0' > 9 {
		return s
	}
	// Without a point or a sign, "12E3" is more often a code than a number.
	if s, isNumber, bareExponent := ofNumber(text); isNumber && !bareExponent {
		return s
	}
	return OfText(text)
}

// OfString is for a JSON string, which is never a number or a bool.
func OfString(text string) Seen {
	s := OfText(text)
	if len(text) < len("15:04:05") || text[0]-'0' > 9 || text[2] != ':' && text[4] != '-' {
		return s
	}
	kind, zoned := block.ScanTime(text)
	switch {
	case zoned && (text[:4] == "9999" || text[:4] == "0001") && !parses(typemap.Timestamp, text): // its zone takes it out of range
	case kind == typemap.Date:
		return s.with(asDate)
	case kind == typemap.Timestamp && zoned:
		return s.with(asTimestamp)
	case kind == typemap.Timestamp, len(text) > len("2006-01-02") && parses(typemap.DateTime, text):
		return s.with(asTimestamp | asWallClock)
	case len(text) > len("2006-01-02") && parses(typemap.Timestamp, text):
		return s.with(asTimestamp)
	case text[2] == ':' && !strings.Contains(text, ",") && parses(typemap.Time, text):
		return s.with(asTime)
	}
	return s
}

func parses(kind typemap.Kind, text string) bool {
	_, err := typemap.Type{Kind: kind}.Parse(text)
	return err == nil
}

// Of is for a value that is not NULL. One of kind JSON is read as a member of a JSON file is.
func Of(v typemap.Value) Seen {
	switch kind := v.Kind(); kind {
	case typemap.JSON:
		return ofJSON(v.Text())
	case typemap.Decimal:
		s, _, _ := ofNumber(v.String())
		return Seen{fits: s.fits&^(asJSON|asInt64) | asText, whole: s.whole, scale: s.scale, length: s.length}
	case typemap.Int64: // a conversion refuses the few that no float holds
		return Seen{fits: asInt64 | asWideInteger | asWideDecimal | asNumber | asFloat | asText}
	case typemap.Bool:
		return Seen{fits: asBool | asText}
	case typemap.Float64:
		return Seen{fits: asFloat | asText}
	case typemap.Date:
		return Seen{fits: asDate | asText}
	case typemap.Time:
		return Seen{fits: asTime | asText}
	case typemap.DateTime:
		return Seen{fits: asDateTime | asTimestamp | asText}
	case typemap.Timestamp:
		return Seen{fits: asTimestamp | asText}
	case typemap.Bytes:
		return Seen{fits: asBytes}
	case typemap.Array:
		return Seen{fits: asList | asJSON}
	case typemap.Struct:
		return Seen{fits: asObject | asJSON}
	}
	return Seen{fits: asText, length: int32(len(v.Text()))}
}

func ofJSON(raw string) Seen {
	switch raw[0] {
	case '"':
		return OfString(Unquote(raw))
	case '[':
		return Seen{fits: asList | asJSON}
	case '{':
		return Seen{fits: asObject | asJSON}
	case 't', 'f':
		return OfText(raw).with(asBool)
	}
	if s, ok := ofShortNumber(raw); ok {
		return s
	}
	if s, isNumber, _ := ofNumber(raw); isNumber {
		return s
	}
	return OfText(raw)
}

// Unquote returns the content of a JSON string. One that is broken is refused when it lands.
func Unquote(raw string) string {
	if strings.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	content, _ := jsontext.AppendUnquote(nil, raw)
	return string(content)
}

func (s Seen) with(more fit) Seen {
	s.fits |= more
	return s
}

// WithLayout is for text that a layout has been tried on. Only what it read is then a time of that kind.
func (s Seen) WithLayout(kind typemap.Kind, read bool) Seen {
	bits := map[bool]fit{true: asDate, false: asTimestamp | asWallClock}[kind == typemap.Date]
	if s.fits &^= bits; read {
		s.fits |= bits
	}
	return s
}

// IsNumber reports whether the value is one.
func (s Seen) IsNumber() bool { return s.fits&asNumber != 0 }

// IsData reports whether the text is plainly a value, and so no column's name.
func (s Seen) IsData() bool { return s.fits&(asNumber|asDate|asTimestamp) != 0 }

// ofShortNumber is a quick way for the commonest: up to 15 characters of digits and a point.
func ofShortNumber(text string) (s Seen, ok bool) {
	const anyShortNumber = asNumber | asWideDecimal | asFloat | asText | asJSON
	whole := leadingDigits(text)
	if len(text) > 15 || whole == 0 || text[0] == '0' {
		return s, false
	}
	s = Seen{fits: anyShortNumber, whole: int32(whole), length: int32(len(text))}
	if whole == len(text) {
		return s.with(asInt64 | asWideInteger), true
	}
	end := len(text)
	for text[end-1] == '0' {
		end--
	}
	s.scale = int32(end - whole - 1)
	return s, text[whole] == '.' && whole+1 < len(text) && leadingDigits(text[whole+1:]) == len(text)-whole-1
}

// ofNumber takes only JSON's spelling of one, so that a leading zero or plus makes it text.
func ofNumber(text string) (s Seen, isNumber, bareExponent bool) {
	digits := strings.TrimPrefix(text, "-")
	whole := leadingDigits(digits)
	if whole == 0 || whole > 1 && digits[0] == '0' {
		return s, false, false
	}
	end, fraction := whole, ""
	if end < len(digits) && digits[end] == '.' {
		if fraction = digits[end+1:][:leadingDigits(digits[end+1:])]; fraction == "" {
			return s, false, false
		}
		end += 1 + len(fraction)
	}
	exponent := 0
	if end < len(digits) {
		const longestExponent = len("e-308")
		var err error
		if exponent, err = strconv.Atoi(digits[end+1:]); err != nil || digits[end]|' ' != 'e' || len(digits)-end > longestExponent {
			return s, false, false
		}
		bareExponent = fraction == "" && digits[end+1]-'0' <= 9
	}
	s = OfText(text).with(asNumber)
	s.measure(text, digits[:whole], fraction, exponent)
	if whole == len(digits) && whole <= wideDigits {
		if s.fits |= asWideInteger; whole < len("9223372036854775807") || parses(typemap.Int64, text) {
			s.fits |= asInt64
		}
	}
	if text == "-0" {
		s.fits |= respelled
	}
	return s, true, bareExponent
}

func leadingDigits(text string) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// measure counts the digits that matter, and so finds whether a wide decimal or a float keeps the number.
func (s *Seen) measure(text, whole, fraction string, exponent int) {
	fraction = strings.TrimRight(fraction, "0")
	point := len(whole) + exponent
	if whole == "0" {
		significant := strings.TrimLeft(fraction, "0")
		whole, fraction, point = "", significant, exponent-(len(fraction)-len(significant))
	}
	if fraction == "" {
		whole = strings.TrimRight(whole, "0")
	}
	count := len(whole) + len(fraction)
	if count > 0 {
		s.whole, s.scale = int32(max(point, 0)), int32(max(count-point, 0))
	}
	if s.whole <= wideDigits-wideScale && s.scale <= wideScale {
		s.fits |= asWideDecimal
	}
	const digitsOfAnyFloat, exponentOfAnyFloat = 15, 300
	if count <= digitsOfAnyFloat && -exponentOfAnyFloat < point && point < exponentOfAnyFloat || printsFromFloat(text, whole+fraction) {
		s.fits |= asFloat
	}
}

func printsFromFloat(text, digits string) bool {
	f, err := strconv.ParseFloat(strings.TrimPrefix(text, "-"), 64)
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	return err == nil && strings.Replace(mantissa, ".", "", 1) == digits
}

// takenBy returns what a value must fit for an existing column to take it. The column's own limits come after.
func takenBy(t typemap.Type) fit {
	return [...]fit{
		typemap.Bool: asBool, typemap.Int64: asInt64, typemap.Float64: asFloat, typemap.Decimal: asNumber, typemap.String: asText,
		typemap.Bytes: asBytes, typemap.Date: asDate, typemap.Time: asTime, typemap.DateTime: asDateTime | asWallClock,
		typemap.Timestamp: asTimestamp, typemap.JSON: asJSON, typemap.Array: asList, typemap.Struct: asObject, typemap.Table: asList,
	}[t.Kind]
}

// Check refuses a value, given with its text, that an inferred column would not have been made for.
func (s Seen) Check(t typemap.Type, text string) error {
	if s.fits == 0 || s.fits&takenBy(t) != 0 {
		return nil
	}
	return fmt.Errorf("%.60q is no %s, or would not stay as it is in one, and this inferred column cannot change to hold it", text, t.Kind)
}
