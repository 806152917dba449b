// Package sqltext quotes names and values for each dialect. All text that
// reaches SQL passes through it.
package sqltext

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/typemap"
)

// Syntax spells one dialect.
type Syntax struct {
	Dialect typemap.Dialect
}

// Ident quotes an identifier, in the case of [Syntax.StoredName].
func (s Syntax) Ident(name string) string {
	d := s.dialect()
	return d.quoteName(d.storedName(name))
}

// StoredName returns a name in the case that the warehouse has it in.
func (s Syntax) StoredName(name string) string { return s.dialect().storedName(name) }

// SameName reports whether two names of a table, schema or catalog stand for the same one.
func (s Syntax) SameName(a, b string) bool {
	return a == b || !s.dialect().caseSensitiveTables && strings.EqualFold(a, b)
}

// IsName is [Syntax.SameName] as a condition on some text.
func (s Syntax) IsName(expr, name string) string {
	if s.dialect().caseSensitiveTables {
		return expr + " = " + s.String(name)
	}
	return "LOWER(" + expr + ") = LOWER(" + s.String(name) + ")"
}

// CheckTableName refuses a name of a table or schema that the warehouse does not take even in quotes.
func (s Syntax) CheckTableName(name string) error {
	if check := s.dialect().checkTableName; check != nil {
		return check(name)
	}
	return nil
}

// Path quotes a qualified name, leaving out empty parts.
func (s Syntax) Path(parts ...string) string {
	var quoted []string
	for _, part := range parts {
		if part != "" {
			quoted = append(quoted, s.Ident(part))
		}
	}
	return strings.Join(quoted, ".")
}

// String quotes a string literal.
func (s Syntax) String(text string) string { return s.dialect().quoteString(text) }

// Type returns the SQL type of a logical type that [typemap.Dialect.Check] has passed.
func (s Syntax) Type(t typemap.Type) string {
	name, _ := s.Dialect.SQLType(t)
	return name
}

// Literal returns a constant for any value but JSON. The session's time zone does
// not change its meaning.
func (s Syntax) Literal(v typemap.Value) string {
	const wallClock = "2006-01-02 15:04:05.999999"
	switch v.Kind() {
	case 0, typemap.Bool, typemap.Int64:
		return strings.ToUpper(v.String())
	case typemap.Decimal:
		return s.decimal(v)
	case typemap.Float64:
		return fmt.Sprintf("CAST('%s' AS %s)", strings.TrimPrefix(v.String(), "+"), s.Type(typemap.Type{Kind: typemap.Float64}))
	case typemap.Bytes:
		return fmt.Sprintf(s.dialect().bytesFormat, v.Text())
	case typemap.Time:
		return s.typed(v.Kind(), v.String())
	case typemap.Date:
		return s.typed(v.Kind(), v.Time().Format(time.DateOnly))
	case typemap.DateTime:
		return s.typed(v.Kind(), v.Time().Format(wallClock))
	case typemap.Timestamp:
		return s.typed(v.Kind(), v.Time().Format(wallClock)+s.dialect().utcOffset)
	default:
		return s.String(v.String())
	}
}

// decimal names its type, as a bare number could be read as a float.
func (s Syntax) decimal(v typemap.Value) string {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(v.String(), "-0"), ".")
	return s.Cast("'"+v.String()+"'", typemap.Type{Kind: typemap.Decimal, Precision: max(1, len(whole)+len(fraction)), Scale: len(fraction)})
}

// InFeed is true where a load ID is of a feed. Unlike LIKE, it has nothing to escape.
func (s Syntax) InFeed(loadID, feed string) string {
	prefix, operator := feedid.PrefixOf(feed), "="
	if feed == "" {
		prefix, operator = feedid.Prefix, "<>"
	}
	return fmt.Sprintf("(SUBSTR(%s, 1, %d) %s %s)", loadID, utf8.RuneCountInString(prefix), operator, s.String(prefix))
}

// StartsWith is true where a text has a prefix. It is empty if the prefix is.
func (s Syntax) StartsWith(expr, prefix string) string {
	return When(prefix != "", fmt.Sprintf("SUBSTR(%s, 1, %d) = %s", expr, utf8.RuneCountInString(prefix), s.String(prefix)))
}

// Cast converts an expression.
func (s Syntax) Cast(expr string, t typemap.Type) string { return s.castBy("CAST", expr, t) }

func (s Syntax) castBy(cast, expr string, t typemap.Type) string {
	name := s.Type(t)
	if s.dialect().castsDropParameters || t.Kind == typemap.String {
		name = withoutParameters(name)
	}
	return cast + "(" + expr + " AS " + name + ")"
}

// withoutParameters drops each length, precision and scale from a type.
func withoutParameters(sqlType string) string {
	before, rest, found := strings.Cut(sqlType, "(")
	if !found {
		return sqlType
	}
	_, rest, _ = strings.Cut(rest, ")")
	return before + withoutParameters(rest)
}

func (s Syntax) typed(kind typemap.Kind, text string) string {
	return fmt.Sprintf(s.dialect().literalFormat, s.Type(typemap.Type{Kind: kind}), text)
}

// InUTC gives a timestamp in UTC, where each value would keep an offset of its own.
func (s Syntax) InUTC(expr string) string {
	if format := s.dialect().inUTCFormat; format != "" {
		return fmt.Sprintf(format, expr)
	}
	return expr
}
