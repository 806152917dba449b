package source_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func schema() typemap.Schema {
	return must(typemap.ParseSchema("id:int64,note:string,amount:decimal(20,2)"))
}

// outcomes lists each row, bad row and fatal error.
func outcomes(rows iter.Seq2[typemap.Row, error]) string {
	var lines []string
	for row, err := range rows {
		if bad, ok := errors.AsType[*typemap.RowError](err); ok {
			lines = append(lines, fmt.Sprintf("bad row %d line %d %s", bad.Row, bad.Line, bad.Column))
		} else if err != nil {
			lines = append(lines, "fatal: "+err.Error())
		} else {
			lines = append(lines, fmt.Sprint(row))
		}
	}
	return strings.Join(lines, "; ")
}

func read(name, content string) string {
	return outcomes(source.File(fstest.MapFS{name: {Data: []byte(content)}}, name, schema(), nil))
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return out.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const (
		csv    = "id,note,amount\n1,é,123456789012345678.25\n2,,\n"
		first  = `{"id":1.0,"note":"\u00e9","amount":123456789012345678.25}`
		second = `{"ID":"2","note":null}`
		want   = "[1 é 123456789012345678.25]; [2 NULL NULL]"
	)
	for name, content := range map[string]string{
		"clean.csv":     csv,
		"windows.CSV":   "\uFEFF" + strings.ReplaceAll(csv, "\n", "\r\n"),
		"utf16.csv":     must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(csv)),
		"blank.csv":     "\n" + strings.ReplaceAll(csv, "\n", "\n\n,,\n"),
		"header.csv":    strings.Replace(csv, "id,note", " ID ,Note", 1),
		"semicolon.csv": strings.ReplaceAll(csv, ",", ";"),
		"excel.csv":     "sep=|\n" + strings.ReplaceAll(csv, ",", "|"),
		"tabs.tsv":      strings.ReplaceAll(csv, ",", "\t"),
		"trailing.csv":  strings.ReplaceAll(csv, "\n", ",,\n"),
		"unended.csv":   strings.TrimSpace(csv),
		"two.csv.gz":    zipped(csv[:20]) + zipped(csv[20:]),
		"lines.jsonl":   "\uFEFF" + first + "\r\n\r\n" + second,
		"lines.json.gz": zipped(first + "\n" + second + "\n"),
		"array.json":    "[\n  " + first + ",\n  " + second + "\n]\n",
	} {
		if got := read(name, content); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestValuesAndBadRows(t *testing.T) {
	for _, test := range [][3]string{
		{"a.csv", "", ""},
		{"a.csv", "id,note\n1,\"\"\n2, x \n3,\"a\r\n\"\"b\"\n", "[1  NULL]; [2  x  NULL]; [3 a\r\n\"b NULL]"},
		{"a.csv", "id,note\n62.5,a\n2\n3,a,b\n4,a\n", "bad row 1 line 2 id; bad row 2 line 3 ; bad row 3 line 4 ; [4 a NULL]"},
		{"a.jsonl", "{\"id\":1}\n{\"id\":\n{\"other\":1}\n{\"id\":1,\"Id\":2}\n{\"id\":{}}\n{\"id\":6}", "[1 NULL NULL]; bad row 2 line 2 ; bad row 3 line 3 other; bad row 4 line 4 id; bad row 5 line 5 id; [6 NULL NULL]"},
		{"a.json", `[{"amount":0.125}, 7, {"id":3}]`, "bad row 1 line 1 amount; bad row 2 line 1 ; [3 NULL NULL]"},
	} {
		if got := read(test[0], test[1]); got != test[2] {
			t.Errorf("%q:\n got %q\nwant %q", test[1], got, test[2])
		}
	}
}

func TestFatalErrorsNameTheFile(t *testing.T) {
	whole := zipped("id\n" + strings.Repeat("1\n", 10))
	for name, content := range map[string]string{
		"undeclared.csv": "id,other\n1,2\n",
		"twice.csv":      "id,ID\n1,2\n",
		"quote.csv":      "id,note\n1,\"open\n2,b\n",
		"cut.csv.gz":     whole[:len(whole)-4],
		"cut.json":       `[{"id":1},`,
		"huge.jsonl":     `{"note":"` + strings.Repeat("x", 65<<20),
		"unknown.txt":    "id\n1\n",
	} {
		if got := read(name, content); !strings.Contains(got, "fatal: "+name) {
			t.Errorf("%s: %.200s", name, got)
		}
	}
}

func TestDrainedReaderIsNotAnEmptyFile(t *testing.T) {
	rows := source.Read(strings.NewReader("id\n1\n"), schema(), &source.Options{Format: source.CSV})
	if first, second := outcomes(rows), outcomes(rows); first != "[1 NULL NULL]" || !strings.HasPrefix(second, "fatal") {
		t.Errorf("got %q, then %q", first, second)
	}
}
