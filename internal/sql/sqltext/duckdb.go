package sqltext

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/landfall/landfall/typemap"
)

func duckDB() dialect {
	return dialect{
		storedName:  asWritten,
		quoteName:   doubleQuoted,
		quoteString: duckDBString,

		bytesFormat:   "unhex('%x')",
		literalFormat: "%s '%s'",
		utcOffset:     "+00:00",
		tryCast:       "TRY_CAST",
		truncate:      duckDBTruncate,

		parseJSONFormat: "CAST(%s AS JSON)",
		jsonTextFormat:  "CAST(%s AS VARCHAR)",
		jsonRows:        duckDBJSONRows,
		jsonNode:        duckDBJSONNode,
		jsonScalar:      duckDBJSONScalar,

		nesting: nesting{
			parse: duckDBParseNested, scalar: duckDBMember, fieldName: strings.ToLower,
			asJSONFormat: "CAST(to_json(%s) AS VARCHAR)",
			readable:     func(s Syntax, expr string, t typemap.Type) string { return duckDBReadable(s, expr, t, 1) },
			extendFormat: "ALTER TABLE %s ALTER COLUMN %s SET DATA TYPE %s",
		},

		freeScans:      true,
		createsSchemas: true,
		defaultSchema:  "main",
		commentFormat:  standardCommentFormat,

		columnOptions:       func(_ Syntax, c typemap.Column) []string { return []string{notNull(c)} },
		tableOptions:        func(Syntax, Table) string { return "" },
		columnCommentFormat: "COMMENT ON COLUMN %s.%s IS %s",
	}
}

func duckDBString(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

func duckDBTruncate(expr string, kind typemap.Kind, unit string) string {
	if kind == typemap.Timestamp {
		expr = "make_timestamp(epoch_us(" + expr + "))" // UTC, and much faster than zoned arithmetic
	}
	return dateTrunc(expr, kind, unit)
}

// DuckDB reads a JSON number through a float. So each number first becomes a string that starts with
// this mark, and is given its own text back once it is extracted. Where the document has the mark itself, it is doubled.
const duckDBNumberMark = "_lf_number:"

func duckDBJSONRows(s Syntax, table, document string) string {
	// Each match starts where the last ended, and so outside a string, as long as a number is still to come. The added " 0" sees to that.
	const upToNumber = `((?:"(?:[^"\\]|\\.)*"|[^"0-9-])*)(-?[0-9][0-9.eE+-]*)`
	escaped := fmt.Sprintf("replace(%s, %s, %s)", document, s.String(`"`+duckDBNumberMark), s.String(`"`+duckDBNumberMark+duckDBNumberMark))
	marked := fmt.Sprintf("left(regexp_replace(%s || ' 0', %s, %s, 'g'), -%d)",
		escaped, s.String(upToNumber), s.String(`\1"`+duckDBNumberMark+`\2"`), len(` "`+duckDBNumberMark+`0"`))
	return Nested(Lines("SELECT * REPLACE ("+marked+" AS "+document+")", "FROM "+table))
}

func duckDBUnmarked(s Syntax, text string) string {
	marks := fmt.Sprintf(`^%[1]s|("%[1]s)%[1]s|"%[1]s([^"]*)"`, duckDBNumberMark)
	return fmt.Sprintf(`regexp_replace(%s, %s, '\1\2', 'g')`, text, s.String(marks))
}

func duckDBJSONNode(s Syntax, p jsonPlace) string {
	return "CAST(" + duckDBUnmarked(s, s.callAt("json_extract", p)) + " AS JSON)"
}

func duckDBJSONScalar(s Syntax, p jsonPlace) string {
	return duckDBUnmarked(s, s.callAt("json_extract_string", p))
}

// duckDBParseNested reads every scalar as text and then casts it, as from_json would read a decimal through a float.
func duckDBParseNested(s Syntax, expr string, t typemap.Type) string {
	return s.Cast("from_json("+expr+", "+s.String(duckDBStructure(t))+")", t)
}

func duckDBStructure(t typemap.Type) string {
	switch t.Kind {
	case typemap.Array:
		return "[" + duckDBStructure(t.Elem()) + "]"
	case typemap.Struct:
		return "{" + List(Each(t.Fields(), func(f typemap.Column) string { return `"` + strings.ToLower(f.Name) + `": ` + duckDBStructure(f.Type) })...) + "}"
	}
	return `"VARCHAR"`
}

// duckDBReadable turns JSON members into text, as the Go driver would decode their numbers to floats.
// A cast of the whole value could round the other members, or drop some.
func duckDBReadable(s Syntax, expr string, t typemap.Type, depth int) string {
	switch t.Kind {
	case typemap.JSON:
		return s.JSONText(expr)
	case typemap.Array:
		element := fmt.Sprint("_lf_element_", depth)
		if readable := duckDBReadable(s, element, t.Elem(), depth+1); readable != element {
			return fmt.Sprintf("list_transform(%s, lambda %s: %s)", expr, element, readable)
		}
	case typemap.Struct:
		changed := List(Each(t.Fields(), func(f typemap.Column) string {
			field := "struct_extract(" + expr + ", " + s.String(f.Name) + ")"
			readable := duckDBReadable(s, field, f.Type, depth)
			return When(readable != field, s.Ident(f.Name)+" := "+readable)
		})...)
		if changed != "" {
			return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN struct_update(%[1]s, %s) END", expr, changed)
		}
	}
	return expr
}

func duckDBMember(dst []byte, v typemap.Value) []byte {
	if v.Kind() != typemap.Bytes {
		return appendJSONString(dst, scalarText(v))
	}
	dst = append(dst, '"')
	for _, b := range []byte(v.Text()) {
		dst = hex.AppendEncode(append(dst, `\\x`...), []byte{b})
	}
	return append(dst, '"')
}
