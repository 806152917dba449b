package sqltext

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/landfall/landfall/typemap"
)

const snowflakeInUTCFormat = "CONVERT_TIMEZONE('UTC', %s)"

// snowflake takes the variant, which says what type holds a timestamp.
func snowflake(variant typemap.Dialect) dialect {
	return dialect{
		storedName:  strings.ToUpper, // so that people can later write the name unquoted
		quoteName:   doubleQuoted,
		quoteString: backslashString,

		bytesFormat:   "HEX_DECODE_BINARY('%x')",
		literalFormat: "'%[2]s'::%[1]s",
		utcOffset:     When(variant != typemap.Snowflake, "+00:00"),
		inUTCFormat:   When(variant == typemap.SnowflakeTZ, snowflakeInUTCFormat),
		tryCast:       "TRY_CAST",
		fromText:      snowflakeFromText,
		truncate:      dateTrunc,

		parseJSONFormat: "PARSE_JSON(%s)",
		jsonTextFormat:  "TO_JSON(%s)",
		jsonHasEquality: true,
		jsonNode:        snowflakeJSONNode,
		jsonScalar:      snowflakeJSONScalar,

		nesting: nesting{
			parse:    func(s Syntax, expr string, t typemap.Type) string { return s.Cast(s.ParseJSON(expr), t) },
			readable: func(s Syntax, expr string, _ typemap.Type) string { return s.JSONText(expr) },
			scalar:   snowflakeMember, fieldName: asWritten, untyped: true,
			asJSONFormat: "TO_JSON(%s)",
		},
		advisedTables: 200, // a transaction is one statement, of at most 1 MB

		commentFormat:      standardCommentFormat,
		qualifiesNewName:   true,
		replaceViewOptions: "COPY GRANTS",
		clusterFormat:      "CLUSTER BY (%s)",

		columnOptions:        snowflakeColumnOptions,
		tableOptions:         snowflakeTableOptions,
		checkTableOptions:    checkSnowflakeTableOptions,
		transient:            "TRANSIENT",
		declaresQueryColumns: true,
	}
}

func snowflakeColumnOptions(s Syntax, c typemap.Column) []string {
	return []string{notNull(c), noCollation(c), When(c.Description != "", "COMMENT "+s.String(c.Description))}
}

func snowflakeTableOptions(s Syntax, t Table) string {
	var retention string
	if t.RetentionDays != nil {
		retention = fmt.Sprint("DATA_RETENTION_TIME_IN_DAYS = ", *t.RetentionDays)
	}
	return Lines(retention, When(t.Description != "", "COMMENT = "+s.String(t.Description)))
}

func checkSnowflakeTableOptions(o TableOptions) error {
	if o.EncryptionKey != "" || o.PartitionExpiry != 0 {
		return errors.New("a Snowflake table has no EncryptionKey or PartitionExpiry")
	}
	return nil
}

func snowflakeJSONNode(s Syntax, p jsonPlace) string {
	document := p.document
	if p.inText {
		document = s.ParseJSON(document)
	}
	return fmt.Sprintf("GET_PATH(%s, %s)", document, s.String(strings.TrimPrefix(p.path, ".")))
}

func snowflakeJSONScalar(s Syntax, p jsonPlace) string {
	return "CAST(" + snowflakeJSONNode(s, p) + " AS VARCHAR)"
}

func snowflakeFromText(s Syntax, cast, text string, t typemap.Type) string {
	if t.Kind == typemap.Timestamp && s.Dialect == typemap.Snowflake {
		// A cast straight to the type would drop the offset. The second cannot fail, and TRY_CAST takes only text.
		return s.Cast(fmt.Sprintf(snowflakeInUTCFormat, cast+"("+text+" AS TIMESTAMP_TZ)"), t)
	}
	return s.castBy(cast, text, t)
}

// snowflakeMember is what an ARRAY or an OBJECT then holds.
func snowflakeMember(dst []byte, v typemap.Value) []byte {
	switch v.Kind() {
	case typemap.Bool, typemap.Int64, typemap.Decimal, typemap.JSON:
		return append(dst, v.String()...)
	case typemap.Float64:
		if number, exact := snowflakeFloat(v.Float64()); exact {
			return append(dst, number...)
		}
	}
	return appendJSONString(dst, scalarText(v))
}

// snowflakeFloat spells a float as a JSON number that Snowflake prints back unaltered, if there is one.
// PARSE_JSON keeps a number without an exponent as a decimal. Any other is a double, which prints with 16 digits.
func snowflakeFloat(f float64) (number string, exact bool) {
	const decimalDigits, printedFraction = 38, 15
	if math.IsNaN(f) || math.IsInf(f, 0) || f == 0 && math.Signbit(f) {
		return "", false
	}
	number = strconv.FormatFloat(f, 'f', -1, 64)
	if whole, fraction, _ := strings.Cut(strings.TrimPrefix(number, "-"), "."); len(whole)+len(fraction) <= decimalDigits {
		return number, true
	}
	printed, err := strconv.ParseFloat(strconv.FormatFloat(f, 'e', printedFraction, 64), 64)
	return strconv.FormatFloat(f, 'e', -1, 64), err == nil && printed == f
}
