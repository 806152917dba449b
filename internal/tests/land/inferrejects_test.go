package land_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func rejectingOne(o *land.Options) {
	o.Mode = merge.Upsert{Key: []string{"id"}, Version: []string{"v"}}
	o.Infer = &land.Inference{Lists: typemap.Array}
	o.Rejects.Rows = 1
}

func TestARejectedRowDecidesNoType(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	const good, columns = `{"id":1,"v":1,"n":2}` + "\n", "id:int64,v:int64,n:int64"
	for name, c := range map[string]struct{ file, before, rows, fault string }{
		"no_key":      {"a.csv", "", "id,v,n,extra\n,1,abc,x\n1,1,2,", "id"},
		"no_version":  {"a.jsonl", "", good + `{"id":"x","v":"soon","n":[1],"extra":1}`, "v"},
		"broken_text": {"a.jsonl", "", `{"id":1,"v":1,"n":2,"k":[]}` + "\n" + `{"id":2,"v":1,"k":"\ud800"}`, "k"},
		"later":       {"a.jsonl", `{"id":9,"v":1,"n":2}`, good + `{"v":1,"n":0.5,"extra":1}`, "id"},
	} {
		for way, wrap := range waysToGivePages() {
			table := inferring(t, wh, fmt.Sprint(name, len(way)), rejectingOne)
			if c.before != "" {
				must(table.Load(t.Context(), fileNamed(c.file, c.before, nil), nil))
			}
			res := must(table.Load(t.Context(), wrap(fileNamed(c.file, c.rows, nil)), nil))
			if got := must(res.Schema.Text()); got != columns || res.Inserted != 1 || len(res.Rejects) != 1 || res.Rejects[0].Column != c.fault {
				t.Errorf("%s, %s: got %s, %+v and %v", name, way, got, res.Counts, res.Rejects)
			}
		}
		var opts land.Options
		rejectingOne(&opts)
		if got := must(must(land.InferSchema(t.Context(), fileNamed(c.file, c.rows, nil), opts)).Text()); got != columns {
			t.Errorf("%s: InferSchema gave %s", name, got)
		}
	}
}

func TestOnlyBadRowsMakeNoTable(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	const bad = `{"id":1,"v":1,"n":"abc","size":"big"}`
	sized := func(o *land.Options) {
		rejectingOne(o)
		o.Schema = must(typemap.ParseSchema("size:int64"))
	}
	_, err := inferring(t, wh, "t", sized).Load(t.Context(), fileNamed("a.jsonl", bad, nil), nil)
	if row, _ := errors.AsType[*typemap.RowError](err); !errors.Is(err, land.ErrTooManyRejects) || row == nil || row.Column != "size" {
		t.Errorf("got %v", err)
	}

	// The error's way out, and a checkpoint, which waits for a good row.
	declared := inferring(t, wh, "declared", func(o *land.Options) {
		rejectingOne(o)
		o.Schema = must(typemap.ParseSchema("id:int64,v:int64,size:int64"))
	})
	if res := must(declared.Load(t.Context(), fileNamed("a.jsonl", bad, nil), nil)); res.Rejected != 1 || len(res.Schema) != 3 {
		t.Errorf("with declared columns, got %+v and %v", res.Counts, res.Schema)
	}
	inParts := inferring(t, wh, "t", func(o *land.Options) {
		sized(o)
		o.Checkpoint.Rows = 1
	})
	res := must(inParts.Sync(t.Context(), func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
		return source.Maps(func(yield func(map[string]any, error) bool) {
			_ = yield(map[string]any{"id": 1, "v": 1, "n": "abc", "size": "big"}, nil) && yield(nil, watermark.Reached{Mark: watermark.Int(1)}) &&
				yield(map[string]any{"id": 2, "v": 1, "n": 2}, nil) && yield(nil, watermark.Reached{Mark: watermark.Int(2)})
		}, nil)
	}, nil))
	if got := must(res.Schema.Text()); got != "id:int64,n:int64,v:int64,size:int64" || res.Inserted != 1 || res.Rejected != 1 {
		t.Errorf("with checkpoints, got %s and %+v", got, res.Counts)
	}
}
