package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

// correctedFile is a run of corrected rows that have one form, as a file that package source can read.
type correctedFile struct {
	form
	lines []string
	// rowsBefore counts the rows of the earlier files.
	rowsBefore int64
}

func (f correctedFile) name() string {
	return fmt.Sprintf("corrected rows %d to %d", f.rowsBefore+1, f.rowsBefore+int64(len(f.lines)))
}

// form is how a corrected row is written.
type form struct {
	format source.Format
	// header is empty for JSON.
	header string
	// options is nil for a row that is not in its source's words.
	options *source.Options
}

// correctedFiles keeps the export's order, in which a key's last row may win.
type correctedFiles []correctedFile

// asFiles takes the header for the rows that are lines of CSV.
func asFiles(corrections []correction, csvHeader string, t table) (files correctedFiles, _ error) {
	var underHeader []correction
	for i, c := range corrections {
		f, line, err := c.asLine(csvHeader, t)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c, err)
		}
		if f.format == source.CSV && f.options != nil {
			underHeader = append(underHeader, c)
		}
		if len(files) == 0 || files[len(files)-1].form != f {
			files = append(files, correctedFile{form: f, rowsBefore: int64(i)})
		}
		last := &files[len(files)-1]
		last.lines = append(last.lines, line)
	}
	return files, checkOneSource(underHeader)
}

// rows gives each file the load's own yield function, by which a source learns of the table's rules and inferred columns.
func (files correctedFiles) rows(schema typemap.Schema) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		for _, file := range files {
			opts := *cmp.Or(file.options, &source.Options{})
			opts.Format, opts.Name = file.format, file.name()
			opts.SkipLines, opts.Encoding, opts.NoHeader = 0, "", false // these were of the whole file
			source.Read(strings.NewReader(file.header+strings.Join(file.lines, "\n")+"\n"), schema, &opts)(yield)
		}
	}
}

func (c correction) asLine(csvHeader string, t table) (_ form, line string, _ error) {
	var members map[string]json.RawMessage
	notObject := json.Unmarshal([]byte(c.text), &members)
	switch {
	case strings.TrimSpace(c.text) == "":
		return form{}, "", errors.New("its source_row is empty: write the row there as a JSON object, or take the line out")
	case notObject != nil && strings.HasPrefix(strings.TrimSpace(c.text), "{") && (csvHeader == "" || json.Valid([]byte(c.Source))):
		return form{}, "", errors.New("its source_row is not valid JSON")
	case notObject != nil && csvHeader == "":
		return form{}, "", errors.New("its source_row is no JSON object: if it is a line of CSV, give its file's first line with -header")
	case notObject == nil && c.FromValues:
		header, line := asCSV(members)
		return form{format: source.CSV, header: header}, line, nil
	case t.fileOptions == nil && (notObject != nil || c.Source != ""):
		return form{}, "", errors.New("its source_row is in the source's words, and this program does not say how those are read: " +
			"set FileOptions in its cli.Table, to &source.Options{} for the defaults")
	case notObject != nil:
		return form{source.CSV, csvHeader + "\n", t.fileOptions}, strings.TrimRight(c.text, "\r\n"), nil
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(c.text))
	return form{format: source.JSON, options: t.fileOptions}, compact.String(), err
}

// asCSV has no types either, so a document or a list that was spelled as a string is read as what it is.
func asCSV(members map[string]json.RawMessage) (header, line string) {
	quote := func(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
	var names, cells []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		text := string(members[name])
		_ = json.Unmarshal(members[name], &text) // anything but a string stays as it is
		if names, cells = append(names, quote(name)), append(cells, quote(text)); string(members[name]) == "null" {
			cells[len(cells)-1] = ""
		}
	}
	return strings.Join(names, ",") + "\n", strings.Join(cells, ",")
}

// explain puts a bad row in the export's terms, as the operator has not seen these files.
func (files correctedFiles) explain(err error, corrections []correction) error {
	bad, found := errors.AsType[*typemap.RowError](err)
	if !found {
		return err
	}
	row := bad.Row // a source counts it in its file, and the load among all
	if i := slices.IndexFunc(files, func(f correctedFile) bool { return f.name() == bad.File }); i >= 0 {
		row += files[i].rowsBefore
	}
	if bad.Row < 1 || row > int64(len(corrections)) {
		return err
	}
	c, advice := corrections[row-1], "correct its source_row"
	if c.Transformed {
		advice += ", with the source's own value in place of any that a rule has made"
	}
	return fmt.Errorf("%s is still bad: %w; %s, or take the line out", c, &typemap.RowError{Key: bad.Key, Column: bad.Column, Err: bad.Err}, advice)
}

// checkOneSource refuses to read lines of two files under one header, as their columns may be in another order.
func checkOneSource(lines []correction) error {
	for _, c := range lines {
		if first := lines[0]; c.LoadID != first.LoadID || c.File != first.File {
			return fmt.Errorf("%s and %s are lines of different files, and -header is that of one: land each file's rows by themselves, as from rejects export -load", first, c)
		}
	}
	return nil
}
