package sfdouble

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/e2e/engine"
)

// record is one row of a text file: its values as DuckDB's SQL, or why it is refused.
type record struct {
	line        int
	text, fault string
	values      []string
}

func (c copying) selectText(file string, data []byte) string {
	text := strings.TrimPrefix(string(data), "\ufeff")
	read := c.readCSV
	if c.format.is("TYPE", "JSON") {
		read = c.readJSON
	}
	var rows []string
	for _, r := range read(text) {
		switch {
		case r.fault == "":
			rows = append(rows, "("+strings.Join(r.values, ", ")+")")
		case c.options.is("ON_ERROR", "CONTINUE"):
			c.query.refusedRows = append(c.query.refusedRows, []string{r.fault, file, strconv.Itoa(r.line), strconv.Itoa(r.line), r.text})
		default:
			fail(100080, "22000", "%s\n  File '%s', line %d", r.fault, file, r.line)
		}
	}
	if rows == nil {
		return "SELECT " + strings.Repeat("NULL, ", len(c.columns)) + " WHERE false"
	}
	return "SELECT * FROM (VALUES " + strings.Join(rows, ", ") + ")"
}

func (c copying) readCSV(text string) (records []record) {
	delimiter := regexp.QuoteMeta(c.format.texts("FIELD_DELIMITER", ",")[0])
	quoted, escaped := `\A\z.`, `\\.|` // by default no field is quoted, and a backslash escapes
	if c.format["FIELD_OPTIONALLY_ENCLOSED_BY"] == `'"'` {
		quoted = `"(?:[^"]|"")*"`
	}
	if c.format.is("ESCAPE_UNENCLOSED_FIELD", "NONE") {
		escaped = ""
	}
	fieldPattern := regexp.MustCompile(`(?s)\A(?:(` + quoted + `)|((?:` + escaped + `[^\n` + delimiter + `])*?))(` + delimiter + `|\r?\n|\z)`)
	skipped, _ := strconv.Atoi(c.format["SKIP_HEADER"])
	for range skipped {
		_, text, _ = strings.Cut(text, "\n")
	}
	for line := skipped + 1; text != ""; {
		r := record{line: line}
		for ended := false; !ended; {
			field := fieldPattern.FindStringSubmatch(text)
			r.text, text, ended = r.text+field[0], text[len(field[0]):], field[3] == "" || strings.HasSuffix(field[3], "\n")
			r.values = append(r.values, c.fieldValue(field[1], field[2]))
		}
		line += strings.Count(r.text, "\n")
		switch blank := strings.TrimRight(r.text, "\r\n") == ""; {
		case blank && c.format.flag("SKIP_BLANK_LINES", false):
			continue
		case blank && len(c.columns) > 1:
			r.fault = "End of record reached while expected to parse column"
		case len(r.values) != len(c.columns) && c.format.flag("ERROR_ON_COLUMN_COUNT_MISMATCH", true):
			r.fault = fmt.Sprintf("Number of columns in file (%d) does not match that of the corresponding table (%d)", len(r.values), len(c.columns))
		}
		r.values = append(r.values, slices.Repeat([]string{"NULL"}, len(c.columns))...)[:len(c.columns)]
		records = append(records, r)
	}
	return records
}

func (c copying) fieldValue(quoted, bare string) string {
	switch {
	case quoted != "":
		return engine.Literal(strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`))
	case bare == "" || slices.Contains(c.format.texts("NULL_IF", `\N`), bare):
		return "NULL"
	}
	return engine.Literal(bare)
}

// readJSON takes one document for the whole file, or else one on each line.
func (c copying) readJSON(text string) (records []record) {
	documents := strings.Split(text, "\n")
	var elements []json.RawMessage
	if json.Unmarshal([]byte(text), &elements) == nil && c.format.flag("STRIP_OUTER_ARRAY", false) {
		documents = nil
		for _, element := range elements {
			documents = append(documents, string(element))
		}
	} else if json.Valid([]byte(text)) {
		documents = []string{text}
	}
	for i, document := range documents {
		r := record{line: i + 1, text: document, values: []string{"json_in(" + engine.Literal(document) + ")"}}
		if err := json.Unmarshal([]byte(document), new(any)); err != nil {
			r.fault = "Error parsing JSON: " + err.Error()
		}
		if strings.TrimSpace(document) != "" {
			records = append(records, r)
		}
	}
	return records
}
