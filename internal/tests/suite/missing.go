package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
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
	}
}
