package land_test

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Each case is the loads of an append by row hash. A row is its fields after the cursor, and "+" marks one that must be inserted.
func TestAFieldThatHeldNothingStillTellsRowsApart(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	arrays, tables, flat := land.Inference{Lists: typemap.Array}, land.Inference{Lists: typemap.Table}, land.Inference{Flatten: true}
	for name, c := range map[string]struct {
		infer land.Inference
		loads [][]string
	}{
		"null_member":   {arrays, [][]string{{`+"x":[{"a":1,"b":null}]`}, {`+"x":[{"a":1,"b":2}]`}, {`"x":[{"a":1,"b":null}]`, `"x":[{"a":1,"b":2}]`}}},
		"null_in_child": {tables, [][]string{{`+"x":[{"a":1,"b":null}]`}, {`+"x":[{"a":1,"b":2}]`}}},
		"null_object":   {flat, [][]string{{`+"ship":null`}, {`+"ship":{"city":"Oslo"}`}, {`"ship":{"city":"Oslo","zip":"a"}`}}},
		"empty_child":   {tables, [][]string{{`+"kids":[]`}, {`"kids":[]`, `+"kids":[{"a":1}]`}, {`"kids":[]`, `"kids":[{"a":1}]`, `+"kids":null`}}},
		"empty_array":   {arrays, [][]string{{`+"kids":[]`}, {`+"kids":[1]`, `"kids":[]`}}},
		"empty_json":    {arrays, [][]string{{`+"kids":[]`}, {`+"kids":[1,null]`, `"kids":[ ]`}}},
		"empty_member":  {tables, [][]string{{`+"x":[{"a":1,"k":[]}]`}, {`+"x":[{"a":1,"k":[1]}]`, `"x":[{"a":1,"k":[]}]`}}},
		"null_as_list":  {land.Inference{}, [][]string{{`+"kids":null`}, {`+"kids":[]`}}},
		"older_rule":    {land.Inference{}, [][]string{{`+"a":1,"b":null`}, {`+"a":2,"c":1`}, {`+"a":1,"b":2`}}},
	} {
		table := inferring(t, wh, name, func(o *land.Options) { o.Infer, o.Cursor.Column = &c.infer, "day" })
		for i, rows := range c.loads {
			var text strings.Builder
			var want int64
			for _, row := range rows {
				fields, isNew := strings.CutPrefix(row, "+")
				if isNew {
					want++
				}
				fmt.Fprintf(&text, `{"day":1,%s}`+"\n", fields)
			}
			res, err := table.Load(t.Context(), fileNamed("a.jsonl", text.String(), nil), nil)
			if err != nil || res.Inserted != want {
				t.Errorf("%s, load %d: got %+v and %v, want %d inserted", name, i+1, res.Counts, err, want)
			}
		}
	}
}

func TestAnEmptyFirstLoadLeavesNoRuleForTiesToFear(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	declared := func(o *land.Options) { o.Schema, o.Cursor.Column = must(typemap.ParseSchema("day:int64")), "day" }
	must(inferring(t, wh, "t", declared).Load(t.Context(), fileNamed("a.jsonl", "", nil), nil))
	wantTiesToCrossParts(t, wh, declared)
}

// wantTiesToCrossParts streams two identical rows, with a commit between them.
func wantTiesToCrossParts(t *testing.T, wh land.Warehouse, edit func(*land.Options)) {
	t.Helper()
	landed := make(chan struct{})
	firstCommit := intercept.On(intercept.First(intercept.Commit), intercept.After(func(*intercept.Call) { close(landed) }))
	stream := guessing(intercept.Wrap(wh, firstCommit), edit, func(o *land.Options) {
		o.Mode, o.Contract.AddColumns, o.Checkpoint.Every = merge.Append{}, true, time.Millisecond
	})
	res, err := stream.Sync(t.Context(), func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
		return source.Maps(func(yield func(map[string]any, error) bool) {
			if yield(map[string]any{"day": 9, "note": "a"}, nil) {
				<-landed
				yield(map[string]any{"day": 9, "note": "a"}, nil)
			}
		}, nil)
	}, nil)
	if err != nil || res.Inserted != 2 {
		t.Errorf("got %+v and %v", res.Counts, err)
	}
}

func TestARowWithANewFieldIsNotTakenForTheStoredRowBesideIt(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	table := inferring(t, wh, "t", func(o *land.Options) { o.Infer.Lists, o.Cursor.Column = typemap.Table, "day" })
	must(0, loadLine(t, table, `{"day":1}`))
	must(0, loadLine(t, table, `{"day":1,"coupon":"a"}`+"\n"+`{"day":1,"items":[1]}`+"\n"+`{"day":1}`))
	if got := queryText(t, wh, "SELECT concat_ws(' ', count(*), count(coupon), count(_hash_items)) FROM t"); got != "3 1 1" {
		t.Errorf("the counts of rows, coupons and lists are %s", got)
	}
}

func TestAnEarlierHashRuleIsBoundedOnceTheTableHasRows(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	table := inferring(t, wh, "t", func(o *land.Options) { o.Cursor.Column = "day" })
	must(0, loadLine(t, table, `{"day":1}`))
	must(table.Admin().Undo(t.Context(), must(table.Admin().Status(t.Context())).Last.LoadID))
	must(0, loadLine(t, table, `{"day":2,"note":"a"}`))
	must(0, loadLine(t, table, `{"day":3,"note":"a"}`))
	wantTiesToCrossParts(t, wh, func(o *land.Options) { o.Cursor.Column = "day" })
}

func TestACheckSeesEachRowThatTiesOnce(t *testing.T) {
	t.Parallel()
	wantTiesToCrossParts(t, inMemory(t), func(o *land.Options) {
		o.Cursor.Column = "day"
		o.Checks = []merge.Check{merge.CustomCheck("one row in each part", "SELECT 1 FROM {batch} HAVING COUNT(*) > 1")}
	})
}
