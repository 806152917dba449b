package source_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

func twoColumns() typemap.Schema { return must(typemap.ParseSchema("id:int64,note:string")) }

func TestRowsKeepTheirOrderAndLinesAcrossChunks(t *testing.T) {
	for name, layout := range map[string][3]string{
		"a.csv":   {"id,note\n", "%s,\"two\n\"\"lines\"\n\n", ""},
		"a.jsonl": {"\n", "{\"id\":\"%s\",\"note\":\"two\\n\\\"lines\"}\n\r\n \n", ""},
		"a.json":  {"[\n", "{\"id\":\"%s\",\n\"note\":\"two\\n\\\"lines\"\n},\n", "{}]"},
	} {
		const rows = 60_000
		var text strings.Builder
		text.WriteString(layout[0])
		for id := range rows {
			fmt.Fprintf(&text, layout[1], fmt.Sprint(id, map[bool]string{true: "x"}[id%997 == 0]))
		}
		var kept []typemap.Row
		for row, err := range source.Read(strings.NewReader(text.String()+layout[2]), twoColumns(), &source.Options{Name: name}) {
			id := int64(len(kept))
			if bad, ok := errors.AsType[*typemap.RowError](err); ok != (id%997 == 0) || ok && (bad.Row != id+1 || bad.Line != 2+3*id || !strings.Contains(bad.Source, fmt.Sprint(id, "x"))) {
				t.Fatalf("%s, row %d: %v", name, id+1, err)
			}
			kept = append(kept, row)
		}
		for id, row := range kept[:rows] {
			if id%997 != 0 && (row[0].Int64() != int64(id) || row[1].Text() != "two\n\"lines") {
				t.Fatalf("%s, row %d: %q", name, id+1, row)
			}
		}
	}
}

func TestRowsOfAPipeDoNotWaitForLaterOnes(t *testing.T) {
	r, w := io.Pipe()
	seen := make(chan int64)
	go func() {
		must(io.WriteString(w, "id,note\n"))
		for id := range 3 {
			must(fmt.Fprintf(w, "%d,a\n", id))
			<-seen
		}
		must(0, w.Close())
	}()
	var count int64
	for row, err := range source.Read(r, twoColumns(), &source.Options{Format: source.CSV}) {
		seen <- must(row, err)[0].Int64()
		count++
	}
	if count != 3 {
		t.Errorf("got %d rows", count)
	}
}

// endless repeats a byte, and cancels a context after a megabyte.
type endless struct {
	read   int
	cancel context.CancelFunc
}

func (e *endless) Read(p []byte) (int, error) {
	if e.read += len(p); e.read > 1<<20 {
		e.cancel()
	}
	for i := range p {
		p[i] = '\n'
	}
	return len(p), nil
}

func TestBlankLinesEndWithTheLoad(t *testing.T) {
	for _, c := range [][2]string{{"a.csv", ""}, {"a.csv", "id,note\n"}, {"a.jsonl", ""}, {"a.jsonl", "{}\n"}, {"a.json", "["}} {
		ctx, cancel := context.WithCancel(t.Context())
		blanks, last := &endless{cancel: cancel}, error(nil)
		load := handover.Load{Context: ctx, TakeBlock: func(*block.Block) bool { return true }, TakeRow: func(_ typemap.Row, err error) bool { last = err; return true }}
		source.Read(io.MultiReader(strings.NewReader(c[1]), blanks), twoColumns(), &source.Options{Name: c[0]})(load.Yield)
		if !errors.Is(last, context.Canceled) || blanks.read > 2<<20 {
			t.Errorf("%q: %v, after %d bytes", c, last, blanks.read)
		}
	}
}

func TestALineOfSeparatorsTakesLittleMemory(t *testing.T) {
	commas := strings.Repeat(",", 8<<20)
	for text, want := range map[string]string{
		"id,note\n" + commas + "x\n1,a": "bad row 1 line 2 ; [1 a]",
		commas + "\nid,note\n1,a":       "[1 a]",
		"id" + commas + "\n1":           "fatal: a.csv, line 1: a header is over the limit of 100000 fields",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := outcomes(source.Read(strings.NewReader(text), twoColumns(), &source.Options{Name: "a.csv"}))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; got != want || allocated > 8*uint64(len(text)) {
			t.Errorf("got %q after allocating %d MiB, want %q", got, allocated>>20, want)
		}
	}
}
