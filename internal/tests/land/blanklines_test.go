package land_test

import (
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestALineOfCSVWithNoValueIsCounted(t *testing.T) {
	type rows = iter.Seq2[typemap.Row, error]
	type way struct {
		infers bool
		read   func(table *land.Table[typemap.Row], file rows) rows
	}
	straight := func(_ *land.Table[typemap.Row], file rows) rows { return file }
	looped := func(_ *land.Table[typemap.Row], file rows) rows {
		return func(yield func(typemap.Row, error) bool) {
			file(func(row typemap.Row, err error) bool { return yield(row, err) })
		}
	}
	each(t, map[string]way{
		"declared": {false, straight}, "inferred": {true, straight}, "bound": {false, func(table *land.Table[typemap.Row], file rows) rows { return table.Bind(file) }},
		"declared behind a loop": {false, looped}, "inferred behind a loop": {true, looped},
	}, func(t *testing.T, w way) {
		for schema, text := range map[string]string{"a:int64,b:int64": "a,b\n1,2\n,\n\n3,4\n,\n\n", "a:int64": "a\r\n1\r\n\r\n\n3\r\n"} {
			p := newPipeline(t, schema, merge.Append{})
			if w.infers {
				p.opts.Infer, p.opts.Schema = &land.Inference{}, nil
			}
			table := p.table()
			file := source.Read(strings.NewReader(text), nil, &source.Options{Format: source.CSV})
			result := p.ended(table.Load(t.Context(), w.read(table, file), nil)).inserted(2)
			equal(p, "blank lines", result.Blank, 2)
			equal(p, "warnings", result.Warnings, []string{"2 lines of CSV held no value, and were passed over"})
		}
	})
}

func TestTheBlankLinesOfEachFileAreCountedUnderInference(t *testing.T) {
	files := func(yield func(typemap.Row, error) bool) {
		for _, text := range []string{"a,b\n1,2\n,\n", "a,b\n,\n3,4\n,\n"} {
			rowByRow(csvOf(text))(yield)
		}
	}
	for _, badRows := range []int64{0, 1} { // a budget adds a trial pass
		table := inferring(t, inMemory(t), "t", func(o *land.Options) { o.Rejects.Rows = badRows })
		if result := must(table.Load(t.Context(), files, nil)); result.Blank != 3 {
			t.Errorf("with a budget of %d, %d lines are blank", badRows, result.Blank)
		}
	}
}

func TestAFirstInferringLoadCountsItsBlankLines(t *testing.T) {
	if got := must(appendOf(t, inMemory(t), "a", infers).Load(t.Context(), csvOf("c,x\n,\n,\n"), nil)).Blank; got != 2 {
		t.Errorf("got %d blank lines, want 2", got)
	}
}

func TestAnInferringStreamCountsBlankLinesThatNoRowFollows(t *testing.T) {
	table := appendOf(t, inMemory(t), "a", func(o *land.Options) { infers(o); o.Cursor.Column, o.Checkpoint.Every = "c", time.Hour })
	for text, want := range map[string]int64{"c,x\n,\n,\n": 2, "c,x\n,\n1,a\n,\n,\n": 3} {
		if got := must(table.Load(t.Context(), csvOf(text), nil)).Blank; got != want {
			t.Errorf("%q has %d blank lines, want %d", text, got, want)
		}
	}
}
