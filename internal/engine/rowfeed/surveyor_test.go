package rowfeed_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func newBatch(t *testing.T) *infer.Batch {
	batch := infer.NewBatch(infer.Table{Dialect: typemap.DuckDB})
	t.Cleanup(batch.Close)
	return batch
}

func contents(t *testing.T, batch *infer.Batch) string {
	reading, err := batch.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	text, _ := reading.Schema.Text()
	for row, err := range batch.Rows {
		if err != nil {
			text += " " + err.Error()
		} else {
			text += " " + record.Of(row).Text
		}
	}
	return fmt.Sprint(batch.Len(), " ", text)
}

// lineByLine gives one line for each read, after a call of beforeRead.
type lineByLine struct {
	lines      []string
	beforeRead func()
}

func (r *lineByLine) Read(p []byte) (int, error) {
	r.beforeRead()
	if len(r.lines) == 0 {
		return 0, io.EOF
	}
	n := copy(p, r.lines[0]+"\n")
	r.lines = r.lines[1:]
	return n, nil
}

func TestAStreamCanCutBetweenTheRecordsOfAReader(t *testing.T) {
	for format, c := range map[source.Format]struct{ lines, want []string }{
		source.CSV:  {[]string{"n,s", "1,a", "0.5,b"}, []string{"1 n:int64,s:string 1,a", "1 n:decimal(38,18),s:string 0.5,b"}},
		source.JSON: {[]string{`{"n":1}`, `{"s":"b"}`}, []string{`1 n:int64 {"n":1}`, `1 s:string {"s":"b"}`}},
	} {
		var cuts []string
		batch, guarded := newBatch(t), false
		surveyor := rowfeed.Surveyor[typemap.Row]{Batch: func() *infer.Batch { return batch }}
		surveyor.Stream = true
		surveyor.Guard = func(take func() error) error {
			guarded = true
			defer func() { guarded = false }()
			return take()
		}
		reader := &lineByLine{lines: c.lines, beforeRead: func() { // as the timer does while the source waits
			if guarded {
				t.Error("the reader was waited for under the lock")
			}
			if batch.Len() > 0 {
				cuts = append(cuts, contents(t, batch))
				batch = newBatch(t)
			}
		}}
		if err := surveyor.ReadAll(t.Context(), source.Read(reader, nil, &source.Options{Format: format})); err != nil || !slices.Equal(cuts, c.want) {
			t.Errorf("%s: %q, %v", format, cuts, err)
		}
	}
}

func TestAFirstPassKeepsItsOrderOnDisk(t *testing.T) {
	const rounds = 50_000
	batch := newBatch(t)
	surveyor := rowfeed.Surveyor[typemap.Row]{Batch: func() *infer.Batch { return batch }}
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	err := surveyor.ReadAll(t.Context(), source.Maps(func(yield func(map[string]any, error) bool) {
		for n := range int64(rounds) {
			yield(map[string]any{"n": n}, nil)
			yield(nil, watermark.Reached{Mark: watermark.Int(n)})
			yield(nil, &typemap.RowError{Source: "\xff", Err: fmt.Errorf("bad %d", n)})
		}
	}, nil))
	if grown := heap() - before; err != nil || grown > 1<<20 {
		t.Fatalf("the heap grew by %d bytes, %v", grown, err)
	}
	if since, signalled := batch.SinceSignal(); batch.Len() != 2*rounds || since != 1 || !signalled {
		t.Errorf("%d rows, and %d since a signal", batch.Len(), since)
	}
	var at int64
	for row, err := range batch.Rows {
		bad, _ := errors.AsType[*typemap.RowError](err)
		n := at / 3
		switch {
		case at%3 == 0 && record.Of(row).Text == fmt.Sprintf(`{"n":%d}`, n):
		case at%3 == 1 && errors.Is(err, watermark.Reached{Mark: watermark.Int(n)}):
		case at%3 == 2 && bad.Source == "\xff" && bad.Err.Error() == fmt.Sprint("bad ", n):
		default:
			t.Fatalf("entry %d is %v, %v", at, row, err)
		}
		at++
	}
	if at != 3*rounds {
		t.Errorf("%d entries", at)
	}
}

func TestAWholeFileIsOneCallAndCountsItsBadRows(t *testing.T) {
	for name, text := range map[string]string{"a.csv": "a,b\n1,2\n\n,\n3\n4,x\"\n", "a.jsonl": "{\"a\":1}\n \n{\n{}\n"} {
		batch, calls := newBatch(t), 0
		surveyor := rowfeed.Surveyor[typemap.Row]{Batch: func() *infer.Batch { calls++; return batch }}
		err := surveyor.ReadAll(t.Context(), source.Read(strings.NewReader(text), nil, &source.Options{Name: name}))
		if err != nil || calls != 1 || batch.Len() != 3 {
			t.Errorf("%s: %d rows in %d calls, %v", name, batch.Len(), calls, err)
		}
	}
}
