package land_test

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func TestAMaskOutlastsAReset(t *testing.T) {
	t.Parallel()
	const file = "id,taxID\n1,SECRET"
	type history struct {
		rules          []land.Rule
		schema, before string
	}
	each(t, map[string]history{
		"a drop":                    {rules: ruleList(land.Drop("taxID"))},
		"a drop and SnakeCase":      {rules: ruleList(land.SnakeCase(), land.Drop("tax_id"))},
		"a declared drop":           {rules: ruleList(land.Drop("taxID")), schema: "id:int64,taxID:string"},
		"a drop, and no table":      {rules: ruleList(land.Drop("taxID")), before: "DROP TABLE t"},
		"a hash, and no table":      {rules: ruleList(hashRule("taxID")), before: "DROP TABLE t"},
		"a declared hash, no table": {rules: ruleList(hashRule("taxID")), schema: "id:int64,taxID:string", before: "DROP TABLE t"},
	}, func(t *testing.T, c history) {
		wh := inMemory(t)
		under := func(rules []land.Rule) rowTable {
			return inferring(t, wh, "t", func(o *land.Options) {
				o.Columns = rules
				if c.schema != "" {
					o.Schema, o.Infer = must(typemap.ParseSchema(c.schema)), nil
				}
			})
		}
		must(under(c.rules).Load(t.Context(), csvOrJSON(file), nil))
		if c.before != "" {
			must(wh.DB().ExecContext(t.Context(), c.before))
		}
		later := under(nil)
		for range 2 {
			must(later.Admin().Reset(t.Context()))
		}
		_, err := later.Load(t.Context(), csvOrJSON(file), nil)
		if !errors.As(err, new(*land.DefinitionError)) || strings.Contains(allStoredText(t, wh), secretWord) {
			t.Fatalf("got %v", err)
		}
		must(later.Admin().Redefine(t.Context(), nil))
		must(later.Load(t.Context(), csvOrJSON(file), nil))
	})
}

func TestAMaskedFieldThatMovesIsRefused(t *testing.T) {
	t.Parallel()
	const first = `{"id":1,"e_mail":"a","profile":{"a":1},"contacts":[{"a":1}],"staff":[{"e_mail":"b"}]}` + "\n"
	wh := inMemory(t)
	table := inferring(t, wh, "t", func(o *land.Options) {
		o.Mode, o.Columns, o.Infer.Lists = upsertByID(), ruleList(hashRule("e_mail"), land.Drop("_a")), typemap.Table
	})
	must(table.Load(t.Context(), csvOrJSON(first), nil))
	for _, file := range []string{
		`{"id":2,"profile":{"e_mail":"SECRET"}}`,
		`{"id":2,"contacts":[{"a":1,"eMail":"SECRET"}]}`,
		first + `{"id":2,"profile":{"e_mail":"SECRET"}}`,
		first + `{"id":3}` + "\n" + `{"id":2,"contact":"SECRET"}`,
		first + `{"id":2,"contact":"SECRET"}` + "\n" + `{"id":3}`,
	} {
		if _, err := table.Load(t.Context(), csvOrJSON(file), nil); err == nil || strings.Contains(allStoredText(t, wh), secretWord) {
			t.Fatalf("%s gave %v", file, err)
		}
	}
	for _, file := range []string{
		`{"id":2,"staff":[{"e_mail":"c"}]}`,
		`{"id":2,"e_mail":"a","profile":{"e_mail":"c"}}` + "\n" + `{"id":3,"profile":{"e_mail":"d"}}`,
		first + `{"id":3}` + "\n" + `{"id":2,"visits":5}`,
	} {
		if _, err := table.Load(t.Context(), csvOrJSON(file), nil); err != nil {
			t.Errorf("%s gave %v", file, err)
		}
	}
}

func TestNoPositionHoldsAMaskedValue(t *testing.T) {
	t.Parallel()
	type marks = map[string]watermark.Mark
	secret := watermark.Token(secretWord)
	sync := func(table rowTable, signal error) error {
		_, err := table.Sync(t.Context(), func(context.Context, watermark.Mark) rowSource {
			var rows iter.Seq2[map[string]any, error] = func(yield func(map[string]any, error) bool) {
				_ = yield(map[string]any{"id": 12345678, "email": secretWord, "zip": 5000, "copy": 12345678}, nil) && yield(nil, signal)
			}
			return source.Maps(rows, nil)
		}, nil)
		return err
	}
	for _, schema := range []string{"id:int64,email:string", ""} {
		for _, rule := range ruleList(hashRule("email"), land.Drop("email")) {
			wh := inMemory(t)
			table := inferring(t, wh, "t", func(o *land.Options) {
				o.Mode, o.Columns = upsertByID(), ruleList(rule, land.Drop("zip"), land.Drop("copy"))
				if schema != "" {
					o.Schema, o.Infer = must(typemap.ParseSchema(schema)), nil
				}
			})
			for _, signal := range []error{
				watermark.Reached{Mark: secret}, watermark.Moved{To: marks{"a": secret}}, watermark.Moved{To: marks{secretWord: watermark.Int(1)}},
			} {
				if err := sync(table, signal); err == nil || strings.Contains(err.Error(), secretWord) {
					t.Errorf("%v under %v gave %v", signal, rule, err)
				}
			}
			must(0, sync(table, watermark.Reached{Mark: watermark.Int(5000)}))
			must(0, sync(table, watermark.Reached{Mark: watermark.Int(12345678)}))
		}
	}
}
