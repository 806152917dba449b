package snowflake

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// fileRead reads one staged file. COPY takes it into a temporary table of text,
// and what COPY accepted is written out again for package source to parse.
type fileRead struct {
	*session
	Files
	file   stagedFile
	schema typemap.Schema

	table   string
	columns []string
	refused []*typemap.RowError // in order of line
}

func textQuery(sql string, columns int) merge.Query {
	return merge.Query{Step: stepExtract, SQL: sql, Columns: slices.Repeat([]typemap.Type{{Kind: typemap.String}}, columns)}
}

func (r *fileRead) run(ctx context.Context, yield func(typemap.Row, error) bool) error {
	if err := r.copyFile(ctx); err != nil {
		return fmt.Errorf("%s: %w", r.file.name, err)
	}
	for _, bad := range r.refused {
		// COPY refuses a blank line, which is no row at all.
		if strings.TrimSpace(bad.Source) != "" && !yield(nil, bad) {
			return errStopped
		}
	}
	text, pipe := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		pipe.CloseWithError(r.writeAccepted(ctx, pipe))
	}()
	defer func() {
		text.CloseWithError(errStopped)
		<-done
	}()
	for row, err := range source.Read(text, r.schema, &source.Options{Format: r.Format, Name: r.file.name, Separator: ','}) {
		if bad, ok := errors.AsType[*typemap.RowError](err); ok {
			r.locate(bad)
		}
		if !yield(row, err) {
			return errStopped
		}
	}
	return nil
}

// locate keeps a line number only where the text read has the file's own lines.
func (r *fileRead) locate(bad *typemap.RowError) {
	switch bad.Row = 0; {
	case r.Format == source.JSON || !r.ContinueOnError:
		bad.Line = 0
	case !r.Header:
		bad.Line--
	}
}

func (r *fileRead) format() string {
	if r.Format == source.JSON {
		return "TYPE = JSON STRIP_OUTER_ARRAY = TRUE"
	}
	// Snowflake's defaults do not read RFC 4180. A blank line is better refused than
	// skipped, if VALIDATE will then say where it was.
	return fmt.Sprintf(`TYPE = CSV FIELD_DELIMITER = %s FIELD_OPTIONALLY_ENCLOSED_BY = '"' ESCAPE_UNENCLOSED_FIELD = NONE NULL_IF = (%s) `+
		"ERROR_ON_COLUMN_COUNT_MISMATCH = %t SKIP_BLANK_LINES = %t",
		r.sql.String(string(cmp.Or(r.Delimiter, ','))), each(r.Nulls, r.sql.String), !r.AllowColumnCountMismatch, !r.ContinueOnError)
}

// copyFile uses no transformation, which would rule VALIDATE out.
func (r *fileRead) copyFile(ctx context.Context) error {
	columnType, width := " VARCHAR", len(r.schema)
	if r.Format == source.JSON {
		columnType, width = " VARIANT", 1
	}
	for i := range width {
		r.columns = append(r.columns, fmt.Sprint("C", i))
	}
	name, err := r.resolve("landfall_file_" + stage.NewID(time.Now()))
	if err != nil {
		return err
	}
	r.table = r.quote(name)
	if err := r.createTemporary(ctx, name, "N NUMBER AUTOINCREMENT START 1 INCREMENT 1 ORDER, "+strings.Join(r.columns, columnType+", ")+columnType); err != nil {
		return err
	}
	onError := map[bool]string{false: "ABORT_STATEMENT", true: "CONTINUE"}[r.ContinueOnError]
	copied, err := r.copyInto(ctx, fmt.Sprintf("COPY INTO %s (%s)\nFROM %s\nFILES = (%s)\nFILE_FORMAT = (%s)\nON_ERROR = %s",
		r.table, strings.Join(r.columns, ", "), r.file.at.literal(""), r.sql.String(r.file.name), r.format(), onError))
	if err != nil {
		return err
	}
	if len(copied) != 1 || copied[0]["file"] == "" {
		return errors.New("COPY did not read the file")
	}
	if refused := copied[0].number("rows_parsed") - copied[0].number("rows_loaded"); refused > 0 {
		return r.validate(ctx, copied[0]["query_id"], refused)
	}
	return nil
}

func (r *fileRead) validate(ctx context.Context, queryID string, want int64) error {
	sql := fmt.Sprintf("SELECT ERROR, ROW_START_LINE::VARCHAR, REJECTED_RECORD FROM TABLE(VALIDATE(%s, JOB_ID => %s)) ORDER BY ROW_START_LINE", r.table, r.sql.String(queryID))
	for row, err := range r.Query(ctx, textQuery(sql, 3)) {
		if err != nil {
			return err
		}
		line, _ := strconv.ParseInt(row[1].Text(), 10, 64) // zero if Snowflake gives none
		bad := &typemap.RowError{File: r.file.name, Line: line, Code: typemap.CodeMalformed, Source: row[2].Text(), Err: errors.New(row[0].Text())}
		if line == 1 && r.Header && strings.TrimSpace(bad.Source) != "" {
			return fmt.Errorf("the header does not fit the schema: %w", bad.Err)
		}
		// One row can have several errors.
		if n := len(r.refused); n == 0 || line == 0 || r.refused[n-1].Line != line {
			r.refused = append(r.refused, bad)
		}
	}
	if int64(len(r.refused)) != want {
		return fmt.Errorf("COPY refused %d rows, and VALIDATE accounts for %d", want, len(r.refused))
	}
	return nil
}

// writeAccepted writes blank lines for each refused row, which keeps the rest on their own lines.
func (r *fileRead) writeAccepted(ctx context.Context, w io.Writer) error {
	out, selected, spell := bufio.NewWriter(w), strings.Join(r.columns, ", "), csvField
	if r.Format == source.JSON {
		selected, spell = r.sql.JSONText(selected), typemap.Value.Text
	} else if !r.Header {
		fmt.Fprintln(out, each(r.schema.Names(), func(name string) string { return csvField(typemap.StringValue(name)) }))
	}
	line, refused := int64(1), r.refused
	for row, err := range r.Query(ctx, textQuery("SELECT "+selected+" FROM "+r.table+" ORDER BY N", len(r.columns))) {
		if err != nil {
			return err
		}
		var record strings.Builder
		for ; len(refused) > 0 && refused[0].Line <= line+int64(record.Len()); refused = refused[1:] {
			record.WriteString(strings.Repeat("\n", 1+strings.Count(strings.TrimRight(refused[0].Source, "\r\n"), "\n")))
		}
		for i, v := range row {
			record.WriteString(spell(v) + map[bool]string{false: ",", true: "\n"}[i == len(row)-1])
		}
		line += int64(strings.Count(record.String(), "\n"))
		if _, err := out.WriteString(record.String()); err != nil {
			return err
		}
	}
	return out.Flush()
}

func csvField(v typemap.Value) string {
	if v.IsNull() {
		return ""
	}
	return `"` + strings.ReplaceAll(v.Text(), `"`, `""`) + `"`
}
