package suite

import (
	"context"
	"iter"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func missingFieldClearsNothing(e env) {
	const schema = "id:int64,v:int64,note:string,tags:array<string>"
	for _, mode := range []merge.Mode{byVersion(), merge.History{Key: []string{"id"}, Version: "v"}, merge.Replace{}} {
		x := e.table(schema, mode)
		x.seed(`1|1|a|["x"]`, "2|1|NULL|NULL")
		x.loadFile("id,v,note", "1,2,b", "2,2,c").failed(land.ErrMissingField)
		x.loadFile("id,v,tags", "1,2,", "2,2,").failed(land.ErrMissingField)
		e.must(x.loadFile("id,v,note,tags", "1,2,,", "2,2,,").err)
		e.must(x.loadFile("id,v", "1,3", "2,3").err)

		x = e.inferring(mode)
		x.opts.Infer.Lists = typemap.Table
		if _, replaces := mode.(merge.Replace); replaces { // which has no child tables
			x.opts.Infer.Lists = typemap.Array
		}
		e.must(x.loadFile(`{"id":1,"v":1,"items":[{"note":"a"}]}`).err)
		x.loadFile(`{"id":1,"v":2,"items":[{"remark":"b"}]}`).failed(land.ErrMissingField)
	}

	x := e.table("day:date,note:string", merge.Overwrite{}).partitioned(merge.ByDay("day"))
	x.seed("2026-03-01|a", "2026-03-02|NULL")
	x.loadFile("day", "2026-03-01").failed(land.ErrMissingField)
	x.loadFile("day", "2026-03-02").committed(counts{Inserted: 1, Removed: 1})

	// The second file gains as many values as the first loses.
	x = e.table("id:int64,note:string", merge.Replace{})
	x.seed("1|a", "2|NULL")
	x.loadFiles("id\n1", "id,note\n2,b").failed(land.ErrMissingField)
	x.loadFiles("id\n2\n3", "id,note\n1,c").committed(counts{Inserted: 3, Removed: 2})

	x = e.table("seq:int64,id:int64,note:string", merge.Append{}).following("seq")
	x.seed("5|1|a")
	x.loadFile("seq,id", "5,1").failed(land.ErrMissingField)
	x.loadFile("seq,id", "5,2").committed(counts{Inserted: 1})
}

// loadFiles loads several CSV files as one batch.
func (x target) loadFiles(texts ...string) outcome {
	x.Helper()
	return x.sync(func(ctx context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
		return func(yield func(typemap.Row, error) bool) {
			for _, text := range texts {
				fileOf(text)(ctx, since)(yield)
			}
		}
	})
}
