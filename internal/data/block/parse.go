package block

import (
	"strings"
	"time"

	"github.com/landfall/landfall/typemap"
)

const (
	maxQuickDigits = 18
	secondsPerDay  = 24 * 60 * 60
)

// Parse stores text as [typemap.Type.Parse] reads it, and reports whether it could. It keeps no reference to the text.
func (v *Vector) Parse(row int, text string) bool {
	if v.isString() {
		return v.SetString(row, text)
	}
	if v.parseCommonForm(row, text) {
		return true
	}
	value, err := v.Column.Type.Parse(text)
	if err == nil {
		v.setFitted(row, value)
	}
	return err == nil
}

func (v *Vector) parseCommonForm(row int, text string) bool {
	switch v.Column.Type.Kind {
	case typemap.Int64, typemap.Decimal:
		if v.Width > 0 {
			places := len(text) - 1 - strings.IndexByte(text, '.')
			if places == len(text) {
				places = 0
			}
			if n, ok := parseUnscaled(text, places); ok && v.SetScaled(row, n, places) {
				return true
			}
		}
		n, ok := parseUnscaled(text, v.Column.Type.Scale)
		return ok && v.SetNumber(row, n)
	case typemap.Bool:
		return text == "false" && v.SetNumber(row, 0) || text == "true" && v.SetNumber(row, 1)
	case typemap.Date:
		days, ok := parseDate(text)
		return ok && len(text) == len(time.DateOnly) && v.SetNumber(row, days)
	case typemap.DateTime, typemap.Timestamp:
		seconds, nanos, zone, ok := parseDateTime(text)
		if ok && zone != "" {
			var offset int64
			offset, ok = parseOffset(zone)
			seconds, ok = seconds-offset, ok && v.Column.Type.Kind == typemap.Timestamp
		}
		return ok && v.setInstant(row, seconds, nanos)
	}
	return false
}

// parseUnscaled reads digits with an optional minus and point, and moves the point right by scale.
func parseUnscaled(text string, scale int) (n int64, ok bool) {
	negative := text != "" && text[0] == '-'
	if negative {
		text = text[1:]
	}
	point := len(text)
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			n = 10*n + int64(digit)
		} else if text[i] == '.' && point == len(text) && i+1 < len(text) {
			point = i
		} else {
			return 0, false
		}
	}
	places := max(len(text)-point-1, 0)
	if point == 0 || places > scale || point+scale > maxQuickDigits {
		return 0, false
	}
	for range scale - places {
		n *= 10
	}
	if negative {
		n = -n
	}
	return n, true
}

// twoDigits returns a number above 9999 for anything else.
func twoDigits(text string, at int) int {
	tens, ones := text[at]-'0', text[at+1]-'0'
	if tens > 9 || ones > 9 {
		return 10_000
	}
	return int(tens)*10 + int(ones)
}

// parseDate reads the date at the start of text.
func parseDate(text string) (days int64, ok bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	return daysSince1970(100*twoDigits(text, 0)+twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8))
}

// daysSince1970 is much quicker than package time, which allows for any zone and for days out of range.
func daysSince1970(year, month, day int) (days int64, valid bool) {
	const monthLengths = "\x1f\x1c\x1f\x1e\x1f\x1e\x1f\x1f\x1e\x1f\x1e\x1f"
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	if day > int(monthLengths[month-1]) && (month != 2 || day != 29 || year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return 0, false
	}
	// Years that start in March have their leap day last.
	y, m := uint32(year), uint32(month)
	if m < 3 {
		y, m = y-1, m+12
	}
	const daysBefore1970 = 719_469
	return int64(365*y+y/4-y/100+y/400+(153*(m-3)+2)/5) + int64(day) - daysBefore1970, true
}

// parseDateTime reads a date and a time with seconds as if in UTC, and returns what follows them.
func parseDateTime(text string) (seconds int64, nanos int, rest string, ok bool) {
	days, ok := parseDate(text)
	if !ok || len(text) < len(time.DateTime) || text[10] != 'T' && text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return 0, 0, "", false
	}
	hour, minute, second := twoDigits(text, 11), twoDigits(text, 14), twoDigits(text, 17)
	seconds, ok = days*secondsPerDay+int64(3600*hour+60*minute+second), hour < 24 && minute < 60 && second < 60
	if rest = text[len(time.DateTime):]; rest == "" || rest[0] != '.' {
		return seconds, 0, rest, ok
	}
	digits := 0
	for ; digits < 9 && digits+1 < len(rest) && rest[digits+1]-'0' <= 9; digits++ {
		nanos = 10*nanos + int(rest[digits+1]-'0')
	}
	for range 9 - digits {
		nanos *= 10
	}
	return seconds, nanos, rest[digits+1:], ok && digits > 0
}

// parseOffset reads Z, +01 or +01:30 as seconds.
func parseOffset(zone string) (seconds int64, ok bool) {
	if len(zone) != len("+01") && (len(zone) != len("+01:30") || zone[3] != ':') {
		return 0, zone == "Z"
	}
	hours, minutes := twoDigits(zone, 1), 0
	if len(zone) > len("+01") {
		minutes = twoDigits(zone, 4)
	}
	if seconds = int64(3600*hours + 60*minutes); zone[0] == '-' {
		seconds = -seconds
	}
	return seconds, hours < 24 && minutes < 60 && (zone[0] == '+' || zone[0] == '-')
}

// ScanTime tells the commonest spellings of a date and of a date with a time, and whether that has a zone. It gives 0 for any other.
func ScanTime(text string) (kind typemap.Kind, zoned bool) {
	if _, ok := parseDate(text); ok && len(text) == len(time.DateOnly) {
		return typemap.Date, false
	}
	_, _, zone, ok := parseDateTime(text)
	if ok && zone != "" {
		_, ok = parseOffset(zone)
	}
	if !ok {
		return 0, false
	}
	return typemap.Timestamp, zone != ""
}
