package sqltext

import (
	"fmt"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// dialect is all that differs between the warehouses' SQL. Each has a file that fills
// it in. A field that ends in Format takes the arguments that its comment names.
type dialect struct {
	// storedName is the case in which the warehouse keeps a name that Landfall gives it.
	storedName             func(name string) string
	quoteName, quoteString func(text string) string
	caseSensitiveTables    bool
	// checkTableName is nil if quoting makes any name valid.
	checkTableName func(name string) error

	bytesFormat   string // the bytes
	literalFormat string // a date or time type, and its text
	// utcOffset ends the text of a timestamp. It is empty if the type has no zone.
	utcOffset string
	// castsDropParameters is true if CAST takes no length, precision or scale.
	castsDropParameters bool
	// tryCast is the CAST that gives NULL for what it cannot convert.
	tryCast string
	// fromText converts text by CAST or tryCast. It is nil if one cast does for every type.
	fromText func(s Syntax, cast, text string, t typemap.Type) string
	// inUTCFormat converts a timestamp that keeps an offset of its own. It is empty if none does.
	inUTCFormat string
	// truncate cuts a date or time down to the start of a unit, such as DAY, in UTC.
	truncate func(expr string, kind typemap.Kind, unit string) string

	parseJSONFormat, jsonTextFormat string // the expression
	jsonHasEquality                 bool
	// jsonNode selects a member as JSON. jsonScalar selects it as text.
	jsonNode, jsonScalar func(s Syntax, p jsonPlace) string
	// jsonRows, unless it is nil, readies a table's column of documents for those two.
	jsonRows func(s Syntax, table, document string) string
	// jsonPresent holds for a member that is there and is not null. It is nil if jsonScalar gives text for all of those.
	jsonPresent func(s Syntax, p jsonPlace) string

	nesting nesting
	// tablesPerTransaction is how many tables one transaction may change, or 0 for any number.
	tablesPerTransaction int
	// advisedTables is a lower number that no rule sets, or 0.
	advisedTables int

	// createsSchemas is false where a schema carries a location and grants, which are an
	// administrator's to choose. defaultSchema always exists.
	createsSchemas bool
	defaultSchema  string
	commentFormat  string // the table and the comment
	// qualifiesNewName is true if a table that is renamed would otherwise move to the session's schema.
	qualifiesNewName bool
	// replaceViewOptions keeps what replacing a view would drop.
	replaceViewOptions string
	// billsByStatement is true if the bytes of a table may be counted once for a whole statement, and not for each scan.
	billsByStatement bool
	// freeScans is true if no query is billed, by bytes or by time.
	freeScans bool
	// clusterFormat takes the columns. It is empty if there is no clustering.
	clusterFormat  string
	freeClustering bool
	// partitioning is nil if a table does not declare its partitions.
	partitioning *partitioning

	// columnOptions follow a column's type, and tableOptions a new table's clustering.
	columnOptions func(s Syntax, c typemap.Column) []string
	tableOptions  func(s Syntax, t Table) string
	// checkTableOptions is nil if every option may be ignored.
	checkTableOptions func(o TableOptions) error
	// transient is the word, if any, for a table with no fail-safe period.
	transient string
	// columnCommentFormat takes the table, the column and the comment. It is empty if columnOptions gives that.
	columnCommentFormat string
	// declaresQueryColumns is true if a table that is made from a query can define its columns.
	declaresQueryColumns bool
	addsColumnsAtOnce    bool
}

// partitioning is the SQL of tables that declare their partitions.
type partitioning struct {
	byTimeFormat       string // the truncated column
	byIntegerFormat    string // the column, and the end of its range
	anyPartitionFormat string // the column
	// perJob is how many partitions one job may change.
	perJob int64
}

func (s Syntax) dialect() dialect {
	switch s.Dialect.Base() {
	case typemap.BigQuery:
		return bigQuery()
	case typemap.Snowflake:
		return snowflake(s.Dialect)
	default:
		return duckDB()
	}
}

// The spellings below are shared by two dialects.

const standardCommentFormat = "COMMENT ON TABLE %s IS %s"

func asWritten(name string) string { return name }

func doubleQuoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func dateTrunc(expr string, _ typemap.Kind, unit string) string {
	return fmt.Sprintf("DATE_TRUNC('%s', %s)", unit, expr)
}

func backslashString(text string) string { return backslashQuoted(text, '\'') }

func backslashQuoted(text string, quote byte) string {
	var b strings.Builder
	b.WriteByte(quote)
	for _, c := range []byte(text) {
		switch {
		case c == quote || c == '\\':
			b.WriteByte('\\')
			b.WriteByte(c)
		case c < ' ' || c == 0x7f:
			fmt.Fprintf(&b, `\x%02x`, c)
		default:
			b.WriteByte(c)
		}
	}
	b.WriteByte(quote)
	return b.String()
}
