package land_test

import (
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func TestOptionsThatCannotWorkTogetherAreRefusedByName(t *testing.T) {
	type conflict struct {
		mode   merge.Mode
		cursor watermark.Cursor
		names  []string
	}
	each(t, map[string]conflict{
		"append, Lookback":    {merge.Append{}, watermark.Cursor{Lookback: time.Hour}, []string{"Append", "Lookback"}},
		"append, LookbackInt": {merge.Append{}, watermark.Cursor{LookbackInt: 5}, []string{"Append", "Lookback"}},
		"raw, Lookback":       {merge.Raw{}, watermark.Cursor{Lookback: time.Hour}, []string{"Raw", "Lookback"}},
	}, func(t *testing.T, c conflict) {
		p := newPipeline(t, "id:int64", c.mode)
		p.opts.Cursor = c.cursor
		_, err := land.NewTable[typemap.Row](p.warehouse, "t", p.opts)
		p.wantMention(err, c.names...)
	})
}

func TestALookbackIsAcceptedWhereRowsHaveAnIdentity(t *testing.T) {
	each(t, map[string]edit{
		"a key":           inMode(keyedAppend("id")),
		"a cursor column": cursor("id"),
		"raw":             all(inMode(merge.Raw{}), cursor("id")),
	}, func(t *testing.T, identity edit) {
		p := newPipeline(t, "id:int64", merge.Append{}, identity, lookback(5))
		p.sync("10", "@int:10").inserted(1)
		p.sync("7", "10", "@int:10").committed(merge.Counts{Inserted: 1, Duplicate: 1}).read("int:5")
	})
}
