// Package watermark records how far a source has been read.
//
// A [Mark] is a position in the source's own terms: a time, an integer or an
// opaque token. A [Cursor] says which column gives it and where the next read
// starts. Marks are stored exactly, nanoseconds included.
package watermark

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Kind is the type of a [Mark].
type Kind string

// The kinds of mark. The zero Kind belongs to the zero Mark.
const (
	KindTime  Kind = "time"
	KindInt   Kind = "int"
	KindToken Kind = "token"
)

// Mark is a position in a source. The zero Mark means "never read", and is what
// a first run is given. Marks can be compared with ==.
type Mark struct {
	kind  Kind
	n     int64 // the integer, or seconds since 1970
	nanos int
	token string
}

// Time returns the mark for an instant.
func Time(t time.Time) Mark { return Mark{kind: KindTime, n: t.Unix(), nanos: t.Nanosecond()} }

// Int returns the mark for a number that only grows, such as a serial ID.
func Int(n int64) Mark { return Mark{kind: KindInt, n: n} }

// Token returns the mark for text that only the source understands, such as a
// page token. Tokens have no order.
func Token(text string) Mark { return Mark{kind: KindToken, token: text} }

// Kind returns the mark's kind.
func (m Mark) Kind() Kind { return m.kind }

// IsZero reports whether nothing has been read yet.
func (m Mark) IsZero() bool { return m.kind == "" }

// Time returns a time mark in UTC, and the zero time for any other.
func (m Mark) Time() time.Time {
	if m.kind != KindTime {
		return time.Time{}
	}
	return time.Unix(m.n, int64(m.nanos)).UTC()
}

// Int returns an integer mark, and 0 for any other.
func (m Mark) Int() int64 {
	if m.kind != KindInt {
		return 0
	}
	return m.n
}

// Token returns a token mark, and "" for any other.
func (m Mark) Token() string { return m.token }

// Equal reports whether m == other.
func (m Mark) Equal(other Mark) bool { return m == other }

// Before reports whether m is earlier than other. The zero Mark is before every
// other; tokens, and marks of different kinds, are never before each other.
func (m Mark) Before(other Mark) bool {
	if m.kind != other.kind {
		return m.IsZero()
	}
	return cmp.Or(cmp.Compare(m.n, other.n), cmp.Compare(m.nanos, other.nanos)) < 0
}

// Advance returns the mark after reading up to next: the later of two times or
// integers, and the new one of two tokens.
func (m Mark) Advance(next Mark) Mark {
	if next.Before(m) {
		return m
	}
	return next
}

// String returns the stored form, which [Parse] reads: time:2026-01-02T15:04:05Z,
// int:42 or token:"abc". It is empty for the zero Mark.
func (m Mark) String() string {
	switch m.kind {
	case KindTime:
		return "time:" + m.Time().Format(time.RFC3339Nano)
	case KindInt:
		return "int:" + strconv.FormatInt(m.n, 10)
	case KindToken:
		return "token:" + strconv.QuoteToASCII(m.token)
	default:
		return ""
	}
}

// Parse reads what [Mark.String] writes.
func Parse(text string) (Mark, error) {
	switch kind, value, _ := strings.Cut(text, ":"); Kind(kind) {
	case KindTime:
		if t, err := time.Parse(time.RFC3339Nano, value); err == nil {
			return Time(t), nil
		}
	case KindInt:
		if n, err := strconv.ParseInt(value, 10, 64); err == nil {
			return Int(n), nil
		}
	case KindToken:
		if token, err := strconv.Unquote(value); err == nil {
			return Token(token), nil
		}
	}
	if text == "" {
		return Mark{}, nil
	}
	return Mark{}, fmt.Errorf(`watermark %.80q: write time:2006-01-02T15:04:05Z, int:42 or token:"text"`, text)
}

// maxStoredBytes keeps a mark well inside every warehouse's limit on SQL text.
const maxStoredBytes = 64 << 10

// MarshalText implements [encoding.TextMarshaler]. It refuses a mark that could
// not be stored and read back: a time past the year 9999, a token over 64 KiB.
func (m Mark) MarshalText() ([]byte, error) {
	text := m.String()
	if len(text) > maxStoredBytes {
		return nil, fmt.Errorf("watermark of %d bytes is over the limit of %d", len(text), maxStoredBytes)
	}
	_, err := Parse(text)
	return []byte(text), err
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *Mark) UnmarshalText(text []byte) (err error) {
	*m, err = Parse(string(text))
	return err
}
