package sqltext

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/landfall/landfall/internal/cloud/bqlabel"
	"github.com/landfall/landfall/typemap"
)

func bigQuery() dialect {
	return dialect{
		storedName:          asWritten,
		quoteName:           func(name string) string { return backslashQuoted(name, '`') },
		quoteString:         backslashString,
		caseSensitiveTables: true,
		checkTableName:      checkBigQueryName,

		bytesFormat:         "FROM_HEX('%x')",
		literalFormat:       "%s '%s'",
		utcOffset:           "+00:00",
		castsDropParameters: true,
		tryCast:             "SAFE_CAST",
		fromText:            bigQueryFromText,
		truncate:            bigQueryTruncate,

		// The exact mode refuses some numbers that a FLOAT64 holds, such as 67.174118. Package
		// typemap has refused those that would be rounded.
		parseJSONFormat: "PARSE_JSON(%s, wide_number_mode => 'round')",
		jsonTextFormat:  "IF(%[1]s IS NULL, NULL, TO_JSON_STRING(%[1]s))",
		jsonNode:        bigQueryJSONNode,
		jsonScalar:      bigQueryJSONScalar,
		jsonPresent:     bigQueryJSONPresent,

		nesting: nesting{
			parse: bigQueryParseNested, fieldName: strings.ToLower, equatable: bigQueryEquatable, nullIsEmpty: true,
			asJSONFormat: "TO_JSON_STRING(%s)",
			scalar:       func(dst []byte, v typemap.Value) []byte { return appendJSONString(dst, scalarText(v)) },
		},
		tablesPerTransaction: 100,

		commentFormat:    "ALTER TABLE %s SET OPTIONS (description = %s)",
		clusterFormat:    "CLUSTER BY %s",
		freeClustering:   true,
		billsByStatement: true,
		partitioning: &partitioning{
			byTimeFormat:       "PARTITION BY %s",
			byIntegerFormat:    "PARTITION BY RANGE_BUCKET(%s, GENERATE_ARRAY(0, %d, 1))",
			anyPartitionFormat: "(%[1]s IS NULL OR %[1]s IS NOT NULL)",
			perJob:             4000,
		},

		columnOptions:        bigQueryColumnOptions,
		tableOptions:         bigQueryTableOptions,
		checkTableOptions:    checkBigQueryTableOptions,
		declaresQueryColumns: true,
		addsColumnsAtOnce:    true, // a table takes five changes in ten seconds
	}
}

func checkBigQueryName(name string) error {
	refused := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Pc, unicode.Pd, unicode.Zs)
	}
	if strings.ContainsFunc(name, refused) {
		return errors.New("BigQuery takes letters, digits, underscores, dashes and spaces")
	}
	return nil
}

func bigQueryTruncate(expr string, kind typemap.Kind, unit string) string {
	return fmt.Sprintf("%s_TRUNC(%s, %s)", strings.ToUpper(kind.String()), expr, unit)
}

func bigQueryJSONNode(s Syntax, p jsonPlace) string {
	if p.inText {
		return s.ParseJSON(s.callAt("JSON_QUERY", p)) // JSON_QUERY gives text for text
	}
	return s.callAt("JSON_QUERY", p)
}

func bigQueryJSONScalar(s Syntax, p jsonPlace) string { return s.callAt("JSON_VALUE", p) }

// bigQueryJSONPresent also sees objects and arrays, for which JSON_VALUE gives NULL.
func bigQueryJSONPresent(s Syntax, p jsonPlace) string {
	if p.inText {
		return s.callAt("JSON_QUERY", p) + " <> 'null'"
	}
	return "TO_JSON_STRING(" + s.callAt("JSON_QUERY", p) + ") <> 'null'"
}

func bigQueryFromText(s Syntax, cast, text string, t typemap.Type) string {
	if t.Kind == typemap.Int64 {
		text = cast + "(" + text + " AS NUMERIC)" // or "62.0" would fail
	}
	return s.castBy(cast, text, t)
}

