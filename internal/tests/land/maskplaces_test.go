package land_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func TestAnErasureNamesARejectThatItCannotTakeApart(t *testing.T) {
	each(t, map[string][2]string{
		"spaces":        {"a.csv", "id email n\n2 ann@example.com x\n"},
		"a cut line":    {"a.jsonl", `{"id":1}` + "\n" + `":2,"email":"ann@example.com"}`},
		"single quotes": {"a.jsonl", `{"id":1}` + "\n" + `{'id':2,'email':'ann@example.com'}`},
	}, func(t *testing.T, file [2]string) {
		p := newPipeline(t, "id:int64,email:string,n:int64", merge.Append{}, budget(land.RejectBudget{Rows: 9}))
		must(p.table().Load(t.Context(), fileNamed(file[0], file[1], &source.Options{Separator: ' '}), nil))
		for address, isNamed := range map[string]bool{"nn@example.com": false, "ann@example.com": true} {
			erasure := land.Erasure{Columns: []string{"email"}, Values: []typemap.Value{typemap.StringValue(address)}}
			equal(p, "incomplete for "+address, must(land.Erase(t.Context(), erasure, p.admin()))[0].Incomplete, isNamed)
		}
	})
}

func TestADropThatFindsNoColumnIsRefusedBesideADocument(t *testing.T) {
	opts := land.Options{Mode: merge.Append{}, Columns: []land.Rule{land.Drop("ssn")}}
	if _, err := land.NewTable[struct{ Body json.RawMessage }](inMemory(t), "t", opts); err == nil || !strings.Contains(err.Error(), "finds no column") {
		t.Errorf("got %v, want that the rule finds no column", err)
	}
}

func TestNoPlanHoldsAMaskedBoundary(t *testing.T) {
	p := newPipeline(t, "email:string,n:int64", merge.Append{}, readingBy(hashRule("email")))
	p.wantNoWrite(func() {
		_, err := p.table().Split(t.Context(), 2, land.ShardSource[typemap.Row]{
			Read: func(context.Context, land.Shard) rowSource { return lines() },
			Boundaries: func(context.Context, int) ([]watermark.Mark, error) {
				return []watermark.Mark{watermark.Token("ann@example.com")}, nil
			},
		}, nil)
		p.wantMention(err, "in clear", "Shard.Index")
	})
}
