package land_test

import (
	"iter"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func csvRows(text string) iter.Seq2[typemap.Row, error] {
	return source.Read(strings.NewReader(text), nil, &source.Options{Format: source.CSV})
}

func storedRejects(t *testing.T, admin land.Admin) (rejects []land.Reject) {
	for reject, err := range admin.Rejects(t.Context(), "") {
		rejects = append(rejects, must(reject, err))
	}
	return rejects
}

func TestCorrectRefusesARejectsOwnHash(t *testing.T) {
	for name, infer := range map[string]*land.Inference{"declared": nil, "inferred": {}} {
		t.Run(name, func(t *testing.T) {
			opts := land.Options{
				Mode: merge.Upsert{Key: []string{"id"}}, Schema: must(typemap.ParseSchema("id:int64!,n:int64")), Infer: infer, Rejects: land.RejectBudget{Rows: 1},
				Columns: []land.Rule{land.Rename("Mail", "email"), land.Hash("Mail", []byte("key"))},
			}
			if infer == nil {
				opts.Schema = must(typemap.ParseSchema("id:int64!,n:int64,Mail:string"))
			}
			wh := inMemory(t)
			table := must(land.NewTable[typemap.Row](wh, "people", opts))
			must(table.Load(t.Context(), csvRows("id,n,Mail\n1,1,a@example.com\n2,x,a@example.com\n"), nil))
			type person struct {
				ID    int64  `land:"id"`
				N     int64  `land:"n"`
				Email string `land:"email"`
			}
			rejects := storedRejects(t, table.Admin())
			_, hash, _ := strings.Cut(rejects[0].Source, `"email":"`)
			hash = hash[:64]
			rejects[0].Source = "" // the stored one counts
			_, err := table.Admin().Correct(t.Context(), rejects, csvRows("id,n,Mail\n2,2,"+hash+"\n"))
			if err == nil || !strings.Contains(err.Error(), `hash of "email"`) {
				t.Fatalf("got %v", err)
			}
			must(table.Admin().Correct(t.Context(), rejects, csvRows("id,n,Mail\n2,2,a@example.com\n")))
			landtest.WantRows(t, wh, "people", person{1, 1, hash}, person{2, 2, hash})
		})
	}
}

func TestIdenticalRejectsAreCorrectedTogether(t *testing.T) {
	type sale struct {
		N int64 `land:"n"`
	}
	wh := inMemory(t)
	table := must(land.NewTable[typemap.Row](wh, "sales", land.Options{
		Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "n"}, Schema: must(typemap.ParseSchema("n:int64")), Rejects: land.RejectBudget{Rows: 3},
	}))
	admin := table.Admin()
	must(table.Load(t.Context(), csvRows("n\n1\ntwo\ntwo\nthree\n"), nil))
	rejects := storedRejects(t, admin)
	first := must(admin.Correct(t.Context(), rejects[:1], csvRows("n\n2\n")))
	if _, err := admin.Correct(t.Context(), rejects[1:2], csvRows("n\n2\n")); err == nil || !strings.Contains(err.Error(), "correct them together") {
		t.Fatalf("got %v", err)
	}
	must(admin.Undo(t.Context(), first.LoadID))
	must(admin.Correct(t.Context(), rejects[:2], csvRows("n\n2\n2\n")))
	must(admin.Correct(t.Context(), rejects[2:], csvRows("n\n3\n")))
	landtest.WantRows(t, wh, "sales", sale{1}, sale{2}, sale{2}, sale{3})
}
