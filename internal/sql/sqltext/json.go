package sqltext

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/landfall/landfall/typemap"
)

// UnreadableColumn is the default name of the column in which a view of payloads lists the values that it has lost.
const UnreadableColumn = "_unreadable"

// ParseJSON turns an expression of JSON text into the dialect's JSON type.
func (s Syntax) ParseJSON(expr string) string { return fmt.Sprintf(s.dialect().parseJSONFormat, expr) }

// JSONText is the reverse of ParseJSON. NULL stays NULL.
func (s Syntax) JSONText(expr string) string { return fmt.Sprintf(s.dialect().jsonTextFormat, expr) }

// Equatable gives an expression in a form that has equality, which JSON, arrays and structs may lack.
func (s Syntax) Equatable(expr string, t typemap.Type) string {
	if equatable := s.dialect().nesting.equatable; t.Kind.Nested() && equatable != nil {
		return equatable(s, expr, t)
	}
	if t.Kind == typemap.JSON && !s.dialect().jsonHasEquality {
		return s.JSONText(expr)
	}
	return expr
}

// JSONRows returns what a query of members must select from, for a table with a column of documents.
func (s Syntax) JSONRows(table, document string) string {
	if ready := s.dialect().jsonRows; ready != nil {
		return ready(s, table, document)
	}
	return table
}

// JSONMember is a place in a document.
type JSONMember struct {
	// Document is an expression of the JSON type, or if InText of JSON text.
	Document string
	InText   bool
	Path     JSONPath
}

// jsonPlace is one reading of a member's path.
type jsonPlace struct {
	document string
	inText   bool
	// path is in JSONPath, without the $.
	path string
}

func (s Syntax) callAt(function string, p jsonPlace) string {
	return function + "(" + p.document + ", " + s.String("$"+p.path) + ")"
}

// firstOf selects the first reading that leads somewhere.
func (m JSONMember) firstOf(selectAt func(jsonPlace) string) string {
	found := Each(m.Path, func(path string) string { return selectAt(jsonPlace{m.Document, m.InText, path}) })
	if len(found) == 1 {
		return found[0]
	}
	return "COALESCE(" + List(found...) + ")"
}

// Extract selects a member of a document as a type, through the warehouse's own cast. It fails where that would cut the value.
func (s Syntax) Extract(m JSONMember, t typemap.Type) string {
	text := s.scalar(m)
	if cut := s.castCuts(text, t); cut != "" {
		text = fmt.Sprintf("CASE WHEN %s THEN CONCAT('not exact: ', %s) ELSE %[2]s END", cut, text)
	}
	return s.extract(m, text, t, "CAST")
}

// TryExtract is Extract that never fails. It gives NULL for a value that does not cast, and otherwise what the cast makes of it.
func (s Syntax) TryExtract(m JSONMember, t typemap.Type) string {
	return s.extract(m, s.scalar(m), t, s.dialect().tryCast)
}

func (s Syntax) extract(m JSONMember, text string, t typemap.Type, cast string) string {
	if t.Kind == typemap.JSON {
		return m.firstOf(func(p jsonPlace) string { return s.dialect().jsonNode(s, p) })
	}
	return s.fromText(cast, text, t)
}

func (s Syntax) fromText(cast, text string, t typemap.Type) string {
	switch own := s.dialect().fromText; {
	case t.Kind == typemap.String:
		return text
	case own != nil:
		return own(s, cast, text, t)
	}
	return s.castBy(cast, text, t)
}

// castCuts is a condition that holds for a text with more in it than a type keeps: further digits, a date, a time of day,
// an offset, or a word such as PM or EST. It is empty for a type that cuts nothing but a time's nanoseconds.
func (s Syntax) castCuts(text string, t typemap.Type) string {
	switch t.Kind {
	case typemap.Int64, typemap.Decimal:
		// Digits cannot be counted past an exponent. Such a number was a float, so it is compared as one, unless it is too long for that.
		const digitsOfAFloat = 17
		try, float := s.dialect().tryCast, typemap.Type{Kind: typemap.Float64}
		kept := s.Cast(s.fromText(try, text, t), typemap.Type{Kind: typemap.String})
		return fmt.Sprintf("(CASE WHEN LOWER(%[1]s) LIKE '%%e%%' THEN %s <> %s OR LOWER(%[1]s) LIKE '%%.%[5]s%%e%%' ELSE RTRIM(%[1]s, '0 ') LIKE '%%.%[4]s%%' END)",
			text, s.castBy(try, text, float), s.castBy(try, kept, float), strings.Repeat("_", t.Scale+1), strings.Repeat("_", digitsOfAFloat))
	case typemap.Float64: // from 2^53 on, an integer may have no float, and past the largest one a number becomes infinity
		return fmt.Sprintf("(LTRIM(%[1]s, '-0123456789') = '' AND ABS(%[2]s) >= 9007199254740992 OR LOWER(%[1]s) LIKE '%%e%%' AND ABS(%[2]s) > %[3]g)",
			text, s.castBy(s.dialect().tryCast, text, t), math.MaxFloat64)
	case typemap.Date:
		return fmt.Sprintf("(%[1]s LIKE '%%:%%' AND LENGTH(RTRIM(%[1]s, '0:.TZ+- ')) > %d OR %s)", text, len(time.DateOnly), hasShortYear(text))
	case typemap.Time:
		return fmt.Sprintf("(%s LIKE '%%-%%:%%:%%' OR %s)", text, hasZoneOrWord(text))
	case typemap.DateTime:
		return "(" + hasZoneOrWord(text) + " OR " + hasShortYear(text) + ")"
	case typemap.Timestamp:
		return hasShortYear(text)
	}
	return ""
}

// hasShortYear holds for a date such as 04/03/26, whose first number a cast may take for the year.
func hasShortYear(text string) string {
	return fmt.Sprintf("(SUBSTR(%[1]s, 2, 2) LIKE '%%/%%' OR SUBSTR(%[1]s, 2, 2) LIKE '%%-%%')", text)
}

// hasZoneOrWord holds for a time that is followed by an offset other than zero, or by a word other than Z or UTC.
func hasZoneOrWord(text string) string {
	return fmt.Sprintf("RTRIM(%[1]s, '0: ') LIKE '%%:%%+_%%' OR RTRIM(%[1]s, '0: ') LIKE '%%:%%-_%%' OR "+
		"RIGHT(RTRIM(REPLACE(UPPER(%[1]s), 'UTC', ''), 'Z. '), 1) BETWEEN 'A' AND 'Z'", text)
}

func (s Syntax) scalar(m JSONMember) string {
	return m.firstOf(func(p jsonPlace) string { return s.dialect().jsonScalar(s, p) })
}

// Unreadable is a condition that holds where a member has a value other than null, and TryExtract
// gives NULL or only a part of it. It is empty if the type takes every value.
func (s Syntax) Unreadable(m JSONMember, t typemap.Type) string {
	present := s.dialect().jsonPresent
	if t.Kind == typemap.JSON || t.Kind == typemap.String && present == nil {
		return ""
	}
	given := s.scalar(m) + " IS NOT NULL"
	if present != nil {
		anywhere := Each(m.Path, func(path string) string { return present(s, jsonPlace{m.Document, m.InText, path}) })
		given = "(" + Join(anywhere, " OR ") + ")"
	}
	return Join([]string{And(given, s.TryExtract(m, t)+" IS NULL"), s.castCuts(s.scalar(m), t)}, " OR ")
}