func bigQueryParseNested(s Syntax, expr string, t typemap.Type) string {
	return bigQueryMember(s, "PARSE_JSON("+expr+")", "$", t, 1)
}

// bigQueryMember types what is at a path of a document, in which every scalar is a string.
func bigQueryMember(s Syntax, document, path string, t typemap.Type, depth int) string {
	arguments := "(" + document + ", " + s.String(path) + ")"
	switch text := "JSON_VALUE" + arguments; t.Kind {
	case typemap.Array:
		element, offset := fmt.Sprint("_lf_element_", depth), fmt.Sprint("_lf_offset_", depth)
		return fmt.Sprintf("ARRAY(SELECT %s FROM UNNEST(JSON_QUERY_ARRAY%s) AS %s WITH OFFSET AS %s ORDER BY %[4]s)",
			bigQueryMember(s, element, "$", t.Elem(), depth+1), arguments, element, offset)
	case typemap.Struct: // one is assigned by the order of its fields, and not by their names
		fields := Each(t.Fields(), func(f typemap.Column) string {
			return bigQueryMember(s, document, path+"."+strings.ToLower(f.Name), f.Type, depth) + " AS " + s.Ident(f.Name)
		})
		return "IF(JSON_QUERY" + arguments + " IS NULL, NULL, STRUCT(" + List(fields...) + "))"
	case typemap.String:
		return text
	case typemap.Bytes:
		return "FROM_BASE64(" + text + ")"
	case typemap.JSON:
		return s.ParseJSON(text)
	default:
		return s.Cast(text, t)
	}
}

// bigQueryEquatable takes a NULL array for an empty one, as a table does.
func bigQueryEquatable(s Syntax, expr string, t typemap.Type) string {
	if t.Kind == typemap.Array {
		return "TO_JSON_STRING(IFNULL(" + expr + ", []))"
	}
	return s.JSONText(expr)
}

func bigQueryColumnOptions(s Syntax, c typemap.Column) []string {
	c.Required = c.Required && c.Type.Kind != typemap.Array // it cannot be declared of one
	return []string{noCollation(c), notNull(c), When(c.Description != "", "OPTIONS (description = "+s.String(c.Description)+")")}
}

func bigQueryTableOptions(s Syntax, t Table) string {
	labels := Each(slices.Sorted(maps.Keys(t.Labels)), func(key string) string { return "(" + s.String(key) + ", " + s.String(t.Labels[key]) + ")" })
	options := List(
		When(t.RequireFilter, "require_partition_filter = TRUE"),
		When(!t.Expires.IsZero(), "expiration_timestamp = "+s.Literal(typemap.TimestampValue(t.Expires))),
		When(t.PartitionExpiry != 0, "partition_expiration_days = "+strconv.FormatFloat(t.PartitionExpiry.Hours()/24, 'f', -1, 64)),
		When(t.EncryptionKey != "", "kms_key_name = "+s.String(t.EncryptionKey)),
		When(len(labels) > 0, "labels = ["+List(labels...)+"]"),
		When(t.Description != "", "description = "+s.String(t.Description)))
	return When(options != "", "OPTIONS ("+options+")")
}

func checkBigQueryTableOptions(o TableOptions) error {
	if o.RetentionDays != nil {
		return errors.New("a BigQuery table has no RetentionDays: its time travel is set on the dataset")
	}
	if o.EncryptionKey != "" && !regexp.MustCompile(`^projects/[^/]+/locations/[^/]+/keyRings/[^/]+/cryptoKeys/[^/]+$`).MatchString(o.EncryptionKey) {
		// The text is not quoted, in case it is a key and not its name.
		return errors.New("write EncryptionKey as projects/P/locations/L/keyRings/R/cryptoKeys/K")
	}
	return bqlabel.Check(o.Labels)
}
