package land_test

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestAShiftedRowGivesNoMaskedValueAway(t *testing.T) {
	skipIfShort(t)
	extra, ragged := &source.Options{DropExtraFields: true}, &source.Options{Ragged: true}
	for name, c := range map[string]struct {
		header, line string
		opts         *source.Options
	}{
		"into a number":          {"id,name,email,n", "1,Smith,Ann,SECRET", nil},
		"into a parsed column":   {"id,name,email,at", "1,Smith,Ann,SECRET", nil},
		"into text to the right": {"id,name,email,note,n", "1,Smith,Ann,SECRET,hello", nil},
		"into text to the left":  {"id,name,email,n,note,at", "1,SECRET,5,hello, you,0", nil},
		"with an extra field":    {"id,name,email,note", "1,Smith,Ann,SECRET,hello", extra},
		"with an empty one":      {"id,name,email,note", "1,Smith,Ann,SECRET,", extra},
		"in a ragged file":       {"id,name,email,note", "1,Smith, Ann,SECRET,", ragged},
	} {
		wh := inMemory(t)
		for i, mask := range ruleList(hashRule("email"), land.Drop("email")) {
			opts := land.Options{
				Schema: must(typemap.ParseSchema("id:int64,name:string,email:string,note:string,n:int64,at:string")), Mode: merge.Append{},
				Columns: ruleList(mask, land.ParseEpoch("at", time.Second)), Rejects: land.RejectBudget{Rows: 1},
			}
			table, text := must(land.NewTable[typemap.Row](wh, fmt.Sprint("t", i), opts)), c.header+"\n"+c.line
			file := func() iter.Seq2[typemap.Row, error] { return fileNamed("a.csv", text, c.opts) }
			// This source has a schema of its own, with the masked column under some name.
			own := func(email string) iter.Seq2[typemap.Row, error] {
				schema := slices.Clone(opts.Schema)
				schema[2].Name = email
				options := *cmp.Or(c.opts, &source.Options{})
				options.Name = "a.csv"
				return source.Read(strings.NewReader(strings.Replace(text, "email", email, 1)), schema, &options)
			}
			for _, rows := range []iter.Seq2[typemap.Row, error]{
				file(), rowByRow(file()), rowByRow(table.Bind(file(), "note", "n", "at")),
				own("email"), rowByRow(own("email")), table.Bind(rowByRow(own("email"))), own("contact"), rowByRow(own("contact")),
			} {
				res := must(table.Load(t.Context(), rows, nil))
				if res.Rejected != 1 || strings.Contains(fmt.Sprintf("%+v", *res.Rejects[0]), secretWord) {
					t.Errorf("%s: the rejects are %v", name, res.Rejects)
				}
			}
		}
		if stored := allStoredText(t, wh); strings.Contains(stored, secretWord) {
			t.Errorf("%s: the tables hold %s", name, stored)
		}
	}
}

func TestAMaskedTableKeepsWhatNoShiftExplains(t *testing.T) {
	wh := inMemory(t)
	table := must(land.NewTable[typemap.Row](wh, "t", land.Options{
		Schema: must(typemap.ParseSchema("code:string,email:string,n:int64,note:string")), Mode: merge.Upsert{Key: []string{"code"}},
		Columns: ruleList(hashRule("email")), Rejects: land.RejectBudget{Rows: 1},
	}))
	must(table.Load(t.Context(), fileNamed("a.csv", "code,note,email\na,x,ann,extra", &source.Options{DropExtraFields: true}), nil))
	must(table.Load(t.Context(), fileNamed("a.csv", "code,email,note\nb,bob,y,,\nc,cy", &source.Options{Ragged: true}), nil))
	res := must(table.Load(t.Context(), csvOrJSON("code,email,n,note\nd,di@example.com,many,z"), nil))
	if got := queryText(t, wh, "SELECT string_agg(code, '' ORDER BY code) FROM t"); got != "abc" {
		t.Errorf("the rows are %s", got)
	}
	if bad := res.Rejects[0]; bad.Column != "n" || bad.Values[0].Text() != "d" || !strings.Contains(bad.Error(), "int64") {
		t.Errorf("the reject is %+v", *bad)
	}
}

func TestALongLineBehindALoopIsJudgedByTheMasks(t *testing.T) {
	const schema = "id:int64,note:string,email:string"
	wh := inMemory(t)
	load := func(table string, mask land.Rule) error {
		file := source.Read(strings.NewReader("id,note,email\n1,a,b\n2,c,d,extra\n"), must(typemap.ParseSchema(schema)),
			&source.Options{Name: "a.csv", DropExtraFields: true})
		opts := land.Options{Schema: must(typemap.ParseSchema(schema)), Mode: merge.Append{}, Columns: ruleList(mask)}
		_, err := must(land.NewTable[typemap.Row](wh, table, opts)).Load(t.Context(), rowByRow(file), nil)
		return err
	}
	must(0, load("last", hashRule("email")))
	wantText(t, wh, "SELECT string_agg(note, '' ORDER BY id) FROM last", "ac")
	if bad, ok := errors.AsType[*typemap.RowError](load("middle", hashRule("note"))); !ok || bad.File != "a.csv" || bad.Line != 3 {
		t.Errorf("the bad row is %+v", bad)
	}
}
