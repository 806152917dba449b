package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

// correctedFile is the corrected rows that have one form, as a file that package source can read.
type correctedFile struct {
	format  source.Format
	header  string
	text    strings.Builder
	rejects []land.Reject
}

// asFiles takes the header for the rows that are lines of CSV.
func asFiles(corrections []correction, csvHeader string, schema typemap.Schema) (files []*correctedFile, _ error) {
	var underHeader []correction
	for _, c := range corrections {
		format, header, line, err := c.asLine(csvHeader, schema)
		if err = cmp.Or(err, c.checkNulls()); err != nil {
			return nil, fmt.Errorf("%s: %w", c, err)
		}
		if header == csvHeader+"\n" {
			underHeader = append(underHeader, c)
		}
		i := slices.IndexFunc(files, func(f *correctedFile) bool { return f.format == format && f.header == header })
		if i < 0 {
			i, files = len(files), append(files, &correctedFile{format: format, header: header})
			files[i].text.WriteString(header)
		}
		files[i].text.WriteString(line + "\n")
		files[i].rejects = append(files[i].rejects, c.Reject)
	}
	return files, checkOneSource(underHeader)
}

func (c correction) asLine(csvHeader string, schema typemap.Schema) (_ source.Format, header, line string, _ error) {
	var members map[string]json.RawMessage
	notObject := json.Unmarshal([]byte(c.text), &members)
	switch _, spelledOut := c.spelledOut(); {
	case strings.TrimSpace(c.text) == "":
		return "", "", "", errors.New("its source_row is empty: write the row there as a JSON object, or take the line out")
	case notObject != nil && strings.HasPrefix(strings.TrimSpace(c.text), "{") && (csvHeader == "" || json.Valid([]byte(c.Source))):
		return "", "", "", errors.New("its source_row is not valid JSON")
	case notObject != nil && csvHeader == "":
		return "", "", "", errors.New("its source_row is no JSON object: if it is a line of CSV, give its file's first line with -header")
	case notObject != nil:
		return source.CSV, csvHeader + "\n", strings.TrimRight(c.text, "\r\n"), nil
	case spelledOut:
		header, line, err := asCSV(members, schema)
		return source.CSV, header, line, err
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(c.text))
	return source.JSON, "", compact.String(), err
}

// spelledOut returns the stored values of a row that came with no text of its own, and so was stored with each as a string.
func (c correction) spelledOut() (values map[string]*string, ok bool) {
	if (c.Line == 0 || c.Transformed) && json.Unmarshal([]byte(c.Source), &values) == nil {
		return values, true
	}
	return nil, false
}

// asCSV has no types either, so a document or a list that was spelled as a string is read as what it is.
func asCSV(members map[string]json.RawMessage, schema typemap.Schema) (header, line string, _ error) {
	quote := func(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
	var names, cells []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		text := string(members[name])
		_ = json.Unmarshal(members[name], &text) // anything but a string stays as it is
		if i := schema.Index(name); i >= 0 && schema[i].Partial && text == typemap.Unchanged().String() {
			return "", "", fmt.Errorf("the row left its column %q unchanged: write its value there", name)
		}
		if names, cells = append(names, quote(name)), append(cells, quote(text)); string(members[name]) == "null" {
			cells[len(cells)-1] = ""
		}
	}
	return strings.Join(names, ",") + "\n", strings.Join(cells, ","), nil
}

// explain puts a bad row in the export's terms, as the operator has not seen this file.
func (f *correctedFile) explain(err error) error {
	bad, found := errors.AsType[*typemap.RowError](err)
	if !found || bad.Row < 1 || bad.Row > int64(len(f.rejects)) {
		return err
	}
	cause := typemap.RowError{Key: bad.Key, Column: bad.Column, Err: bad.Err}
	return fmt.Errorf("%s is still bad: %w; correct its source_row, or take the line out", correction{Reject: f.rejects[bad.Row-1]}, &cause)
}
