package source

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/typemap"
)

// checkCSV wants the records and the faults of encoding/csv, up to the first that is fatal.
func checkCSV(t *testing.T, text, separator string) {
	standard := csv.NewReader(strings.NewReader(text))
	standard.Comma, standard.FieldsPerRecord = []rune(separator)[0], -1
	in := &input{Reader: iotest.HalfReader(strings.NewReader(text))}
	chunks, c, record := newCSVChunker(in, newLineReader(in), &csvSyntax{separator: string(standard.Comma)}), new(chunk), new(csvRecord)
	for chunks.fill(c, 2) == nil {
		for _, at := range c.records {
			want, wantErr := standard.Read()
			err := record.split(string(c.text[at.from:at.to]), &csvSyntax{separator: separator}, len(text)+1)
			if _, stray := errors.AsType[strayQuote](err); stray != errors.Is(wantErr, csv.ErrBareQuote) || (err == nil) != (wantErr == nil) {
				t.Fatalf("%q: got %v, want %v", text, err, wantErr)
			} else if stray {
				continue
			} else if err != nil {
				return
			}
			if !slices.EqualFunc(record.fields, want, func(got csvField, want string) bool { return strings.ReplaceAll(got.text, "\r\n", "\n") == want }) {
				t.Fatalf("%q: got %+v, want %q", text, record.fields, want)
			}
		}
	}
	if rest, err := standard.Read(); err != io.EOF {
		t.Fatalf("%q: missed %q, %v", text, rest, err)
	}
}

func FuzzCSV(f *testing.F) {
	f.Add("a,\"b\"\"\r\n\",c\r\n\n1\"2,3\n\"x\"y", false)
	f.Add("a§\"b§\"§\r", true)
	f.Fuzz(func(t *testing.T, text string, wide bool) {
		checkCSV(t, text, map[bool]string{false: ",", true: "§"}[wide])
	})
}

func jumble(random *rand.Rand, parts []string, most int) (text string) {
	for range random.IntN(most) {
		text += parts[random.IntN(len(parts))]
	}
	return text
}

func TestCSVSplitsAsTheStandardLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 4000 {
		separator := []string{",", "§"}[i%2]
		checkCSV(t, jumble(random, []string{"a", " ", `"`, `"`, separator, separator, "\n", "\r\n", "\r"}, 14), separator)
	}
}

// checkJSON wants the scanner to take only valid JSON, and just what the decoder does, with the same values.
func checkJSON(t *testing.T, records string) {
	schema, _ := typemap.ParseSchema("n:int64,s:string,j:json,d:decimal(5,2),b:bool,f:float64,t:date")
	columns, b := newLayout(schema, new(Options), handover.Table{}).columns(), block.New(schema, "")
	scanner, decoder := newObjectScanner(columns), newObjectDecoder(columns)
	for record := range strings.Lines(records) {
		text := []byte(record)
		want, bad := decoder.decode(record)
		taken := scanner.fill(block.AsString(text), b)
		switch {
		case !bytes.Equal(text, []byte(record)):
			t.Fatalf("%q was changed to %q", record, text)
		case taken && (bad != nil || !json.Valid(text)):
			t.Fatalf("%q was taken, in spite of %v", record, bad)
		case taken && fmt.Sprintf("%q", b.Row(nil, b.Len-1)) != fmt.Sprintf("%q", want):
			t.Fatalf("%q gave %q, want %q", record, b.Row(nil, b.Len-1), want)
		case !taken && bad == nil && strings.Contains(record, ":"):
			t.Fatalf("%q was left to the decoder", record)
		}
	}
}

const sampleObject = `{"n":-10,"s":"a\u00e9\n\\ plain text é","j":{"a":[1,"}"]}, "D" : 1.5e1 ,"b":true,"f":0.25,"\u0074":null}`

func FuzzJSON(f *testing.F) {
	f.Add(sampleObject + "\n" + `{"n":1,"s":[1, 2],"j":"\ud83d\ude00","b":0,"t":"2026-01-02"}`)
	f.Fuzz(checkJSON)
}

func TestJSONScannerAgreesWithTheDecoder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{`"`, `\`, ",", ":", "{", "}", "[", " ", "\t", "\x1f", "\xff", "0", "-", ".", "e", "null", `,"n":1`, `\ud800`}
	for range 3000 {
		at := random.IntN(len(sampleObject))
		checkJSON(t, sampleObject+"\n"+sampleObject[:at]+jumble(random, parts, 3)+sampleObject[min(len(sampleObject), at+random.IntN(3)):]+"\n"+`{"s":"last"}`)
	}
}
